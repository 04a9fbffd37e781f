/* The ssh transport: the user's own client, with the user's own keys and configuration. */
#include "launcher/remote/transport.h"

static void ssh_command(const struct target *target, const char *line, string_list *words)
{
    /* A terminal, which the configuration may ask for, would join the output streams and alter their bytes.
     */
    const char *const parts[][2] = {
        {"ssh", "-T"}, {"-l", target->user}, {"-p", target->port}, {target->host, line}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i][1]) {
            VEC_PUSH(words, xstrdup(parts[i][0]));
            VEC_PUSH(words, xstrdup(parts[i][1]));
        }
    }
}

const struct transport ssh_transport = {"ssh", ssh_command};

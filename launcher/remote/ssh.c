/* The ssh transport: the user's own client, with the user's own keys and configuration. */
#include "launcher/remote/transport.h"

static void ssh_command(const struct target *target, const char *line, string_list *words)
{
    /* The configuration may ask for a terminal, which would join the output streams and alter their bytes,
     * or for a command of its own, beside which ssh takes no other. */
    string_list_add_all(words, (char *[]){"ssh", "-T", "-o", "RemoteCommand=none", NULL});
    if (target->user)
        string_list_add_all(words, (char *[]){"-l", target->user, NULL});
    if (target->port)
        string_list_add_all(words, (char *[]){"-p", target->port, NULL});
    string_list_add_all(words, (char *[]){target->host, (char *)line, NULL});
}

const struct transport ssh_transport = {"ssh", ssh_command};

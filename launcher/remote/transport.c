/* Parses a target's address, and starts its transport. */
#include "launcher/remote/transport.h"

#include "common/base/text.h"
#include "launcher/supervise/child.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define ADDRESS_FORM "ssh://[USER@]HOST[:PORT][/DIRECTORY]"

static const struct transport *const transports[] = {&ssh_transport};

const int relayed_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0};

/* Nothing that the transport could take for an option, or that its configuration could hand to a shell. */
static bool is_plain_name(const char *name, const char *punctuation)
{
    for (const char *c = name; *c; c++) {
        bool letter = (*c | 0x20) >= 'a' && (*c | 0x20) <= 'z';
        if (!letter && !(*c >= '0' && *c <= '9') && !strchr(punctuation, *c))
            return false;
    }
    return *name && *name != '-';
}

/* Splits [USER@]HOST[:PORT], where HOST may be an IPv6 address in brackets. */
static bool parse_authority(struct target *target, const char *authority)
{
    const char *at = strrchr(authority, '@');
    if (at)
        target->user = xmemdup(authority, (size_t)(at - authority));
    const char *host = at ? at + 1 : authority;
    bool bracketed = *host == '[';
    host += bracketed;
    const char *rest = host + strcspn(host, bracketed ? "]" : ":");
    target->host = xmemdup(host, (size_t)(rest - host));
    if (bracketed && *rest++ != ']')
        return false;
    if (*rest) {
        uint64_t port;
        if (*rest != ':' || !text_to_u64(rest + 1, &port) || port == 0 || port > UINT16_MAX)
            return false;
        target->port = xstrdup(rest + 1);
    }
    return is_plain_name(target->host, "._-:%+") && (!target->user || is_plain_name(target->user, "._-@+"));
}

bool target_parse(struct target *target, const char *url, struct error *err)
{
    *target = (struct target){.url = xstrdup(url)};
    const char *separator = strstr(url, "://");
    for (size_t i = 0; separator && i < COUNT_OF(transports); i++) {
        const char *scheme = transports[i]->scheme;
        if (text_starts_with(url, scheme) && url + strlen(scheme) == separator)
            target->transport = transports[i];
    }
    if (!separator || !target->transport)
        return fail(err, "--target needs " ADDRESS_FORM ", not '%s'", url);
    const char *start = separator + strlen("://");
    const char *path = start + strcspn(start, "/");
    /* As in git's addresses, /~/ starts from the home directory, which is where a login begins. */
    if (text_starts_with(path, "/~/") || text_equal(path, "/~"))
        target->directory = xformat(".%s", path + strlen("/~"));
    else if (strlen(path) > 1)
        target->directory = xstrdup(path);
    char *authority = xmemdup(start, (size_t)(path - start));
    bool ok = parse_authority(target, authority);
    free(authority);
    return ok || fail(err, "'%s' has a malformed user, host or port; the form is " ADDRESS_FORM, url);
}

void target_free(struct target *target)
{
    free(target->url);
    free(target->user);
    free(target->host);
    free(target->port);
    free(target->directory);
    *target = (struct target){0};
}

static void prepare_transport(const void *shielded)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int *number = relayed_signals; *(const bool *)shielded && *number; number++)
        signal(*number, SIG_IGN);
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
}

pid_t target_start(const struct target *target, const char *line, int input_fd, int output_fd, bool shielded,
                   struct error *err)
{
    string_list words = {0};
    target->transport->command(target, line, &words);
    struct child child = {words.items, .streams = {input_fd, output_fd, STDERR_FILENO},
                          .prepare = prepare_transport, .context = &shielded};
    bool started = child_start(&child, err) || fail(err, "cannot reach %s: %s", target->url, err->message);
    string_list_free(&words);
    return started ? child.pid : -1;
}

/* Selects processes as their shims announce them, and arms their counters while they wait. The launcher
 * holds the counters, so they take no descriptor from the program and outlive even a SIGKILL. */
#include "launcher/observers/process_table.h"

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "launcher/perf/counters.h"

#include <errno.h>
#include <signal.h>

#define SWEEP_PERIOD_NS (20 * NS_PER_MS)

struct member {
    pid_t pid;
    uint64_t judged_t;
    bool selected, verdict;
    struct counter_set *counters;
};

struct roster {
    struct session *session;
    VEC(struct member) members;
    struct int_map indexes; /* by pid */
    uint64_t swept_t;
};

static struct member *find(const struct roster *roster, pid_t pid)
{
    const uint64_t *index = int_map_find(&roster->indexes, (uint64_t)pid);
    return index ? &roster->members.items[*index] : NULL;
}

static struct member *enrol(struct roster *roster, pid_t pid)
{
    if (!find(roster, pid)) {
        *int_map_slot(&roster->indexes, (uint64_t)pid) = roster->members.count;
        VEC_PUSH(&roster->members, {.pid = pid});
    }
    return find(roster, pid);
}

bool roster_verdict(const struct roster *roster, pid_t pid)
{
    return !roster || (find(roster, pid) && find(roster, pid)->verdict);
}

bool session_selects(const struct session *session, pid_t pid)
{
    const struct roster *roster = session->roster;
    return session->selection.patterns.count == 0 ||
           (roster && find(roster, pid) && find(roster, pid)->selected);
}

static void retire(struct roster *roster, struct member *member)
{
    struct wire_writer *writer = &roster->session->writer;
    if (member->counters) {
        struct packer *p = wire_begin(writer, "counters");
        pack_u64(p, "t", member->judged_t);
        pack_u64(p, "pid", (uint64_t)member->pid);
        counter_set_pack(member->counters, p);
        wire_end(writer);
    }
    counter_set_close(member->counters);
    pid_t pid = member->pid;
    *member = roster->members.items[--roster->members.count];
    *int_map_slot(&roster->indexes, (uint64_t)member->pid) = (uint64_t)(member - roster->members.items);
    int_map_remove(&roster->indexes, (uint64_t)pid);
}

static void judge(struct roster *roster, pid_t pid, uint64_t t, bool selected, bool from_exec)
{
    struct member *member = enrol(roster, pid);
    /* A parent announces the child that it spawned, and may be slower than the child's own shim. */
    if (t < member->judged_t)
        return;
    member->judged_t = t;
    member->verdict = member->selected = selected;
    session_log(roster->session, "process %d is %s", pid, selected ? "selected" : "skipped");
    if (!selected) {
        counter_set_close(member->counters);
        member->counters = NULL;
    } else if (!member->counters && process_tree_contains(&roster->session->tree, pid)) {
        struct counter_target target = {
            .pid = pid, .cpu = -1, .inherit = INHERIT_THREADS, .from_exec = from_exec};
        member->counters = counter_set_open(&roster->session->events, target);
    }
}

static bool includes(const struct session *session, const char *path, const string_list *argv)
{
    char *resolved = path && session->selection.patterns.count ? realpath(path, NULL) : NULL;
    bool selected = selection_includes(&session->selection, resolved ? resolved : path, argv);
    free(resolved);
    return selected;
}

static bool includes_command(const struct session *session)
{
    string_list argv = {.items = (char **)session->command};
    while (argv.items[argv.count])
        argv.count++;
    return includes(session, session->program, &argv);
}

/* Tells the shims each variable with the value that it replaces, and sets it for a selected command. */
static void share_selected_env(struct session *session)
{
    struct buffer pairs = {0};
    bool for_command = includes_command(session);
    VEC_EACH (pair, &session->options->env_selected) {
        char *name = xmemdup(*pair, strcspn(*pair, "="));
        const char *original = session_getenv(session, name);
        buffer_append(&pairs, *pair, strlen(*pair) + 1);
        if (original)
            buffer_printf(&pairs, "%s=%s", name, original);
        buffer_putc(&pairs, '\0');
        if (for_command)
            session_setenv(session, name, *pair + strlen(name) + 1);
        free(name);
    }
    if (session->shared && pairs.size && pairs.size <= CHANNEL_SELECTED_ENV_BYTES) {
        memcpy(session->shared->selected_env, pairs.data, pairs.size);
        session->shared->settings.selected_env_bytes = (uint32_t)pairs.size;
    } else if (pairs.size) {
        session_unavailable(session, "env_selected",
                            "there is no shim to set them, or their values are too long");
    }
    buffer_free(&pairs);
}

static void *prepare(struct session *session)
{
    if (session->options->env_selected.count)
        share_selected_env(session);
    if (!session->options->per_process && session->selection.patterns.count == 0)
        return NULL;
    if (session->shared)
        session->shared->settings.must_ask = true;
    session->hold_child = true;
    session->roster = xcalloc(1, sizeof *session->roster);
    session->roster->session = session;
    return session->roster;
}

static void started(void *state, pid_t pid)
{
    struct roster *roster = state;
    judge(roster, pid, monotonic_ns(), includes_command(roster->session), true);
}

static bool message(void *state, const char *type, const wire_value *body)
{
    struct roster *roster = state;
    pid_t pid = (pid_t)(wire_u64(body, "pid", 0) & INT32_MAX);
    uint64_t t = wire_u64(body, "t", 0);
    if (pid && text_equal(type, "fork")) {
        if (find(roster, pid))
            retire(roster, find(roster, pid));
        judge(roster, pid, t, session_selects(roster->session, (pid_t)wire_u64(body, "ppid", 0)), false);
        return false;
    }
    const wire_value *file =
        text_equal(type, "image") ? wire_at(wire_at(wire_get(body, "files"), 0), 0) : wire_get(body, "path");
    if (!pid || !file)
        return false;
    char *path = wire_as_string(file);
    string_list argv = {0};
    wire_as_strings(wire_get(body, "argv"), &argv);
    if (text_equal(type, "query"))
        enrol(roster, pid)->verdict = includes(roster->session, path, &argv);
    else if (text_equal(type, "image") || text_equal(type, "spawn"))
        judge(roster, pid, t, includes(roster->session, path, &argv), false);
    string_list_free(&argv);
    free(path);
    return false;
}

static void sweep(void *state)
{
    struct roster *roster = state;
    uint64_t now = monotonic_ns();
    if (now - roster->swept_t < SWEEP_PERIOD_NS)
        return;
    roster->swept_t = now;
    for (size_t i = roster->members.count; i-- > 0;)
        if (kill(roster->members.items[i].pid, 0) != 0 && errno == ESRCH)
            retire(roster, &roster->members.items[i]);
}

static void finish(void *state)
{
    struct roster *roster = state;
    while (roster->members.count)
        retire(roster, &roster->members.items[roster->members.count - 1]);
    roster->session->roster = NULL;
    VEC_FREE(&roster->members);
    int_map_free(&roster->indexes);
    free(roster);
}

const struct observer roster_observer = {
    .prepare = prepare, .started = started, .poll = sweep, .message = message, .finish = finish};

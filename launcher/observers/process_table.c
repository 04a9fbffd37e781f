/* Selects processes as their shims announce them, and arms their counters while they wait. The launcher
 * holds the counters, so they take no descriptor from the program and outlive even a SIGKILL. */
#include "launcher/observers/process_table.h"

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "launcher/perf/counters.h"
#include "launcher/session/records.h"

#include <errno.h>
#include <signal.h>

#define SWEEP_PERIOD_NS (20 * NS_PER_MS)

struct member {
    pid_t pid;
    uint64_t judged_t;
    bool selected, verdict;
    struct counter_set *counters;
};

struct process_table {
    struct session *session;
    VEC(struct member) members;
    struct int_map indexes; /* by pid */
    uint64_t swept_t;
};

static struct member *find(const struct process_table *table, pid_t pid)
{
    const uint64_t *index = int_map_find(&table->indexes, (uint64_t)pid);
    return index ? &table->members.items[*index] : NULL;
}

static struct member *enrol(struct process_table *table, pid_t pid)
{
    if (!find(table, pid)) {
        *int_map_slot(&table->indexes, (uint64_t)pid) = table->members.count;
        VEC_PUSH(&table->members, {.pid = pid});
    }
    return find(table, pid);
}

bool process_table_verdict(const struct process_table *table, pid_t pid)
{
    return !table || (find(table, pid) && find(table, pid)->verdict);
}

bool session_selects(const struct session *session, pid_t pid)
{
    const struct process_table *table = session->processes;
    return session->selection.patterns.count == 0 ||
           (table && find(table, pid) && find(table, pid)->selected);
}

static void retire(struct process_table *table, struct member *member)
{
    struct wire_writer *writer = &table->session->writer;
    if (member->counters) {
        struct packer *p = records_begin_process(writer, "counters", member->judged_t, member->pid);
        counter_set_pack(member->counters, p);
        wire_end(writer);
    }
    counter_set_close(member->counters);
    pid_t pid = member->pid;
    *member = table->members.items[--table->members.count];
    *int_map_slot(&table->indexes, (uint64_t)member->pid) = (uint64_t)(member - table->members.items);
    int_map_remove(&table->indexes, (uint64_t)pid);
}

static void judge(struct process_table *table, pid_t pid, uint64_t t, bool selected, bool from_exec)
{
    struct member *member = enrol(table, pid);
    /* A parent announces the child that it spawned, and may be slower than the child's own shim. */
    if (t < member->judged_t)
        return;
    member->judged_t = t;
    member->verdict = member->selected = selected;
    session_log(table->session, "process %d is %s", pid, selected ? "selected" : "skipped");
    if (!selected) {
        counter_set_close(member->counters);
        member->counters = NULL;
    } else if (!member->counters && process_tree_contains(&table->session->tree, pid)) {
        struct counter_target target = {
            .pid = pid, .cpu = -1, .inherit = INHERIT_THREADS, .from_exec = from_exec};
        member->counters = counter_set_open(&table->session->events, target);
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
    session->processes = xcalloc(1, sizeof *session->processes);
    session->processes->session = session;
    return session->processes;
}

static void started(void *state, pid_t pid)
{
    struct process_table *table = state;
    judge(table, pid, monotonic_ns(), includes_command(table->session), true);
}

static bool message(void *state, const char *type, const wire_value *body)
{
    struct process_table *table = state;
    pid_t pid = (pid_t)(wire_u64(body, "pid", 0) & INT32_MAX);
    uint64_t t = wire_u64(body, "t", 0);
    if (pid && text_equal(type, "fork")) {
        if (find(table, pid))
            retire(table, find(table, pid));
        judge(table, pid, t, session_selects(table->session, (pid_t)wire_u64(body, "ppid", 0)), false);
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
        enrol(table, pid)->verdict = includes(table->session, path, &argv);
    else if (text_equal(type, "image") || text_equal(type, "spawn"))
        judge(table, pid, t, includes(table->session, path, &argv), false);
    string_list_free(&argv);
    free(path);
    return false;
}

static void sweep(void *state)
{
    struct process_table *table = state;
    uint64_t now = monotonic_ns();
    if (now - table->swept_t < SWEEP_PERIOD_NS)
        return;
    table->swept_t = now;
    for (size_t i = table->members.count; i-- > 0;)
        if (kill(table->members.items[i].pid, 0) != 0 && errno == ESRCH)
            retire(table, &table->members.items[i]);
}

static void finish(void *state)
{
    struct process_table *table = state;
    while (table->members.count)
        retire(table, &table->members.items[table->members.count - 1]);
    table->session->processes = NULL;
    VEC_FREE(&table->members);
    int_map_free(&table->indexes);
    free(table);
}

const struct observer process_table_observer = {
    .prepare = prepare, .started = started, .poll = sweep, .message = message, .finish = finish};

/* Opens and ends a run's records, and serves its observers. */
#include "launcher/session/session.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "launcher/perf/counters.h"
#include "launcher/session/objects.h"
#include "launcher/session/records.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

void session_begin(struct session *session, int fd, struct buffer *conditions)
{
    struct wire_writer *writer = &session->writer;
    wire_writer_init(writer, fd);
    session->objects = object_table_new(writer);
    records_open_run(writer, session->options, session->command);
    if (conditions && conditions->size) {
        wire_copy(writer, conditions->data, conditions->size, 1);
    } else {
        records_conditions(writer, session->options, session->environment.items);
        if (conditions && !writer->failure)
            buffer_append(conditions, writer->packer.data, writer->packer.size);
    }
    records_unkept_usage(writer);
}

void session_attach(struct session *session, const struct observer *observer, void *state)
{
    if (state)
        VEC_PUSH(&session->observers, {observer, state});
}

void session_stop_observers(struct session *session)
{
    VEC_EACH (attached, &session->observers)
        if (attached->observer->stop)
            attached->observer->stop(attached->state);
}

void session_finish_observers(struct session *session)
{
    session_stop_observers(session);
    VEC_EACH (attached, &session->observers) {
        struct attached_observer finished = *attached;
        static const struct observer gone;
        attached->observer = &gone;
        finished.observer->finish(finished.state);
    }
    session->observers.count = 0;
}

void session_end(struct session *session, uint64_t t)
{
    const struct outcome *outcome = session->outcome;
    session_finish_observers(session);
    uint64_t records = session->writer.records;
    struct packer *p = wire_begin(&session->writer, "end");
    pack_u64(p, "t", t);
    if (outcome->status >= 0)
        pack_u64(p, "status", (uint64_t)outcome->status);
    pack_bool(p, "timed_out", outcome->timed_out);
    pack_usage(p, "usage", &outcome->usage);
    pack_u64(p, "records", records);
    wire_end(&session->writer);
}

bool session_flush(struct session *session, const char *path, struct error *err)
{
    return wire_flush(&session->writer) ||
           fail(err, "cannot write %s: %s", path, strerror(session->writer.failure));
}

static char **find_variable(const struct session *session, const char *name)
{
    size_t length = strlen(name);
    VEC_EACH (entry, &session->environment)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return NULL;
}

const char *session_getenv(const struct session *session, const char *name)
{
    char **entry = find_variable(session, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

void session_setenv(struct session *session, const char *name, const char *value)
{
    string_list *environment = &session->environment;
    char **entry = find_variable(session, name);
    char *old = entry ? *entry : NULL;
    if (entry && value)
        *entry = xformat("%s=%s", name, value);
    else if (entry)
        memmove(entry, entry + 1,
                (size_t)(environment->items + --environment->count - entry) * sizeof *entry);
    else if (value)
        VEC_PUSH(environment, xformat("%s=%s", name, value));
    free(old);
    string_list_terminate(environment);
}

void session_tell_loading(const struct session *session, pid_t pid, uint64_t t, uint64_t object,
                          const char *path)
{
    VEC_EACH (attached, &session->observers)
        if (attached->observer->loading)
            attached->observer->loading(attached->state, pid, t, object, path);
}

void session_watch(struct session *session, int fd)
{
    VEC_PUSH(&session->watched, {.fd = fd, .events = POLLIN});
}

void session_unwatch(struct session *session, int fd)
{
    for (size_t i = 0; i < session->watched.count; i++)
        if (session->watched.items[i].fd == fd)
            session->watched.items[i] = session->watched.items[--session->watched.count];
}

bool session_is_ready(const struct session *session, int fd)
{
    VEC_EACH (watched, &session->watched)
        if (watched->fd == fd)
            return watched->revents != 0;
    return false;
}

void session_poll(struct session *session)
{
    VEC_EACH (attached, &session->observers)
        if (attached->observer->poll)
            attached->observer->poll(attached->state);
}

void session_unavailable(struct session *session, const char *key, const char *format, ...)
{
    struct error reason;
    va_list args;
    va_start(args, format);
    vsnprintf(reason.message, sizeof reason.message, format, args);
    va_end(args);
    records_unavailable(&session->writer, key, reason.message);
    session_log(session, "%s is unavailable: %s", key, reason.message);
}

void session_log(const struct session *session, const char *format, ...)
{
    if (session->log_fd < 0)
        return;
    /* One write a line, so that parallel runs can share a log. */
    char line[2048];
    int length = snprintf(line, sizeof line, "%.6f assay[%d]: ", (double)clock_read_ns(CLOCK_REALTIME) / 1e9,
                          getpid());
    va_list args;
    va_start(args, format);
    vsnprintf(line + length, sizeof line - (size_t)length, format, args);
    va_end(args);
    size_t size = strlen(line);
    line[size] = '\n';
    (void)!file_write_all(session->log_fd, line, size + 1);
}

void session_hold_for_seal(struct session *session, int fd)
{
    VEC_PUSH(&session->held_fds, fd);
}

void session_free(struct session *session)
{
    VEC_EACH (fd, &session->held_fds)
        close(*fd);
    if (session->log_fd >= 0)
        close(session->log_fd);
    if (session->shared)
        munmap(session->shared, session->shared_bytes);
    counter_set_close(session->counters);
    object_table_free(session->objects);
    wire_writer_free(&session->writer);
    events_free(&session->events);
    selection_free(&session->selection);
    process_tree_free(&session->tree);
    string_list_free(&session->environment);
    VEC_FREE(&session->held_fds);
    VEC_FREE(&session->watched);
    VEC_FREE(&session->observers);
    free(session->program);
}

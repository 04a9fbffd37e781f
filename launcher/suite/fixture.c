/* Runs the steps of a fixture. All write to one file in memory, whose last line explains a failure. */
#include "launcher/suite/fixture.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "launcher/suite/ports.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/mman.h>

#define PORT_MARK "{port}"
enum { LEAST_READY_SECONDS = 60, READY_LOOK_MS = 20, TAIL_BYTES = 600 };

static bool has_step(const struct fixture *fixture, enum fixture_step step)
{
    return fixture->definition->steps[step].count > 0;
}

static bool mentions_port(const string_list *words)
{
    VEC_EACH (word, words)
        if (strstr(*word, PORT_MARK))
            return true;
    return false;
}

void fixture_fill_in(const struct fixture *fixture, const string_list *words, string_list *filled)
{
    VEC_EACH (word, words) {
        struct buffer text = {0};
        const char *at = *word;
        for (const char *mark; fixture->port && (mark = strstr(at, PORT_MARK)); at = mark + strlen(PORT_MARK))
            buffer_printf(&text, "%.*s%u", (int)(mark - at), at, fixture->port);
        buffer_puts(&text, at);
        VEC_PUSH(filled, buffer_take(&text));
    }
    string_list_terminate(filled);
}

/* In the child. The variables are filled in there, where nothing need be freed. */
static void set_variables(const void *context)
{
    const struct fixture *fixture = context;
    string_list pairs = {0};
    fixture_fill_in(fixture, &fixture->env, &pairs);
    VEC_EACH (pair, &pairs)
        putenv(*pair);
}

/* It borrows `words`, which the caller frees. */
static struct child child_for(const struct fixture *fixture, enum fixture_step step, string_list *words)
{
    fixture_fill_in(fixture, &fixture->definition->steps[step], words);
    int quiet_fd = step == STEP_READY ? STREAM_NULL : fixture->log_fd;
    bool shown = fixture->show_output && step != STEP_READY;
    return (struct child){words->items,
                          fixture->directory,
                          {STREAM_NULL, shown ? STDOUT_FILENO : quiet_fd, shown ? STDERR_FILENO : quiet_fd},
                          .prepare = set_variables,
                          .context = fixture};
}

static off_t log_size(const struct fixture *fixture)
{
    return lseek(fixture->log_fd, 0, SEEK_END);
}

/* Adds to the message the last two lines written after `from`: the very last is often only "aborting". */
static bool add_last_words(const struct fixture *fixture, off_t from, struct error *err)
{
    char tail[TAIL_BYTES + 1];
    off_t size = log_size(fixture);
    ssize_t length =
        pread(fixture->log_fd, tail, TAIL_BYTES, size - from > TAIL_BYTES ? size - TAIL_BYTES : from);
    while (length > 0 && isspace((unsigned char)tail[length - 1]))
        length--;
    if (length <= 0)
        return false;
    tail[length] = '\0';
    char *last = strrchr(tail, '\n');
    if (last)
        *last++ = '\0';
    const char *before = strrchr(tail, '\n');
    return fail(err, "%s: %s%s%s", err->message, before ? before + 1 : tail, last ? " / " : "",
                last ? last : "");
}

static bool check_step(const struct fixture *fixture, enum fixture_step step, bool started, int status,
                       off_t log_from, struct error *err)
{
    if (!started)
        return fail(err, "the %s failed: %s", fixture_step_name(step), err->message);
    if (status == 0)
        return true;
    char *how = child_describe_status(status);
    error_set(err, "the %s %s", fixture_step_name(step), how);
    free(how);
    return add_last_words(fixture, log_from, err);
}

static bool run_step(const struct fixture *fixture, enum fixture_step step, int *status, struct error *err)
{
    string_list words = {0};
    struct child child = child_for(fixture, step, &words);
    bool started = child_run(&child, status, err);
    string_list_free(&words);
    return started;
}

/* With no setup, the first keeper is there for the teardown alone. */
static bool start_keeper(struct fixture *fixture, enum fixture_step step, struct error *err)
{
    string_list words = {0}, last_words = {0};
    struct child teardown = child_for(fixture, STEP_TEARDOWN, &last_words);
    bool sets_up = step == STEP_SETUP;
    struct keeper_plan plan = {child_for(fixture, step, &words), sets_up,
                               sets_up && last_words.count ? &teardown : NULL, fixture->log_fd};
    static char *const nothing[] = {"/bin/sh", "-c", "", NULL};
    if (!words.count)
        plan.first.words = nothing;
    off_t log_from = log_size(fixture);
    int status = 0;
    bool started = keeper_start(sets_up ? &fixture->setup : &fixture->server, &plan, &status, err);
    string_list_free(&words);
    string_list_free(&last_words);
    return check_step(fixture, step, started, status, log_from, err);
}

static bool is_idle(const struct fixture *fixture)
{
    return keeper_is_idle(has_step(fixture, STEP_SERVER) ? &fixture->server : &fixture->setup);
}

bool fixture_check(const struct fixture *fixture, struct error *err)
{
    for (; fixture; fixture = fixture->outer) {
        /* A setup may leave a process that is no server, and soon ends. */
        if (has_step(fixture, STEP_SERVER) && is_idle(fixture)) {
            error_set(err, "the server has ended");
            return add_last_words(fixture, 0, err);
        }
    }
    return true;
}

static bool listens(const struct fixture *fixture)
{
    pid_list pids = {0};
    keeper_list(&fixture->server, &pids);
    bool own_port = !fixture->outer || fixture->port != fixture->outer->port;
    bool found = port_has_listener(own_port ? fixture->port : 0, &pids);
    VEC_FREE(&pids);
    return found;
}

static bool wait_until_ready(const struct fixture *fixture, struct error *err)
{
    bool asks = has_step(fixture, STEP_READY);
    double limit_ns = fmax(LEAST_READY_SECONDS, fixture->definition->timeout_seconds) * NS_PER_SECOND;
    uint64_t start_t = monotonic_ns();
    while (asks || has_step(fixture, STEP_SERVER)) {
        int status = 0;
        if (asks && !run_step(fixture, STEP_READY, &status, err))
            return fail(err, "\"ready\" failed: %s", err->message);
        if (!fixture_check(fixture, err))
            return false;
        if (interrupt_signal() || (asks ? status == 0 : listens(fixture)))
            break;
        if ((double)(monotonic_ns() - start_t) > limit_ns) {
            error_set(err,
                      asks ? "\"ready\" did not succeed within %s"
                           : "the server was not seen to listen within %s, and there is no \"ready\" command",
                      human_ns(limit_ns).text);
            return add_last_words(fixture, 0, err);
        }
        poll(NULL, 0, READY_LOOK_MS);
    }
    return true;
}

static bool choose_port(struct fixture *fixture, struct error *err)
{
    const string_list *steps = fixture->definition->steps;
    fixture->port = fixture->outer ? fixture->outer->port : 0;
    /* A setup within the suite's is that server's client: it loads the data. */
    bool may_serve = has_step(fixture, STEP_SERVER) || (has_step(fixture, STEP_SETUP) && !fixture->port);
    bool wanted = mentions_port(&steps[STEP_SETUP]) || mentions_port(&steps[STEP_SERVER]) ||
                  mentions_port(&fixture->env);
    return !may_serve || !wanted || port_find_free(&fixture->port, err);
}

bool fixture_begin(struct fixture *fixture, struct error *err)
{
    fixture->began = true;
    bool any_step = false;
    for (enum fixture_step step = 0; step < FIXTURE_STEPS; step++)
        any_step |= has_step(fixture, step);
    fixture->log_fd = any_step ? memfd_create("assay-fixture", MFD_CLOEXEC) : -1;
    if (any_step && (fixture->log_fd < 0 || fcntl(fixture->log_fd, F_SETFL, O_APPEND) != 0))
        return fail(err, "cannot make room for the output of a setup: %s", strerror(errno));
    bool kept = has_step(fixture, STEP_SETUP) || has_step(fixture, STEP_TEARDOWN);
    bool ready =
        choose_port(fixture, err) && (!kept || start_keeper(fixture, STEP_SETUP, err)) &&
        (!has_step(fixture, STEP_SERVER) || interrupt_signal() || start_keeper(fixture, STEP_SERVER, err)) &&
        wait_until_ready(fixture, err);
    fixture->serves = ready && !is_idle(fixture);
    return ready;
}

void fixture_list_keepers(const struct fixture *fixture, pid_list *keepers)
{
    for (; fixture; fixture = fixture->outer)
        if (fixture->serves && !is_idle(fixture))
            VEC_PUSH(keepers, has_step(fixture, STEP_SERVER) ? fixture->server.pid : fixture->setup.pid);
}

bool fixture_end(struct fixture *fixture, struct error *err)
{
    keeper_stop(&fixture->server);
    bool ok = true;
    if (fixture->setup.pid && has_step(fixture, STEP_TEARDOWN)) {
        off_t log_from = log_size(fixture);
        int status = 0;
        bool started = run_step(fixture, STEP_TEARDOWN, &status, err);
        ok = check_step(fixture, STEP_TEARDOWN, started, status, log_from, err);
    }
    keeper_stop(&fixture->setup);
    if (fixture->began && fixture->log_fd >= 0)
        close(fixture->log_fd);
    free(fixture->directory);
    string_list_free(&fixture->env);
    *fixture = (struct fixture){0};
    return ok;
}

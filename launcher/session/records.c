/* Packs the records that several sources write. */
#include "launcher/session/records.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/meta.h"
#include "launcher/host/conditions.h"

#include <limits.h>
#include <sys/random.h>
#include <unistd.h>

static void pack_pairs(struct packer *p, const char *key, const string_list *pairs)
{
    pack_map(p, key);
    VEC_EACH (pair, pairs) {
        char *name = xmemdup(*pair, strcspn(*pair, "="));
        pack_string(p, name, *pair + strlen(name) + 1);
        free(name);
    }
    pack_close(p);
}

void pack_string_list(struct packer *p, const char *key, const string_list *list)
{
    if (list->count == 0)
        return;
    pack_array(p, key);
    VEC_EACH (text, list)
        pack_string(p, NULL, *text);
    pack_close(p);
}

static void pack_options(struct packer *p, const struct run_options *options)
{
    pack_map(p, "options");
    pack_string(p, "gc", options->gc ? options->gc : options->lean || options->simulate ? "off" : "basic");
    pack_bool(p, "shim", !options->no_shim && !options->lean && !options->simulate);
    if (options->simulate)
        pack_bool(p, "simulate", true);
    if (options->lean)
        pack_bool(p, "lean", true);
    pack_bool(p, "per_process", options->per_process);
    if (options->profile)
        pack_u64(p, "profile_hz", run_options_profile_hz(options));
    if (options->profile_wait)
        pack_bool(p, "profile_wait", true);
    if (options->profile_alloc)
        pack_u64(p, "profile_alloc_bytes", run_options_alloc_period_bytes(options));
    if (options->timeout_seconds > 0)
        pack_double(p, "timeout_seconds", options->timeout_seconds);
    if (options->input)
        pack_string(p, "input", options->input);
    pack_string_list(p, "events", &options->events);
    for (int rule = 0; rule < SELECTION_RULES; rule++)
        pack_string_list(p, selection_keys[rule], run_options_patterns(options, rule));
    pack_close(p);
}

void records_unavailable(struct wire_writer *writer, const char *key, const char *reason)
{
    struct packer *p = wire_begin(writer, "unavailable");
    pack_string(p, "key", key);
    pack_string(p, "reason", reason);
    wire_end(writer);
}

void records_unkept_usage(struct wire_writer *writer)
{
    static const char reason[] = "this kernel keeps no account of storage I/O (CONFIG_TASK_IO_ACCOUNTING)";
    if (access("/proc/self/io", F_OK) == 0 || access("/proc/self", F_OK) != 0)
        return;
    records_unavailable(writer, usage_key(USAGE_READ_BYTES), reason);
    records_unavailable(writer, usage_key(USAGE_WRITE_BYTES), reason);
}

/* A reader of version 1 would take a duet's wall time for the command's own. */
static bool is_in_duet(const struct run_options *options)
{
    VEC_EACH (pair, &options->meta)
        if (text_starts_with(*pair, META_DUET "="))
            return true;
    return false;
}

void records_open_run(struct wire_writer *writer, const struct run_options *options, char *const *command)
{
    uint64_t now = clock_read_ns(CLOCK_REALTIME);
    uint64_t id[2] = {now, (uint64_t)getpid()};
    (void)!getrandom(id, sizeof id, GRND_NONBLOCK);
    char text[PATH_MAX];
    text_from_bytes(text, id, sizeof id);

    struct packer *p = wire_begin(writer, "run");
    pack_string(p, "format", "assay");
    pack_u64(p, "version",
             run_options_need_sampler(options) || is_in_duet(options) ? WIRE_VERSION
                                                                      : WIRE_VERSION_UNSAMPLED);
    pack_string(p, "assay", ASSAY_VERSION);
    pack_string(p, "id", text);
    char *name = options->name ? xstrdup(options->name) : text_shell_line(command);
    pack_string(p, "name", name);
    free(name);
    pack_strings(p, "command", command);
    pack_string(p, "cwd", getcwd(text, sizeof text));
    pack_pairs(p, "tags", &options->tags);
    pack_pairs(p, "meta", &options->meta);
    pack_u64(p, "started_unix_ns", now);
    pack_options(p, options);
    wire_end(writer);
}

void records_conditions(struct wire_writer *writer, const struct run_options *options,
                        char *const *environment)
{
    struct packer *p = wire_begin(writer, "conditions");
    pack_map(p, "values");
    /* Whoever wraps a lean run waits for this too. The runs of a series are not timed from outside. */
    conditions_pack_machine(p, options->lean && !options->output_fd);
    conditions_pack_tuning(p, "env", environment);
    VEC_EACH (pair, &options->env_selected)
        conditions_pack_tuning(p, "env_selected", (char *[]){*pair, NULL});
    pack_close(p);
    conditions_pack_other_names(p, "env_names", environment);
    wire_end(writer);
}

struct packer *records_begin_process(struct wire_writer *writer, const char *type, uint64_t t, pid_t pid)
{
    struct packer *p = wire_begin(writer, type);
    pack_u64(p, "t", t);
    pack_u64(p, "pid", (uint64_t)pid);
    return p;
}

void records_reaped(struct wire_writer *writer, uint64_t t, pid_t pid, int status, const struct usage *usage)
{
    struct packer *p = records_begin_process(writer, "reaped", t, pid);
    pack_u64(p, "by", (uint64_t)getpid());
    pack_u64(p, "status", (uint64_t)status);
    pack_usage(p, "usage", usage);
    wire_end(writer);
}

void records_lost(struct wire_writer *writer, const char *source, uint64_t count)
{
    if (count == 0)
        return;
    struct packer *p = wire_begin(writer, "lost");
    pack_string(p, "source", source);
    pack_u64(p, "count", count);
    wire_end(writer);
}

/* Decides whose output is read, and finds the results in it or in the file that the command names. */
#include "launcher/driver/harness_watch.h"

#include "common/base/clock.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "common/harness/harness.h"
#include "common/records/scan.h"
#include "common/wire/meta.h"
#include "launcher/driver/own_metrics.h"

#include <fcntl.h>
#include <malloc.h>
#include <strings.h>
#include <unistd.h>

enum {
    MOST_FAILED_TRIES = 3,
    /* A pipe takes this much without the writer waiting; beyond it, each byte costs about a nanosecond. */
    PIPE_BYTES = 64 << 10,
    NOTABLE_BYTES = 256 << 10,
};

static bool harness_is(const struct run_options *options, const char *name)
{
    return strcasecmp(options->harness ?: HARNESS_AUTO, name) == 0;
}

bool harness_options_check(const struct run_options *options, struct error *err)
{
    if (!harness_is(options, HARNESS_AUTO) && !harness_is(options, HARNESS_NONE) &&
        !harness_named(options->harness))
        return fail(err, "--harness takes auto, none, " HARNESS_NAMES "; not '%s'", options->harness);
    const char *file = options->stdout_to;
    bool is_file = file && capture_names_file(file);
    if (is_file && options->output &&
        (text_equal(file, options->output) || output_would_replace(file, options->output)))
        return fail(err, "--stdout and -o both name %s", file);
    if (is_file && output_would_replace(file, options->input))
        return fail(err, "--stdout would empty the input, %s", file);
    return (!is_file || output_check(file, output_rules_of(options->force, NULL), err)) &&
           own_metrics_check(&options->metrics, err);
}

bool harness_watch_begin(struct harness_watch *watch, const struct run_options *options)
{
    watch->started_unix_ns = clock_read_ns(CLOCK_REALTIME_COARSE);
    return options->metrics.count || (!harness_is(options, HARNESS_NONE) && watch->state != WATCH_PLAIN);
}

/* The value of `option` on the command line, even if that is a shell's script; for the caller to free. */
static char *option_value(char *const *command, const char *option)
{
    for (char *const *word = command; *word; word++) {
        const char *at = strstr(*word, option);
        if (!at || (at > *word && at[-1] != ' '))
            continue;
        const char *value = at + strlen(option);
        if (!*value && word[1])
            return xstrdup(word[1]);
        if (*value == '=' || *value == ' ')
            return xmemdup(value + 1, at > *word ? strcspn(value + 1, " ;&|") : strlen(value + 1));
    }
    return NULL;
}

static char *results_path(const struct harness *harness, const struct single_run_request *request)
{
    char *path = harness->file_option ? option_value(request->command, harness->file_option) : NULL;
    char *format = !path && harness->read == jmh_read ? option_value(request->command, "-rf") : NULL;
    if (format)
        path = xstrdup("jmh-result.json");
    free(format);
    if (!path || *path == '/' || !request->directory)
        return path;
    char *whole = xformat("%s/%s", request->directory, path);
    free(path);
    return whole;
}

/* A file of results has more digits than the console. One that this run did not write is an earlier run's. */
static void read_results_file(const struct harness *harness, const struct harness_watch *watch,
                              const struct single_run_request *request, struct report *report)
{
    char *path = results_path(harness, request);
    struct stat info;
    struct buffer bytes = {0};
    struct error console_is_left;
    if (path && stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        stat_mtime_ns(&info) >= watch->started_unix_ns &&
        file_read(path, SOURCE_MOST_BYTES, &bytes, &console_is_left)) {
        struct source source = source_of(bytes.data, bytes.size);
        if (!harness_read(harness, &source, report, &console_is_left))
            report_free(report);
        VEC_EACH (result, &report->results)
            result->end_offset = 0;
        source_free(&source);
    }
    buffer_free(&bytes);
    free(path);
}

/* Both sides of a duet may be writing one file of results. */
static bool is_in_duet(const struct run_options *options)
{
    VEC_EACH (entry, &options->meta)
        if (text_starts_with(*entry, META_DUET "="))
            return true;
    return false;
}

static bool read_harness(const struct harness_watch *watch, const struct single_run_request *request,
                         const struct capture *output, struct source *source, struct report *report,
                         struct error *err)
{
    if (harness_is(request->options, HARNESS_NONE))
        return true;
    const struct harness *only = harness_named(request->options->harness ?: HARNESS_AUTO);
    for (const struct harness *harness = harnesses; !report->harness && harness->name; harness++)
        if ((!only || only == harness) && !is_in_duet(request->options))
            read_results_file(harness, watch, request, report);
    if (report->harness)
        return true;
    if (!harness_read(only, source, report, err))
        return false;
    if (report->harness && output->total_bytes > output->text.size)
        return fail(err, "it printed more than %d MiB", CAPTURE_MOST_BYTES >> 20);
    if (report->harness || (!only && (watch->state != WATCH_HARNESS || request->options->metrics.count)))
        return true;
    report->harness = only ? only->name : HARNESS_AUTO;
    return fail(err, "it printed none");
}

/* By its name, by the key that reports give it, or by its figure. */
static bool names_result(const char *name, const struct report_result *result)
{
    const char *bare = text_starts_with(name, "reported.") ? name + strlen("reported.") : name;
    return text_equal(name, result->name) || text_equal(bare, result->name) ||
           (result->figure && text_equal(bare, result->figure));
}

/* A slip in the name would turn a loss into a gain. */
static bool misses_every_result(const string_list *names, const struct report *report)
{
    VEC_EACH (name, names)
        VEC_EACH (result, &report->results)
            if (names_result(*name, result))
                return false;
    return names->count && report->results.count;
}

static void settle_results(struct report *report, const struct run_options *options, struct single_run *run)
{
    VEC_EACH (result, &report->results) {
        VEC_EACH (name, &options->higher_metrics)
            result->higher_is_better |= names_result(*name, result);
        uint64_t begin_t =
            result->begin_offset ? capture_arrival_t(&run->output, result->begin_offset - 1) : 0;
        uint64_t end_t = result->end_offset ? capture_arrival_t(&run->output, result->end_offset - 1) : 0;
        /* Output that was held back until the end says nothing of when each benchmark ran. */
        if (end_t > begin_t &&
            (begin_t || result->end_offset < run->output.text.size || report->results.count <= 2))
            result->begin_t = begin_t, result->end_t = end_t;
    }
}

/* The record goes before the `end`, so that a recording which is cut between them is seen to be. */
static void add_record(struct single_run *run, const void *record, size_t size)
{
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    struct buffer bytes = {0};
    struct record_scan scan;
    for (scan_begin(&scan, &run->recording); scan_next(&scan);) {
        if (scan.place != PLACE_IN_RUN || !text_equal(scan.record.type, "end")) {
            buffer_append(&bytes, scan.record.bytes, scan.record.size);
            continue;
        }
        buffer_append(&bytes, record, size);
        struct packer *p = wire_begin(&writer, "end");
        pack_members(p, scan.record.body, (const char *const[]){"type", "records", "crc", NULL});
        pack_u64(p, "records", wire_u64(scan.record.body, "records", 0) + 1);
        wire_end(&writer);
        buffer_append(&bytes, p->data, p->size);
    }
    scan_end(&scan);
    wire_writer_free(&writer);
    file_view_close(&run->recording);
    run->recording = (struct file_view){bytes.data, bytes.size};
}

static void add_report(struct single_run *run, const struct report *report)
{
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    report_write(report, NULL, &writer);
    add_record(run, writer.packer.data, writer.packer.size);
    wire_writer_free(&writer);
}

void harness_results_share(const struct single_run *client, struct single_run *server)
{
    struct record_scan scan;
    for (scan_begin(&scan, &client->recording); scan_next(&scan);)
        if (scan_in_run(&scan) && text_equal(scan.record.type, "reported"))
            add_record(server, scan.record.bytes, scan.record.size);
    scan_end(&scan);
}

static void warn_once(struct harness_watch *watch, const struct run_options *options,
                      const struct report *report)
{
    const struct report_result *lacking = NULL;
    VEC_EACH (result, &report->results)
        lacking = !lacking && result->judged && !result->values.count && !result->skipped ? result : lacking;
    if (watch->has_warned ||
        !(report->problem || lacking || misses_every_result(&options->higher_metrics, report)))
        return;
    watch->has_warned = true;
    if (report->problem)
        warn_user("%s: %s", options->name, report->problem);
    else if (lacking)
        warn_user("%s: there is no reported.%s: %s", options->name, lacking->name, lacking->reason);
    else
        warn_user("%s: --higher-is-better %s names none of its results, which have names such as %s",
                  options->name, options->higher_metrics.items[0], report->results.items->name);
}

/* The next command would inherit this process's peak memory. */
static void forget_output(const struct single_run_request *request, struct single_run *run)
{
    bool was_large = run->output.text.size > NOTABLE_BYTES;
    capture_free(&run->output);
    if (!was_large)
        return;
    malloc_trim(0);
    int fd = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!write(fd, "5", 1);
        close(fd);
    }
    if (request->cache)
        request->cache->read_t = 0;
}

void harness_watch_end(struct harness_watch *watch, const struct single_run_request *request,
                       struct single_run *run)
{
    const struct run_options *options = request->options;
    struct source source = source_of(run->output.text.data, run->output.text.size);
    struct report report = {0};
    struct error err;
    if (!read_harness(watch, request, &run->output, &source, &report, &err)) {
        const char *harness = report.harness;
        report_free(&report);
        report.harness = harness;
        report.problem =
            string_pool_take(&report.texts, xformat("the harness's results cannot be read: %s", err.message));
    }
    own_metrics_read(&options->metrics, &source, &report);
    source_free(&source);
    if (report.harness) {
        watch->state = WATCH_HARNESS;
        settle_results(&report, options, run);
        add_report(run, &report);
        if (single_run_succeeded(run))
            warn_once(watch, options, &report);
    } else {
        bool is_piped_anyway = options->stdout_to && text_equal(options->stdout_to, "pipe");
        uint64_t bytes = run->output.total_bytes;
        run->was_slowed =
            !is_piped_anyway && bytes > PIPE_BYTES && bytes > run->wall_ns / 200 && !run->timed_out;
        if (single_run_succeeded(run) || bytes > PIPE_BYTES || ++watch->failed_runs == MOST_FAILED_TRIES)
            watch->state = WATCH_PLAIN;
    }
    report_free(&report);
    forget_output(request, run);
}

/* Rewrites a command line for a target, and sees it through. */
#include "launcher/remote/forward.h"

#include "common/base/text.h"
#include "launcher/record/analyzer.h"
#include "launcher/remote/download.h"
#include "launcher/supervise/spawn.h"

#include <sys/wait.h>

/* ssh's status, for a command whose end is not known. */
enum { STATUS_CONNECTION_LOST = 255 };

/* Values borrow argv, so their addresses tell which words gave an option. */
static bool gave_value(char **word, const char *value)
{
    return value && (word[1] == value || (value >= *word && value <= *word + strlen(*word)));
}

static void copy_options(const struct forwarding *f, string_list *words)
{
    char **operand = f->operands->words.items;
    size_t before = words->count;
    for (char **word = f->argv + 1; word < f->argv + f->argc; word++) {
        if (*word == *operand)
            operand++;
        else if (!gave_value(word, f->options->target) && !gave_value(word, f->options->sysroot))
            VEC_PUSH(words, xstrdup(*word));
    }
    if (words->count > before && text_equal(words->items[words->count - 1], "--"))
        free(words->items[--words->count]);
    string_list_add_all(words, f->more_options);
}

/* Names a file of the job; of two values for an option, the later holds. */
static void add_job_file(struct job_request *request, const struct remote *remote, const char *option,
                         const char *name, const char *uploaded_path)
{
    char *path = remote_job_path(remote, name);
    string_list_add(&request->arguments, "%s%s", option, path);
    free(path);
    if (uploaded_path)
        VEC_PUSH(&request->uploads, {uploaded_path, name});
}

static struct job_request make_request(const struct forwarding *f, const struct remote *remote)
{
    const struct run_options *options = f->options;
    struct job_request request = {.events = options->events,
                                  .seal = f->seal || options->seal || run_options_need_sampler(options)};
    VEC_PUSH(&request.arguments, xstrdup(f->argv[0]));
    copy_options(f, &request.arguments);
    add_job_file(&request, remote, "--output=", JOB_RECORDING, f->continues_output ? options->output : NULL);
    if (options->input)
        add_job_file(&request, remote, "--input=", "input", options->input);
    if (options->log)
        add_job_file(&request, remote, "--log=", JOB_LOG, NULL);
    VEC_PUSH(&request.arguments, xstrdup("--"));
    VEC_EACH (operand, &f->operands->words) {
        if (f->operand_is_file)
            add_job_file(&request, remote, "", "operand", *operand);
        else
            VEC_PUSH(&request.arguments, xstrdup(*operand));
    }
    return request;
}

bool forward_run(const struct forwarding *forwarding, const struct remote *remote, bool *began,
                 struct error *err)
{
    struct job_request request = make_request(forwarding, remote);
    *began = job_prepare(remote, &request, err);
    string_list_free(&request.arguments);
    VEC_FREE(&request.uploads);
    bool with_input = forwarding->wraps_command && !forwarding->options->input;
    return *began && job_run(remote, with_input ? JOB_ALL_STREAMS : JOB_WITHOUT_INPUT, err);
}

int forward_status(int status)
{
    if (WIFSIGNALED(status))
        signals_die_of(WTERMSIG(status));
    return WEXITSTATUS(status);
}

int forward_to_target(const struct forwarding *f)
{
    struct run_options options = *f->options;
    options.name = options.name ? options.name : f->argv[0];
    options.force = options.force || f->continues_output;
    struct error err;
    struct remote remote = {0};
    struct download download = {0};
    bool began = false;
    int status = -1;
    bool ok = download_check(&options, &err) && remote_connect(&remote, options.target, &err) &&
              forward_run(f, &remote, &began, &err) && download_open(&download, &options, &err) &&
              download_receive(&download, &remote, &status, &err);
    if (ok && !options.output && f->summary && download.output.runs)
        analyzer_present(&download.output.file, status == 0 ? f->summary : "show");
    if (!ok && began && !download.arrived)
        job_explain_fetch(&remote, options.output, options.force, &err);
    if (!ok)
        error_report(&err, STATUS_FAILED);
    download_close(&download);
    remote_free(&remote);
    if (ok || (f->wraps_command && status >= 0))
        return forward_status(status);
    return !f->wraps_command ? STATUS_FAILED : began ? STATUS_CONNECTION_LOST : STATUS_NOT_RECORDED;
}

/* Checks what an output would replace, and writes it beside its path until it is whole. */
#include "common/base/output.h"

#include "common/base/text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* The files that are never an earlier report, by bytes at their start. */
static const struct {
    size_t offset;
    const char *bytes, *noun;
} protected_kinds[] = {
    {3, "\xa4type", "recording"}, /* the first key of a record */
    {0, ELFMAG, "program"},
};

/* Global for the sake of the signal handler. */
static struct output_file *volatile unfinished;

bool output_is_stdout(const char *path)
{
    return !path || text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

bool output_would_replace(const char *path, const char *other)
{
    struct stat a, b;
    return path && other && stat(path, &a) == 0 && S_ISREG(a.st_mode) && stat(other, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool output_check_input(const char *path, const char *input, struct error *err)
{
    return !output_would_replace(path, input) ||
           fail(err, "%s is also an input; write to another file", path);
}

static bool check_kind(const char *path, struct error *err)
{
    struct stat info;
    int fd = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return true;
    char start[16] = "";
    (void)!read(fd, start, sizeof start - 1);
    close(fd);
    for (size_t i = 0; i < COUNT_OF(protected_kinds); i++)
        if (text_starts_with(start + protected_kinds[i].offset, protected_kinds[i].bytes))
            return fail(err, "the output would replace the %s %s; write to another file",
                        protected_kinds[i].noun, path);
    return true;
}

bool output_check(const char *path, struct output_rules rules, struct error *err)
{
    if (rules.force == OUTPUT_FORCED || output_is_stdout(path))
        return true;
    bool ok = check_kind(path, err);
    for (size_t i = 0; ok && rules.inputs && i < rules.inputs->count; i++)
        ok = output_check_input(path, rules.inputs->items[i], err);
    return ok || fail(err, "%s%s", err->message, rules.force == OUTPUT_UNFORCED ? ", or give --force" : "");
}

static void forget_temporary(struct output_file *out)
{
    struct output_file *volatile *link = &unfinished;
    while (*link && *link != out)
        link = &(*link)->next_unfinished;
    if (*link)
        *link = out->next_unfinished;
    free(out->temporary_path);
    out->temporary_path = NULL;
}

bool output_file_open(struct output_file *out, const char *path, struct output_rules rules, struct error *err)
{
    *out = (struct output_file){0};
    if (!output_check(path, rules, err))
        return false;
    /* Replacing the file behind either would lose what others have written to it, and will write. */
    bool is_stdout = output_is_stdout(path);
    if (is_stdout || text_equal(path, "/dev/stderr")) {
        out->stream = is_stdout ? stdout : stderr;
        out->path = xstrdup(is_stdout ? "standard output" : "standard error");
        return true;
    }
    struct stat info;
    bool exists = stat(path, &info) == 0;
    /* A link is followed, not replaced; a device or pipe is written in place. */
    out->path = exists && S_ISREG(info.st_mode) ? realpath(path, NULL) : NULL;
    if (!out->path)
        out->path = xstrdup(path);
    if (!exists || S_ISREG(info.st_mode)) {
        unsigned salt = (unsigned)getpid();
        (void)!getrandom(&salt, sizeof salt, GRND_NONBLOCK);
        out->temporary_path = xformat("%s.%08x.tmp", out->path, salt);
        out->next_unfinished = unfinished;
        unfinished = out;
    }
    out->stream = out->temporary_path ? fopen(out->temporary_path, "w+xe") : fopen(path, "we");
    if (!out->stream) {
        error_set(err, "cannot write %s: %s", path, strerror(errno));
        forget_temporary(out); /* which may be another's */
        output_file_discard(out);
        return false;
    }
    if (exists && out->temporary_path)
        fchmod(fileno(out->stream), info.st_mode & 0777);
    return true;
}

bool output_file_flush(struct output_file *out, struct error *err)
{
    return (fflush(out->stream) == 0 && !ferror(out->stream)) ||
           fail(err, "cannot write %s: %s", out->path, strerror(errno));
}

bool output_file_commit(struct output_file *out, struct error *err)
{
    bool ok = output_file_flush(out, err);
    if (ok && out->temporary_path) {
        /* NFS may report a full disk or quota only when the file is closed. */
        ok = (fclose(out->stream) == 0 && rename(out->temporary_path, out->path) == 0) ||
             fail(err, "cannot write %s: %s", out->path, strerror(errno));
        out->stream = NULL;
    }
    if (ok)
        forget_temporary(out);
    output_file_discard(out);
    return ok;
}

void output_file_discard(struct output_file *out)
{
    if (out->stream && out->stream != stdout && out->stream != stderr)
        fclose(out->stream);
    if (out->temporary_path)
        unlink(out->temporary_path);
    forget_temporary(out);
    free(out->path);
    *out = (struct output_file){0};
}

static void remove_unfinished(void)
{
    for (const struct output_file *out = unfinished; out; out = out->next_unfinished)
        unlink(out->temporary_path);
}

/* Past a limit on file size, the write fails as on a full disk. */
static void on_signal(int number)
{
    if (number == SIGXFSZ)
        return;
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

void output_clean_up_on_death(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], on_signal) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    alloc_on_failure(remove_unfinished);
}

/* The stopping rule follows time alone. Only the analyzer knows every metric that a limit can name. */
#include "launcher/bench/judge.h"

#include "common/base/text.h"
#include "common/stats/limits.h"
#include "launcher/record/analyzer.h"

#include <sys/stat.h>

static int compare(const struct judge *judge, bool interim, const char *path, int fd)
{
    string_list words = {0};
    string_list_add(&words, "compare");
    VEC_EACH (limit, &judge->fail_over)
        string_list_add(&words, "--fail-over=%s", *limit);
    if (judge->strict)
        string_list_add(&words, "--strict");
    if (judge->allow_missing)
        string_list_add(&words, "--allow-missing");
    if (interim)
        string_list_add(&words, "--interim");
    string_list_add_all(&words, (char *[]){"--", (char *)path, NULL});
    int status = analyzer_status(words.items, fd, NULL);
    string_list_free(&words);
    return status;
}

int judge_conclude(const struct judge *judge, const char *path, int fd)
{
    return compare(judge, false, path, fd);
}

bool judge_needs_runs(const struct judge *judge, const struct run_output *recording)
{
    struct stat file;
    return fstat(recording->fd, &file) == 0 && S_ISREG(file.st_mode) &&
           compare(judge, true, recording->path, recording->fd) == STATUS_UNDECIDED;
}

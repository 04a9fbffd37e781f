/* Judges a command by its words, which may be a shell's script. */
#include "launcher/revisions/reach.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "launcher/supervise/spawn.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

struct reach {
    bool names_file, names_program; /* of the build */
    /* Files that it names outside the build, though the build has them too; or NULL. */
    char *program_in_tree, *other;
};

static bool is_file(const char *path, int mode)
{
    struct stat info;
    return path && stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, mode) == 0;
}

static bool is_binary(const char *path)
{
    char head[SELFMAG + 1];
    return is_file(path, X_OK) && file_read_short(path, head, sizeof head) && text_equal(head, ELFMAG);
}

/* Where the build has the working tree's file at `path`, for the caller to free; NULL if that is elsewhere.
 */
static char *copy_of(const struct build *build, const char *top, const char *path)
{
    char *real = top ? realpath(path, NULL) : NULL;
    bool is_inside = real && text_starts_with(real, top) && real[strlen(top)] == '/';
    char *copy = is_inside ? xformat("%s/" CACHE_TREE "%s", build->entry.path, real + strlen(top)) : NULL;
    free(real);
    return copy;
}

static void follow_word(struct reach *reach, const struct build *build, const char *top, const char *word,
                        bool is_first)
{
    char *own = xformat("%s/%s", build->directory, *word == '/' ? path_base_name(word) : word);
    char *outer = *word == '/'                     ? xstrdup(word)
                  : is_first && !strchr(word, '/') ? spawn_find(word, getenv("PATH"))
                                                   : NULL;
    /* PATH may lead to the current directory. */
    if (!outer || *outer != '/') {
        reach->names_file |= is_file(own, F_OK);
        reach->names_program |= is_file(own, X_OK);
    } else {
        char *copy = copy_of(build, top, outer);
        if (is_binary(copy) && !reach->program_in_tree)
            reach->program_in_tree = xstrdup(outer);
        else if ((is_file(copy, F_OK) || is_file(own, X_OK)) && !reach->other)
            reach->other = xstrdup(outer);
        free(copy);
    }
    free(outer);
    free(own);
}

bool build_check_reach(const struct build *build, struct builder *builder, const string_list *words,
                       struct error *err)
{
    struct reach reach = {0};
    VEC_EACH (whole, words) {
        char *text = xstrdup(*whole ?: "");
        bool is_first = whole == words->items || text_equal(whole[-1] ?: "", "-c");
        /* A path may have spaces in it. */
        const char *separators = is_file(text, F_OK) ? "" : SHELL_SEPARATORS;
        for (char *rest = text, *word; (word = strsep(&rest, separators)); is_first &= !*word)
            if (*word)
                follow_word(&reach, build, builder->repository.top, word, is_first);
        free(text);
    }
    bool reaches =
        !reach.program_in_tree || reach.names_program ||
        fail(err,
             "%s is the working tree's, so every revision would run the same program; name it by a "
             "relative path, as in ./%s",
             reach.program_in_tree, path_base_name(reach.program_in_tree));
    if (reaches && reach.other && !reach.names_file && !builder->told_of_reach) {
        warn_user("%s is the same file for every revision; each one's own needs a relative path",
                  reach.other);
        builder->told_of_reach = true;
    }
    free(reach.program_in_tree);
    free(reach.other);
    return reaches;
}

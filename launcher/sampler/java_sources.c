/* Looks where builds keep their sources: beside the classes or the jar, or a few folders above them. */
#include "launcher/sampler/java_sources.h"

#include "common/base/text.h"

#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

/* Gradle's classes are in build/classes/java/main. A project's own come first on a class path. */
enum { LEVELS_UP = 4, MOST_ENTRIES = 16 };

struct java_sources java_sources_near(const char *working_folder, const char *class_path)
{
    static const char *const layouts[] = {"",
                                          "/src",
                                          "/src/main/java",
                                          "/src/test/java",
                                          "/src/jmh/java",
                                          "/src/main/kotlin",
                                          "/src/main/scala"};
    struct java_sources sources = {0};
    string_list entries = {0};
    string_list_split(&entries, class_path, ':');
    for (int level = 0; level <= LEVELS_UP; level++) {
        for (size_t i = 0; i < entries.count && i < MOST_ENTRIES; i++) {
            char *entry = entries.items[i],
                 *path = xformat("%s/%s", *entry == '/' ? "" : working_folder, entry);
            char *real = *entry ? realpath(path, NULL) : NULL, *folder = real;
            struct stat info;
            for (int up = real && stat(real, &info) == 0 ? level + !S_ISDIR(info.st_mode) : 0; up > 0; up--)
                folder = dirname(folder);
            for (size_t layout = 0; folder && layout < COUNT_OF(layouts); layout++)
                VEC_PUSH(&sources.folders, xformat("%s%s", folder, layouts[layout]));
            free(real);
            free(path);
        }
    }
    VEC_PUSH(&sources.folders, xstrdup(working_folder));
    string_list_free(&entries);
    return sources;
}

static char *search(const struct java_sources *sources, const char *file)
{
    bool is_the_jdks =
        text_starts_with(file, "java/") || text_starts_with(file, "jdk/") || text_starts_with(file, "sun/");
    for (size_t i = 0; !is_the_jdks && *file != '/' && i <= sources->folders.count && sources->folders.count;
         i++) {
        /* A program of one file need not lie in the folders of its package. */
        char *path = i < sources->folders.count
                         ? xformat("%s/%s", sources->folders.items[i], file)
                         : xformat("%s/%s", sources->folders.items[0], path_base_name(file));
        if (access(path, R_OK) == 0)
            return path;
        free(path);
    }
    return xstrdup(file);
}

const char *java_source_path(struct java_sources *sources, const char *file)
{
    uint32_t number = string_pool_add(&sources->asked, file, strlen(file));
    while (number >= sources->found.count)
        VEC_PUSH(&sources->found, search(sources, file));
    return sources->found.items[number];
}

void java_sources_free(struct java_sources *sources)
{
    string_list_free(&sources->folders);
    string_pool_free(&sources->asked);
    string_list_free(&sources->found);
}

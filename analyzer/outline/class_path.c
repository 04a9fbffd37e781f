/* Reads class paths, and the folders and jars on them. */
#include "analyzer/outline/class_path.h"

#include "analyzer/outline/class_file.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/text.h"

#include <fts.h>
#include <glob.h>
#include <minizip/unzip.h>
#include <sys/stat.h>

enum { MOST_FILES = 30000, MOST_FUNCTIONS = 200000, LARGEST_CLASS_BYTES = 4 << 20 };

static const char *class_path_argument(const string_list *argv)
{
    static const char *const options[] = {"-cp", "-classpath", "--class-path", "-jar"};
    const char *found = NULL;
    for (size_t i = 1; i < argv->count; i++) {
        for (size_t option = 0; option < COUNT_OF(options); option++) {
            const char *word = argv->items[i], *name = options[option];
            if (text_equal(word, name) && i + 1 < argv->count)
                found = argv->items[i + 1];
            else if (text_starts_with(word, name) && word[strlen(name)] == '=')
                found = word + strlen(name) + 1;
        }
        if (text_equal(argv->items[i], "-jar"))
            break;
    }
    return found;
}

void class_path_of(const struct run *run, const struct process *process, string_list *entries)
{
    if (!process->runtime.name || !text_equal(process->runtime.name, "jvm"))
        return;
    const char *path = class_path_argument(&process->argv);
    path = path ? path : property_text(&run->meta, "env.CLASSPATH");
    path = path ? path : property_text(&run->conditions, "env.CLASSPATH");
    string_list parts = {0};
    string_list_split(&parts, path ? path : ".", ':');
    VEC_EACH (part, &parts)
        VEC_PUSH(entries, **part == '/' || !run->cwd ? xstrdup(*part) : xformat("%s/%s", run->cwd, *part));
    string_list_free(&parts);
}

static bool has_room(const struct outline *outline, size_t files)
{
    return files < MOST_FILES && outline->functions.count < MOST_FUNCTIONS;
}

static bool outline_jar(struct outline *outline, const char *path)
{
    struct stat info;
    unzFile jar = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? unzOpen64(path) : NULL;
    if (!jar)
        return false;
    char name[1024] = "", *bytes = xrealloc(NULL, LARGEST_CLASS_BYTES, 1);
    size_t files = 0;
    for (int step = unzGoToFirstFile(jar); step == UNZ_OK && has_room(outline, files++);
         step = unzGoToNextFile(jar)) {
        if (unzGetCurrentFileInfo64(jar, NULL, name, sizeof name - 1, NULL, 0, NULL, 0) != UNZ_OK ||
            !text_ends_with(name, ".class") || unzOpenCurrentFile(jar) != UNZ_OK)
            continue;
        int size = unzReadCurrentFile(jar, bytes, LARGEST_CLASS_BYTES);
        unzCloseCurrentFile(jar);
        if (size > 0)
            outline_class(outline, bytes, (size_t)size);
    }
    free(bytes);
    unzClose(jar);
    return has_room(outline, files);
}

static int name_order(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool outline_folder(struct outline *outline, const char *path)
{
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, name_order);
    if (!tree)
        return false;
    size_t files = 0;
    for (const FTSENT *entry; has_room(outline, files++) && (entry = fts_read(tree));) {
        struct buffer bytes = {0};
        struct error ignored;
        if (entry->fts_info == FTS_F && text_ends_with(entry->fts_name, ".class") &&
            file_read(entry->fts_path, LARGEST_CLASS_BYTES, &bytes, &ignored))
            outline_class(outline, bytes.data, bytes.size);
        buffer_free(&bytes);
    }
    fts_close(tree);
    return has_room(outline, files);
}

bool outline_class_path_entry(struct outline *outline, const char *entry)
{
    struct stat info;
    if (!text_ends_with(entry, "/*"))
        return stat(entry, &info) == 0 &&
               (S_ISDIR(info.st_mode) ? outline_folder : outline_jar)(outline, entry);
    char *pattern = xformat("%s.jar", entry);
    glob_t jars = {0};
    bool ok = glob(pattern, 0, NULL, &jars) == 0;
    for (size_t i = 0; ok && i < jars.gl_pathc; i++)
        ok = outline_jar(outline, jars.gl_pathv[i]);
    globfree(&jars);
    free(pattern);
    return ok;
}

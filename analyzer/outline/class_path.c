/* Reads class paths, and the folders, jars and assemblies on them. */
#include "analyzer/outline/class_path.h"

#include "analyzer/outline/assembly.h"
#include "analyzer/outline/class_file.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/text.h"

#include <fts.h>
#include <glob.h>
#include <minizip/unzip.h>
#include <sys/stat.h>

enum {
    MOST_FILES = 30000,
    MOST_FUNCTIONS = 200000,
    LARGEST_CLASS_BYTES = 4 << 20,
    LARGEST_ASSEMBLY_BYTES = 64 << 20
};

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

static void add_entry(string_list *entries, const struct run *run, const char *path)
{
    VEC_PUSH(entries, *path == '/' || !run->cwd ? xstrdup(path) : xformat("%s/%s", run->cwd, path));
}

/* .NET loads a program's assemblies from beside the first, or beside the executable that was made for it. */
static void add_assemblies(string_list *entries, const struct run *run, const struct process *process)
{
    const char *first = process->exe && !text_equal(process->name, "dotnet") ? process->exe->path : NULL;
    VEC_EACH (word, &process->argv)
        first = !first && text_ends_with(*word, ".dll") ? *word : first;
    char *entry = first ? xformat("%.*s*", (int)(path_base_name(first) - first), first) : NULL;
    if (entry)
        add_entry(entries, run, entry);
    free(entry);
}

void class_path_of(const struct run *run, const struct process *process, string_list *entries)
{
    const char *runtime = process->runtime.name ? process->runtime.name : "";
    if (text_equal(runtime, "dotnet"))
        add_assemblies(entries, run, process);
    if (!text_equal(runtime, "jvm"))
        return;
    const char *path = class_path_argument(&process->argv);
    path = path ? path : property_text(&run->meta, "env.CLASSPATH");
    path = path ? path : property_text(&run->conditions, "env.CLASSPATH");
    string_list parts = {0};
    string_list_split(&parts, path ? path : ".", ':');
    VEC_EACH (part, &parts)
        add_entry(entries, run, *part);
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

static bool outline_dll(struct outline *outline, const char *path)
{
    const char *name = path_base_name(path);
    struct stat info;
    struct buffer bytes = {0};
    struct error ignored;
    /* A self-contained program has the framework beside it. */
    if (!text_starts_with(name, "System.") && !text_starts_with(name, "Microsoft.") &&
        !strpbrk(name, "\t\n") && stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        file_read(path, LARGEST_ASSEMBLY_BYTES, &bytes, &ignored))
        outline_assembly(outline, name, bytes.data, bytes.size);
    buffer_free(&bytes);
    return has_room(outline, 0);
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
        size_t first = outline->functions.count;
        if (entry->fts_info == FTS_F && text_ends_with(entry->fts_name, ".class") &&
            file_read(entry->fts_path, LARGEST_CLASS_BYTES, &bytes, &ignored))
            outline_class(outline, bytes.data, bytes.size);
        /* One that is not where its package says is not loaded from here: it may be another checkout's. */
        size_t depth = 0;
        for (const char *at = first < outline->functions.count ? outline->functions.items[first].name : "";
             *at; at++)
            depth += *at == '.';
        if (depth != (size_t)entry->fts_level)
            outline->functions.count = first;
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
    char *pattern = xformat("%s.{jar,dll}", entry);
    glob_t files = {0};
    bool ok = glob(pattern, GLOB_BRACE, NULL, &files) == 0;
    for (size_t i = 0; ok && i < files.gl_pathc; i++)
        ok = (text_ends_with(files.gl_pathv[i], ".jar") ? outline_jar : outline_dll)(outline,
                                                                                     files.gl_pathv[i]);
    globfree(&files);
    free(pattern);
    return ok;
}

/* Which of a run's objects are the benchmark's own. */
#include "analyzer/symbols/symbols.h"

#include "common/base/text.h"

static bool is_system_library(const char *path)
{
    static const char *const folders[] = {
        "/lib/", "/lib32/", "/lib64/", "/usr/lib/", "/usr/lib32/", "/usr/lib64/", "/usr/local/lib/python"};
    if (text_starts_with_any(path, folders, COUNT_OF(folders)))
        return true;
    /* Pseudo-files such as [vdso], and assay's own preloaded libraries. */
    return path[0] != '/' || text_starts_with(path_base_name(path), "libassay-");
}

static void add_once(object_list *objects, struct int_map *seen, const struct object *object)
{
    if ((*int_map_slot(seen, (uintptr_t)object))++ == 0)
        VEC_PUSH(objects, object);
}

void benchmark_objects(const struct run *run, object_list *objects)
{
    struct int_map seen = {0};
    VEC_EACH (item, &run->processes) {
        const struct process *process = *item;
        if (!process->selected)
            continue;
        if (process->exe)
            add_once(objects, &seen, process->exe);
        VEC_EACH (library, &process->libraries)
            if (!is_system_library((*library)->path))
                add_once(objects, &seen, *library);
    }
    int_map_free(&seen);
}

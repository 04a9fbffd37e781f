/* Writes `fork`, `exec`, `map` and `gone`. */
#include "launcher/session/kernel_records.h"

#include "common/base/text.h"
#include "common/wire/preloading.h"
#include "launcher/host/build_id.h"
#include "launcher/session/records.h"

static bool is_program_code(const struct task_news *map)
{
    const char *path = map->name;
    /* Generated code has no file, or one in memory that is mapped over and over. */
    if (*path != '/' || path[1] == '/' || text_starts_with(path, "/memfd:doublemapper") ||
        preloading_is_shim(path))
        return false;
    /* Runtimes also map their assemblies and their jitdump. A program may have such a name too. */
    return map->build_id_size || !(text_ends_with(path, ".dll") || text_ends_with(path, ".dump")) ||
           file_is_elf(path);
}

uint64_t kernel_record_write(struct wire_writer *writer, struct object_table *objects,
                             const struct task_news *news)
{
    static const char *const types[] = {
        [TASK_FORKED] = "fork", [TASK_EXECUTED] = "exec", [TASK_MAPPED] = "map", [TASK_EXITED] = "gone"};
    bool is_map = news->kind == TASK_MAPPED;
    if (!types[news->kind] || (is_map ? !is_program_code(news) : news->pid != news->tid))
        return UNMEASURED;
    uint64_t object =
        is_map ? object_table_id_of_mapped(objects, news->name, news->build_id, news->build_id_size)
               : UNMEASURED;
    struct packer *p = records_begin_process(writer, types[news->kind], news->t, (pid_t)news->pid);
    if (is_map)
        pack_u64(p, "object", object);
    else if (news->kind == TASK_FORKED)
        pack_u64(p, "ppid", news->parent_pid);
    else if (news->kind == TASK_EXECUTED)
        pack_string(p, "name", news->name);
    wire_end(writer);
    return object;
}

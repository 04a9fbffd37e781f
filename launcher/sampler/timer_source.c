/* With no kernel to report mappings, a process sends the loader's list of files ahead of its first sample,
 * and whenever that changes. Other code, such as a JIT's, is looked up in /proc. */
#include "launcher/sampler/timer_source.h"

#include "common/base/clock.h"
#include "common/base/text.h"

enum { MAX_FILES = 4096 };
#define MAX_WEIGHT_NS (3600 * NS_PER_SECOND)

/* The path as the kernel would give it, for the caller to free. */
static char *resolve(const char *name, const char *cwd)
{
    if (text_starts_with(name, "linux-vdso") || text_starts_with(name, "linux-gate"))
        return xstrdup("[vdso]");
    char *path = name[0] == '/' || !cwd ? xstrdup(name) : xformat("%s/%s", cwd, name);
    char *real = realpath(path, NULL);
    if (!real)
        return path;
    free(path);
    return real;
}

/* Such a name means another file to this process. The library is looked up in /proc, like a JIT's code. */
static bool is_descriptor(const char *name)
{
    static const char *const folders[] = {"/proc/self/", "/proc/thread-self/", "/dev/fd/"};
    return text_starts_with_any(name, folders, COUNT_OF(folders));
}

static void deliver_files(struct tasks *tasks, uint32_t pid, const wire_value *body)
{
    tasks_exec(tasks, pid);
    char *cwd = wire_string(body, "cwd");
    const wire_value *files = wire_get(body, "files");
    for (size_t i = 0; i < wire_count(files) && i < MAX_FILES; i++) {
        struct mapping mapping = {.pid = pid, .t = wire_u64(body, "t", 0)};
        char *name = i ? wire_as_string(wire_at(wire_at(files, i), 0)) : wire_string(body, "executable");
        if (name && !is_descriptor(name) && wire_as_u64(wire_at(wire_at(files, i), 1), &mapping.start)) {
            char *path = resolve(name, cwd);
            mapping.path = path;
            mapping.inode = i ? 0 : wire_u64(body, "inode", 0);
            tasks_map(tasks, &mapping);
            free(path);
        }
        free(name);
    }
    free(cwd);
}

static bool read_registers(const wire_value *context, struct registers *registers)
{
    size_t size = 0;
    const char *words = wire_as_bytes(context, &size);
    for (size_t i = 0; i < this_machine.register_count; i++) {
        size_t offset = this_machine.context_word[i] * sizeof(uint64_t);
        if (!words || offset + sizeof(uint64_t) > size)
            return false;
        memcpy(&registers->of[i], words + offset, sizeof(uint64_t));
    }
    return true;
}

bool timer_source_read(struct collector *collector, const wire_value *body, struct raw_sample *sample,
                       struct snapshot *user)
{
    *user = (struct snapshot){0};
    *sample = (struct raw_sample){.t = wire_u64(body, "t", 0),
                                  .weight = wire_u64(body, "weight", 0),
                                  .pid = (uint32_t)wire_u64(body, "pid", 0),
                                  .tid = (uint32_t)wire_u64(body, "tid", 0),
                                  .user = user};
    if (!read_registers(wire_get(body, "context"), &user->registers) || sample->weight > MAX_WEIGHT_NS) {
        collector_count_lost(collector, 1);
        return false;
    }
    user->stack = wire_as_bytes(wire_get(body, "stack"), &user->stack_bytes);
    size_t chain_bytes = 0;
    const char *chain = wire_as_bytes(wire_get(body, "chain"), &chain_bytes);
    user->chain = chain ? collector_align_chain(collector, chain, chain_bytes / sizeof *user->chain) : NULL;
    user->chain_count = chain ? chain_bytes / sizeof *user->chain : 0;
    user->chain_is_cut = true;
    sample->named = interpreters_read(collector_interpreters(collector), body);
    char *name = wire_string(body, "name");
    if (name)
        tasks_rename(collector_tasks(collector), sample->pid, sample->tid, name);
    free(name);
    return true;
}

static void deliver_sample(struct collector *collector, const wire_value *body)
{
    struct snapshot user;
    struct raw_sample sample;
    if (timer_source_read(collector, body, &sample, &user))
        collector_add(collector, &sample);
}

bool timer_source_deliver(struct collector *collector, const char *type, const wire_value *body)
{
    uint32_t pid = (uint32_t)wire_u64(body, "pid", 0);
    if (text_equal(type, "timer_files"))
        deliver_files(collector_tasks(collector), pid, body);
    else if (text_equal(type, "timer_sample"))
        deliver_sample(collector, body);
    else if (text_equal(type, "interpreter"))
        interpreters_announce(collector_interpreters(collector), collector_tasks(collector), body);
    else
        return false;
    return true;
}

/* Announces each program before it is executed. That is the only word of one that loads no shim, and the
 * launcher's chance to select it and arm its counters. */
#include "preload/launch.h"

#include "preload/connection.h"
#include "preload/environment.h"
#include "preload/image.h"
#include "preload/own_memory.h"
#include "preload/runtimes/runtimes.h"
#include "preload/timer.h"

#include <fcntl.h>
#include <unistd.h>

/* A longer path goes unannounced. */
enum { PATH_BYTES = 1024, PAGE_BYTES = 4096 };

static bool is_executable(const char *path)
{
    return SYSTEM_CALL(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

/* Finds the file that will be executed. Many callers try each folder of PATH in turn, in vain. */
static bool locate(const char *file, bool search, char *path)
{
    /* The kernel looks first, so that a bad pointer gives the program its EFAULT. */
    long found = SYSTEM_CALL(SYS_faccessat, AT_FDCWD, file, X_OK);
    for (const char *c = search ? file : ""; *c; c++)
        search &= *c != '/';
    if (!search)
        return found == 0 && system_absolute_path(path, PATH_BYTES, "", 0, file);
    const char *folder = shim_getenv("PATH");
    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        size_t length = 0;
        while (folder[length] && folder[length] != ':')
            length++;
        if (system_absolute_path(path, PATH_BYTES, folder, length, file) && is_executable(path))
            return true;
        if (!*(folder += length))
            return false;
    }
}

static bool is_readable_after(const void *address, uintptr_t *last_page)
{
    uintptr_t page = (uintptr_t)address / PAGE_BYTES + 1;
    bool known = page == *last_page;
    *last_page = page;
    return known || own_memory_is_readable(address);
}

/* A bad pointer must give the program its EFAULT, not a crash in the shim. */
static bool is_readable_list(char *const *list)
{
    for (uintptr_t list_page = 0, text_page = 0; list; list++) {
        if (!is_readable_after(list, &list_page) || (*list && !is_readable_after(*list, &text_page)))
            return false;
        if (!*list)
            break;
    }
    return true;
}

static void announce(const struct launch *launch, const char *type, int pid, const char *path)
{
    struct shim_record record;
    struct packer *p = shim_begin_for(&record, type, pid, launch->t);
    if (pid != shim.global_pid)
        pack_u64(p, "ppid", (uint64_t)shim.global_pid);
    pack_string(p, "path", path);
    if (path)
        image_pack_invocation(p, launch->argv);
    shim_send(&record);
}

static void explain_missing_shim(const struct launch *launch, int pid)
{
    if (!launch->no_shim)
        return;
    struct shim_record record;
    struct packer *p = shim_begin_for(&record, "unavailable", pid, system_now_ns());
    pack_string(p, "key", "shim");
    pack_string(p, "reason", launch->no_shim);
    shim_send(&record);
}

static enum preloading inspect(struct launch *launch, const char *path)
{
    struct elf_head head = {0};
    system_read_file(path, (char *)&head, sizeof head);
    launch->is_urgent = runtimes_is_read_from_outside(&head.header);
    enum preloading preloading = preloading_of(path, &head, launch->argv, launch->envp);
    bool may_be_another = launch->may_change_folder && *launch->file != '/';
    return preloading == PRELOADING_CERTAIN && may_be_another ? PRELOADING_HARMLESS : preloading;
}

/* Returns whether the program is selected. */
static bool announce_exec(struct launch *launch, char *path)
{
    if (!(launch->pid = connection_caller())) {
        /* Its ancestor is the nearest that can be named. */
        explain_missing_shim(launch, shim.global_pid);
        return shim.selected;
    }
    launch->path = path;
    launch->t = system_now_ns();
    announce(launch, "spawn", launch->pid, path);
    explain_missing_shim(launch, launch->pid);
    bool selected = !shim.settings.must_ask || connection_ask();
    if (launch->is_urgent)
        connection_wake();
    return selected;
}

/* Returns whether the launcher would select a program that has no process yet. */
static bool foresee_spawn(struct launch *launch, char *path)
{
    if (connection_is_foreign())
        return shim.selected;
    launch->path = path;
    bool selected = true;
    if (shim.settings.selected_env_bytes && shim.settings.must_ask) {
        announce(launch, "query", shim.global_pid, path);
        selected = connection_ask();
    }
    launch->t = system_now_ns();
    return selected;
}

void launch_prepare(void *context)
{
    struct launch *launch = context;
    long pid = launch->in_new_process ? shim.pid : SYSTEM_CALL(SYS_getpid);
    bool may_be_vfork_child = pid != shim.pid && pid == SYSTEM_CALL(SYS_gettid);
    if (may_be_vfork_child)
        workspace_release_at_exec(launch->workspace);
    else if (!launch->in_new_process)
        timer_before_exec();
    char found[PATH_BYTES];
    bool located = !launch->by_descriptor && locate(launch->file, launch->search, found);
    if (!is_readable_list(launch->argv) || !is_readable_list(launch->envp))
        return;
    launch->no_shim = preload_entry_obstacle();
    if (!located && !launch->no_shim)
        return;
    size_t environment_bytes = environment_room(launch->envp), length = located ? strlen(found) : 0;
    char *room = workspace_room(launch->workspace, environment_bytes + length + 1);
    if (!room)
        return;
    char *path = room + environment_bytes;
    append_text(path, found, length);
    enum preloading preloading = located ? inspect(launch, path) : PRELOADING_HARMLESS;
    bool selected = shim.selected;
    if (shim.shared && located)
        selected = launch->in_new_process ? foresee_spawn(launch, path) : announce_exec(launch, path);
    enum preload_edit edit = launch->no_shim ? PRELOAD_REMOVE : preload_entry_edit_for(preloading);
    launch->envp = environment_adjust(launch->envp, selected, edit, room);
}

void launch_conclude(void *context)
{
    struct launch *launch = context;
    if (!launch->in_new_process)
        launch->t = system_now_ns();
    announce(launch, "spawn", launch->pid, launch->in_new_process ? launch->path : NULL);
    if (launch->in_new_process)
        explain_missing_shim(launch, launch->pid);
    if (launch->in_new_process && (shim.settings.must_ask || launch->is_urgent))
        connection_wake();
}

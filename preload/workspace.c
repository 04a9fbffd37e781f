/* Keeps the workspaces in a list that only grows: there are as many as were ever in use at once. */
#include "preload/workspace.h"

#include "preload/system.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>

/* The build limits each of the shim's frames to 8 KiB; the rest is for what adapters call. */
enum { STACK_BYTES = 64 << 10, ROOM_BYTES = 2560, PAGE_BYTES = 4096 };

/* The stack grows away from the other members, so that a short job touches one page. */
struct workspace {
    _Alignas(16) char stack[STACK_BYTES];
    _Atomic int taken;
    bool released_at_exec;
    struct workspace *_Atomic next;
    void *large_room;
    size_t large_room_bytes;
    uint64_t programs_mask;
    _Alignas(16) char room[ROOM_BYTES];
};

static char first_memory[sizeof(struct workspace) + PAGE_BYTES];

/* Placed so that its members end a page, which they share with the top of its stack. */
static struct workspace *first_workspace(void)
{
    uintptr_t room = (uintptr_t)first_memory + offsetof(struct workspace, room);
    return (struct workspace *)(first_memory + -room % PAGE_BYTES);
}

struct workspace *workspace_take(void)
{
    for (struct workspace *workspace = first_workspace(); workspace; workspace = workspace->next) {
        if (!atomic_exchange(&workspace->taken, 1)) {
            workspace->released_at_exec = false;
            return workspace;
        }
    }
    struct workspace *fresh = system_map(sizeof *fresh);
    if (!fresh)
        return NULL;
    fresh->taken = 1;
    struct workspace *first = first_workspace(), *second = first->next;
    do {
        fresh->next = second;
    } while (!atomic_compare_exchange_weak(&first->next, &second, fresh));
    return fresh;
}

void workspace_release(struct workspace *workspace)
{
    if (workspace->released_at_exec)
        SYSTEM_CALL(SYS_set_tid_address, NULL);
    workspace->taken = 0;
}

bool workspace_run(struct workspace *workspace, aside_function *function, void *context)
{
    static const uint64_t all = UINT64_MAX;
    if (SYSTEM_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &workspace->programs_mask, sizeof all) != 0)
        return false;
    system_call_on_stack(function, context, workspace->stack + STACK_BYTES);
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &workspace->programs_mask, NULL, sizeof all);
    return true;
}

bool run_aside(aside_function *function, void *context)
{
    struct workspace *workspace = workspace_take();
    if (!workspace)
        return false;
    bool ran = workspace_run(workspace, function, context);
    workspace_release(workspace);
    return ran;
}

void *workspace_room(struct workspace *workspace, size_t size)
{
    if (size <= ROOM_BYTES)
        return workspace->room;
    if (size > workspace->large_room_bytes) {
        if (workspace->large_room)
            system_unmap(workspace->large_room, workspace->large_room_bytes);
        workspace->large_room = system_map(2 * size);
        workspace->large_room_bytes = workspace->large_room ? 2 * size : 0;
    }
    return workspace->large_room;
}

void workspace_release_at_exec(struct workspace *workspace)
{
    /* A child of clone may have an address of its own for the kernel to clear. */
    int *programs = NULL;
    SYSTEM_CALL(SYS_prctl, PR_GET_TID_ADDRESS, &programs);
    workspace->released_at_exec = !programs;
    if (!programs)
        SYSTEM_CALL(SYS_set_tid_address, &workspace->taken);
}

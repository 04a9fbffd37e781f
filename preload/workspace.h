/* The shim's own stacks. A program may exit, wait or execute another from a thread, coroutine or signal
 * handler that has next to no stack left, so a stand-in does its work here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The most that a stand-in takes of its caller's stack. The tests measure it. */
enum { HOST_STACK_BYTES = 512 };

typedef void aside_function(void *context);

/* Calls `function` on a stack of the shim's, with every signal blocked, so that none of the program's
 * handlers ever runs there. False if it could not. It takes no lock, and leaves errno alone. */
bool run_aside(aside_function *function, void *context);

/* The same in steps, for a stand-in that needs memory while it calls the C library from its caller's stack.
 */
struct workspace;
/* NULL if there is no memory. */
struct workspace *workspace_take(void);
bool workspace_run(struct workspace *workspace, aside_function *function, void *context);
void workspace_release(struct workspace *workspace);

/* Memory that lasts until the release or the next call, or NULL. */
void *workspace_room(struct workspace *workspace, size_t size);

/* In a vfork child, which shares its parent's workspaces: has the kernel release this one at exec. */
void workspace_release_at_exec(struct workspace *workspace);

/* Runs in a signal handler, so it calls nothing but the kernel. It has the kernel read the stack and the
 * loader's list too: either may end, or be freed by another thread, at any byte. */
#include "preload/timer_sample.h"

#include "preload/loader.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>

enum { PATH_BYTES = 1024, MAX_FILES = 4096, CONTEXT_BYTES = 34 * 8 };

/* Reading thousands of an interpreter's frames takes milliseconds. So that samples take no more than a share
 * of the thread's time, ticks are then skipped, though not for long. */
enum { FULL_BUDGET_NS = 4000000, LONGEST_SKIP_NS = 50000000, USUAL_SHARE = 50, FAST_SHARE = 4 };

static struct files_sent files_sent;

void timer_sample_start_process(void)
{
    files_sent.last = NULL;
}

static uint64_t thread_cpu_ns(void)
{
    struct timespec now = {0};
    SYSTEM_CALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void timer_sample_start_thread(struct sampling_state *state)
{
    state->tid = (int)SYSTEM_CALL(SYS_gettid);
    state->cpu_ns = thread_cpu_ns();
    state->owed_ns = 0;
    state->budget_ns = FULL_BUDGET_NS;
}

struct packer *sample_begin(struct sampling_state *state, const char *type)
{
    struct packer *p = &state->packer;
    p->data = state->record;
    p->capacity = sizeof state->record;
    pack_begin(p, type);
    pack_u64(p, "t", system_now_ns());
    pack_u64(p, "pid", (uint64_t)shim.global_pid);
    return p;
}

/* Reads one entry of the loader's list, and its name. Returns a hash of both, or 0. */
static uint64_t read_file_entry(const struct link_map *address, struct link_map *entry, char name[PATH_BYTES])
{
    if (!address || own_memory_copy(entry, address, sizeof *entry) != sizeof *entry)
        return 0;
    name[own_memory_copy(name, entry->l_name, PATH_BYTES - 1)] = '\0';
    return (channel_hash(name, strlen(name)) ^ channel_hash((const char *)entry, sizeof *entry)) | 1;
}

static void pack_executable(struct packer *p, char path[PATH_BYTES])
{
    struct stat status = {0};
    SYSTEM_CALL(SYS_newfstatat, AT_FDCWD, "/proc/thread-self/exe", &status, 0);
    pack_u64(p, "inode", status.st_ino);
    long length = SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", path, PATH_BYTES);
    pack_text(p, "executable", path, length < 0 ? 0 : (size_t)length);
    pack_string(p, "cwd", SYSTEM_CALL(SYS_getcwd, path, PATH_BYTES) > 0 ? path : NULL);
}

void sample_send_files(struct sampling_state *state, struct files_sent *sent, const char *type)
{
    struct link_map entry;
    char *name = state->copy;
    if (!loader_first_file() || (sent->last && read_file_entry(sent->last, &entry, name) == sent->last_hash))
        return;
    struct packer *p = sample_begin(state, type);
    pack_executable(p, name);
    pack_array(p, "files");
    const struct link_map *last = NULL, *next = loader_first_file();
    uint64_t last_hash = 0, hash;
    for (size_t count = 0; count < MAX_FILES && (hash = read_file_entry(next, &entry, name)); count++) {
        pack_array(p, NULL), pack_string(p, NULL, name), pack_u64(p, NULL, entry.l_addr), pack_close(p);
        last = next;
        last_hash = hash;
        next = entry.l_next;
    }
    if (shim_send_packed(p)) {
        sent->last_hash = last_hash;
        sent->last = last;
    }
}

/* The first thread's stack ends at the arguments, which the environment follows, and any other's at the
 * C library's record of the thread. */
static size_t stack_bytes_above(const char *sp)
{
    return MIN((uintptr_t)shim.argv - (uintptr_t)sp, (uintptr_t)pthread_self() - (uintptr_t)sp);
}

/* What the kernel gives with its samples: the pc, then the return address in each frame record. It starts
 * from the `copied` bytes in hand, and reads on a page's worth at a time. */
static void pack_chain(struct sampling_state *state, const ucontext_t *context, size_t copied)
{
    enum { WINDOW_BYTES = 4096 };
    const char *sp = system_stack_pointer(context);
    uint64_t record[2] = {system_frame_pointer(context)}; /* the caller's frame pointer; the return address */
    size_t count = 0, window = 0, lowest = 0, depth = stack_bytes_above(sp);
    state->chain[count++] = system_program_counter(context);
    for (size_t at; count < SAMPLE_CHAIN_WORDS && (at = record[0] - (uintptr_t)sp) >= lowest && at < depth;
         lowest = at + sizeof record) {
        if (at - window + sizeof record > copied) {
            window = at;
            copied = own_memory_copy(state->copy, sp + at, WINDOW_BYTES);
        }
        if (copied < sizeof record)
            break;
        memcpy(record, state->copy + (at - window), sizeof record);
        state->chain[count++] = record[1];
    }
    pack_bytes(&state->packer, "chain", state->chain, count * sizeof *state->chain);
}

static void pack_stack(struct sampling_state *state, const ucontext_t *context, size_t most_bytes)
{
    const char *sp = system_stack_pointer(context);
    size_t depth = stack_bytes_above(sp), wanted = MIN(most_bytes, SAMPLE_COPY_BYTES);
    size_t copied = own_memory_copy(state->copy, sp, MIN(wanted, depth));
    pack_bytes(&state->packer, "stack", state->copy, copied);
    if (copied == wanted && wanted < depth)
        pack_chain(state, context, copied);
}

bool sample_send(struct sampling_state *state, const ucontext_t *context, uint64_t weight, size_t stack_bytes)
{
    struct packer *p = &state->packer;
    char name[16] = "";
    SYSTEM_CALL(SYS_prctl, PR_GET_NAME, name);
    pack_u64(p, "tid", (uint64_t)state->tid);
    pack_string(p, "name", name);
    pack_u64(p, "weight", weight);
    pack_bytes(p, "context", &context->uc_mcontext, CONTEXT_BYTES);
    if (interpreter_pack_frames(&state->interpreter, state->tid, system_program_counter(context), p))
        pack_stack(state, context, stack_bytes);
    if (shim_send_packed(p))
        return true;
    interpreter_sample_lost(&state->interpreter);
    return false;
}

static bool send_tick(struct sampling_state *state, const ucontext_t *context)
{
    if (shim.settings.timer_period_ns)
        sample_send_files(state, &files_sent, "timer_files");
    sample_begin(state, "timer_sample");
    return sample_send(state, context, state->owed_ns, shim.settings.timer_stack_bytes);
}

void timer_sample_take(struct sampling_state *state, const ucontext_t *context)
{
    uint64_t now_ns = thread_cpu_ns();
    uint64_t weight_ns = fast_clock_weigh(&state->clock, state->by_fast_clock, now_ns - state->cpu_ns);
    state->cpu_ns += weight_ns;
    state->owed_ns += weight_ns;
    state->budget_ns += (int64_t)(weight_ns / (state->clock.page ? FAST_SHARE : USUAL_SHARE));
    state->budget_ns = MIN(state->budget_ns, FULL_BUDGET_NS);
    if (!weight_ns || (state->budget_ns < 0 && state->owed_ns < LONGEST_SKIP_NS))
        return;
    /* Another thread may just have silenced the shim. */
    struct channel_memory *shared = shim.shared;
    if (shared && (!shim_has_room() || !send_tick(state, context)))
        atomic_fetch_add(&shared->samples_lost, 1);
    state->owed_ns = 0;
    if (state->clock.page || state->interpreter.stack.count > FRAMES_EXPECTED)
        state->budget_ns = MAX(state->budget_ns - (int64_t)(thread_cpu_ns() - now_ns), -FULL_BUDGET_NS);
}

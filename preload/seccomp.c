/* Reads a filter to learn whether the shim can go on under it. One that merely refuses calls does no harm. */
#include "preload/seccomp.h"

#include "common/base/error.h"
#include "preload/own_memory.h"
#include "preload/shim.h"
#include "preload/timer.h"
#include "preload/workspace.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

#ifdef __aarch64__
static const uint32_t this_architecture = AUDIT_ARCH_AARCH64;
#else
static const uint32_t this_architecture = AUDIT_ARCH_X86_64;
#endif

/* Every system call that the shim makes. A test holds this list against the source. */
static const uint16_t own_calls[] = {
    SYS_clock_gettime,
    SYS_close,
    SYS_connect,
    SYS_faccessat,
    SYS_fcntl,
    SYS_getcwd,
    SYS_getpgid,
    SYS_getpid,
    SYS_getppid,
    SYS_getrlimit,
    SYS_getrusage,
    SYS_gettid,
    SYS_ioctl,
    SYS_lseek,
    SYS_madvise,
    SYS_mlock,
    SYS_mlock2,
    SYS_mlockall,
    SYS_mmap,
    SYS_mprotect,
    SYS_mremap,
    SYS_munlock,
    SYS_munlockall,
    SYS_munmap,
    SYS_newfstatat,
    SYS_openat,
    SYS_perf_event_open,
    SYS_ppoll,
    SYS_prctl,
    SYS_pread64,
    SYS_process_vm_readv,
    SYS_process_vm_writev,
    SYS_read,
    SYS_readlinkat,
    SYS_recvmsg,
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_rt_sigreturn,
    SYS_set_tid_address,
    SYS_sigaltstack,
    SYS_socket,
    SYS_timer_create,
    SYS_timer_delete,
    SYS_timer_settime,
    SYS_tkill,
    SYS_unlinkat,
    SYS_waitid,
};

/* What the filter's accumulator may hold at an instruction: a set of these. */
enum { NUMBER = 1, ARCHITECTURE = 2, UNKNOWN = 4 };

static bool is_harmless_action(uint32_t result)
{
    uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_ERRNO || action == SECCOMP_RET_LOG;
}

static bool holds(const struct sock_filter *jump, uint32_t value)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return value & jump->k;
    }
}

static void reach(uint8_t *held, size_t count, size_t index, uint8_t values)
{
    if (index < count)
        held[index] |= values;
}

/* Jumps only go forward, so one pass follows every path that the call's unknown arguments allow. */
static bool may_kill_for(const struct sock_filter *code, size_t count, uint32_t number)
{
    uint8_t held[BPF_MAXINSNS];
    memset(held, 0, count);
    held[0] = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        const struct sock_filter *at = &code[i];
        if (!held[i])
            continue;
        if (BPF_CLASS(at->code) == BPF_RET) {
            if (BPF_RVAL(at->code) != BPF_K || !is_harmless_action(at->k))
                return true;
        } else if (BPF_CLASS(at->code) != BPF_JMP) {
            bool loads = at->code == (BPF_LD | BPF_W | BPF_ABS);
            reach(held, count, i + 1,
                  loads && at->k == offsetof(struct seccomp_data, nr)     ? NUMBER
                  : loads && at->k == offsetof(struct seccomp_data, arch) ? ARCHITECTURE
                                                                          : UNKNOWN);
        } else if (BPF_OP(at->code) == BPF_JA) {
            reach(held, count, i + 1 + at->k, held[i]);
        } else {
            bool known = BPF_SRC(at->code) == BPF_K && (held[i] == NUMBER || held[i] == ARCHITECTURE);
            bool taken = holds(at, held[i] == NUMBER ? number : this_architecture);
            reach(held, count, i + 1 + at->jt, !known || taken ? held[i] : 0);
            reach(held, count, i + 1 + at->jf, !known || !taken ? held[i] : 0);
        }
    }
    return false;
}

static void fall_silent(void *unused)
{
    (void)unused;
    shim_send_unavailable("shim", CONFINED_REASON);
    timer_stop(CONFINED_REASON);
    shim.shared = NULL;
    shim.confined = true;
}

static void judge_filter(void *context)
{
    /* The kernel will refuse one that is out of reach: libseccomp probes it so. */
    struct sock_fprog filter;
    if (own_memory_copy(&filter, context, sizeof filter) != sizeof filter || filter.len == 0 ||
        filter.len > BPF_MAXINSNS || !own_memory_is_readable(filter.filter) ||
        !own_memory_is_readable(filter.filter + filter.len - 1))
        return;
    for (size_t i = 0; i < COUNT_OF(own_calls) && !shim.confined; i++)
        if (may_kill_for(filter.filter, filter.len, own_calls[i]))
            fall_silent(NULL);
}

static void judge(aside_function *function, const void *context)
{
    if (!shim.confined && !run_aside(function, (void *)context)) {
        shim.shared = NULL;
        shim.confined = true;
    }
}

void seccomp_before_strict_mode(void)
{
    judge(fall_silent, NULL);
}

void seccomp_before_filter(const struct sock_fprog *filter)
{
    judge(judge_filter, filter);
}

/* Code that enters the kernel by itself would install its filter unseen, so the caller's neighbourhood is
 * searched for that. Finding its whole file would take the loader's lock. */
static void judge_caller(void *caller)
{
    enum { PAGE_BYTES = 4096, REACH_BYTES = 64 << 10 };
    const unsigned char *page = (const void *)((uintptr_t)caller & -PAGE_BYTES), *start = page, *end = page;
    while (page - start < REACH_BYTES && own_memory_is_readable(start - PAGE_BYTES))
        start -= PAGE_BYTES;
    while (end - page < REACH_BYTES && own_memory_is_readable(end))
        end += PAGE_BYTES;
    if (system_code_makes_call(start, (size_t)(end - start), SYS_seccomp) ||
        system_code_makes_call(start, (size_t)(end - start), SYS_prctl))
        fall_silent(NULL);
}

void seccomp_before_no_new_privileges(const void *caller)
{
    shim.no_new_privileges = true;
    judge(judge_caller, caller);
}

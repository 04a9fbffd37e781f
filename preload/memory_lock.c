/* The kernel refuses to lock a process whose whole size passes RLIMIT_MEMLOCK, and the shim's megabytes
 * could tip it over; a privileged one would have them made resident. So the shim locks the program's own
 * mappings one by one. */
#include "preload/memory_lock.h"

#include "preload/libc.h"
#include "preload/shim.h"
#include "preload/timer.h"
#include "preload/workspace.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

extern const char _end[] __attribute__((visibility("hidden")));

struct locking {
    int flags;
    bool counting; /* the first pass only adds up the sizes */
    uint64_t bytes;
    long result; /* 0, a negated errno, or LEFT_TO_LIBRARY */
};

enum { LEFT_TO_LIBRARY = 1 };

/* The lowest of the shim's ranges that ends after `address`. */
static struct address_range next_own_range(uintptr_t address)
{
    uintptr_t page = (uintptr_t)getpagesize();
    const struct address_range ranges[] = {
        {(uintptr_t)&__ehdr_start, (uintptr_t)_end}, shim.mapping, timer_next_range(address)};
    struct address_range next = {UINTPTR_MAX, UINTPTR_MAX};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (ranges[i].end > address && ranges[i].start < next.start)
            next = (struct address_range){ranges[i].start, (ranges[i].end + page - 1) & -page};
    return next;
}

/* A mapping that cannot be filled is locked all the same, as by mlockall, so failures do not count. */
static void lock_mapping(struct locking *locking, uintptr_t start, uintptr_t end)
{
    while (start < end) {
        struct address_range own = next_own_range(start);
        size_t size = own.start <= start ? 0 : (own.start < end ? own.start : end) - start;
        if (locking->counting)
            locking->bytes += size;
        else if (size && (locking->flags & MCL_ONFAULT))
            SYSTEM_CALL(SYS_mlock2, start, size, MLOCK_ONFAULT);
        else if (size)
            SYSTEM_CALL(SYS_mlock, start, size);
        start = own.end;
    }
}

/* Each line starts "START-END ". False if there is no /proc. */
static bool visit_mappings(struct locking *locking)
{
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char text[1024];
    uintptr_t bounds[2] = {0};
    size_t field = 0;
    for (long size; (size = SYSTEM_CALL(SYS_read, fd, text, sizeof text)) > 0;) {
        for (const char *c = text; c < text + size; c++) {
            if (*c == '\n') {
                /* The page of x86's old system calls lies in the kernel's half, and is not the process's. */
                if ((intptr_t)bounds[0] >= 0)
                    lock_mapping(locking, bounds[0], bounds[1]);
                bounds[0] = bounds[1] = field = 0;
            } else if (field < 2 && (*c == '-' || *c == ' ')) {
                field++;
            } else if (field < 2) {
                bounds[field] = bounds[field] << 4 | hex_digit_value(*c);
            }
        }
    }
    SYSTEM_CALL(SYS_close, fd);
    return true;
}

static void lock_programs_memory(void *context)
{
    struct locking *locking = context;
    struct rlimit limit = {0};
    if (!visit_mappings(locking) || SYSTEM_CALL(SYS_getrlimit, RLIMIT_MEMLOCK, &limit) != 0)
        return;
    /* Over the limit it takes a privilege, and the kernel is the judge of that. */
    if (locking->bytes > limit.rlim_cur) {
        locking->result = SYSTEM_CALL(SYS_mlockall, MCL_CURRENT | MCL_ONFAULT);
        if (locking->result != 0) {
            locking->result = LEFT_TO_LIBRARY;
            return;
        }
    }
    SYSTEM_CALL(SYS_munlockall);
    locking->counting = false;
    visit_mappings(locking);
    locking->result =
        locking->flags & MCL_FUTURE ? SYSTEM_CALL(SYS_mlockall, locking->flags & ~MCL_CURRENT) : 0;
}

int memory_lock_all(int flags)
{
    libc_resolve();
    struct locking locking = {flags, .counting = true, .result = LEFT_TO_LIBRARY};
    if (!shim.confined && (flags & ~(MCL_FUTURE | MCL_ONFAULT)) == MCL_CURRENT)
        run_aside(lock_programs_memory, &locking);
    int result = locking.result == 0 ? 0 : libc.mlockall(flags);
    if (result == 0 && (flags & MCL_FUTURE))
        system_avoid_future_locks();
    return result;
}

EXPORTED int mlockall(int flags)
{
    return memory_lock_all(flags);
}

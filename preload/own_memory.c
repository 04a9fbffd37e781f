/* Asks the kernel for a copy, or failing that, whether each page can be read. */
#include "preload/own_memory.h"

#include "preload/system.h"

#include <errno.h>
#include <sys/uio.h>

enum { PAGE_BYTES = 4096 };

/* The kernel reads the set before it looks at `how`, so this tells a readable page and does nothing. */
bool own_memory_is_readable(const void *address)
{
    uintptr_t word = (uintptr_t)address & -8;
    return word && SYSTEM_CALL(SYS_rt_sigprocmask, -1, word, NULL, 8) != -EFAULT;
}

static size_t copy_pages(int tid, void *to, size_t size, const struct iovec *pages, size_t count)
{
    long copied = SYSTEM_CALL(SYS_process_vm_readv, tid, (&(struct iovec){to, size}), 1, pages, count, 0);
    if (copied >= 0 || copied == -EFAULT)
        return copied < 0 ? 0 : (size_t)copied;
    /* Older container engines deny that call. */
    size_t done = 0;
    for (size_t i = 0; i < count && own_memory_is_readable(pages[i].iov_base); done += pages[i++].iov_len)
        memcpy((char *)to + done, pages[i].iov_base, pages[i].iov_len);
    return done;
}

size_t own_memory_copy(void *to, const void *from, size_t size)
{
    struct iovec pages[OWN_MEMORY_MOST_BYTES / PAGE_BYTES + 1];
    size_t count = 0;
    for (size_t at = 0; at < size; at += pages[count++].iov_len) {
        size_t rest_of_page = PAGE_BYTES - ((uintptr_t)from + at) % PAGE_BYTES;
        pages[count] = (struct iovec){(char *)from + at, size - at < rest_of_page ? size - at : rest_of_page};
    }
    return copy_pages((int)SYSTEM_CALL(SYS_gettid), to, size, pages, count);
}

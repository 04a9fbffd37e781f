/* Each page has one place in the cache. */
#include "launcher/sampler/remote_memory.h"

#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

size_t remote_memory_copy(pid_t tid, uint64_t address, void *to, size_t size)
{
    ssize_t copied =
        process_vm_readv(tid, &(struct iovec){to, size}, 1, &(struct iovec){(void *)address, size}, 1, 0);
    return copied > 0 ? (size_t)copied : 0;
}

static bool read_cached(struct memory *memory, uint64_t address, void *to, size_t size)
{
    struct remote_memory *remote = (struct remote_memory *)memory;
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t number = (address + done) / REMOTE_PAGE_BYTES, offset = (address + done) % REMOTE_PAGE_BYTES;
        size_t place = number % REMOTE_PAGES;
        if (!number || (remote->page_numbers[place] != number &&
                        !remote_memory_copy(remote->tid, number * REMOTE_PAGE_BYTES, remote->pages[place],
                                            REMOTE_PAGE_BYTES)))
            return false;
        remote->page_numbers[place] = number;
        part = MIN(size - done, REMOTE_PAGE_BYTES - offset);
        memcpy((char *)to + done, remote->pages[place] + offset, part);
    }
    return true;
}

struct memory *remote_memory_of(struct remote_memory *remote, pid_t tid)
{
    remote->memory = (struct memory){read_cached};
    remote->tid = tid;
    memset(remote->page_numbers, 0, sizeof remote->page_numbers);
    return &remote->memory;
}

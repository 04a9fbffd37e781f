/* Preloaded into Rust programs under --simulate: gives HashMap the same keys each time. The standard library
 * asks for them, and for nothing else, with GRND_INSECURE; whatever needs secrets still gets the kernel's. */
#include <linux/random.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KEY_BYTES = 16 };

ssize_t getrandom(void *bytes, size_t size, unsigned flags);

ssize_t getrandom(void *bytes, size_t size, unsigned flags)
{
    if (flags != GRND_INSECURE || size != KEY_BYTES)
        return syscall(SYS_getrandom, bytes, size, flags);
    memset(bytes, 1, size);
    return KEY_BYTES;
}

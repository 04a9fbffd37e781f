/* The input as the memory of a library whose file is gone. */
/* Seeds: profile/seeds/tiny-*.so */
#include "launcher/sampler/loaded_image.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mapping code = {(uint32_t)getpid(), .start = (uintptr_t)data, .end = (uintptr_t)data + size,
                           .inode = 1};
    int fd = loaded_image_open(&(mapping_list){&code, 1}, &code);
    if (fd >= 0)
        close(fd);
    return 0;
}

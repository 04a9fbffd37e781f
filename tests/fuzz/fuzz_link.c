/* A target's address on one line, then what a target might say. Seeds: suites/link.bin */
#include "launcher/remote/link.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int input_fd = open(fuzz_input_path(data, size), O_RDONLY | O_CLOEXEC);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    struct error err;
    struct link link;
    link_init(&link, "the fuzzer", input_fd, nowhere);
    char *url = link_receive_line(&link, &err);
    struct target target = {0};
    if (url && target_parse(&target, url, &err) && target.host[0] == '-')
        abort();
    while (link_receive(&link, &err) && link_receive_file(&link, nowhere, "nowhere", &err))
        continue;
    target_free(&target);
    free(url);
    link_close(&link);
    close(nowhere);
    close(input_fd);
    return 0;
}

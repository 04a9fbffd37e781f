/* The tables of sockets in /proc, where a program chooses the paths. Seeds: waits/seeds/sockets.txt */
#include "launcher/sampler/socket_names.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *inet_table = xmemdup(data, size), *unix_table = xmemdup(data, size);
    socket_name_in_inet_table(inet_table, 1);
    socket_name_in_unix_table(unix_table, 1);
    free(inet_table);
    free(unix_table);
    return 0;
}

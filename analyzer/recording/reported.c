/* Finds and frees a run's results. */
#include "analyzer/recording/reported.h"

#include <string.h>

void reported_free(struct reported *reported)
{
    VEC_FREE(&reported->results);
    string_pool_free(&reported->names);
}

const struct reported_result *reported_find(const struct reported *reported, const char *name)
{
    uint32_t index = string_pool_find(&reported->names, name, strlen(name));
    return index == STRING_POOL_MISSING ? NULL : &reported->results.items[index];
}

/* Reads a run's `meta`. */
#include "common/wire/meta.h"

#include "common/base/text.h"

uint64_t meta_number(const wire_value *meta, const char *key)
{
    char *text = wire_string(meta, key);
    uint64_t number;
    bool valid = text && text_to_u64(text, &number);
    free(text);
    return valid ? number : 0;
}

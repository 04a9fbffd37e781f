/* Each line of the input as a symbol, spelled in every way.
 * Seeds: size-seeds/symbols.txt */
#include "analyzer/size/attribute/sources.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xmemdup(data, size);
    string_list symbols = {0};
    string_list_split(&symbols, text, '\n');
    struct buffer name = {0};
    VEC_EACH (symbol, &symbols) {
        for (enum symbol_naming naming = 0; naming < NAMING_COUNT; naming++) {
            buffer_truncate(&name, 0);
            symbol_name(&name, *symbol, naming);
        }
    }
    buffer_free(&name);
    string_list_free(&symbols);
    free(text);
    return 0;
}

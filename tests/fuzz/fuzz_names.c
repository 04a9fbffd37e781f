/* Each line of the input as a symbol or a compiled method, spelled in every way.
 * Seeds: size-seeds/symbols.txt profile/seeds/methods.txt */
#include "analyzer/size/attribute/sources.h"
#include "analyzer/symbols/naming.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xmemdup(data, size);
    string_list symbols = {0};
    string_list_split(&symbols, text, '\n');
    struct buffer name = {0};
    struct string_pool texts = {0};
    VEC_EACH (symbol, &symbols) {
        function_of_symbol(&texts, &(struct symbol){*symbol}, "a.out", OWNER_USER, (struct definition){0});
        function_of_method(&texts, &(struct symbol){*symbol}, NULL, (struct definition){0});
        for (enum symbol_naming naming = 0; naming < NAMING_COUNT; naming++) {
            buffer_truncate(&name, 0);
            symbol_name(&name, *symbol, naming);
        }
    }
    string_pool_free(&texts);
    buffer_free(&name);
    string_list_free(&symbols);
    free(text);
    return 0;
}

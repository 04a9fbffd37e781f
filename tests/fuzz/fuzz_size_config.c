/* Any text as a size configuration, whose sources then rewrite a label.
 * Seeds: size/groups.bloaty size-seeds/every-field.bloaty */
#include "analyzer/size/report/config.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct size_config config = SIZE_CONFIG_DEFAULTS;
    struct buffer label = {0};
    if (size_config_parse(&config, (const char *)data, size, "input", &err)) {
        VEC_EACH (custom, &config.custom_sources) {
            struct size_query query = {0};
            if (!size_query_add_source(&query, &config, custom->name, &err))
                abort();
            size_source_rewrite(&query.sources[0], "acme::runtime::run()", &label);
        }
    }
    buffer_free(&label);
    size_config_free(&config);
    return 0;
}

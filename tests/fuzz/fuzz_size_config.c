/* Any text as a size configuration, whose sources then rewrite a label; and as a linker's map or script.
 * Seeds: size/groups.bloaty size-seeds/every-field.bloaty firmware/board.ld size-seeds/regions.map */
#include "analyzer/size/report/config.h"
#include "analyzer/size/report/linker_file.h"
#include "tests/fuzz/fuzz.h"

static void read_regions(const uint8_t *data, size_t size)
{
    struct error err;
    struct memory_regions regions = {0};
    char *text = xmemdup(data, size);
    if (linker_text_parse(&regions, &(struct linker_text){"input", text, &(elf_symbol_list){0}}, &err) &&
        (regions.all.count == 0 || regions.all.count > MEMORY_REGION_LIMIT))
        abort();
    memory_regions_free(&regions);
    free(text);
}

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
    read_regions(data, size);
    return 0;
}

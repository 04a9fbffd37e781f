/* Any bytes as an ELF file or an archive, through every source of sizes and the search for references.
 * Seeds: size/elf/firmware.elf size/elf/main.o size/elf/libapp.a size/elf/app-v1-stripped
 * size-seeds/dwarf?.elf size-seeds/firmware-*.elf */
#include "analyzer/size/reach/why.h"
#include "analyzer/size/report/tally.h"
#include "tests/fuzz/fuzz.h"

static void check_adds_up(struct size_input *input, const struct size_source *source, bool by_memory)
{
    struct error err;
    struct string_pool labels = {0};
    struct size_query query = {{*source}, 1, .counts_symbols = true, .by_memory = by_memory};
    struct size_tally tally;
    size_tally_init(&tally, &query, &labels);
    struct size_scan *scan = size_scan_new(input, &labels, &err);
    if (scan && size_tally_add(&tally, scan, SIDE_HEAD, &err) && !by_memory &&
        tally.nodes.items[0].sides[SIDE_HEAD].bytes[DOMAIN_FILE] != (int64_t)input->size_bytes)
        abort();
    size_scan_free(scan);
    size_tally_free(&tally);
    string_pool_free(&labels);
}

static void follow_references(const struct elf_file *file)
{
    struct error err;
    struct reference_chain chain = {0};
    struct reference_graph *graph = reference_graph_new(file, NULL, &err);
    if (graph) {
        reference_graph_why(graph, "main", &chain);
        free(reference_graph_links(graph).items);
    }
    string_list_free(&chain.names);
    reference_graph_free(graph);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The input is the fuzzer's own block, where the sanitizer sees any read past its end. */
    struct error err;
    struct size_input input = {.path = "input", .bytes = data, .size_bytes = size, .debug_is_settled = true};
    bool is_archive = size >= 8 && data[0] == '!';
    struct elf_file *file = is_archive ? NULL : elf_file_open_memory(data, size, "input", &err);
    if (is_archive ? archive_read(&input, &err) : file && size_input_borrow(&input, file, &err))
        for (enum size_basis basis = 0; basis < BASIS_COUNT; basis++)
            check_adds_up(&input, &(struct size_source){"source", basis, NAMING_SHORT},
                          basis == BASIS_REGIONS);
    if (file)
        follow_references(file);
    size_input_close(&input);
    elf_file_close(file);
    return 0;
}

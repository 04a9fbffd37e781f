/* Opens an object's debug information when it is first needed, and puts listings together. */
#include "analyzer/symbols/binary.h"

#include "analyzer/disasm/disasm.h"
#include "analyzer/dwarf/sections.h"
#include "analyzer/symbols/functions.h"
#include "analyzer/symbols/go_table.h"
#include "analyzer/symbols/source.h"

#include <string.h>

/* A function larger than this is data, or a mistake in the symbol table. */
enum { MAX_LISTING_BYTES = 4 << 20 };

struct binary {
    struct binary_finder *finder;
    struct string_pool *strings;
    const struct object *object;
    struct elf_file *file, *debug; /* the second may be NULL */
    struct debug_search search;
    bool prepared;
    symbol_list functions;
    struct dwarf_index *dwarf; /* or NULL */
    struct go_table go;
    struct source_cache sources;
};

struct binary *binary_open(struct binary_finder *finder, const struct object *object,
                           struct string_pool *strings, struct error *err)
{
    struct elf_file *file = binary_finder_open(finder, object, err);
    if (!file)
        return NULL;
    struct binary *binary = xcalloc(1, sizeof *binary);
    *binary = (struct binary){.finder = finder,
                              .strings = strings,
                              .object = object,
                              .file = file,
                              .search = binary_finder_debug_search(finder, object)};
    return binary;
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    source_cache_free(&binary->sources);
    dwarf_index_close(binary->dwarf);
    VEC_FREE(&binary->functions);
    string_list_free(&binary->search.problems);
    elf_file_close(binary->debug);
    elf_file_close(binary->file);
    free(binary);
}

const struct elf_file *binary_file(const struct binary *binary, const struct elf_file **debug)
{
    *debug = binary->debug;
    return binary->file;
}

void binary_summarize(struct binary *binary, struct code_summary *summary)
{
    const struct elf_info *info = elf_file_info(binary->file);
    summary->text_bytes = info->text_bytes;
    for (size_t i = 0; i < info->section_count; i++) {
        const struct elf_section *section = &info->sections[i];
        if ((section->header.sh_flags & SHF_ALLOC) && section->header.sh_size)
            VEC_PUSH(&summary->sections, {string_pool_intern(binary->strings, section->name),
                                          section->header.sh_size, section->header.sh_flags & SHF_EXECINSTR});
    }
}

static void prepare(struct binary *binary)
{
    if (binary->prepared)
        return;
    binary->prepared = true;
    const struct elf_file *described = binary->file;
    if (!debug_sections_present(described) || !elf_file_section_of_type(described, SHT_SYMTAB))
        binary->debug = binary_finder_open_debug(binary->finder, binary->object, described, &binary->search);
    if (binary->debug && debug_sections_present(binary->debug))
        described = binary->debug;
    if (debug_sections_present(described))
        binary->dwarf = dwarf_index_new(binary->file, described, &binary->search, binary->strings);
    binary->go = go_table_open(binary->file);
    functions_read(binary->file, binary->debug, binary->dwarf, binary->strings, &binary->functions);
}

const string_list *binary_problems(const struct binary *binary)
{
    return &binary->search.problems;
}

const symbol_list *binary_functions(struct binary *binary)
{
    prepare(binary);
    return &binary->functions;
}

const char *binary_compiler(struct binary *binary)
{
    prepare(binary);
    uint64_t link_addr = elf_file_info(binary->file)->header.e_entry;
    VEC_EACH (function, &binary->functions)
        if (function->name && strcmp(function->name, "main") == 0)
            link_addr = function->link_addr;
    const char *producer = binary->dwarf ? dwarf_index_producer(binary->dwarf, link_addr) : NULL;
    const struct elf_section *comment = elf_file_section(binary->file, ".comment");
    if (producer || !comment || !comment->bytes)
        return producer;
    /* The start-up files come first, so the last entry is more likely the program's own. */
    const char *end = (const char *)comment->bytes + comment->header.sh_size;
    for (const char *at = (const char *)comment->bytes; at < end;) {
        size_t size = strnlen(at, (size_t)(end - at));
        if (size && !memmem(at, size, "Linker", strlen("Linker")))
            producer = string_pool_text(binary->strings, string_pool_add(binary->strings, at, size));
        at += size + (at + size < end);
    }
    return producer;
}

static struct listing_line line_at(struct binary *binary, uint64_t link_addr)
{
    struct listing_line row = {link_addr};
    if (!binary->dwarf || !dwarf_index_line(binary->dwarf, link_addr, &row))
        go_table_line(&binary->go, link_addr, binary->strings, &row);
    return row;
}

void binary_calls(struct binary *binary, uint64_t link_addr, call_list *calls)
{
    prepare(binary);
    size_t first = calls->count;
    if (binary->dwarf)
        dwarf_index_calls(binary->dwarf, link_addr, calls);
    struct listing_line row;
    if (calls->count == first && go_table_line(&binary->go, link_addr, binary->strings, &row))
        VEC_PUSH(calls, {NULL, row.file, row.line});
    /* OCaml, assemblers and older Go describe only lines. */
    const struct symbol *function = symbol_list_find(&binary->functions, link_addr);
    if (function && calls->count > first && !calls->items[first].definition.line) {
        row = line_at(binary, function->link_addr);
        calls->items[first].definition = (struct definition){row.file, row.line};
    }
}

static void add_instruction(struct binary *binary, struct listing *listing, const struct instruction *step)
{
    struct listing_line row = line_at(binary, step->addr);
    struct listing_line last =
        listing->lines.count ? listing->lines.items[listing->lines.count - 1] : (struct listing_line){0};
    if (row.file != last.file || row.line != last.line)
        VEC_PUSH(&listing->lines, row);
    const struct symbol *target = step->target ? symbol_list_find(&binary->functions, step->target) : NULL;
    if (target && target->name && target->link_addr == step->target &&
        !symbol_list_find(&listing->targets, step->target)) {
        VEC_PUSH(&listing->targets, {target->name, target->link_addr, 1});
        VEC_SORT(&listing->targets, symbol_order);
    }
}

struct listing *binary_listing(struct binary *binary, const struct symbol *function)
{
    prepare(binary);
    struct listing *listing = xcalloc(1, sizeof *listing);
    listing->name = function->name;
    listing->link_addr = function->link_addr;
    listing->machine = elf_file_info(binary->file)->header.e_machine;
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(binary->file, function->link_addr, &available);
    if (!bytes || function->size_bytes > available || function->size_bytes > MAX_LISTING_BYTES)
        return listing;
    buffer_append(&listing->bytes, bytes, function->size_bytes);
    struct error ignored;
    struct disassembler *code =
        disassembler_new(listing->machine, bytes, function->size_bytes, function->link_addr, &ignored);
    for (struct instruction step; code && disassembler_next(code, &step);)
        add_instruction(binary, listing, &step);
    disassembler_free(code);
    source_fill_listing(&binary->sources, listing, binary->object->mtime_ns, binary->strings);
    return listing;
}

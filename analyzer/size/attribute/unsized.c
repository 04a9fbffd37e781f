/* Tells the labels of assembly from the bounds that a linker script defines, and measures them. */
#include "analyzer/size/attribute/unsized.h"

#include "common/base/text.h"

#include <strings.h>
#include <sys/param.h>

bool section_holds_program(const struct elf_section *section)
{
    static const char *const tables[] = {".eh_frame", ".gcc_except_table", ".ARM.extab", ".got", ".plt"};
    return (section->header.sh_type == SHT_PROGBITS || section->header.sh_type == SHT_NOBITS) &&
           !text_starts_with_any(section->name, tables, COUNT_OF(tables));
}

static bool ends_like_a_bound(const char *name)
{
    static const char *const endings[] = {"start", "end", "begin", "base", "limit", "top", "load", "$"};
    size_t length = strlen(name);
    while (length && name[length - 1] == '_')
        length--;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t count = strlen(endings[i]);
        if (length <= count || strncasecmp(name + length - count, endings[i], count) != 0)
            continue;
        const char *ending = name + length - count;
        if (ending[-1] == '_' || *ending < 'a')
            return true;
    }
    return false;
}

/* Nothing but its name tells a script's symbol from a label without a type. */
static bool is_bound(const struct size_symbol *symbol)
{
    static const char *const known[] = {"stext",   "etext",   "sdata",  "edata", "sbss",         "ebss",
                                        "srodata", "erodata", "sidata", "end",   "estack",       "sstack",
                                        "stack",   "heap",    "sheap",  "eheap", "tdata_source", "gp"};
    const char *bare = symbol->name + strspn(symbol->name, "_");
    if (text_equal(symbol->name, "_GLOBAL_OFFSET_TABLE_")) /* a script may put the GOT among the code */
        return true;
    if (symbol->type != STT_NOTYPE || (symbol->binding == STB_LOCAL && bare == symbol->name))
        return false;
    if (text_starts_with(symbol->name, "_binary_")) /* a file that objcopy or ld wrapped */
        return !text_ends_with(bare, "_start");
    if (text_starts_with(symbol->name, "__start_") || text_starts_with(symbol->name, "__stop_") ||
        text_starts_with(symbol->name, "__load_"))
        return true;
    return (bare > symbol->name || !symbol->is_code) &&
           (text_is_any(bare, known, COUNT_OF(known)) || ends_like_a_bound(bare));
}

/* Every dynamically linked program has these few bytes. bloaty leaves them to their sections, and the
 * figures must agree. */
static bool is_start_up_stub(const char *name)
{
    static const char *const stubs[] = {"_init",
                                        "_fini",
                                        "frame_dummy",
                                        "register_tm_clones",
                                        "deregister_tm_clones",
                                        "__do_global_dtors_aux",
                                        "__dso_handle",
                                        "__TMC_END__"};
    return text_is_any(name, stubs, COUNT_OF(stubs));
}

void unsized_add(unsized_list *list, const struct size_input *input, const struct elf_section *section,
                 uint64_t offset, struct size_symbol symbol)
{
    bool is_dynamic = input->is_linked && !input->placement.is_static;
    bool is_executable = section->header.sh_flags & SHF_EXECINSTR;
    /* Assemblers and their plug-ins start their own labels with a dot. */
    if (offset >= section->header.sh_size || !*symbol.name || *symbol.name == '.' ||
        (!is_executable && !section_holds_program(section)) ||
        (symbol.type != STT_NOTYPE && symbol.type != STT_FUNC && symbol.type != STT_OBJECT))
        return;
    symbol.size_bytes = MIN(section->header.sh_size - offset, RANGE_OPEN - 1 - symbol.start);
    symbol.is_unsized = true;
    VEC_PUSH(list, {symbol,
                    is_bound(&symbol) || (is_dynamic && !input->is_exact && is_start_up_stub(symbol.name))});
}

/* Of several at one address, the first owns the bytes. */
static int preference_order(const void *left, const void *right)
{
    const struct unsized_symbol *a = left, *b = right;
    return ORDER(a->symbol.start, b->symbol.start)
               ?: ORDER(a->is_bound, b->is_bound)
               ?: ORDER(a->symbol.type == STT_NOTYPE, b->symbol.type == STT_NOTYPE)
               ?: ORDER(a->symbol.binding != STB_GLOBAL, b->symbol.binding != STB_GLOBAL)
               ?: ORDER(a->symbol.index, b->symbol.index);
}

static size_t count_below(const unsized_list *list, uint64_t address)
{
    return address ? VEC_COUNT_UP_TO(list, symbol.start, address - 1) : 0;
}

/* Ends each where a sized symbol starts, and empties those inside one. There are few, so it is they that are
 * sorted and searched. */
static void fit_between(unsized_list *list, const size_symbol_list *sized)
{
    if (!list->items)
        return;
    ptrdiff_t *depth_changes = xcalloc(list->count + 1, sizeof *depth_changes);
    VEC_EACH (symbol, sized) {
        if (symbol->domain != DOMAIN_VM)
            continue;
        size_t first = count_below(list, symbol->start);
        struct size_symbol *before = first ? &list->items[first - 1].symbol : NULL;
        if (before)
            before->size_bytes = MIN(before->size_bytes, symbol->start - before->start);
        if (first < list->count && list->items[first].symbol.start - symbol->start < symbol->size_bytes) {
            depth_changes[first]++;
            depth_changes[count_below(list, symbol->start + MIN(symbol->size_bytes, ~symbol->start))]--;
        }
    }
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < list->count; i++)
        if ((depth += depth_changes[i]) > 0)
            list->items[i].symbol.size_bytes = 0;
    free(depth_changes);
}

static void drop_aliases(unsized_list *list)
{
    size_t kept = 0;
    VEC_EACH (label, list) {
        struct size_symbol *last = kept ? &list->items[kept - 1].symbol : NULL;
        if (last)
            last->size_bytes = label->symbol.start == last->start
                                   ? last->size_bytes
                                   : MIN(last->size_bytes, label->symbol.start - last->start);
        if (!last || last->start != label->symbol.start)
            list->items[kept++] = *label;
    }
    list->count = kept;
}

/* Whoever gives functions a type leaves it off the targets of the jumps inside them. */
static bool continues(const struct size_symbol *function, const struct size_symbol *label)
{
    return function->is_unsized && function->type == STT_FUNC && label->is_code &&
           label->type == STT_NOTYPE && label->binding == STB_LOCAL &&
           function->start + function->size_bytes == label->start;
}

void unsized_finish(unsized_list *list, size_symbol_list *symbols)
{
    VEC_SORT(list, preference_order);
    drop_aliases(list);
    if (list->count)
        fit_between(list, symbols);
    VEC_EACH (label, list) {
        struct size_symbol *last = symbols->count ? &symbols->items[symbols->count - 1] : NULL;
        if (label->is_bound || !label->symbol.size_bytes)
            continue;
        if (last && continues(last, &label->symbol))
            last->size_bytes += label->symbol.size_bytes;
        else
            VEC_PUSH(symbols, label->symbol);
    }
    VEC_FREE(list);
}

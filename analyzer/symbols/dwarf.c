/* Finds scopes through three levels of range tables, each built once: units, a unit's functions, and
 * the calls inlined in a function. libdw's own search needs .debug_aranges, which clang leaves out, and
 * walks the whole unit for every address. */
#include "analyzer/symbols/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { MAX_SCOPE_DEPTH = 256 };

struct scope_range {
    uint64_t start, end;
    struct scope *scope;
};

/* A unit, a function or an inlined call. */
struct scope {
    Dwarf_Die die;
    bool expanded;
    VEC(struct scope_range) children; /* by start */
};

struct dwarf_index {
    const struct elf_file *file, *shared;
    struct string_pool *strings;
    Dwarf *dwarf, *shared_dwarf;
    struct scope root;
    VEC(struct scope *) scopes;
    struct int_map paths; /* from libdw's name of a file to the pooled absolute one */
};

bool dwarf_is_in(const struct elf_file *file)
{
    const struct elf_section *info = elf_file_section(file, ".debug_info");
    return (info && info->bytes) || elf_file_section(file, ".zdebug_info");
}

struct dwarf_index *dwarf_index_new(const struct elf_file *file, const struct elf_file *shared,
                                    struct string_pool *strings)
{
    struct dwarf_index *index = xcalloc(1, sizeof *index);
    index->file = file;
    index->shared = shared;
    index->strings = strings;
    return index;
}

void dwarf_index_close(struct dwarf_index *index)
{
    if (!index)
        return;
    VEC_EACH (scope, &index->scopes) {
        VEC_FREE(&(*scope)->children);
        free(*scope);
    }
    VEC_FREE(&index->scopes);
    VEC_FREE(&index->root.children);
    int_map_free(&index->paths);
    dwarf_end(index->dwarf);
    dwarf_end(index->shared_dwarf);
    free(index);
}

static void add_child(struct dwarf_index *index, struct scope *parent, Dwarf_Die *die)
{
    struct scope *child = NULL;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        /* The linker leaves the functions that it discarded at address 0 or 1. */
        if (start <= 1 || start >= end)
            continue;
        if (!child) {
            child = xcalloc(1, sizeof *child);
            child->die = *die;
            VEC_PUSH(&index->scopes, child);
        }
        VEC_PUSH(&parent->children, {start, end, child});
    }
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_subprogram;
}

/* Adds the functions below `die`, or else the calls that were inlined directly there. */
static void collect(struct dwarf_index *index, struct scope *scope, Dwarf_Die *die, int wanted,
                    unsigned depth)
{
    Dwarf_Die child;
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(die, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == wanted)
            add_child(index, scope, &child);
        if (wanted == DW_TAG_subprogram ? may_hold_functions(tag) : tag == DW_TAG_lexical_block)
            collect(index, scope, &child, wanted, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static void collect_units(struct dwarf_index *index)
{
    index->dwarf = dwarf_begin_elf(elf_file_handle(index->file), DWARF_C_READ, NULL);
    if (index->dwarf && index->shared)
        index->shared_dwarf = dwarf_begin_elf(elf_file_handle(index->shared), DWARF_C_READ, NULL);
    if (index->shared_dwarf)
        dwarf_setalt(index->dwarf, index->shared_dwarf);
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (index->dwarf && dwarf_get_units(index->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
        add_child(index, &index->root, &die);
}

static int range_order(const void *a, const void *b)
{
    const struct scope_range *x = a, *y = b;
    return ORDER(x->start, y->start) ?: ORDER(x->scope->die.addr, y->scope->die.addr);
}

static void expand(struct dwarf_index *index, struct scope *scope)
{
    scope->expanded = true;
    int tag = scope == &index->root ? 0 : dwarf_tag(&scope->die);
    if (scope == &index->root) {
        collect_units(index);
    } else if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
        collect(index, scope, &scope->die, DW_TAG_inlined_subroutine, 0);
    } else {
        Dwarf_Die split = {0}; /* under -gsplit-dwarf, the unit in the .dwo file */
        dwarf_cu_info(scope->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        collect(index, scope, split.addr ? &split : &scope->die, DW_TAG_subprogram, 0);
    }
    VEC_SORT(&scope->children, range_order);
}

static struct scope *child_at(struct dwarf_index *index, struct scope *scope, uint64_t link_addr)
{
    if (!scope->expanded)
        expand(index, scope);
    size_t low = VEC_COUNT_UP_TO(&scope->children, start, link_addr);
    return low && link_addr < scope->children.items[low - 1].end ? scope->children.items[low - 1].scope
                                                                 : NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *full_path(struct dwarf_index *index, struct scope *unit, const char *name)
{
    if (!name)
        return NULL;
    uint64_t *known = int_map_slot(&index->paths, (uintptr_t)name);
    if (!*known) {
        const char *folder = name[0] == '/' ? NULL : text_of(&unit->die, DW_AT_comp_dir);
        /* A relative folder comes from a reproducible build, and libdw may have put it in front already. */
        char *path = folder && folder[0] == '/' ? xformat("%s/%s", folder, name) : xstrdup(name);
        *known = (uintptr_t)string_pool_take(index->strings, path);
    }
    return (const char *)(uintptr_t)*known;
}

bool dwarf_index_line(struct dwarf_index *index, uint64_t link_addr, struct listing_line *row)
{
    struct scope *unit = child_at(index, &index->root, link_addr);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, link_addr) : NULL;
    int number;
    if (!line || dwarf_lineno(line, &number) != 0 || number <= 0)
        return false;
    row->file = full_path(index, unit, dwarf_linesrc(line, NULL, NULL));
    row->line = (uint32_t)number;
    return true;
}

/* The symbol that the function would have, so that its inlined and its called copies have one name. */
static const char *inlined_name(struct dwarf_index *index, Dwarf_Die *die)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = text_of(die, names[i]);
        if (name)
            return string_pool_intern(index->strings, name);
    }
    return NULL;
}

/* A file's number is one of the unit that has the attribute, which may be another than the entry's. */
static struct definition position_of(struct dwarf_index *index, struct scope *unit, Dwarf_Die *die,
                                     unsigned file_name, unsigned line_name)
{
    struct definition position = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die owner;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &number) == 0 &&
        dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL) &&
        dwarf_getsrcfiles(&owner, &files, NULL) == 0)
        position.file = full_path(index, unit, dwarf_filesrc(files, number, NULL, NULL));
    if (dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &number) == 0)
        position.line = (uint32_t)number;
    return position;
}

/* GCC gives a lambda no position, but only its class, which is what `this` points to. */
static struct definition definition_of(struct dwarf_index *index, struct scope *unit, Dwarf_Die *function)
{
    enum { MOST_QUALIFIERS = 4 };
    struct definition found = position_of(index, unit, function, DW_AT_decl_file, DW_AT_decl_line);
    Dwarf_Attribute attribute;
    Dwarf_Die die;
    if (found.line ||
        !dwarf_formref_die(dwarf_attr_integrate(function, DW_AT_object_pointer, &attribute), &die))
        return found;
    for (int i = 0;
         i <= MOST_QUALIFIERS && dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &die);)
        i++;
    return position_of(index, unit, &die, DW_AT_decl_file, DW_AT_decl_line);
}

void dwarf_index_calls(struct dwarf_index *index, uint64_t link_addr, call_list *calls)
{
    struct scope *unit = child_at(index, &index->root, link_addr);
    if (!unit)
        return;
    struct source_call call = {0};
    struct scope *scope = child_at(index, unit, link_addr);
    if (scope)
        call.definition = definition_of(index, unit, &scope->die);
    for (unsigned depth = 0; scope && depth < MAX_SCOPE_DEPTH; depth++) {
        scope = child_at(index, scope, link_addr);
        const char *name = scope ? inlined_name(index, &scope->die) : NULL;
        if (!name)
            continue;
        struct definition site = position_of(index, unit, &scope->die, DW_AT_call_file, DW_AT_call_line);
        VEC_PUSH(calls, {call.name, site.file, site.line, call.definition});
        call.name = name;
        call.definition = definition_of(index, unit, &scope->die);
    }
    struct listing_line row = {0};
    if (dwarf_index_line(index, link_addr, &row) || call.name)
        VEC_PUSH(calls, {call.name, row.file, row.line, call.definition});
}

const char *dwarf_index_producer(struct dwarf_index *index, uint64_t link_addr)
{
    struct scope *unit = child_at(index, &index->root, link_addr);
    if (!unit && index->scopes.count)
        unit = index->scopes.items[0];
    const char *producer = unit ? text_of(&unit->die, DW_AT_producer) : NULL;
    return producer ? string_pool_intern(index->strings, producer) : NULL;
}

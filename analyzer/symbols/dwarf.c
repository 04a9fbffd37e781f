/* Turns the scopes that hold an address into names, files and lines. */
#include "analyzer/symbols/dwarf.h"

#include "analyzer/dwarf/scopes.h"

enum { MAX_SCOPE_DEPTH = 256, MAX_REFERENCES = 16 };

struct dwarf_index {
    const struct elf_file *program, *described;
    struct debug_search *search;
    struct string_pool *strings;
    struct debug_info info;
    struct scope_tree tree;
    struct int_map paths; /* from a line table's entry for a file to its pooled path */
};

struct dwarf_index *dwarf_index_new(const struct elf_file *program, const struct elf_file *described,
                                    struct debug_search *search, struct string_pool *strings)
{
    struct dwarf_index *index = xcalloc(1, sizeof *index);
    *index = (struct dwarf_index){program, described, search, strings};
    return index;
}

void dwarf_index_close(struct dwarf_index *index)
{
    if (!index)
        return;
    scope_tree_free(&index->tree);
    debug_info_free(&index->info);
    int_map_free(&index->paths);
    free(index);
}

static const scope_range_list *units_of(struct dwarf_index *index)
{
    struct error damage;
    if (!index->tree.info && !debug_info_read(&index->info, index->program, index->described,
                                              DEBUG_FOR_SOURCE, index->search, &damage))
        debug_search_report(index->search, damage.message);
    index->tree.info = &index->info;
    return scope_children(&index->tree, &index->tree.root);
}

static struct scope *unit_at(struct dwarf_index *index, uint64_t link_addr)
{
    units_of(index);
    return scope_child_at(&index->tree, &index->tree.root, link_addr);
}

/* An attribute, and the unit that it must be read with. Its form is 0 if there is none. */
struct attribute {
    const struct debug_unit *unit;
    struct debug_value value;
};

/* An inlined or out-of-line copy leaves most attributes to its origin, and a definition to its declaration.
 */
static struct attribute attribute_of(struct debug_reference at, enum debug_field field)
{
    for (unsigned hops = 0; hops < MAX_REFERENCES; hops++) {
        struct debug_entry entry;
        debug_reference_read(at, &entry);
        if (debug_entry_field(&entry, field))
            return (struct attribute){at.unit, entry.fields[field]};
        const struct debug_value *next =
            debug_entry_field(&entry, FIELD_ORIGIN) ?: debug_entry_field(&entry, FIELD_SPECIFICATION);
        if (!next || !debug_value_reference(at.unit, next, &at))
            break;
    }
    return (struct attribute){at.unit};
}

static const char *text_of(struct dwarf_index *index, struct debug_reference at, enum debug_field field)
{
    struct attribute found = attribute_of(at, field);
    const char *text = debug_value_string(found.unit, &found.value);
    return text && *text ? string_pool_intern(index->strings, text) : NULL;
}

static bool follow(struct debug_reference *at, enum debug_field field)
{
    struct attribute found = attribute_of(*at, field);
    struct debug_reference target;
    if (!debug_value_reference(found.unit, &found.value, &target))
        return false;
    *at = target;
    return true;
}

/* `number` is one of the line table of `owner`, which may be a partial unit that `unit` uses. */
static const char *path_of(struct dwarf_index *index, const struct scope *unit,
                           const struct debug_unit *owner, uint64_t number)
{
    const struct line_index *lines = scope_tree_lines(&index->tree, owner);
    const struct line_file *file =
        lines && number < lines->table.files.count ? &lines->table.files.items[number] : NULL;
    if (!file || !*file->name)
        return NULL;
    uint64_t *known = int_map_slot(&index->paths, (uintptr_t)file);
    if (!*known) {
        struct buffer name = {0};
        line_table_path(&lines->table, number, &name);
        const char *folder = owner->folder ?: unit->entry.unit->folder;
        /* A relative folder comes from a reproducible build, whose other folders are from the same place. */
        bool is_inside = folder && name.data[0] != '/' &&
                         (*folder == '/' || (lines->table.version < 5 && file->directory == 0));
        *known = (uintptr_t)string_pool_take(index->strings, is_inside ? xformat("%s/%s", folder, name.data)
                                                                       : xstrdup(name.data));
        buffer_free(&name);
    }
    return (const char *)(uintptr_t)*known;
}

bool dwarf_index_line(struct dwarf_index *index, uint64_t link_addr, struct listing_line *row)
{
    const struct scope *unit = unit_at(index, link_addr);
    const struct line_index *lines = unit ? scope_tree_lines(&index->tree, unit->entry.unit) : NULL;
    const struct indexed_line *found = lines ? line_index_find(lines, link_addr) : NULL;
    if (!found || found->line == 0 || found->line > INT32_MAX)
        return false;
    row->file = path_of(index, unit, unit->entry.unit, found->file);
    row->line = found->line;
    return true;
}

/* The symbol that the function would have, so that its inlined and its called copies have one name. */
static const char *name_of(struct dwarf_index *index, const struct scope *function)
{
    return text_of(index, function->entry, FIELD_LINKAGE_NAME) ?: text_of(index, function->entry, FIELD_NAME);
}

static struct definition position_of(struct dwarf_index *index, const struct scope *unit,
                                     struct debug_reference at, enum debug_field file_field,
                                     enum debug_field line_field)
{
    struct attribute file = attribute_of(at, file_field);
    return (struct definition){file.value.form ? path_of(index, unit, file.unit, file.value.number) : NULL,
                               (uint32_t)attribute_of(at, line_field).value.number};
}

/* GCC gives a lambda no position, but only its class, which is what `this` points to. */
static struct definition definition_of(struct dwarf_index *index, const struct scope *unit,
                                       struct debug_reference at)
{
    enum { MOST_QUALIFIERS = 4 };
    struct definition found = position_of(index, unit, at, FIELD_DECL_FILE, FIELD_DECL_LINE);
    if (found.line || !follow(&at, FIELD_OBJECT_POINTER))
        return found;
    for (int i = 0; i <= MOST_QUALIFIERS && follow(&at, FIELD_TYPE);)
        i++;
    return position_of(index, unit, at, FIELD_DECL_FILE, FIELD_DECL_LINE);
}

void dwarf_index_calls(struct dwarf_index *index, uint64_t link_addr, call_list *calls)
{
    struct scope *unit = unit_at(index, link_addr);
    if (!unit)
        return;
    struct source_call call = {0};
    struct scope *scope = scope_child_at(&index->tree, unit, link_addr);
    if (scope)
        call.definition = definition_of(index, unit, scope->entry);
    for (unsigned depth = 0; scope && depth < MAX_SCOPE_DEPTH; depth++) {
        scope = scope_child_at(&index->tree, scope, link_addr);
        const char *name = scope ? name_of(index, scope) : NULL;
        if (!name)
            continue;
        struct definition site = position_of(index, unit, scope->entry, FIELD_CALL_FILE, FIELD_CALL_LINE);
        VEC_PUSH(calls, {call.name, site.file, site.line, call.definition});
        call.name = name;
        call.definition = definition_of(index, unit, scope->entry);
    }
    struct listing_line row = {0};
    if (dwarf_index_line(index, link_addr, &row) || call.name)
        VEC_PUSH(calls, {call.name, row.file, row.line, call.definition});
}

const char *dwarf_index_function_name(struct dwarf_index *index, uint64_t link_addr)
{
    struct scope *unit = unit_at(index, link_addr);
    const struct scope *function = unit ? scope_child_at(&index->tree, unit, link_addr) : NULL;
    return function ? name_of(index, function) : NULL;
}

void dwarf_index_functions(struct dwarf_index *index, symbol_list *functions)
{
    struct int_map seen = {0};
    VEC_EACH (unit, units_of(index)) {
        if ((*int_map_slot(&seen, (uintptr_t)unit->scope))++)
            continue;
        VEC_EACH (range, scope_children(&index->tree, unit->scope))
            VEC_PUSH(functions, {name_of(index, range->scope), range->start, range->end - range->start});
    }
    int_map_free(&seen);
}

const char *dwarf_index_producer(struct dwarf_index *index, uint64_t link_addr)
{
    const struct scope *scope = unit_at(index, link_addr);
    if (!scope && index->tree.scopes.count)
        scope = index->tree.scopes.items[0];
    const struct debug_unit *unit = scope ? debug_info_entries(&index->info, scope->entry.unit) : NULL;
    return unit ? text_of(index, (struct debug_reference){unit, unit->entries.at}, FIELD_PRODUCER) : NULL;
}

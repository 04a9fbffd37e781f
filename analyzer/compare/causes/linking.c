/* Finds what pulled each new function into a build, or had held a removed one there. */
#include "analyzer/compare/causes/linking.h"

#include "analyzer/names/names.h"
#include "analyzer/seal/referrers.h"
#include "common/base/clock.h"

#include <sys/stat.h>

static bool in_both(const struct matching *matching, const char *identity)
{
    uint32_t match = string_pool_find(&matching->identities, identity, strlen(identity));
    return match != STRING_POOL_MISSING && matching->functions.items[match].of[BASE].object &&
           matching->functions.items[match].of[HEAD].object;
}

enum { LONGEST_CHAIN = 256 };

struct tracer {
    const struct matching *matching;
    const struct code_functions *functions;
    struct referrer_table table;
    struct string_pool names;
};

/* NULL for a function that has no name. */
static const char *identity_of(struct tracer *t, const struct referrer_row *row)
{
    if (row->name) {
        struct buffer stable = {0};
        name_stable(&stable, row->name);
        return string_pool_take(&t->names, buffer_take(&stable));
    }
    size_t count = VEC_COUNT_UP_TO(&t->functions->all, addr, row->link_addr);
    const struct function *function = count ? &t->functions->all.items[count - 1] : NULL;
    return function && row->link_addr - function->addr < function->size_bytes && !function->nameless
               ? function->identity
               : NULL;
}

/* The chain matters from its last link that both builds have. It is empty if it is too long to tell. */
static string_list chain_to(struct tracer *t, const struct referrer_row *row, const char *identity)
{
    string_list chain = {0};
    bool is_whole = false;
    for (unsigned steps = 0; !is_whole && steps < LONGEST_CHAIN; steps++) {
        if (row->root) {
            VEC_PUSH(&chain, xformat("[%s]", row->root));
            is_whole = true;
            break;
        }
        row = &t->table.rows.items[row->before];
        const char *name = identity_of(t, row);
        /* A function and its cold part have one name. */
        if (name && !text_equal(name, identity)) {
            VEC_PUSH(&chain, xstrdup(name));
            identity = name;
            is_whole = in_both(t->matching, name);
        }
    }
    if (!is_whole)
        string_list_free(&chain);
    return chain;
}

/* Of functions that share an identity, the one with the shortest chain speaks for all. */
static void offer_chain(struct tracer *t, struct function_change *function, const struct referrer_row *row,
                        const char *identity)
{
    string_list chain = chain_to(t, row, identity);
    if (chain.count && (!function->pulled_in_by.count || chain.count < function->pulled_in_by.count)) {
        string_list_free(&function->pulled_in_by);
        string_list_free(&function->short_pulled_in_by);
        for (size_t i = chain.count; i-- > 0;) {
            VEC_PUSH(&function->pulled_in_by, xstrdup(chain.items[i]));
            VEC_PUSH(&function->short_pulled_in_by,
                     xstrdup(matching_short_name(t->matching, chain.items[i])));
        }
    }
    string_list_free(&chain);
}

/* NULL unless the file is still the one that ran. */
static struct elf_file *open_unchanged(const struct object *object)
{
    struct error ignored;
    struct stat status;
    if (stat(object->path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct elf_file *file = elf_file_open(object->path, &ignored);
    struct object now = {object->path, file ? (char *)elf_file_info(file)->build_id : NULL,
                         (uint64_t)status.st_size, stat_mtime_ns(&status)};
    if (objects_identical(object, &now))
        return file;
    elf_file_close(file);
    return NULL;
}

static const struct object *sole_home(const struct function_change *function, const struct matching *matching,
                                      enum side side)
{
    bool only_here = function->presence == (side == HEAD ? PRESENT_ADDED : PRESENT_REMOVED);
    return only_here ? matching->functions.items[function->match].of[side].object : NULL;
}

static void trace_within(struct why *why, const struct matching *matching, enum side side,
                         const struct object *object)
{
    const struct run *run = matching->runs[side];
    struct tracer t = {matching, symbols_functions(matching->symbols, run, object)};
    referrer_table_unseal(&t.table, run, object);
    const symbol_list *listed = object_functions(store_object(matching->symbols, run, object));
    struct elf_file *file = t.table.rows.count || !listed ? NULL : open_unchanged(object);
    if (file)
        referrer_table_search(&t.table, file, NULL, listed);
    struct int_map wanted = {0}; /* by match */
    VEC_EACH (function, &why->functions)
        if (sole_home(function, matching, side) == object)
            *int_map_slot(&wanted, function->match) = (uint64_t)(function - why->functions.items);
    VEC_EACH (row, &t.table.rows) {
        const char *identity = row->name ? NULL : identity_of(&t, row);
        const uint64_t *index =
            identity
                ? int_map_find(&wanted, string_pool_find(&matching->identities, identity, strlen(identity)))
                : NULL;
        if (index)
            offer_chain(&t, &why->functions.items[*index], row, identity);
    }
    int_map_free(&wanted);
    referrer_table_free(&t.table);
    string_pool_free(&t.names);
    elf_file_close(file);
}

void linking_trace(struct why *why, const struct matching *matching, enum side side)
{
    struct int_map traced = {0};
    VEC_EACH (function, &why->functions) {
        const struct object *object = sole_home(function, matching, side);
        if (object && !(*int_map_slot(&traced, (uintptr_t)object))++)
            trace_within(why, matching, side, object);
    }
    int_map_free(&traced);
}

/* Finds what pulled each new function into a build, or had held a removed one there. */
#include "analyzer/compare/causes/linking.h"

#include "analyzer/size/reach/why.h"
#include "common/base/clock.h"

#include <sys/stat.h>

static bool in_both(const struct matching *matching, const char *identity)
{
    uint32_t match = string_pool_find(&matching->identities, identity, strlen(identity));
    return match != STRING_POOL_MISSING && matching->functions.items[match].of[BASE].object &&
           matching->functions.items[match].of[HEAD].object;
}

/* The chain matters from its last link that both builds have. */
static void trace(struct function_change *function, const struct matching *matching,
                  struct reference_graph *graph)
{
    struct reference_chain chain = {0};
    if (reference_graph_why(graph, function->name, &chain) == WHY_FOUND && chain.names.count) {
        size_t last = chain.names.count - 1, first = last;
        while (first > 0 && !in_both(matching, chain.names.items[first]))
            first--;
        if (!in_both(matching, chain.names.items[first]))
            VEC_PUSH(&function->pulled_in_by, xformat("[%s]", chain.root));
        for (size_t i = first; i < last; i++)
            VEC_PUSH(&function->pulled_in_by, xstrdup(chain.names.items[i]));
    }
    VEC_EACH (name, &function->pulled_in_by)
        VEC_PUSH(&function->short_pulled_in_by, xstrdup(matching_short_name(matching, *name)));
    string_list_free(&chain.names);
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
    struct error ignored;
    struct elf_file *file = open_unchanged(object);
    struct reference_graph *graph = file ? reference_graph_new(file, NULL, &ignored) : NULL;
    VEC_EACH (function, &why->functions)
        if (graph && sole_home(function, matching, side) == object)
            trace(function, matching, graph);
    reference_graph_free(graph);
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

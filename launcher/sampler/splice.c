/* Each named frame is first given its place among the native ones. The native frames between one place and
 * the next are then shown from the first that is an extension's. */
#include "launcher/sampler/splice.h"

#include "common/samples/block.h"

#include <string.h>

#define NO_PLACE SIZE_MAX

struct stacks {
    const struct named_stack *named;
    const struct unwound *native;
    const struct code_space *space;
    const struct mapped_files *files;
    const struct unwind_module *interpreter;
};

static const struct unwind_module *module_at(const struct code_space *space, uint64_t address)
{
    const struct code_range *range = code_space_find(space, address);
    return range ? range->module : NULL;
}

static const struct unwind_module *module_of(const struct stacks *stacks, size_t native)
{
    const struct code_range *range = stacks->native->frames[native].range;
    return range ? range->module : NULL;
}

static bool is_extension(const struct stacks *stacks, const struct unwound_frame *frame)
{
    const struct code_range *range = frame->range;
    return range && range->kind == FRAME_FILE && range->module != stacks->interpreter &&
           !stacks->files->files.items[range->owner].is_c_library;
}

/* The frames of an extension's method are the next in its file, and those that follow without the
 * interpreter between. A method that lets other threads run, or that catches exceptions, has the interpreter
 * call it back, so the last one goes on to the last frame in that file. */
static size_t place_of_function(const struct stacks *stacks, size_t index, size_t from)
{
    const struct named_frame *frames = stacks->named->frames;
    const struct unwind_module *module = module_at(stacks->space, frames[index].address);
    if (!module || (module == stacks->interpreter && index > 0))
        return NO_PLACE;
    /* One of the interpreter's own methods may have called a library, as Integer#* does GMP. */
    if (module == stacks->interpreter) {
        while (from < stacks->native->count && module_of(stacks, from) != module)
            from++;
        return from;
    }
    bool is_last = true;
    for (size_t i = index + 1; i < stacks->named->count && is_last; i++)
        is_last =
            frames[i].anchor != ANCHOR_FUNCTION || module_at(stacks->space, frames[i].address) != module;
    size_t place = NO_PLACE;
    for (size_t at = from; at < stacks->native->count; at++) {
        if (module_of(stacks, at) == module)
            place = at + 1;
        else if (place != NO_PLACE && !is_last && module_of(stacks, at) == stacks->interpreter)
            break;
    }
    return place;
}

static size_t place_of(const struct stacks *stacks, size_t index, size_t from)
{
    const struct named_frame *frame = &stacks->named->frames[index];
    if (frame->anchor == ANCHOR_FUNCTION)
        return from < stacks->native->count ? place_of_function(stacks, index, from) : NO_PLACE;
    if (frame->anchor != ANCHOR_STACK)
        return NO_PLACE;
    while (from < stacks->native->count && stacks->native->frames[from].sp <= frame->address)
        from++;
    return from;
}

/* The id of the built-in module's function that a frame of the interpreter is in, or 0. */
static uint32_t built_in_function(struct splicer *splicer, const struct stacks *stacks,
                                  const struct unwound_frame *frame)
{
    const struct code_range *range = frame->range;
    if (!stacks->named->is_python || !range || range->kind != FRAME_FILE)
        return 0;
    struct built_in_methods *found = NULL;
    VEC_EACH (known, &splicer->built_in)
        found = known->file == range->owner ? known : found;
    if (!found) {
        VEC_PUSH(&splicer->built_in, {range->owner});
        found = &splicer->built_in.items[splicer->built_in.count - 1];
        python_methods_read(&found->methods, range->module, stacks->files->files.items[range->owner].fd);
    }
    const char *name = python_methods_find(&found->methods, range->module, frame->address - range->bias);
    return name ? named_functions_add(splicer->functions, hash_bytes(name, strlen(name)),
                                      &(struct named_function){"python", name})
                : 0;
}

/* Adds those that are to be shown of the native frames from `inner` up to `outer`. */
static void add_native(struct splicer *splicer, const struct stacks *stacks, size_t inner, size_t outer,
                       bool calls_back)
{
    size_t shown = splicer->frames.count;
    bool in_extension = false;
    for (size_t at = outer; at-- > inner;) {
        const struct unwound_frame *frame = &stacks->native->frames[at];
        if (module_of(stacks, at) == stacks->interpreter) {
            uint32_t function = built_in_function(splicer, stacks, frame);
            if (function) {
                VEC_PUSH(&splicer->frames, {NULL, function});
                shown = splicer->frames.count;
            }
            in_extension = false;
            continue;
        }
        if (is_extension(stacks, frame))
            in_extension = true;
        if (in_extension)
            VEC_PUSH(&splicer->frames, {frame});
        /* Past the last frame of an extension, what seems to call back is only the way there. */
        if (!calls_back || is_extension(stacks, frame))
            shown = splicer->frames.count;
    }
    splicer->frames.count = shown;
}

void splicer_merge(struct splicer *splicer, const struct named_stack *named, const struct unwound *native,
                   const struct code_space *space, const struct mapped_files *files)
{
    struct stacks stacks = {named, native, space, files, module_at(space, named->interpreter_code)};
    splicer->frames.count = splicer->callees.count = 0;
    size_t placed = 0;
    for (size_t i = 0; i < named->count; i++) {
        size_t place = place_of(&stacks, i, placed);
        placed = place == NO_PLACE ? placed : place;
        VEC_PUSH(&splicer->callees, placed);
    }
    /* What lies outside is the program that has embedded the interpreter. */
    if (named->frames[named->count - 1].anchor == ANCHOR_STACK)
        add_native(splicer, &stacks, placed, native->count, true);

    /* One call of the interpreter runs a frame that has a stack address and those within it that have none,
     * so its native callees belong to the innermost of these. */
    size_t outer = placed;
    for (size_t i = named->count; i-- > 0;) {
        const struct named_frame *frame = &named->frames[i];
        VEC_PUSH(&splicer->frames, {NULL, frame->function, frame->line});
        size_t inner = i ? splicer->callees.items[i - 1] : 0;
        if (i && frame->anchor != ANCHOR_FUNCTION && frame[-1].anchor != ANCHOR_STACK)
            continue;
        add_native(splicer, &stacks, inner, outer, i > 0);
        outer = inner;
    }
}

void splicer_free(struct splicer *splicer)
{
    VEC_EACH (known, &splicer->built_in)
        python_methods_free(&known->methods);
    VEC_FREE(&splicer->built_in);
    VEC_FREE(&splicer->frames);
    VEC_FREE(&splicer->callees);
}

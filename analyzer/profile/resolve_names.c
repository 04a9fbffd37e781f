/* Names addresses: adds locations, frames and functions to a profile. */
#include "analyzer/profile/origin.h"

#include "common/base/text.h"

/* What holds an address. Two functions are one if `space`, the name and `distinct_by` are the same. */
struct holder {
    const void *space;
    uint64_t distinct_by;
    enum code_kind kind;
    const char *object, *path;
    struct function_origin origin;
};

static uint64_t name_hash(const void *space, const char *name)
{
    const void *key[] = {space, name};
    return hash_bytes(key, sizeof key);
}

static struct profile_function describe(struct symbols *symbols, const struct holder *holder)
{
    const struct symbol *symbol = &holder->origin.symbol;
    struct profile_function function = {
        .name = symbol->name,
        .identity = symbol->name,
        .object = holder->object,
        .path = holder->path,
        .kind = holder->kind,
        .size_bytes = symbol->size_bytes ? symbol->size_bytes : UNMEASURED,
    };
    if (!symbol->name && !symbol->size_bytes) {
        char *name = xformat(holder->object[0] == '[' ? "%s" : "[%s]", holder->object);
        function.name = function.identity = string_pool_intern(store_strings(symbols), name);
        function.nameless = true;
        free(name);
    } else if (holder->kind == CODE_NATIVE) {
        struct code_function named = store_name(symbols, symbol, holder->object);
        function.name = named.name;
        function.identity = named.identity;
        function.nameless = named.nameless;
    }
    return function;
}

static uint32_t add_function(struct profile *profile, const struct holder *holder)
{
    struct profile_origin *origin = profile->origin;
    uint64_t key[] = {(uintptr_t)holder->space, (uintptr_t)holder->origin.symbol.name, holder->distinct_by};
    uint32_t index = string_pool_add(&origin->function_keys, key, sizeof key);
    if (index < profile->functions.count)
        return index;
    VEC_PUSH(&profile->functions, describe(origin->symbols, holder));
    VEC_PUSH(&origin->functions, holder->origin);
    uint64_t *same_name =
        int_map_slot(&origin->function_by_name, name_hash(holder->space, holder->origin.symbol.name));
    if (!*same_name)
        *same_name = index + 1;
    return index;
}

/* Returns whether the location is new, in which case the caller adds it. */
static bool claim_location(struct profile *profile, const void *space, uint64_t addr, uint32_t *location)
{
    uint64_t key[] = {(uintptr_t)space, addr};
    *location = string_pool_add(&profile->origin->location_keys, key, sizeof key);
    return *location == profile->locations.count;
}

static void add_location(struct profile *profile, const struct holder *holder, uint64_t addr,
                         const struct source_call *calls, uint32_t call_count)
{
    uint32_t function = add_function(profile, holder), first = (uint32_t)profile->frames.count;
    VEC_PUSH(&profile->frames, {function, call_count ? calls[0].line : 0, call_count ? calls[0].file : NULL});
    if (call_count && !profile->functions.items[function].file)
        profile->functions.items[function].file = calls[0].file;
    for (uint32_t i = 1; i < call_count; i++) {
        if (!calls[i].name)
            continue;
        VEC_PUSH(&profile->origin->inlined, {(uint32_t)profile->frames.count, function, calls[i].name});
        VEC_PUSH(&profile->frames, {function, calls[i].line, calls[i].file});
    }
    VEC_PUSH(&profile->locations, {addr, first, (uint32_t)profile->frames.count - first});
}

uint32_t resolve_marker(struct profile *profile, const char *name)
{
    name = string_pool_intern(store_strings(profile->origin->symbols), name);
    uint32_t location;
    struct holder holder = {name, .kind = CODE_UNKNOWN, .object = "[unknown]", .origin.symbol.name = name};
    if (claim_location(profile, name, 0, &location))
        add_location(profile, &holder, 0, NULL, 0);
    return location;
}

static void warn_once(struct profile *profile, const char *reason)
{
    VEC_EACH (warning, &profile->warnings)
        if (text_starts_with(*warning, reason))
            return;
    VEC_PUSH(&profile->warnings, xformat("%s, so its functions have no names", reason));
}

static uint32_t resolve_in_file(struct profile *profile, const struct run *run, const struct object *object,
                                uint64_t link_addr)
{
    struct known_object *known = store_object(profile->origin->symbols, run, object);
    uint32_t location;
    if (!claim_location(profile, known, link_addr, &location))
        return location;
    const struct source_call *calls;
    struct place place = known_place(known, link_addr, &calls);
    if (!place.function.size_bytes && known_missing(known))
        warn_once(profile, known_missing(known));
    struct holder holder = {known_build(known), place.function.link_addr,
                            CODE_NATIVE,        path_base_name(object->path),
                            object->path,       {known, place.function}};
    add_location(profile, &holder, link_addr, calls, place.call_count);
    return location;
}

/* The kernel's functions and the vDSO's are told apart by name: their addresses differ from boot to boot. */
static uint32_t resolve_in_table(struct profile *profile, const symbol_list *table, const char *object,
                                 enum code_kind kind, uint64_t addr)
{
    const struct symbol *symbol = symbol_list_find(table, addr);
    struct holder holder = {object, .kind = kind, .object = object};
    if (symbol)
        holder.origin.symbol = *symbol;
    uint32_t location;
    if (claim_location(profile, symbol ? symbol->name : object, addr, &location))
        add_location(profile, &holder, addr, NULL, 0);
    return location;
}

/* A method that was compiled several times, or in several runs, is one function. */
static uint32_t resolve_in_method(struct profile *profile, const struct jit_method *method, uint64_t addr)
{
    static const char object[] = "[jit]";
    struct holder holder = {object, .kind = CODE_JIT, .object = object};
    if (method)
        holder.origin = (struct function_origin){.symbol = method->symbol, .method = method};
    uint32_t location;
    if (!claim_location(profile, method ? (const void *)method : object, addr, &location))
        return location;
    add_location(profile, &holder, addr, NULL, 0);
    /* The last one compiled is the most optimised, and stands for them all. */
    uint32_t function = profile_function_at(profile, location);
    struct function_origin *origin = &profile->origin->functions.items[function];
    if (method && jit_loaded_before(origin->method, method)) {
        *origin = holder.origin;
        profile->functions.items[function].size_bytes = method->symbol.size_bytes;
    }
    return location;
}

uint32_t resolve_location(struct profile *profile, const struct run_origin *run,
                          const struct stored_frame *frame, uint64_t t, struct period *valid)
{
    const struct run_samples *samples = &run->samples;
    const struct object *object = frame->kind == FRAME_FILE ? run_object(samples->run, frame->owner) : NULL;
    if (object)
        return resolve_in_file(profile, samples->run, object, frame->address);
    if (frame->kind == FRAME_JIT)
        return resolve_in_method(
            profile, jit_table_find(&samples->jit, frame->owner, frame->address, t, valid), frame->address);
    if (frame->kind == FRAME_KERNEL)
        return resolve_in_table(profile, &samples->kernel, "[kernel]", CODE_KERNEL, frame->address);
    if (frame->kind == FRAME_VDSO)
        return resolve_in_table(profile, &samples->vdso, "[vdso]", CODE_NATIVE, frame->address);
    return resolve_marker(profile, "[unknown]");
}

void resolve_inlined(struct profile *profile)
{
    struct profile_origin *origin = profile->origin;
    VEC_EACH (inlined, &origin->inlined) {
        struct known_object *known = origin->functions.items[inlined->holder].known;
        const void *build = known_build(known);
        struct profile_frame *frame = &profile->frames.items[inlined->frame];
        const uint64_t *called = int_map_find(&origin->function_by_name, name_hash(build, inlined->name));
        if (called) {
            frame->function = (uint32_t)*called - 1;
            continue;
        }
        const struct profile_function *outer = &profile->functions.items[inlined->holder];
        struct holder holder = {build, 0, CODE_NATIVE, outer->object, outer->path, {known, {inlined->name}}};
        frame->function = add_function(profile, &holder);
        profile->functions.items[frame->function].inlined = true;
        profile->functions.items[frame->function].file = frame->file;
    }
    VEC_FREE(&origin->inlined);
}

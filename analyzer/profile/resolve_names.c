/* Names stored frames: adds locations, frames and functions to a profile. */
#include "analyzer/profile/builder.h"
#include "common/base/text.h"

/* Each returns whether the row is new, in which case the caller adds it. Texts in a key must be pooled. */
static bool claim_location(struct profile *profile, const void *space, uint64_t addr, uint32_t *location)
{
    uint64_t key[] = {(uintptr_t)space, addr};
    *location = string_pool_add(&profile->builder->location_keys, key, sizeof key);
    return *location == profile->locations.count;
}

static bool claim_function(struct profile *profile, const void *space, const char *name, uint64_t position,
                           uint32_t *function)
{
    uint64_t key[] = {(uintptr_t)space, (uintptr_t)name, position};
    *function = string_pool_add(&profile->builder->function_keys, key, sizeof key);
    return *function == profile->functions.count;
}

static void add_function(struct profile *profile, struct function function, struct function_code code)
{
    VEC_PUSH(&profile->functions, function);
    VEC_PUSH(&profile->builder->functions, code);
}

/* Starts a location with the frame of the function that holds it. */
static void add_location(struct profile *profile, uint64_t addr, struct profile_frame frame)
{
    VEC_PUSH(&profile->locations, {addr, (uint32_t)profile->frames.count, 1});
    VEC_PUSH(&profile->frames, frame);
}

static void add_inlined_frame(struct profile *profile, struct profile_frame frame)
{
    profile->locations.items[profile->locations.count - 1].frame_count++;
    VEC_PUSH(&profile->frames, frame);
}

static const char *pooled(struct profile *profile, const char *text)
{
    return text ? string_pool_intern(profile->builder->texts, text) : NULL;
}

uint32_t resolve_marker(struct profile *profile, const char *name)
{
    name = pooled(profile, name);
    uint32_t location, function;
    if (!claim_location(profile, name, 0, &location))
        return location;
    if (claim_function(profile, name, name, 0, &function))
        add_function(profile, function_of_name(name, "[unknown]", CODE_UNKNOWN), (struct function_code){0});
    add_location(profile, 0, (struct profile_frame){function});
    return location;
}

static void warn_once(struct profile *profile, const char *reason, const char *outcome)
{
    VEC_EACH (warning, &profile->warnings)
        if (text_starts_with(*warning, reason))
            return;
    VEC_PUSH(&profile->warnings, xformat("%s%s", reason, outcome));
}

/* Where a function's index, plus 1, is noted for its inlined copies to find. */
static uint64_t *called_copy(struct profile *profile, const void *build, const char *name,
                             struct definition definition)
{
    uint64_t key[] = {
        (uintptr_t)build, (uintptr_t)name, definition.line,
        definition.file ? hash_bytes(path_base_name(definition.file), strlen(path_base_name(definition.file)))
                        : 0};
    return int_map_slot(&profile->builder->function_by_source, hash_bytes(key, sizeof key));
}

static uint32_t native_function(struct profile *profile, struct object_symbols *symbols, const char *path,
                                const struct symbol *symbol, struct source_call call)
{
    uint32_t index;
    if (!claim_function(profile, object_build(symbols), symbol->name, symbol->link_addr, &index))
        return index;
    struct definition definition = call.definition.file ? call.definition : (struct definition){call.file};
    add_function(profile,
                 function_of_symbol(profile->builder->texts, symbol, path, object_owner(path), definition),
                 (struct function_code){symbols, *symbol});
    const char *names[] = {symbol->name, NULL};
    for (size_t i = 0; i < (call.definition.line ? COUNT_OF(names) : 1); i++) {
        uint64_t *copy = called_copy(profile, object_build(symbols), names[i], call.definition);
        *copy = *copy ? *copy : index + 1;
    }
    return index;
}

static uint32_t resolve_in_file(struct profile *profile, const struct run *run, const struct object *object,
                                uint64_t link_addr)
{
    struct object_symbols *symbols = store_object(profile->builder->symbols, run, object);
    uint32_t location;
    if (!claim_location(profile, symbols, link_addr, &location))
        return location;
    const struct source_call *calls;
    struct place place = object_place(symbols, link_addr, &calls);
    if (!place.function.size_bytes && object_missing(symbols))
        warn_once(profile, object_missing(symbols), ", so its functions have no names");
    VEC_EACH (problem, object_problems(symbols))
        warn_once(profile, *problem, "");
    struct source_call outer = place.call_count ? calls[0] : (struct source_call){0};
    uint32_t holder = native_function(profile, symbols, object->path, &place.function, outer);
    add_location(profile, link_addr, (struct profile_frame){holder, outer.line, outer.file});
    for (uint32_t i = 1; i < place.call_count; i++) {
        if (!calls[i].name)
            continue;
        VEC_PUSH(&profile->builder->inlined,
                 {(uint32_t)profile->frames.count, holder, calls[i].name, calls[i].definition});
        add_inlined_frame(profile, (struct profile_frame){holder, calls[i].line, calls[i].file});
    }
    return location;
}

void resolve_inlined(struct profile *profile)
{
    struct profile_builder *builder = profile->builder;
    VEC_EACH (inlined, &builder->inlined) {
        struct object_symbols *symbols = builder->functions.items[inlined->holder].object;
        struct profile_frame *frame = &profile->frames.items[inlined->frame];
        /* DWARF leaves out the symbol of a function that only one file can call. */
        uint64_t by_line = inlined->definition.line && !text_starts_with(inlined->name, "_")
                               ? *called_copy(profile, object_build(symbols), NULL, inlined->definition)
                               : 0;
        if (by_line && !strstr(profile->functions.items[by_line - 1].name, inlined->name))
            by_line = 0;
        uint64_t *copy = called_copy(profile, object_build(symbols), inlined->name, inlined->definition);
        *copy = *copy ? *copy : by_line;
        if (!*copy) {
            *copy = profile->functions.count + 1;
            struct symbol symbol = {inlined->name};
            const char *path = profile->functions.items[inlined->holder].path;
            path = path ? path : profile->functions.items[inlined->holder].object;
            struct function function = function_of_symbol(
                builder->texts, &symbol, path, object_owner(path),
                inlined->definition.file ? inlined->definition : (struct definition){frame->file});
            function.inlined = true;
            add_function(profile, function, (struct function_code){symbols, symbol});
        }
        frame->function = (uint32_t)*copy - 1;
    }
    VEC_FREE(&builder->inlined);
}

/* The kernel's functions and the vDSO's are told apart by name: their addresses differ from boot to boot. */
static uint32_t resolve_in_table(struct profile *profile, const symbol_list *table, const char *object,
                                 enum code_kind kind, uint64_t addr)
{
    const struct symbol *found = symbol_list_find(table, addr);
    const char *name = found ? pooled(profile, found->name) : object;
    uint32_t location, index;
    if (!claim_location(profile, name, addr, &location))
        return location;
    if (claim_function(profile, object, name, 0, &index)) {
        struct function function = function_of_name(name, object, kind);
        function.owner = kind == CODE_NATIVE ? OWNER_SYSTEM : function.owner;
        function.size_bytes = found ? found->size_bytes : UNMEASURED;
        function.nameless = !found;
        add_function(profile, function, (struct function_code){0});
    }
    add_location(profile, addr, (struct profile_frame){index});
    return location;
}

/* A function that has no symbol is one whatever its tier, process or run. */
static uint32_t merge_function(struct profile *profile, const struct function *function)
{
    /* A method's name is its own in a language with classes, and not every tier tells its file. */
    bool by_place = function_is_in_script(function);
    uint32_t index;
    if (claim_function(profile, by_place ? function->file : NULL, function->name,
                       by_place ? (uint64_t)function->line << 32 | function->column : 0, &index))
        add_function(profile, *function, (struct function_code){0});
    struct function *merged = &profile->functions.items[index];
    merged->inlined &= function->inlined;
    if (!merged->file) {
        merged->file = function->file;
        merged->line = function->line;
    }
    return index;
}

/* `which` is an index into the method's functions. */
static uint32_t method_function(struct profile *profile, const struct jit_method *method, uint32_t which)
{
    struct stored_function stored = method->stored->functions.count ? method->stored->functions.items[which]
                                                                    : (struct stored_function){0};
    struct symbol symbol = which ? (struct symbol){stored.name} : method->symbol;
    symbol.name = pooled(profile, symbol.name);
    const struct process *process = run_process_at(method->run, method->pid, method->stored->t);
    struct function function =
        function_of_method(profile->builder->texts, &symbol, process ? process->runtime.name : NULL,
                           (struct definition){pooled(profile, stored.file), stored.line});
    function.inlined = which > 0;
    uint32_t index = merge_function(profile, &function);
    /* The last one compiled is the most optimised, and stands for them all. */
    struct function_code *code = &profile->builder->functions.items[index];
    if (!which && (!code->method || jit_loaded_before(code->method, method))) {
        code->method = method;
        profile->functions.items[index].addr = function.addr;
        profile->functions.items[index].size_bytes = function.size_bytes;
    }
    return index;
}

static uint32_t resolve_in_method(struct profile *profile, const struct jit_method *method, uint64_t addr)
{
    if (!method)
        return resolve_in_table(profile, &(symbol_list){0}, "[jit]", CODE_JIT, addr);
    uint32_t location;
    if (!claim_location(profile, method, addr, &location))
        return location;
    uint32_t holder = method_function(profile, method, 0);
    add_location(profile, addr, (struct profile_frame){holder, 0, profile->functions.items[holder].file});
    const struct stored_method *stored = method->stored;
    uint64_t offset = addr - method->symbol.link_addr;
    size_t first = offset ? VEC_COUNT_UP_TO(&stored->calls, offset, offset - 1) : 0;
    for (size_t i = first; i < stored->calls.count && stored->calls.items[i].offset == offset; i++) {
        const struct stored_call *call = &stored->calls.items[i];
        if (call->function && !stored->functions.items[call->function].name)
            continue;
        uint32_t function = method_function(profile, method, call->function);
        /* V8 tells only the innermost call, and may give it under the name of another tier. */
        if (i == first && function == holder)
            profile->frames.items[profile->frames.count - 1].line = call->line;
        else
            add_inlined_frame(profile, (struct profile_frame){function, call->line,
                                                              profile->functions.items[function].file});
    }
    return location;
}

static uint32_t resolve_named(struct profile *profile, const struct stored_function *stored, uint64_t line)
{
    uint32_t location;
    if (!claim_location(profile, stored, line, &location))
        return location;
    struct function function =
        function_of_script(profile->builder->texts, stored->language, pooled(profile, stored->name),
                           (struct definition){pooled(profile, stored->file), stored->line});
    add_location(profile, 0,
                 (struct profile_frame){merge_function(profile, &function), (uint32_t)line, function.file});
    return location;
}

uint32_t resolve_location(struct profile *profile, const struct profiled_run *run,
                          const struct stored_frame *frame, uint64_t t, struct period *valid)
{
    const struct profile_records *records = &run->run->profile;
    const struct object *object = frame->kind == FRAME_FILE ? run_object(run->run, frame->owner) : NULL;
    const uint64_t *named =
        frame->kind == FRAME_NAMED ? int_map_find(&records->function_by_id, frame->owner) : NULL;
    if (object)
        return resolve_in_file(profile, run->run, object, frame->address);
    if (named)
        return resolve_named(profile, &records->functions.items[*named], frame->address);
    if (frame->kind == FRAME_JIT)
        return resolve_in_method(profile, jit_method_at(&run->code, frame->owner, frame->address, t, valid),
                                 frame->address);
    if (frame->kind == FRAME_KERNEL)
        return resolve_in_table(profile, &run->code.kernel, "[kernel]", CODE_KERNEL, frame->address);
    if (frame->kind == FRAME_VDSO)
        return resolve_in_table(profile, &run->code.vdso, "[vdso]", CODE_NATIVE, frame->address);
    return resolve_marker(profile, "[unknown]");
}

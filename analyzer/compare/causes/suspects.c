/* Joins sampled functions with outlines. Where the source says nothing, the machine code is the evidence. */
#include "analyzer/compare/causes/suspects.h"

#include "analyzer/compare/causes/instructions.h"
#include "common/base/text.h"

#include <ctype.h>
#include <math.h>

/* A JIT seldom inlines deeper than the first. Following the callers of more edits than the second would make
 * every function a caller of one. */
enum { DEEPEST_HIDDEN_CALL = 3, MOST_HIDDEN_EDITS = 50 };

struct finder {
    struct suspects *suspects;
    const struct sides *sides;
    struct matching *matching;
    uint32_t *matches[SIDES]; /* by a profile's function */
};

static uint32_t suspect_of(struct suspects *suspects, char kind, uint32_t number)
{
    uint32_t key[] = {(uint32_t)kind, number}, index = string_pool_add(&suspects->keys, key, sizeof key);
    if (index == suspects->all.count)
        VEC_PUSH(&suspects->all, {.grown_bytes = NAN, .hidden = PROFILE_NONE});
    return index;
}

/* Its name where no sample gives one: OCaml's has its module before it, and the JVM's no package. */
static const char *source_name(struct suspects *suspects, const struct source_function *source)
{
    enum side side = source_function_side(source);
    const char *name = source->of[side]->name, *file = path_base_name(source->paths[side]);
    if (source->is_top_level || text_equal(name, "()"))
        return string_pool_take(&suspects->texts, xformat("(top level of %s)", file));
    if (text_ends_with(file, ".ml"))
        return string_pool_take(&suspects->texts, xformat("%c%.*s.%s", toupper((unsigned char)*file),
                                                          (int)strcspn(file + 1, "."), file + 1, name));
    const char *method = strrchr(name, '.'),
               *package = method ? memrchr(name, '.', (size_t)(method - name)) : NULL;
    return *source->of[side]->file && package && package + 1 < method ? package + 1 : name;
}

static uint32_t suspect_of_source(struct suspects *suspects, uint32_t index)
{
    uint32_t found = suspect_of(suspects, 's', index);
    struct suspect *suspect = &suspects->all.items[found];
    const struct source_function *source = &suspects->edits.functions.items[index];
    if (!suspect->source) {
        suspect->source = source;
        suspect->name = source_name(suspects, source);
        suspect->file = source->paths[source_function_side(source)];
        suspect->line = source->of[source_function_side(source)]->first_line;
        suspect->edit = source->edit;
        suspect->own = source->edit != EDIT_NONE;
    }
    return found;
}

static bool is_name_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Where the source's word for a function ends in a sampled name, or NULL. */
static const char *past_word(const char *name, const struct source_function *source, enum side side)
{
    struct source_function one_side = {0};
    one_side.of[side] = source->of[side];
    size_t length;
    const char *word = source_function_word(&one_side, &length), *past = NULL;
    for (const char *at = name; length && (at = memmem(at, strlen(at), word, length)); at++)
        if ((at == name || !is_name_byte(at[-1])) && !is_name_byte(at[length]))
            past = at + length;
    return past;
}

/* An outline can be wrong, as where a macro defines functions. It is believed if the names agree, or if the
 * function has no name of its own. */
static bool is_part_of(const struct function *function, const struct source_function *source, enum side side)
{
    if (source->is_top_level)
        return function_is_module(function);
    const char *language = function->language ? function->language : "";
    return past_word(function->name, source, side) || text_equal(language, "ocaml") ||
           text_equal(language, "java") || strchr("<(", *function->short_name) ||
           strstr(function->name, "operator") || strstr(function->name, "{{closure}}") ||
           strstr(function->name, "{closure");
}

/* Whether this is the function itself, as the side that names it has it, and not one of its closures. */
static bool bears_its_name(const struct function *function, const struct source_function *source,
                           enum side side)
{
    const char *name = function->short_name, *past = past_word(name, source, side);
    return past && side == source_function_side(source) && !text_starts_with(name, "block ") &&
           (!past[strspn(past, "?!=")] || strstr(name, "operator"));
}

static void add_part(struct suspect *suspect, const struct function *function, enum side side)
{
    suspect->own = suspect->own || function->owner == OWNER_USER;
    suspect->is_module = function_is_module(function);
    suspect->work = work_of_function(function);
    suspect->sampled = suspect->sampled ? suspect->sampled : function;
    if (suspect->has_own_name || (suspect->source && !bears_its_name(function, suspect->source, side)))
        return;
    suspect->has_own_name = true;
    suspect->sampled = function;
    suspect->name = function->short_name;
    /* A class names its source only from the root package, and an assembly not at all. */
    if (!suspect->source || (*suspect->source->of[side]->file && function->file)) {
        suspect->file = function->file;
        suspect->line = function->line ? function->line : suspect->line;
    }
}

static uint32_t suspect_of_frame(struct finder *f, enum side side, const struct profile_frame *frame)
{
    struct suspects *suspects = f->suspects;
    const struct function *function = &f->sides->profiles[side]->functions.items[frame->function];
    const struct matched_function *match = &f->matching->functions.items[f->matches[side][frame->function]];
    uint32_t source = edits_function_of(&suspects->edits, side, function, frame), index;
    bool in_source =
        source != PROFILE_NONE && is_part_of(function, &suspects->edits.functions.items[source], side);
    if (!in_source && match->library) {
        index = suspect_of(suspects, 'l',
                           string_pool_add(&suspects->texts, match->library, strlen(match->library)));
        suspects->all.items[index] =
            (struct suspect){match->library, .edit = EDIT_CHANGED, .is_library = true, .grown_bytes = NAN,
                             .hidden = PROFILE_NONE};
        return index;
    }
    index = in_source ? suspect_of_source(suspects, source)
                      : suspect_of(suspects, 'f', f->matches[side][frame->function]);
    struct suspect *suspect = &suspects->all.items[index];
    add_part(suspect, function, side);
    suspect->own = suspect->own || match->is_rebuilt_runtime;
    if (function->nameless)
        suspect->name = match->name;
    if (!in_source && source != PROFILE_NONE && suspects->edits.functions.items[source].edit == EDIT_NONE)
        suspect->edit = function->kind == CODE_NATIVE ? suspect->edit : EDIT_NONE;
    return index;
}

static enum edit machine_code_edit(const struct finder *f, const struct matched_function *match)
{
    const struct function_side *base = &match->of[BASE], *head = &match->of[HEAD];
    if (f->matching->same_code)
        return EDIT_NONE;
    if (isnan(base->bytes) != isnan(head->bytes) && !f->matching->sizes_missing)
        return base->seen && head->seen ? EDIT_UNKNOWN : isnan(base->bytes) ? EDIT_ADDED : EDIT_REMOVED;
    if (isnan(base->bytes) || isnan(head->bytes))
        return EDIT_UNKNOWN;
    return base->bytes != head->bytes || instructions_differ(f->sides, match) ? EDIT_CHANGED : EDIT_NONE;
}

/* An edit to one function moves the code of all that inline it, so machine code only speaks for a function
 * whose source is unknown, or where no function's source was edited, as after a change of macro or option. */
static void weigh_machine_code(struct finder *f, bool source_edited)
{
    struct int_map known = {0}; /* by match: its edit, plus 1 */
    for (enum side side = BASE; side < SIDES; side++) {
        const struct profile *profile = f->sides->profiles[side];
        VEC_EACH (location, &profile->locations) {
            uint32_t holder = profile->frames.items[location->first_frame].function;
            const struct matched_function *match = &f->matching->functions.items[f->matches[side][holder]];
            if (profile->functions.items[holder].kind != CODE_NATIVE)
                continue;
            for (uint32_t i = 0; i < location->frame_count; i++) {
                struct suspect *suspect =
                    &f->suspects->all.items[f->suspects->of_frame[side][location->first_frame + i]];
                if (!i && suspect->sampled == &profile->functions.items[holder])
                    suspect->grown_bytes = match->of[HEAD].bytes - match->of[BASE].bytes;
                if (!suspect->own || suspect->edit > EDIT_NONE || (suspect->source && source_edited))
                    continue;
                uint64_t *edit = int_map_slot(&known, f->matches[side][holder]);
                *edit = *edit ? *edit : 1 + (uint64_t)machine_code_edit(f, match);
                if (*edit - 1 == EDIT_CHANGED || *edit - 1 == EDIT_NONE || (!i && !suspect->source))
                    suspect->edit = (enum edit)(*edit - 1);
            }
        }
    }
    int_map_free(&known);
}

static bool refers_to(const struct source_function *caller, const struct source_function *callee)
{
    size_t length;
    const char *word = source_function_word(callee, &length);
    return caller != callee && !caller->is_top_level &&
           words_hold(caller->of[source_function_side(caller)]->words, word, length);
}

/* Works outwards from the edited functions, through those that name them. */
static void find_hidden(struct suspects *suspects)
{
    enum { MOST_FOLLOWED = 300 };
    struct step {
        uint32_t function, edited, calls;
    };
    VEC(struct step) queue = {0};
    const struct source_function *functions = suspects->edits.functions.items;
    bool *reached = xcalloc(suspects->edits.functions.count, sizeof *reached);
    for (uint32_t i = 0; i < suspects->edits.functions.count; i++)
        if ((reached[i] = functions[i].edit == EDIT_CHANGED && !functions[i].is_top_level))
            VEC_PUSH(&queue, {i, suspect_of_source(suspects, i), 0});
    size_t most = queue.count > MOST_HIDDEN_EDITS ? 0 : MOST_FOLLOWED;
    for (size_t next = 0; next < queue.count && next < most; next++) {
        struct step step = queue.items[next];
        for (uint32_t i = 0; step.calls < DEEPEST_HIDDEN_CALL && i < suspects->edits.functions.count; i++) {
            if (reached[i] || !refers_to(&functions[i], &functions[step.function]))
                continue;
            reached[i] = true;
            VEC_PUSH(&queue, {i, step.edited, step.calls + 1});
            uint32_t index = suspect_of_source(suspects, i);
            suspects->all.items[index].hidden = step.edited;
            suspects->all.items[index].hidden_calls = step.calls + 1;
        }
    }
    free(reached);
    VEC_FREE(&queue);
}

bool suspect_is_in_use(const struct suspects *suspects, uint32_t index)
{
    const struct suspect *edited = &suspects->all.items[index];
    /* The JVM's interpreter shows no methods. */
    if (edited->sampled ||
        (edited->source && *edited->source->of[source_function_side(edited->source)]->file))
        return true;
    VEC_EACH (suspect, &suspects->all)
        if (suspect->hidden == index && suspect->sampled)
            return true;
    return false;
}

static void match_renamed(struct finder *f)
{
    uint32_t *old =
        xcalloc(f->suspects->all.count, sizeof *old); /* by suspect: its match in the base, plus 1 */
    for (enum side side = BASE; side < SIDES; side++) {
        const struct profile *profile = f->sides->profiles[side];
        for (size_t i = 0; i < profile->frames.count; i++) {
            uint32_t index = f->suspects->of_frame[side][i], function = profile->frames.items[i].function;
            const struct source_function *source = f->suspects->all.items[index].source;
            if (!source || !source->of[!side] || text_equal(source->of[BASE]->name, source->of[HEAD]->name))
                continue;
            const char *past = past_word(profile->functions.items[function].short_name, source, side);
            if (past && !*past && side == BASE)
                old[index] = f->matches[side][function] + 1;
            else if (past && !*past && old[index])
                matching_rename(f->matching, old[index] - 1, f->matches[side][function]);
        }
    }
    free(old);
}

struct suspects suspects_find(const struct sides *sides, struct matching *matching)
{
    struct suspects suspects = {.edits = edits_find(sides->profiles)};
    struct finder f = {&suspects, sides, matching};
    matching_add_sampled(matching, sides, f.matches);
    for (enum side side = SIDES; side-- > BASE;) {
        const struct profile *profile = sides->profiles[side];
        suspects.of_frame[side] = xcalloc(profile->frames.count, sizeof *suspects.of_frame[side]);
        for (size_t i = 0; i < profile->frames.count; i++)
            suspects.of_frame[side][i] = suspect_of_frame(&f, side, &profile->frames.items[i]);
    }
    bool source_edited = false;
    VEC_EACH (function, &suspects.edits.functions) {
        source_edited = source_edited || (function->edit == EDIT_CHANGED && !function->is_top_level);
        suspects.any_edit = suspects.any_edit || function->edit > EDIT_NONE;
    }
    weigh_machine_code(&f, source_edited);
    match_renamed(&f);
    find_hidden(&suspects);
    VEC_EACH (suspect, &suspects.all)
        suspects.any_edit = suspects.any_edit || suspect->edit > EDIT_NONE;
    free(f.matches[BASE]);
    free(f.matches[HEAD]);
    return suspects;
}

void suspects_free(struct suspects *suspects)
{
    VEC_FREE(&suspects->all);
    free(suspects->of_frame[BASE]);
    free(suspects->of_frame[HEAD]);
    edits_free(&suspects->edits);
    string_pool_free(&suspects->keys);
    string_pool_free(&suspects->texts);
}

/* Pairs the files of two checkouts, and then their functions: by name, or by their code if the name changed.
 */
#include "analyzer/compare/causes/edits.h"

#include "analyzer/outline/checkouts.h"
#include "common/base/text.h"

struct outlined_file {
    const char *path;
    struct outline outline;
    bool is_class_path;
    struct outlined_file *partner;
    uint32_t *functions; /* for each of the outline's, its place in `edits->functions`, from 1 */
};

/* A function that is waiting to be paired. */
struct entry {
    struct outlined_file *file;
    size_t index;
};
typedef VEC(struct entry) entry_list;

static const struct outline_function *function_of(struct entry entry)
{
    return &entry.file->outline.functions.items[entry.index];
}

static const char *last_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* NULL if the recording has no outline of it. */
static struct outlined_file *load(struct edited_side *side, const char *path)
{
    uint32_t index = string_pool_add(&side->paths, path, strlen(path));
    if (index < side->files.count)
        return side->files.items[index];
    struct outlined_file file = {string_pool_text(&side->paths, index)}, *kept = NULL;
    if (sampled_code_outline(&side->code, path, &file.outline)) {
        file.functions = xcalloc(file.outline.functions.count, sizeof *file.functions);
        kept = xcalloc(1, sizeof *kept);
        *kept = file;
    }
    VEC_PUSH(&side->files, kept);
    return kept;
}

/* Namesakes such as util.py are not one file unless half the functions of the shorter are in both. */
static bool are_alike(const struct outline *a, const struct outline *b)
{
    struct int_map known = {0};
    VEC_EACH (function, &a->functions) {
        *int_map_slot(&known, hash_bytes(function->name, strlen(function->name))) = true;
        *int_map_slot(&known, function->shape) = true;
    }
    size_t common = 0;
    VEC_EACH (function, &b->functions)
        common +=
            *function->name && (int_map_find(&known, function->shape) ||
                                int_map_find(&known, hash_bytes(function->name, strlen(function->name))));
    int_map_free(&known);
    return 2 * common + 1 >= (a->functions.count < b->functions.count ? a : b)->functions.count;
}

static void pair_if_alike(struct outlined_file *a, struct outlined_file *b)
{
    if (a && b && !a->partner && !b->partner && are_alike(&a->outline, &b->outline)) {
        a->partner = b;
        b->partner = a;
    }
}

static void pair_files(struct edits *edits)
{
    struct edited_side *sides = edits->sides;
    checkout_pairs checkouts = checkouts_find(&sides[BASE].code.sources, &sides[HEAD].code.sources);
    for (enum side side = BASE; side < SIDES; side++) {
        VEC_EACH (path, &sides[side].code.sources.strings) {
            struct outlined_file *file = load(&sides[side], path->text);
            VEC_EACH (checkout, &checkouts) {
                char *counterpart = file ? checkout_counterpart(checkout, side, path->text) : NULL;
                if (counterpart)
                    pair_if_alike(file, load(&sides[!side], counterpart));
                free(counterpart);
            }
            if (string_pool_find(&sides[!side].code.sources, path->text, path->size) != STRING_POOL_MISSING)
                pair_if_alike(file, load(&sides[!side], path->text));
        }
    }
    checkouts_free(&checkouts);
    /* What is left may be old.py and new.py. */
    VEC_EACH (base, &sides[BASE].files)
        VEC_EACH (head, &sides[HEAD].files)
            if (*base && *head && (*base)->outline.functions.count > 1 &&
                (*head)->outline.functions.count > 1)
                pair_if_alike(*base, *head);
}

static void add_function(struct edits *edits, const struct entry *base, const struct entry *head)
{
    struct source_function function = {.edit = !base ? EDIT_ADDED : !head ? EDIT_REMOVED : EDIT_NONE};
    const struct entry *entries[SIDES] = {base, head};
    for (enum side side = BASE; side < SIDES; side++) {
        if (!entries[side])
            continue;
        function.of[side] = function_of(*entries[side]);
        function.paths[side] = *function.of[side]->file ? function.of[side]->file : entries[side]->file->path;
        function.is_top_level = !*function.of[side]->name;
        entries[side]->file->functions[entries[side]->index] = (uint32_t)edits->functions.count + 1;
    }
    VEC_PUSH(&edits->functions, function);
}

/* Each way of telling that two functions are one gives them the same key. */
enum likeness { SAME_CODE, SAME_NAME, SAME_SHAPE, SAME_PLACE };

static uint64_t key_of(struct entry entry, enum likeness likeness)
{
    const struct outline_function *function = function_of(entry);
    uint64_t name = hash_bytes(function->name, strlen(function->name));
    switch (likeness) {
    case SAME_CODE:
        return name ^ function->shape ^ 3 * hash_bytes(function->words, strlen(function->words));
    case SAME_NAME:
        return name;
    case SAME_SHAPE:
        return function->shape;
    default: {
        /* Between the same neighbours: one that was both renamed and edited. */
        const uint32_t *places = entry.file->functions + entry.index;
        uint32_t before = entry.index ? places[-1] : 0;
        uint32_t after = entry.index + 1 < entry.file->outline.functions.count ? places[1] : UINT32_MAX;
        return before && after ? (uint64_t)before << 32 | after : (uintptr_t)places;
    }
    }
}

static bool is_paired(struct entry entry)
{
    return entry.file->functions[entry.index];
}

/* Pairs the functions that have equal keys, in their order. */
static void pair_by(struct edits *edits, const entry_list entries[SIDES], enum likeness likeness)
{
    struct int_map first = {0}; /* of the base's with a key, from 1 */
    size_t *next = xcalloc(entries[BASE].count, sizeof *next);
    for (size_t i = entries[BASE].count; i-- > 0;) {
        if (is_paired(entries[BASE].items[i]))
            continue;
        uint64_t *slot = int_map_slot(&first, key_of(entries[BASE].items[i], likeness));
        next[i] = *slot;
        *slot = i + 1;
    }
    VEC_EACH (head, &entries[HEAD]) {
        uint64_t *slot = is_paired(*head) ? NULL : int_map_find(&first, key_of(*head, likeness));
        if (slot && *slot) {
            add_function(edits, &entries[BASE].items[*slot - 1], head);
            *slot = next[*slot - 1];
        }
    }
    free(next);
    int_map_free(&first);
}

static void list_entries(entry_list *entries, struct outlined_file *file)
{
    for (size_t i = 0; i < file->outline.functions.count; i++)
        VEC_PUSH(entries, {file, i});
}

/* Lists nothing if either side has an entry of its own that was not outlined. */
static void list_classes(struct edits *edits, entry_list entries[SIDES])
{
    for (enum side side = BASE; side < SIDES; side++)
        VEC_EACH (path, &edits->sides[side].code.class_path.strings)
            if (!load(&edits->sides[side], path->text) &&
                string_pool_find(&edits->sides[!side].code.class_path, path->text, path->size) ==
                    STRING_POOL_MISSING)
                return;
    for (enum side side = BASE; side < SIDES; side++) {
        VEC_EACH (path, &edits->sides[side].code.class_path.strings) {
            struct outlined_file *file = load(&edits->sides[side], path->text);
            if (file) {
                file->is_class_path = true;
                list_entries(&entries[side], file);
            }
        }
    }
}

static void pair_functions(struct edits *edits)
{
    entry_list all[SIDES] = {0};
    VEC_EACH (base, &edits->sides[BASE].files) {
        if (!*base || !(*base)->partner)
            continue;
        entry_list entries[SIDES] = {0};
        for (enum side side = BASE; side < SIDES; side++) {
            list_entries(&entries[side], side == BASE ? *base : (*base)->partner);
            list_entries(&all[side], side == BASE ? *base : (*base)->partner);
        }
        for (enum likeness likeness = SAME_CODE; likeness <= SAME_SHAPE; likeness++)
            pair_by(edits, entries, likeness);
        VEC_FREE(&entries[BASE]);
        VEC_FREE(&entries[HEAD]);
    }
    list_classes(edits, all);
    for (enum likeness likeness = SAME_CODE; likeness <= SAME_PLACE; likeness++)
        pair_by(edits, all, likeness);
    for (enum side side = BASE; side < SIDES; side++) {
        struct edited_side *its = &edits->sides[side];
        VEC_EACH (entry, &all[side]) {
            if (!is_paired(*entry))
                add_function(edits, side == BASE ? entry : NULL, side == HEAD ? entry : NULL);
            const char *name = function_of(*entry)->name;
            if (entry->file->is_class_path &&
                string_pool_add(&its->methods, name, strlen(name)) == its->method_functions.count)
                VEC_PUSH(&its->method_functions, entry->file->functions[entry->index] - 1);
        }
        VEC_FREE(&all[side]);
    }
}

static uint64_t rename_key(const char *old, size_t old_length, const char *new, size_t new_length)
{
    return hash_bytes(old, old_length) ^ 3 * hash_bytes(new, new_length);
}

static bool same_but_for_renames(const char *old, const char *new, const struct int_map *renames)
{
    while (*old && *new) {
        size_t a = strcspn(old, " "), b = strcspn(new, " ");
        if ((a != b || memcmp(old, new, a) != 0) && !int_map_find(renames, rename_key(old, a, new, b)))
            return false;
        old += a + (old[a] == ' ');
        new += b + (new[b] == ' ');
    }
    return *old == *new;
}

/* A call that only follows a rename is no edit. */
static void mark_changed(struct edits *edits)
{
    struct int_map renames = {0};
    VEC_EACH (function, &edits->functions) {
        if (function->edit != EDIT_NONE)
            continue;
        const char *old = last_name(function->of[BASE]->name), *new = last_name(function->of[HEAD]->name);
        if (!text_equal(old, new))
            *int_map_slot(&renames, rename_key(old, strlen(old), new, strlen(new))) = true;
    }
    VEC_EACH (function, &edits->functions)
        if (function->edit == EDIT_NONE &&
            (function->of[BASE]->shape != function->of[HEAD]->shape ||
             !same_but_for_renames(function->of[BASE]->words, function->of[HEAD]->words, &renames)))
            function->edit = EDIT_CHANGED;
    int_map_free(&renames);
}

struct edits edits_find(struct profile *const profiles[SIDES])
{
    struct edits edits = {0};
    for (enum side side = BASE; side < SIDES; side++)
        sampled_code_add(&edits.sides[side].code, profiles[side]);
    pair_files(&edits);
    pair_functions(&edits);
    mark_changed(&edits);
    return edits;
}

void edits_free(struct edits *edits)
{
    for (struct edited_side *side = edits->sides; side < edits->sides + SIDES; side++) {
        VEC_EACH (file, &side->files) {
            if (!*file)
                continue;
            outline_free(&(*file)->outline);
            free((*file)->functions);
            free(*file);
        }
        VEC_FREE(&side->files);
        VEC_FREE(&side->method_functions);
        string_pool_free(&side->paths);
        string_pool_free(&side->methods);
        int_map_free(&side->file_by_frame);
        sampled_code_free(&side->code);
    }
    VEC_FREE(&edits->functions);
}

/* The name is as in "long a.b.App.lambda$work$0(int)". */
static uint32_t find_java_method(const struct edited_side *side, const char *name)
{
    const char *start = strchr(name, ' ') ? strchr(name, ' ') + 1 : name, *lambda = strstr(start, ".lambda$");
    const char *holder = lambda ? lambda + strlen(".lambda$") : NULL;
    char *key = holder ? xformat("%.*s.%.*s", (int)(lambda - start), start, (int)strcspn(holder, "$"), holder)
                       : xmemdup(start, strcspn(start, "("));
    uint32_t index = string_pool_find(&side->methods, key, strlen(key));
    free(key);
    return index == STRING_POOL_MISSING ? PROFILE_NONE : side->method_functions.items[index];
}

/* The name is as in "Outer.Inner.Work (lambda)", and an assembly's outline has "Inner.Work". */
static uint32_t find_dotnet_method(const struct edited_side *side, const char *name)
{
    for (const char *at = name; *at; at += strcspn(at, "."), at += *at == '.') {
        uint32_t index = string_pool_find(&side->methods, at, strcspn(at, " "));
        if (index != STRING_POOL_MISSING)
            return side->method_functions.items[index];
    }
    return PROFILE_NONE;
}

static const struct outlined_file *file_named(struct edited_side *side, const char *name)
{
    uint64_t *number = int_map_slot(&side->file_by_frame, (uintptr_t)name);
    if (!*number) {
        char *path = sampled_code_path(&side->code, name);
        *number = 1 + (uint64_t)string_pool_find(&side->paths, path, strlen(path));
        free(path);
    }
    return *number <= side->files.count ? side->files.items[*number - 1] : NULL;
}

static uint32_t find_at_line(struct edited_side *side, const char *path, uint32_t line)
{
    const struct outlined_file *file = path && line ? file_named(side, path) : NULL;
    const struct outline_function *found = file ? outline_at_line(&file->outline, line) : NULL;
    return found ? file->functions[found - file->outline.functions.items] - 1 : PROFILE_NONE;
}

uint32_t edits_function_of(struct edits *edits, enum side side, const struct function *function,
                           const struct profile_frame *frame)
{
    struct edited_side *its = &edits->sides[side];
    const char *language = function->language ? function->language : "";
    if (text_equal(language, "java"))
        return find_java_method(its, function->name);
    if (text_equal(language, "c#"))
        return function->owner == OWNER_RUNTIME ? PROFILE_NONE
                                                : find_dotnet_method(its, function->short_name);
    uint32_t defined = find_at_line(its, function->file, function->line);
    /* OCaml does not record what it inlines, so only a frame's own line tells whose code it is. And a C++
     * method may give the line that declares it. */
    bool in_doubt = text_equal(language, "ocaml") || defined == PROFILE_NONE ||
                    (function->kind == CODE_NATIVE && edits->functions.items[defined].is_top_level);
    uint32_t running = in_doubt ? find_at_line(its, frame->file, frame->line) : PROFILE_NONE;
    return running != PROFILE_NONE ? running : defined;
}

const char *source_function_holder(const char *name)
{
    const char *dot = strrchr(name, '.'), *before = dot ? memrchr(name, '.', (size_t)(dot - name)) : NULL;
    return before ? before + 1 : dot ? name : NULL;
}

const char *source_function_word(const struct source_function *function, size_t *length)
{
    const char *name = function->of[source_function_side(function)]->name, *last = last_name(name);
    /* The constructors of the JVM, all called <init>, and those of JavaScript go by their class. */
    bool is_script = last > name && text_equal(last, "constructor"),
         by_class = is_script || (*last == '<' && last > name);
    name = is_script ? source_function_holder(name) : name;
    *length = by_class ? (size_t)(last - 1 - name) : strcspn(last, "?!=");
    return by_class ? name : last;
}

static bool is_wanted_import(const char *word, size_t length, const char *ending)
{
    if (!ending)
        return *word != IMPORT_MARK && memchr(word, '.', length);
    return *word == IMPORT_MARK && length > strlen(ending) &&
           memcmp(word + length - strlen(ending), ending, strlen(ending)) == 0;
}

struct new_word edits_new_import(const struct edits *edits, enum side side, const char *ending)
{
    struct string_pool known = {0};
    struct new_word found = {0};
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (function, &edits->functions) {
            const struct outline_function *code = !pass                            ? function->of[!side]
                                                  : function->edit == EDIT_CHANGED ? function->of[side]
                                                                                   : NULL;
            for (const char *word = code ? code->words : ""; *word && !found.function; word += *word == ' ') {
                size_t length = strcspn(word, " "), count = known.strings.count, mark = *word == IMPORT_MARK;
                /* An import that moved to the top level is new there. */
                bool counts = is_wanted_import(word, length, ending) && (!ending || function->is_top_level);
                if (counts && string_pool_add(&known, word, length) == count && pass)
                    found = (struct new_word){function, word + mark, length - mark};
                word += length;
            }
        }
    }
    string_pool_free(&known);
    return found;
}

bool edits_file_is_sampled(const struct edits *edits, const struct source_function *function, enum side side)
{
    const char *path = function->paths[side];
    return path &&
           string_pool_find(&edits->sides[side].code.sources, path, strlen(path)) != STRING_POOL_MISSING;
}

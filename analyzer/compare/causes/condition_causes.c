/* Decides which differences in the conditions could be causes. Two checkouts lie in two folders, so the paths
 * in arguments and variables differ wherever they lead to the program; that says nothing. */
#include "analyzer/compare/causes/search.h"
#include "analyzer/symbols/owner.h"
#include "common/base/text.h"

#include <math.h>

enum { MOST_CONDITION_CAUSES = 3 };

/* Each word is between spaces. */
static const char code_variables[] =
    " env.PATH env.PYTHONPATH env.PYTHONHOME env.VIRTUAL_ENV env.CLASSPATH env.NODE_PATH env.RUBYLIB "
    "env.GEM_HOME "
    "env.GEM_PATH env.BUNDLE_GEMFILE env.PERL5LIB env.LUA_PATH env.LD_LIBRARY_PATH env.CAML_LD_LIBRARY_PATH "
    "env.OCAMLPATH env.GOPATH ";
static const char code_options[] = " -cp -classpath --class-path -p --module-path --patch-module -jar -I -r ";
static const char code_extensions[] =
    " .py .pyc .pyz .js .mjs .cjs .ts .rb .jar .java .dll .exe .sh .pl .lua .php .so .wasm ";

static bool is_listed(const char *list, const char *word)
{
    return words_hold(list, word, strlen(word));
}

static bool is_separator(char c)
{
    return !c || strchr("/:=, ", c);
}

/* What two paths have between their common first and last names, as "old\nnew"; for the caller to free. */
static char *differing_part(const char *old, const char *new)
{
    size_t start = 0, old_end = strlen(old), new_end = strlen(new);
    for (size_t i = 0; old[i] && old[i] == new[i]; i++)
        start = is_separator(old[i]) ? i + 1 : start;
    for (size_t i = old_end, j = new_end; i > start && j > start && old[i - 1] == new[j - 1];) {
        if (is_separator(old[--i]) && j--) {
            old_end = i;
            new_end = j;
        } else {
            j--;
        }
    }
    return xformat("%.*s\n%.*s", (int)(old_end - start), old + start, (int)(new_end - start), new + start);
}

/* The ways in which the paths of the two checkouts differ. */
struct folders {
    struct string_pool differences;
    bool other_scripts;
};

static void note_folder(struct folders *folders, const char *old, const char *new)
{
    if (!old || !new || text_equal(old, new))
        return;
    char *part = differing_part(old, new);
    string_pool_intern(&folders->differences, part);
    free(part);
}

/* Notes each pair of paths in two lists such as "a.jar:b.jar", or else tells whether all are noted. */
static bool each_path(struct folders *folders, const char *old, const char *new, bool note)
{
    string_list paths[SIDES] = {0};
    string_list_split(&paths[BASE], old, ':');
    string_list_split(&paths[HEAD], new, ':');
    bool excused = paths[BASE].count == paths[HEAD].count;
    for (size_t i = 0; i < paths[BASE].count && i < paths[HEAD].count; i++) {
        const char *a = paths[BASE].items[i], *b = paths[HEAD].items[i];
        if (note)
            note_folder(folders, a, b);
        char *part = differing_part(a, b);
        excused = excused && (text_equal(a, b) || string_pool_find(&folders->differences, part,
                                                                   strlen(part)) != STRING_POOL_MISSING);
        free(part);
    }
    string_list_free(&paths[BASE]);
    string_list_free(&paths[HEAD]);
    return excused;
}

/* To a compiler, a script of another name is another input, and not the program. */
static bool names_code(const struct process *process, size_t index, const char *other)
{
    const char *word = process->argv.items[index], *dot = strrchr(word, '.');
    bool interprets = !process->exe || object_owner(process->exe->path) != OWNER_USER ||
                      text_equal(path_base_name(word), path_base_name(other));
    return !index ||
           (interprets &&
            (is_listed(code_options, process->argv.items[index - 1]) || text_starts_with(word, "-I") ||
             text_starts_with(word, "--class-path=") || (dot && is_listed(code_extensions, dot))));
}

static bool starts_with_script(const struct process *process, const struct run *run)
{
    return process->argv.count > 1 && run->command.count &&
           text_equal(process->argv.items[1], run->command.items[0]);
}

static const char *text_of(const struct property *value)
{
    return value->kind == PROPERTY_TEXT ? value->text : "";
}

/* Also tells whether the arguments differ in more than the folders. */
static bool find_folders(const struct pairing *pairing, struct folders *folders)
{
    const struct run *runs[SIDES] = {benchmark_example(pairing->base), benchmark_example(pairing->head)};
    const struct process *base = run_main_process(runs[BASE]), *head = run_main_process(runs[HEAD]);
    note_folder(folders, runs[BASE]->cwd, runs[HEAD]->cwd);
    folders->other_scripts = folders->differences.strings.count;
    VEC_EACH (condition, &pairing->conditions) {
        if (is_listed(code_variables, condition->key)) {
            each_path(folders, text_of(&condition->base), text_of(&condition->head), true);
            folders->other_scripts = true;
        }
    }
    if (!base || !head || base->argv.count != head->argv.count)
        return true;
    bool differ = false;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < base->argv.count; i++) {
            bool is_code =
                names_code(base, i, head->argv.items[i]) || (i == 1 && starts_with_script(base, runs[BASE]));
            if (text_equal(base->argv.items[i], head->argv.items[i]) || is_code == pass)
                continue;
            folders->other_scripts = folders->other_scripts || (is_code && i);
            differ = (!each_path(folders, base->argv.items[i], head->argv.items[i], is_code) && !is_code) ||
                     differ;
        }
    }
    return differ;
}

enum suspicion { CLEARED, REMOTE, SETTING };

static enum suspicion suspicion_of(const struct condition_change *condition, struct folders *folders,
                                   bool arguments_differ)
{
    const char *base = text_of(&condition->base), *head = text_of(&condition->head);
    if (text_equal(condition->key, CONDITION_ARGUMENTS))
        return arguments_differ ? SETTING : CLEARED;
    if (is_listed(code_variables, condition->key) ||
        (*base && *head && each_path(folders, base, head, false)))
        return CLEARED;
    /* A variable whose value is not recorded tunes no runtime, and was not set in the command. */
    if (text_equal(base, CONDITION_VALUE_NOT_RECORDED) || text_equal(head, CONDITION_VALUE_NOT_RECORDED))
        return REMOTE;
    return text_starts_with(condition->key, "env.") || text_starts_with(condition->key, "runtime.") ? SETTING
                                                                                                    : REMOTE;
}

void search_weigh_conditions(struct search *search)
{
    struct folders folders = {0};
    bool arguments_differ = find_folders(search->pairing, &folders);
    VEC_EACH (condition, &search->pairing->conditions)
        search->setting_changed =
            search->setting_changed || suspicion_of(condition, &folders, arguments_differ) == SETTING;
    search->same_program = search->same_program && !folders.other_scripts;
    string_pool_free(&folders.differences);
}

/* The user's own libraries are compared function by function, and their builds differ with the folder. */
static bool is_own_library(const struct search *search, const char *name)
{
    const struct process *process = run_main_process(benchmark_example(search->pairing->head));
    for (size_t i = 0; process && i < process->libraries.count; i++) {
        const char *path = process->libraries.items[i]->path;
        if (text_starts_with(path_base_name(path), name) && object_owner(path) == OWNER_USER)
            return true;
    }
    return false;
}

static void add_library(struct search *search, const struct condition_change *condition)
{
    const char *name = condition->key + strlen(CONDITION_LIBRARY);
    bool in_both = condition->base.kind != PROPERTY_NULL && condition->head.kind != PROPERTY_NULL;
    VEC_EACH (finding, &search->findings)
        if (text_equal(finding->cause.subject, name))
            return;
    if (in_both && search->cpu && is_own_library(search, name))
        return;
    struct buffer text = {0};
    buffer_printf(&text, "%s is %s", name,
                  in_both                                 ? "a different build"
                  : condition->base.kind == PROPERTY_NULL ? "now loaded"
                                                          : "no longer loaded");
    search_add(search, TIER_SECONDARY, "library", name, &text, NAN);
}

void search_conditions(struct search *search, bool decisive)
{
    struct folders folders = {0};
    bool arguments_differ = find_folders(search->pairing, &folders),
         explained = search_explained(search) > 0.5;
    size_t first = search->findings.count;
    VEC_EACH (condition, &search->pairing->conditions) {
        enum suspicion suspicion = suspicion_of(condition, &folders, arguments_differ);
        if (suspicion == CLEARED || (suspicion == REMOTE && explained && !search->same_program))
            continue;
        if (text_starts_with(condition->key, CONDITION_LIBRARY)) {
            add_library(search, condition);
            continue;
        }
        /* One reading of the load says little, and runs that were interleaved share it. */
        if (text_equal(condition->key, "host.load") && (search->pairing->rounds || !search->time))
            continue;
        char *base = condition_text(&condition->base), *head = condition_text(&condition->head);
        struct buffer text = {0};
        buffer_printf(&text, "%s changed: %s → %s", condition->key, base, head);
        bool leads = decisive || text_equal(condition->key, "runtime.version");
        search_add(search,
                   suspicion == REMOTE ? TIER_SUSPECT
                   : leads             ? TIER_SETTING
                                       : TIER_SECONDARY,
                   "condition", condition->key, &text, NAN);
        free(base);
        free(head);
    }
    search_keep_best(search, first, MOST_CONDITION_CAUSES);
    string_pool_free(&folders.differences);
}

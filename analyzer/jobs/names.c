/* A name is the tool and the end of the subject's path. Folders are added only until the jobs of each run
 * differ, so the folder that a whole build lies in never shows. If that is not enough, the output is added
 * likewise. */
#include "analyzer/jobs/jobs.h"
#include "analyzer/jobs/temporary.h"
#include "common/base/text.h"

enum { DEEPEST = 8, TEXT_BYTES = 72 };

/* A name in the making. */
struct draft {
    struct buffer name;
    char *path;     /* whose end is to be added, or NULL */
    uint64_t group; /* the jobs that are alike so far, and must show as much of their paths */
    size_t tree;
};
typedef VEC(struct draft) draft_list;

static uint64_t hash_of(uint64_t seed, const char *text)
{
    uint64_t parts[] = {seed, hash_bytes(text, strlen(text))};
    return hash_bytes(parts, sizeof parts);
}

/* The last `depth` names of a path. */
static const char *path_end(const char *path, size_t depth)
{
    const char *at = path + strlen(path);
    while (depth && at > path && !(at[-1] == '/' && --depth == 0))
        at--;
    return at;
}

static char *masked_path(const char *folder, const char *path)
{
    struct buffer out = {0};
    while (text_starts_with(path, "./") && path[2])
        path += 2;
    if (folder && *path != '/') {
        temporary_append_masked(&out, folder);
        buffer_puts(&out, text_ends_with(folder, "/") ? "" : "/");
    }
    temporary_append_masked(&out, path);
    while (out.size > 1 && out.data[out.size - 1] == '/')
        buffer_truncate(&out, out.size - 1);
    return buffer_take(&out);
}

/* Appends a space and the text on one short line, with only the last name of each absolute path. */
static void append_text(struct buffer *name, const char *text)
{
    struct buffer masked = {0};
    temporary_append_masked(&masked, text);
    size_t limit = name->size + TEXT_BYTES;
    for (const char *at = buffer_text(&masked); *(at += strspn(at, " \t\n"));) {
        size_t length = strcspn(at, " \t\n");
        const char *end = at + length, *slash = *at == '/' ? memrchr(at, '/', length - 1) : NULL;
        at = slash ? slash + 1 : at;
        if (name->size + (size_t)(end - at) > limit) {
            buffer_puts(name, " …");
            break;
        }
        buffer_printf(name, " %.*s", (int)(end - at), at);
        at = end;
    }
    buffer_free(&masked);
}

static struct draft begin_name(const struct job *job, size_t tree)
{
    const struct command *command = &job->command;
    struct draft draft = {.tree = tree};
    temporary_append_masked(&draft.name, command->tool);
    if (command->script)
        append_text(&draft.name, path_base_name(command->script));
    if (command->line) {
        buffer_putc(&draft.name, ':');
        append_text(&draft.name, command->line);
    }
    for (size_t i = 0; !command->subject && i < COUNT_OF(command->words) && command->words[i]; i++)
        append_text(&draft.name, command->words[i]);
    if (command->subject)
        draft.path = masked_path(job->folder, command->subject);
    /* The command's own folder is the whole build's. */
    else if (command->folder && job->parent)
        draft.path = masked_path(job->folder, command->folder);
    return draft;
}

/* Adds to each name as much of its path as its group needs, and at least `least` names of it. */
static void add_paths(draft_list *drafts, const char *separator, size_t least)
{
    struct int_map depths = {0};
    VEC_EACH (draft, drafts)
        draft->group =
            hash_of(hash_of(0, buffer_text(&draft->name)), draft->path ? path_end(draft->path, least) : "");
    bool ambiguous = true;
    for (size_t depth = least; ambiguous && depth < DEEPEST; depth++) {
        struct int_map paths = {0};
        ambiguous = false;
        VEC_EACH (draft, drafts) {
            if (!draft->path)
                continue;
            uint64_t *seen =
                int_map_slot(&paths, hash_of(draft->group + draft->tree, path_end(draft->path, depth)));
            uint64_t whole = hash_of(0, draft->path);
            if (*seen && *seen != whole) {
                *int_map_slot(&depths, draft->group) = depth + 1;
                ambiguous = true;
            }
            *seen = whole;
        }
        int_map_free(&paths);
    }
    VEC_EACH (draft, drafts) {
        const uint64_t *depth = int_map_find(&depths, draft->group);
        if (draft->path && (depth || least))
            buffer_printf(&draft->name, "%s%s", separator, path_end(draft->path, depth ? *depth : least));
        free(draft->path);
        draft->path = NULL;
    }
    int_map_free(&depths);
}

void jobs_name(struct job_tree *trees, size_t count)
{
    draft_list drafts = {0};
    VEC(struct job *) jobs = {0};
    for (size_t tree = 0; tree < count; tree++) {
        for (size_t i = 1; i < trees[tree].jobs.count; i++) {
            VEC_PUSH(&jobs, &trees[tree].jobs.items[i]);
            VEC_PUSH(&drafts, begin_name(&trees[tree].jobs.items[i], tree));
        }
    }
    add_paths(&drafts, " ", 1);
    for (size_t i = 0; i < jobs.count; i++) {
        const struct job *job = jobs.items[i];
        if (job->command.output && job->command.output != job->command.subject)
            drafts.items[i].path = masked_path(job->folder, job->command.output);
    }
    add_paths(&drafts, " → ", 0);
    for (size_t i = 0; i < jobs.count; i++) {
        struct draft *draft = &drafts.items[i];
        jobs.items[i]->name = string_pool_intern(&trees[draft->tree].names, buffer_text(&draft->name));
        buffer_free(&draft->name);
    }
    VEC_FREE(&jobs);
    VEC_FREE(&drafts);
}

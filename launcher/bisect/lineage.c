/* A chain follows first parents, but leaves them where only another parent leads back to its start. */
#include "launcher/bisect/lineage.h"

#include "common/base/text.h"
#include "common/git/git.h"

/* Splits a line of `rev-list --parents`: a commit, and then its parents. */
static commit_list split_ids(struct string_pool *ids, char *line)
{
    commit_list commits = {0};
    for (char *id; (id = strsep(&line, " "));)
        VEC_PUSH(&commits, string_pool_intern(ids, id));
    return commits;
}

struct ancestry {
    struct int_map parents;     /* the one to follow, of each commit of the range; 0 for a root */
    struct int_map descendants; /* of the start */
};

/* Parents come before their children. */
static void add_commit(struct ancestry *ancestry, const commit_list *family)
{
    uint64_t commit = (uintptr_t)family->items[0],
             parent = family->count > 1 ? (uintptr_t)family->items[1] : 0;
    for (size_t i = family->count; i-- > 1;) {
        if (int_map_find(&ancestry->descendants, (uintptr_t)family->items[i])) {
            parent = (uintptr_t)family->items[i];
            *int_map_slot(&ancestry->descendants, commit) = true;
        }
    }
    *int_map_slot(&ancestry->parents, commit) = parent;
}

bool lineage_list_line(struct string_pool *ids, const char *from, const char *to, commit_list *line,
                       struct error *err)
{
    char *text = git_text(
        &(struct git_call){0},
        GIT_WORDS("rev-list", "--parents", "--topo-order", "--reverse", to, "--not", from, "--"), err);
    if (!text)
        return false;
    struct ancestry ancestry = {0};
    *int_map_slot(&ancestry.descendants, (uintptr_t)from) = true;
    for (char *rest = text, *row; (row = strsep(&rest, "\n")) && *row;) {
        commit_list family = split_ids(ids, row);
        add_commit(&ancestry, &family);
        VEC_FREE(&family);
    }
    commit_list backwards = {0};
    for (const char *commit = to; commit;) {
        VEC_PUSH(&backwards, commit);
        const uint64_t *parent = int_map_find(&ancestry.parents, (uintptr_t)commit);
        commit = parent ? (const char *)(uintptr_t)*parent : NULL;
    }
    while (backwards.count)
        VEC_PUSH(line, backwards.items[--backwards.count]);
    VEC_FREE(&backwards);
    int_map_free(&ancestry.parents);
    int_map_free(&ancestry.descendants);
    free(text);
    return true;
}

bool lineage_list_parents(struct string_pool *ids, const char *commit, commit_list *parents,
                          struct error *err)
{
    char *text = git_text(&(struct git_call){0}, GIT_WORDS("rev-list", "--parents", "-1", commit, "--"), err);
    if (!text)
        return false;
    commit_list family = split_ids(ids, text);
    for (size_t i = 1; i < family.count; i++)
        VEC_PUSH(parents, family.items[i]);
    VEC_FREE(&family);
    free(text);
    return true;
}

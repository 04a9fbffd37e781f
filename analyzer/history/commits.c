/* Three calls of git serve any number of commits. Tags reach it on its input, where none is taken for an
 * option. */
#include "analyzer/history/commits.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/git/git.h"

uint32_t commits_add_tag(struct commit_table *table, const char *tag)
{
    return string_pool_add(&table->tags, tag, strlen(tag));
}

static struct commit *find(const struct commit_table *table, const char *id, size_t length)
{
    uint32_t number = string_pool_find(&table->texts, id, length);
    return number < table->commits.count ? table->commits.items[number] : NULL;
}

/* Ids are the first texts, so that a commit has the number of its id. */
static struct commit *find_or_add(struct commit_table *table, const char *id, size_t length)
{
    uint32_t number = string_pool_add(&table->texts, id, length);
    if (number == table->commits.count) {
        struct commit commit = {string_pool_text(&table->texts, number)};
        VEC_PUSH(&table->commits, (struct commit *)xmemdup(&commit, sizeof commit));
    }
    return table->commits.items[number];
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

/* Such a name means another commit each day, or is no name at all. */
static bool can_name_commit(const char *tag)
{
    return !strpbrk(tag, "\n\r @:") && !text_starts_with(tag, "HEAD");
}

/* Appends to `known` a line for each commit that the repository has. */
static bool expand_tags(struct commit_table *table, const char *folder, struct buffer *known,
                        struct error *err)
{
    struct buffer names = {0}, answers = {0};
    VEC_EACH (tag, &table->tags.strings)
        buffer_printf(&names, "%s^{commit}\n", can_name_commit(tag->text) ? tag->text : "?");
    bool asked = git_run(&(struct git_call){folder, .input = &names},
                         GIT_WORDS("cat-file", "--batch-check=%(objectname)"), &answers, err);
    const char *line = asked ? buffer_text(&answers) : "";
    VEC_EACH (tag, &table->tags.strings) {
        size_t digits = strspn(line, "0123456789abcdef");
        bool found = digits && line[digits] == '\n';
        if (found)
            buffer_append(known, line, digits + 1);
        VEC_PUSH(&table->of_tag, find_or_add(table, found ? line : tag->text, found ? digits : tag->size));
        line = next_line(line);
    }
    buffer_free(&names);
    buffer_free(&answers);
    return asked;
}

static bool rank(struct commit_table *table, const struct git_call *call, struct error *err)
{
    struct buffer ids = {0};
    bool ok = git_run(call, GIT_WORDS("rev-list", "--topo-order", "--reverse", "--stdin"), &ids, err);
    size_t ancestors = 0;
    for (const char *line = buffer_text(&ids); *line; line = next_line(line)) {
        struct commit *commit = find(table, line, strcspn(line, "\n"));
        ancestors++;
        if (commit)
            commit->rank = ancestors;
    }
    buffer_free(&ids);
    return ok;
}

static bool describe(struct commit_table *table, const struct git_call *call, struct error *err)
{
    struct buffer lines = {0};
    bool ok = git_run(call, GIT_WORDS("rev-list", "--no-walk", "--format=%H %ct %s", "--stdin"), &lines, err);
    for (const char *line = buffer_text(&lines); *line; line = next_line(line)) {
        size_t digits = strspn(line, "0123456789abcdef");
        struct commit *commit = line[digits] == ' ' ? find(table, line, digits) : NULL;
        if (!commit)
            continue;
        char *subject;
        commit->unix_ns = strtoull(line + digits, &subject, 10) * NS_PER_SECOND;
        subject += *subject == ' ';
        commit->subject = string_pool_take(&table->texts, xmemdup(subject, strcspn(subject, "\n")));
    }
    buffer_free(&lines);
    return ok;
}

bool commits_resolve(struct commit_table *table, const char *folder, struct error *err)
{
    if (!folder && !table->tags.strings.count)
        return true;
    struct buffer known = {0};
    struct git_call call = {folder, .input = &known};
    bool ok = expand_tags(table, folder, &known, err) || !folder;
    ok = ok && (!known.size || (rank(table, &call, err) && describe(table, &call, err)));
    buffer_free(&known);
    return ok;
}

void commit_table_free(struct commit_table *table)
{
    VEC_FREE_ALL(&table->commits, free);
    VEC_FREE(&table->of_tag);
    string_pool_free(&table->tags);
    string_pool_free(&table->texts);
}

/* Two paths that end alike imply two roots: what comes before their common end. */
#include "analyzer/outline/checkouts.h"

#include "common/base/text.h"

/* In bytes, from a slash. */
static size_t common_end(const struct pooled_string *a, const struct pooled_string *b)
{
    size_t common = 0;
    for (size_t n = 1; n <= a->size && n <= b->size && a->text[a->size - n] == b->text[b->size - n]; n++)
        common = a->text[a->size - n] == '/' ? n : common;
    return common;
}

static bool holds(const struct string_pool *paths, const struct pooled_string *path)
{
    return string_pool_find(paths, path->text, path->size) != STRING_POOL_MISSING;
}

static void vote(checkout_pairs *pairs, struct checkout_pair pair)
{
    VEC_EACH (known, pairs) {
        if (text_equal(known->roots[0], pair.roots[0]) && text_equal(known->roots[1], pair.roots[1])) {
            known->votes += pair.votes;
            free(pair.roots[0]);
            free(pair.roots[1]);
            return;
        }
    }
    VEC_PUSH(pairs, pair);
}

static int vote_order(const void *left, const void *right)
{
    const struct checkout_pair *a = left, *b = right;
    return ORDER(b->votes, a->votes) ?: strcmp(a->roots[0], b->roots[0]) ?: strcmp(a->roots[1], b->roots[1]);
}

checkout_pairs checkouts_find(const struct string_pool *first, const struct string_pool *second)
{
    checkout_pairs pairs = {0};
    VEC_EACH (path, &first->strings) {
        if (holds(second, path))
            continue;
        const struct pooled_string *closest = NULL;
        size_t longest = 0;
        VEC_EACH (other, &second->strings) {
            size_t common = common_end(path, other);
            if (common > longest && !holds(first, other)) {
                longest = common;
                closest = other;
            }
        }
        if (closest)
            vote(&pairs, (struct checkout_pair){{xmemdup(path->text, path->size - longest),
                                                 xmemdup(closest->text, closest->size - longest)},
                                                longest});
    }
    VEC_SORT(&pairs, vote_order);
    return pairs;
}

void checkouts_free(checkout_pairs *pairs)
{
    VEC_EACH (pair, pairs) {
        free(pair->roots[0]);
        free(pair->roots[1]);
    }
    VEC_FREE(pairs);
}

char *checkout_counterpart(const struct checkout_pair *pair, unsigned from, const char *path)
{
    size_t length = strlen(pair->roots[from]);
    if (!text_starts_with(path, pair->roots[from]) || path[length] != '/')
        return NULL;
    return xformat("%s%s", pair->roots[!from], path + length);
}

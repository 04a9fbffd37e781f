/* Finds what made the code bigger or smaller. */
#include "analyzer/compare/causes/search.h"
#include "analyzer/compare/wording.h"
#include "common/base/text.h"

#include <math.h>

enum { MOST_SIZE_CAUSES = 2 };

/* A change is worth a sentence from this part of all the code, or from a page's worth of bytes.
 * Beside a change in time it takes more: most edits that cost time also add some code. */
#define NOTABLE_GROWTH 0.01
enum { PAGE_BYTES = 4096 };

/* The functions that came or went behind one new reference, or a lone function that changed in size. */
struct size_group {
    const char *entry, *referrer;
    size_t functions;
    double bytes;
    enum presence presence;
};

static void describe_size_group(struct buffer *text, const struct size_group *group)
{
    struct human bytes = human_bytes(fabs(group->bytes));
    bool added = group->presence == PRESENT_ADDED;
    if (group->presence == PRESENT_IN_BOTH)
        buffer_printf(text, "%s %s by %s", group->entry, group->bytes > 0 ? "grew" : "shrank", bytes.text);
    else if (!group->referrer)
        buffer_printf(text, "%s (%s) is %s", group->entry, bytes.text, added ? "new" : "gone");
    else
        buffer_printf(text, "%s %s refers to %s, which %s %s in %zu function%s", group->referrer,
                      added ? "now" : "no longer", group->entry, added ? "pulls in" : "drops", bytes.text,
                      group->functions, plural(group->functions));
}

static bool is_found(const struct search *search, const char *subject)
{
    VEC_EACH (finding, &search->findings)
        if (text_equal(finding->cause.subject, subject))
            return true;
    return false;
}

void search_sizes(struct search *search, const struct change *code)
{
    struct string_pool entries = {0};
    VEC(struct size_group) groups = {0};
    VEC_EACH (function, &search->pairing->why.functions) {
        const string_list *chain = &function->pulled_in_by;
        const char *entry = chain->count > 1 ? chain->items[1] : function->name;
        uint32_t index = string_pool_add(&entries, entry, strlen(entry));
        if (index >= groups.count)
            VEC_PUSH(&groups, {matching_short_name(search->matching, entry),
                               chain->count ? matching_short_name(search->matching, chain->items[0]) : NULL,
                               .presence = function->presence});
        groups.items[index].functions++;
        groups.items[index].bytes +=
            function->own && !isnan(function->delta_bytes) ? function->delta_bytes : 0;
    }
    double least = NOTABLE_PART;
    VEC_EACH (group, &groups)
        least = fmax(least, LEADING_PART * group->bytes / code->delta);
    double least_bytes = fmax(fmin(NOTABLE_GROWTH * code->base.median, PAGE_BYTES), NOTABLE_BYTES);
    if (search->findings.count)
        least_bytes = fmax(fmin(NOTABLE_PART * code->base.median, 16 * PAGE_BYTES), 4 * NOTABLE_BYTES);
    size_t first = search->findings.count;
    VEC_EACH (group, &groups) {
        if (fabs(group->bytes) < least_bytes || group->bytes / code->delta < least ||
            (group->functions == 1 && is_found(search, group->entry)))
            continue;
        struct buffer text = {0};
        describe_size_group(&text, group);
        search_add(search, TIER_SIZE, group->presence == PRESENT_IN_BOTH ? "function" : "linked",
                   group->entry, &text, NAN)
            ->delta_bytes = group->bytes;
    }
    search_keep_best(search, first, MOST_SIZE_CAUSES);
    string_pool_free(&entries);
    VEC_FREE(&groups);
}

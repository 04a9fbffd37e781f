/* Looks each cause up in the diff that the runs name. */
#include "analyzer/compare/cause_diffs.h"

#include "analyzer/outline/function_diffs.h"
#include "analyzer/seal/diffs.h"
#include "common/base/text.h"
#include "common/git/revision_meta.h"

/* NULL unless the diff leads from this base to this head. */
static const char *diff_path(const struct pairing *pairing)
{
    const char *base = run_meta(benchmark_example(pairing->base), META_GIT_DIFF),
               *head = run_meta(benchmark_example(pairing->head), META_GIT_DIFF);
    return pairing->base->base_of && pairing->head->is_head && base && head && text_equal(base, head) ? head
                                                                                                      : NULL;
}

static char *diff_of(const struct cause *cause, const char *stored)
{
    static const char *const of_functions[] = {"function", "linked", "allocation", "waiting"};
    if (!cause->file && !text_is_any(cause->kind, of_functions, COUNT_OF(of_functions)))
        return NULL;
    char *diff =
        function_diffs_find(stored, &(struct function_place){cause->subject, cause->file, cause->line});
    if (!diff && (text_equal(cause->kind, "import") || text_starts_with(cause->subject, "(top level")))
        diff = function_diffs_find(stored, &(struct function_place){"", cause->file});
    return diff;
}

void cause_diffs_add(struct pairing *pairings, size_t count)
{
    const char *loaded = NULL;
    char *stored = NULL;
    for (struct pairing *pairing = pairings; pairing < pairings + count; pairing++) {
        const char *path = pairing->why.causes.count ? diff_path(pairing) : NULL;
        if (!path)
            continue;
        if (!loaded || !text_equal(loaded, path)) {
            free(stored);
            stored = run_function_diffs(benchmark_example(pairing->head));
            loaded = path;
        }
        VEC_EACH (cause, &pairing->why.causes)
            cause->diff = stored ? diff_of(cause, stored) : NULL;
    }
    free(stored);
}

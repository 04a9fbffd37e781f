/* Reads the revisions from the runs' labels. */
#include "analyzer/render/text/revisions.h"

#include "common/git/revision_meta.h"

static void print_side(struct document *document, const char *side, const struct run *run)
{
    const char *subject = run_meta(run, META_GIT_SUBJECT);
    const struct property *id = property_find(&run->tags, subject ? TAG_COMMIT : TAG_PARENT);
    if (id && id->kind == PROPERTY_TEXT)
        document_line(document, TONE_DIM, "%s: %.*s %s", side, SHORT_ID_DIGITS, id->text,
                      subject ?: "with the changes of the working tree");
}

void revisions_print(struct document *document, const struct pairing *pairing)
{
    const struct run *base = benchmark_example(pairing->base), *head = benchmark_example(pairing->head);
    if (!run_meta(base, META_GIT_ROOT) || !run_meta(head, META_GIT_ROOT))
        return;
    document_open(document, false, "Revisions");
    print_side(document, "base", base);
    print_side(document, "head", head);
}

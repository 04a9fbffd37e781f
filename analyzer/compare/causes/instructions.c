/* Sets two builds of a function side by side, as diff would, and keeps the lines that differ or are hot. */
#include "analyzer/compare/causes/instructions.h"

#include "analyzer/profile/annotation.h"
#include "analyzer/seal/seal.h"
#include "common/base/text.h"

#include <math.h>
#include <sys/param.h>

/* Aligning costs the product of the two lengths. */
enum { MOST_INSTRUCTIONS = 3000, CONTEXT_LINES = 2 };
#define HOT_LINE_SHARE 0.02

struct line {
    const char *text;
    double ns;
    uint64_t shape, mnemonic; /* hashes */
};
typedef VEC(struct line) line_list;

/* Hashes the text less its addresses, which move whenever anything before them grows, and the names of those.
 */
static uint64_t shape_of(const char *text)
{
    struct buffer shape = {0};
    bool relative = strstr(text, "rip") || strchr(text, '<') || *text == 'j' ||
                    text_starts_with(text, "call") || text_starts_with(text, "b.") ||
                    text_starts_with(text, "adr");
    for (const char *at = text; *at && *at != '<';) {
        if (relative && text_starts_with(at, "0x"))
            at += 2 + strspn(at + 2, "0123456789abcdef");
        else
            buffer_putc(&shape, *at++);
    }
    uint64_t hash = hash_bytes(buffer_text(&shape), shape.size);
    buffer_free(&shape);
    return hash;
}

/* The lines borrow the annotation. */
static line_list lines_of(struct annotation *annotation, const struct sides *sides,
                          const struct matched_function *function, enum side side)
{
    line_list lines = {0};
    const struct profile *profile = sides->profiles[side];
    if (function->of[side].sampled_part == PROFILE_NONE)
        return lines;
    *annotation = annotation_build(profile, function->of[side].sampled_part);
    double sampled_ns = sides->total[side] - sides_unsampled_ns(sides, side);
    VEC_EACH (row, &annotation->rows)
        if (row->kind == ANNOTATION_INSTRUCTION)
            VEC_PUSH(&lines, {row->text, sampled_ns * profile_share(profile, row->self), shape_of(row->text),
                              hash_bytes(row->text, strcspn(row->text, " \t"))});
    return lines;
}

/* A line that only has other registers should still face its old self. */
static unsigned likeness(const struct line *a, const struct line *b)
{
    return a->shape == b->shape ? 4 : a->mnemonic == b->mnemonic ? 3 : 1;
}

static void add_pair(struct function_change *change, const struct line *base, const struct line *head)
{
    VEC_PUSH(&change->instructions,
             {base ? xstrdup(base->text) : NULL, head ? xstrdup(head->text) : NULL, base ? base->ns : 0,
              head ? head->ns : 0, !base || !head || base->shape != head->shape});
}

/* Needleman and Wunsch: score[i][j] is the best total likeness of the lines from i and from j on. */
static void align(struct function_change *change, const line_list *a, const line_list *b)
{
    uint16_t(*score)[b->count + 1] = xcalloc(a->count + 1, sizeof *score);
    for (size_t i = a->count; i-- > 0;)
        for (size_t j = b->count; j-- > 0;)
            score[i][j] = (uint16_t)MAX(score[i + 1][j + 1] + likeness(&a->items[i], &b->items[j]),
                                        (unsigned)MAX(score[i + 1][j], score[i][j + 1]));
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        if (i < a->count && j < b->count &&
            score[i][j] == score[i + 1][j + 1] + likeness(&a->items[i], &b->items[j]))
            add_pair(change, &a->items[i++], &b->items[j++]);
        else if (i < a->count && (j == b->count || score[i][j] == score[i + 1][j]))
            add_pair(change, &a->items[i++], NULL);
        else
            add_pair(change, NULL, &b->items[j++]);
    }
    free(score);
}

static bool is_near_interest(const struct function_change *change, size_t index)
{
    double hot_ns = HOT_LINE_SHARE * fmax(change->base_ns, change->head_ns);
    size_t end = MIN(index + CONTEXT_LINES + 1, change->instructions.count);
    for (size_t i = index - MIN(index, CONTEXT_LINES); i < end; i++) {
        const struct instruction_pair *pair = &change->instructions.items[i];
        if (pair->differs || fmax(pair->base_ns, pair->head_ns) > hot_ns)
            return true;
    }
    return false;
}

static void leave_out_the_dull(struct function_change *change)
{
    __typeof__(change->instructions) kept = {0};
    bool in_gap = false;
    for (size_t i = 0; i < change->instructions.count; i++) {
        struct instruction_pair *pair = &change->instructions.items[i];
        bool wanted = is_near_interest(change, i);
        if (wanted) {
            VEC_PUSH(&kept, *pair);
        } else {
            free(pair->base);
            free(pair->head);
            if (!in_gap)
                VEC_PUSH(&kept, {0});
        }
        in_gap = !wanted;
    }
    VEC_FREE(&change->instructions);
    change->instructions = kept;
}

void instructions_align(struct function_change *change, const struct sides *sides,
                        const struct matched_function *function)
{
    struct annotation annotations[SIDES] = {0};
    line_list base = lines_of(&annotations[BASE], sides, function, BASE);
    line_list head = lines_of(&annotations[HEAD], sides, function, HEAD);
    bool whole = (base.count || change->presence == PRESENT_ADDED) &&
                 (head.count || change->presence == PRESENT_REMOVED);
    if (whole && MAX(base.count, head.count) <= MOST_INSTRUCTIONS) {
        align(change, &base, &head);
        leave_out_the_dull(change);
    }
    VEC_FREE(&base);
    VEC_FREE(&head);
    annotation_free(&annotations[BASE]);
    annotation_free(&annotations[HEAD]);
}

static uint64_t shape_of_all(const line_list *lines)
{
    uint64_t hash = 0;
    VEC_EACH (line, lines)
        if (!strstr(line->text, "nop")) /* padding */
            hash = hash * 31 + line->shape;
    return hash;
}

bool instructions_differ(const struct sides *sides, const struct matched_function *function)
{
    for (enum side side = BASE; side < SIDES; side++) {
        const struct profile *profile = sides->profiles[side];
        uint32_t part = function->of[side].sampled_part;
        if (part == PROFILE_NONE || profile_share(profile, profile->costs[part].total) < SEALED_CALLER_SHARE)
            return false;
    }
    struct annotation annotations[SIDES] = {0};
    line_list base = lines_of(&annotations[BASE], sides, function, BASE);
    line_list head = lines_of(&annotations[HEAD], sides, function, HEAD);
    bool differ = base.count && head.count && shape_of_all(&base) != shape_of_all(&head);
    VEC_FREE(&base);
    VEC_FREE(&head);
    annotation_free(&annotations[BASE]);
    annotation_free(&annotations[HEAD]);
    return differ;
}

/* Disassembles a function's listing, and puts its samples and its source lines among the instructions. */
#include "analyzer/profile/annotation.h"

#include "analyzer/profile/builder.h"
#include "analyzer/profile/totals.h"
#include "common/base/text.h"

#include <elf.h>
#include <math.h>

struct sampled_addr {
    uint64_t addr;
    struct tally self;
};
typedef VEC(struct sampled_addr) sampled_list;

static int addr_order(const void *a, const void *b)
{
    const struct sampled_addr *x = a, *y = b;
    return ORDER(x->addr, y->addr);
}

static sampled_list samples_within(const struct profile *profile, uint32_t function,
                                   const struct listing *listing)
{
    sampled_list sampled = {0};
    VEC_EACH (location, &profile->locations)
        if (location->self.samples && profile->frames.items[location->first_frame].function == function &&
            location->addr - listing->link_addr < listing->bytes.size)
            VEC_PUSH(&sampled, {location->addr, location->self});
    VEC_SORT(&sampled, addr_order);
    return sampled;
}

static const char *instruction_text(struct annotation *annotation, struct symbols *symbols,
                                    const struct listing *listing, const struct instruction *instruction)
{
    const struct symbol *target = symbol_list_find(&listing->targets, instruction->target);
    const char *operands =
        target ? symbol_display_name(store_strings(symbols), target->name) : instruction->operands;
    char *text =
        *operands ? xformat("%-7s %s", instruction->mnemonic, operands) : xstrdup(instruction->mnemonic);
    return string_pool_take(&annotation->texts, text);
}

static void add_rows(struct annotation *annotation, const struct profile *profile, uint32_t function,
                     const struct listing *listing, struct disassembler *code)
{
    sampled_list sampled = samples_within(profile, function, listing);
    size_t next_sampled = 0, next_line = 0, source_row = 0;
    struct listing_line line = {0};
    for (struct instruction step; disassembler_next(code, &step);) {
        while (next_line < listing->lines.count && listing->lines.items[next_line].link_addr <= step.addr) {
            line = listing->lines.items[next_line++];
            source_row = annotation->rows.count;
            if (line.file)
                VEC_PUSH(&annotation->rows, {ANNOTATION_SOURCE, line.text, line.file, line.line});
        }
        struct annotation_row row = {ANNOTATION_INSTRUCTION,
                                     instruction_text(annotation, profile->builder->symbols, listing, &step),
                                     line.file, line.line, step.addr};
        while (next_sampled < sampled.count && sampled.items[next_sampled].addr < step.addr + step.size_bytes)
            tally_add(&row.self, sampled.items[next_sampled++].self);
        if (line.file)
            tally_add(&annotation->rows.items[source_row].self, row.self);
        VEC_PUSH(&annotation->rows, row);
    }
    VEC_FREE(&sampled);
}

static void check_sources(struct annotation *annotation, const struct listing *listing, const char *if_newer)
{
    const char *const remarks[SOURCE_STATES] = {
        [SOURCE_MISSING] = "could not be read", [SOURCE_NEWER] = if_newer};
    VEC_EACH (source, &listing->sources) {
        if (remarks[source->state])
            VEC_PUSH(&annotation->notes, xformat("%s %s", source->path, remarks[source->state]));
        if (source_has_changed(source))
            VEC_PUSH(&annotation->warnings,
                     xformat("%s has changed since sealing; its lines are shown as they were", source->path));
    }
}

static void annotate_listing(struct annotation *annotation, const struct profile *profile, uint32_t function,
                             const struct listing *listing)
{
    struct error err;
    struct disassembler *code = disassembler_new(listing->machine, listing->bytes.data, listing->bytes.size,
                                                 listing->link_addr, &err);
    if (code) {
        disassembler_set_syntax(code, annotation->syntax);
        add_rows(annotation, profile, function, listing, code);
        check_sources(annotation, listing, "changed after the program was built, so its lines may not match");
    } else {
        annotation->reason = string_pool_intern(&annotation->texts, err.message);
    }
    disassembler_free(code);
}

static void annotate_method(struct annotation *annotation, const struct profile *profile, uint32_t function,
                            const struct jit_method *method)
{
    const char *arch = property_text(&method->run->conditions, "host.arch");
    struct listing listing = {.link_addr = method->symbol.link_addr,
                              .machine = arch && text_equal(arch, "aarch64") ? EM_AARCH64 : EM_X86_64};
    buffer_append(&listing.bytes, method->stored->code, method->stored->code_bytes);
    annotate_listing(annotation, profile, function, &listing);
    buffer_free(&listing.bytes);
    struct tally shown = {0};
    VEC_EACH (row, &annotation->rows)
        if (row->kind == ANNOTATION_INSTRUCTION)
            tally_add(&shown, row->self);
    if (shown.samples < profile->costs[function].self.samples)
        VEC_PUSH(&annotation->notes,
                 xstrdup("it was compiled more than once, and the instructions are the last of its code"));
}

/* Of two rows for one line, that with the text comes first. */
static int line_order(const void *a, const void *b)
{
    const struct annotation_row *x = a, *y = b;
    return ORDER(x->line, y->line) ?: ORDER(!x->text, !y->text);
}

/* A row for each line that is listed or was sampled, whichever tier ran it and wherever it was inlined. */
static void annotate_script(struct annotation *annotation, const struct profile *profile, uint32_t function,
                            const struct listing *listing)
{
    const char *file = profile->functions.items[function].file;
    VEC_EACH (line, &listing->lines)
        VEC_PUSH(&annotation->rows, {ANNOTATION_LINE, line->text, file, line->line});
    VEC_EACH (frame, &profile->frames)
        if (frame->function == function && frame->line)
            VEC_PUSH(&annotation->rows, {ANNOTATION_LINE, NULL, file, frame->line});
    VEC_SORT(&annotation->rows, line_order);
    struct annotation_row *rows = annotation->rows.items;
    size_t count = 0;
    VEC_EACH (row, &annotation->rows)
        if (!count || rows[count - 1].line != row->line)
            rows[count++] = *row;
    annotation->rows.count = count;

    uint32_t *row_of_frame = xcalloc(profile->frames.count, sizeof *row_of_frame);
    VEC_EACH (frame, &profile->frames)
        row_of_frame[frame - profile->frames.items] =
            frame->function == function && frame->line
                ? (uint32_t)VEC_COUNT_UP_TO(&annotation->rows, line, frame->line) - 1
                : PROFILE_NONE;
    struct tally *totals = profile_totals(profile, row_of_frame, count);
    VEC_EACH (row, &annotation->rows)
        row->total = totals[row - rows];
    VEC_EACH (location, &profile->locations) {
        uint32_t row = row_of_frame[location->first_frame + location->frame_count - 1];
        if (row < count)
            tally_add(&rows[row].self, location->self);
    }
    free(totals);
    free(row_of_frame);
    check_sources(annotation, listing, "changed after the run began, so its lines may not match");
}

static const char *why_no_code(const struct function *function)
{
    static const char *const reasons[] = {
        [CODE_NATIVE] = "its code is in no file, or its bounds are not known",
        [CODE_KERNEL] = "the kernel's code is not recorded",
        [CODE_JIT] = "its runtime did not write out its code",
        [CODE_INTERPRETED] = "it is built in, or its source could not be read",
        [CODE_UNKNOWN] = "it is not a function",
    };
    return function->inlined ? "it was inlined; annotate one of its callers" : reasons[function->kind];
}

struct annotation annotation_build(const struct profile *profile, uint32_t function)
{
    return annotation_build_in(profile, function, SYNTAX_INTEL);
}

struct annotation annotation_build_in(const struct profile *profile, uint32_t function, enum syntax syntax)
{
    struct annotation annotation = {.syntax = syntax};
    const struct function_code *code = &profile->builder->functions.items[function];
    const struct listing *native = profile_native_listing(profile, function);
    const struct listing *script = profile_script_listing(profile, function);
    if (native && native->bytes.size)
        annotate_listing(&annotation, profile, function, native);
    if (script)
        annotate_script(&annotation, profile, function, script);
    if (code->method && code->method->stored->code)
        annotate_method(&annotation, profile, function, code->method);
    if (!annotation.rows.count && !annotation.reason)
        annotation.reason = code->object && code->symbol.size_bytes && !native
                                ? object_missing(code->object)
                                : why_no_code(&profile->functions.items[function]);
    return annotation;
}

/* That by which a row is hot: a source line among instructions has none of its own. */
static double heat_of(const struct profile *profile, const struct annotation_row *row)
{
    return row->kind == ANNOTATION_SOURCE
               ? -1
               : profile_share(profile, row->kind == ANNOTATION_LINE ? row->total : row->self);
}

/* Marks the rows to keep. */
static bool *choose_rows(const struct annotation *annotation, const struct profile *profile, double min_share,
                         size_t context_rows)
{
    double hottest = 0;
    VEC_EACH (row, &annotation->rows)
        hottest = fmax(hottest, heat_of(profile, row));
    double threshold = hottest < min_share ? hottest : min_share;
    size_t count = annotation->rows.count, marked = 0;
    bool *keep = xcalloc(count, sizeof *keep);
    for (size_t i = 0; i < count; i++) {
        if (heat_of(profile, &annotation->rows.items[i]) < threshold)
            continue;
        if (i > context_rows && marked < i - context_rows)
            marked = i - context_rows;
        for (; marked < count && (marked <= i || marked - i <= context_rows); marked++)
            keep[marked] = true;
    }
    return keep;
}

void annotation_trim(struct annotation *annotation, const struct profile *profile, double min_share,
                     size_t context_rows)
{
    bool *keep = choose_rows(annotation, profile, min_share, context_rows);
    struct annotation_row *rows = annotation->rows.items;
    size_t kept = 0;
    for (size_t i = 0; i < annotation->rows.count; i++) {
        struct annotation_row row = rows[i];
        if (keep[i] || i == 0 || keep[i - 1])
            rows[kept++] = keep[i] ? row : (struct annotation_row){ANNOTATION_SKIPPED};
        rows[kept - 1].skipped += !keep[i];
        if (!keep[i] && row.kind != ANNOTATION_SOURCE)
            tally_add(&rows[kept - 1].self, row.self);
    }
    annotation->rows.count = kept;
    free(keep);
}

void annotation_free(struct annotation *annotation)
{
    VEC_FREE(&annotation->rows);
    string_list_free(&annotation->notes);
    string_list_free(&annotation->warnings);
    string_pool_free(&annotation->texts);
}

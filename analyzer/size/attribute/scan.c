/* Runs the claims of each basis, and turns their owners into labels. Claims name a symbol by its
 * number, so they serve every way of spelling it, and demangling can go on beside them. */
#include "analyzer/size/attribute/scan.h"

#include "analyzer/dwarf/info.h"
#include "analyzer/size/attribute/debug_claims.h"
#include "analyzer/size/attribute/dependents.h"
#include "analyzer/size/attribute/regions.h"
#include "analyzer/size/attribute/symbol_labels.h"
#include "analyzer/threads/parallel.h"

enum { PARALLEL_INPUT_BYTES = 256 << 10 };

struct finished {
    struct size_source source;
    struct labelling labelling;
};

struct size_scan {
    struct size_input *input;
    struct string_pool *labels;
    struct size_layout layout;
    struct labelling layout_labelling;
    bool has_symbols, has_references, has_units, has_memory;
    size_symbol_list symbols;
    struct code_hints hints;
    struct constants constants;
    struct memory_use memory;
    struct debug_info dwarf;
    address_list symbol_starts;
    /* Leftovers are claimed apart: they span whole sections, and would have to step over every claim. */
    struct claims claims[BASIS_COUNT], leftovers[BASIS_COUNT];
    uint32_t *symbol_labels[NAMING_COUNT];
    VEC(struct finished *) finished;
};

static struct label label_of(struct size_scan *scan, const char *text)
{
    return (struct label){string_pool_add(scan->labels, text, strlen(text)), *text == '['};
}

static void label_names(struct size_scan *scan, const struct string_pool *names, struct label *labels)
{
    for (uint32_t i = 0; i < names->strings.count; i++)
        labels[i] = label_of(scan, string_pool_text(names, i));
}

struct size_scan *size_scan_new(struct size_input *input, struct string_pool *labels, struct error *err)
{
    struct size_scan *scan = xcalloc(1, sizeof *scan);
    scan->input = input;
    scan->labels = labels;
    if (!size_layout_read(&scan->layout, input, err)) {
        size_scan_free(scan);
        return NULL;
    }
    struct label *names = xcalloc(scan->layout.names.strings.count, sizeof *names);
    label_names(scan, &scan->layout.names, names);
    for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++)
        scan->layout_labelling.spans[domain] = spans_of_layout(&scan->layout, domain, names);
    free(names);
    return scan;
}

void size_scan_free(struct size_scan *scan)
{
    if (!scan)
        return;
    VEC_EACH (finished, &scan->finished) {
        labelling_free(&(*finished)->labelling);
        free(*finished);
    }
    VEC_FREE(&scan->finished);
    for (size_t i = 0; i < NAMING_COUNT; i++)
        free(scan->symbol_labels[i]);
    for (size_t i = 0; i < BASIS_COUNT; i++) {
        claims_free(&scan->claims[i]);
        claims_free(&scan->leftovers[i]);
    }
    VEC_FREE(&scan->symbol_starts);
    debug_info_free(&scan->dwarf);
    memory_use_free(&scan->memory);
    constants_free(&scan->constants);
    VEC_FREE(&scan->hints.marks);
    VEC_FREE(&scan->symbols);
    labelling_free(&scan->layout_labelling);
    size_layout_free(&scan->layout);
    free(scan);
}

static bool need_symbols(struct size_scan *scan, struct error *err)
{
    return scan->has_symbols ||
           (scan->has_symbols = size_symbols_read(&scan->symbols, &scan->hints, scan->input, err));
}

static bool need_references(struct size_scan *scan, struct error *err)
{
    if (!need_symbols(scan, err))
        return false;
    if (!scan->has_references)
        constants_find(&scan->constants, &scan->symbols, &scan->hints, scan->input, &scan->layout);
    scan->has_references = true;
    return true;
}

static bool need_units(struct size_scan *scan, const struct size_source *source, struct error *err)
{
    if (!scan->input->is_linked)
        return fail(err, "%s is not linked; '%s' works on programs and shared libraries", scan->input->path,
                    source->name);
    const struct elf_file *program = scan->input->members.items[0].elf;
    const struct elf_file *file =
        debug_sections_present(program) ? program : size_input_debug_file(scan->input);
    struct debug_search *search = &scan->input->search;
    if (!file || !debug_sections_present(file))
        return fail(err, "%s is missing debug info, which '%s' needs; %s, or give --debug-file",
                    scan->input->path, source->name,
                    search->problems.count ? "find its debug file" : "build it with -g");
    if (!scan->has_units)
        scan->has_units = debug_info_read(&scan->dwarf, program, file, DEBUG_FOR_SIZES, search, err);
    /* Line tables are never split off. */
    if (scan->has_units && source->basis == BASIS_COMPILE_UNITS)
        debug_info_join_all(&scan->dwarf);
    return scan->has_units;
}

static bool claim_by_symbols(struct size_scan *scan, struct claims *claims, struct error *err)
{
    claim_symbols(claims, scan->input, &scan->symbols);
    return claim_dependents(claims, scan->input, &scan->constants, err);
}

static bool claim_by_units(struct size_scan *scan, struct claims *claims, struct error *err)
{
    return claim_compile_units(claims, scan->input, &scan->dwarf.own, &scan->symbols, err) &&
           claim_dependents(claims, scan->input, &scan->constants, err);
}

static bool claim_by_lines(struct size_scan *scan, struct claims *claims, struct error *err)
{
    return (!placement_has_ambiguity(&scan->input->placement) || need_symbols(scan, err)) &&
           claim_source_lines(claims, scan->input, &scan->dwarf.own, &scan->symbols, err);
}

static const struct basis {
    void (*from_headers)(struct claims *, const struct size_input *);
    bool (*from_contents)(struct size_scan *, struct claims *, struct error *);
    bool needs_references, needs_units;
} bases[BASIS_COUNT] = {
    [BASIS_SEGMENTS] = {claim_segments},
    [BASIS_SECTIONS] = {claim_sections},
    [BASIS_MEMBERS] = {claim_members},
    [BASIS_REGIONS] = {claim_memory_regions},
    [BASIS_INPUTS] = {claim_whole_input},
    [BASIS_SYMBOLS] = {NULL, claim_by_symbols, .needs_references = true},
    [BASIS_COMPILE_UNITS] = {NULL, claim_by_units, .needs_references = true, .needs_units = true},
    [BASIS_LINES] = {NULL, claim_by_lines, .needs_units = true},
};

static bool make_claims(struct size_scan *scan, enum size_basis basis, struct error *err)
{
    struct claims *claims = &scan->claims[basis];
    claims_init(claims, &scan->layout, basis == BASIS_SYMBOLS ? (uint32_t)scan->symbols.count : 0);
    claims_allow(claims,
                 scan->input->size_bytes + scan->dwarf.own.sections.total_bytes + scan->symbols.count);
    if (bases[basis].from_contents)
        claims_share_loaded_bytes(claims);
    if (basis != BASIS_INPUTS)
        claim_archive_parts(claims, scan->input);
    if (bases[basis].from_headers)
        bases[basis].from_headers(claims, scan->input);
    else if (!bases[basis].from_contents(scan, claims, err))
        return false;
    struct claims *leftovers = &scan->leftovers[basis];
    claims_init(leftovers, &scan->layout, claims_owner_count(claims));
    claims_allow(leftovers, scan->input->size_bytes);
    if (basis != BASIS_SEGMENTS) {
        claim_section_leftovers(leftovers, scan->input);
        claim_header_leftovers(leftovers, scan->input);
    }
    claim_all_leftovers(leftovers, scan->input);
    return claims_check(claims, scan->input, err) && claims_check(leftovers, scan->input, err);
}

/* For a small input, starting a thread would take longer than the work. */
static void run_tasks(const struct size_scan *scan, size_t count, parallel_task *task, void *context)
{
    if (scan->input->size_bytes >= PARALLEL_INPUT_BYTES)
        parallel_for(count, task, context);
    else
        for (size_t i = 0; i < count; i++)
            task(context, i);
}

struct preparation {
    struct size_scan *scan;
    const struct size_source *source;
    struct error *err;
    bool ok;
};

/* Task 0 makes the claims, and task 1 names the symbols. Only the second touches the labels. */
static void prepare(void *context, size_t task)
{
    struct preparation *p = context;
    struct size_scan *scan = p->scan;
    if (task == 0)
        p->ok = scan->claims[p->source->basis].layout || make_claims(scan, p->source->basis, p->err);
    else if (!scan->symbol_labels[p->source->naming])
        scan->symbol_labels[p->source->naming] =
            symbol_labels_new(&scan->symbols, p->source->naming, scan->labels);
}

/* The label of each owner, for the caller to free. */
static struct label *label_owners(struct size_scan *scan, const struct size_source *source)
{
    const struct claims *claims = &scan->claims[source->basis];
    const struct claims *leftovers = &scan->leftovers[source->basis];
    size_t count = claims_owner_count(leftovers);
    struct label *labels = xcalloc(count, sizeof *labels);
    for (size_t i = 0; i < claims->first_named_owner; i++) {
        uint32_t id = scan->symbol_labels[source->naming][i];
        labels[i] = (struct label){id, *string_pool_text(scan->labels, id) == '['};
    }
    label_names(scan, &claims->names, labels + claims->first_named_owner);
    label_names(scan, &leftovers->names, labels + leftovers->first_named_owner);
    struct buffer text = {0};
    for (size_t i = 0; i < count && source->rewrite_count; i++) {
        buffer_truncate(&text, 0);
        size_source_rewrite(source, string_pool_text(scan->labels, labels[i].id), &text);
        labels[i] = label_of(scan, buffer_text(&text));
    }
    buffer_free(&text);
    return labels;
}

struct conversion {
    const struct claims *claims, *leftovers;
    const struct label *labels;
    struct labelling *labelling;
};

static void convert_domain(void *context, size_t domain)
{
    const struct conversion *c = context;
    c->labelling->spans[domain] = spans_of_claims(c->claims, c->leftovers, domain, c->labels);
}

const struct labelling *size_scan_labelling(struct size_scan *scan, const struct size_source *source,
                                            struct error *err)
{
    VEC_EACH (finished, &scan->finished) {
        const struct size_source *known = &(*finished)->source;
        if (known->basis == source->basis && known->naming == source->naming &&
            known->rewrites == source->rewrites)
            return &(*finished)->labelling;
    }
    const struct basis *basis = &bases[source->basis];
    if ((basis->needs_units && !need_units(scan, source, err)) ||
        (basis->needs_references && !need_references(scan, err)))
        return NULL;
    struct preparation preparation = {scan, source, err};
    run_tasks(scan, source->basis == BASIS_SYMBOLS ? 2 : 1, prepare, &preparation);
    if (!preparation.ok)
        return NULL;
    /* The rest needs nothing of the file. */
    file_view_release(&scan->input->view, 0, scan->input->view.size);
    struct finished *finished = xcalloc(1, sizeof *finished);
    finished->source = *source;
    VEC_PUSH(&scan->finished, finished);
    struct label *labels = label_owners(scan, source);
    run_tasks(scan, DOMAIN_COUNT, convert_domain,
              &(struct conversion){&scan->claims[source->basis], &scan->leftovers[source->basis], labels,
                                   &finished->labelling});
    free(labels);
    return &finished->labelling;
}

const struct labelling *size_scan_layout(const struct size_scan *scan)
{
    return &scan->layout_labelling;
}

const struct memory_use *size_scan_memory(struct size_scan *scan, struct error *err)
{
    scan->has_memory = scan->has_memory || memory_use_read(&scan->memory, scan->input, err);
    return scan->has_memory ? &scan->memory : NULL;
}

const address_list *size_scan_symbol_starts(struct size_scan *scan, struct error *err)
{
    if (!need_symbols(scan, err))
        return NULL;
    if (scan->symbol_starts.count == 0) {
        VEC_EACH (symbol, &scan->symbols)
            if (symbol->domain == DOMAIN_VM)
                VEC_PUSH(&scan->symbol_starts,
                         symbol->start + size_symbol_delay(scan->input, symbol->is_thumb));
        address_list_sort(&scan->symbol_starts);
    }
    return &scan->symbol_starts;
}

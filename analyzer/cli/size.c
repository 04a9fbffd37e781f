/* assay size, and the same under the name `bloaty`. */
#include "analyzer/cli/commands.h"
#include "analyzer/render/json/size_chain.h"
#include "analyzer/render/text/size_chain.h"
#include "analyzer/render/text/size_map.h"
#include "analyzer/size/report/measure.h"
#include "common/base/options.h"
#include "common/base/text.h"

#define NOT_GIVEN UINT64_MAX

struct settings {
    string_list sources, configs, debug_files;
    const char *order, *demangle, *domain, *filter, *why, *map;
    uint64_t row_limit;
    bool memory, csv, tsv, json, wide, raw_map, stable_names, list_sources, version;
};

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
    {'d', NULL, OPTION_LIST, AT(sources), "SOURCE,...",
     "Break down by these, each inside the one before (sections)"},
    {'n', NULL, OPTION_COUNT, AT(row_limit), "ROWS",
     "Rows a level before the rest are merged; 0 for all (20)"},
    {'s', NULL, OPTION_TEXT, AT(order), "vm|file|flash|ram|both", "Sort by this size; both means the larger"},
    {'c', NULL, OPTION_LIST, AT(configs), "FILE",
     "Read custom sources and options from a bloaty configuration"},
    {'C', "demangle", OPTION_TEXT, AT(demangle), "none|short|full",
     "How the source 'symbols' spells names (short)"},
    {'w', NULL, OPTION_FLAG, AT(wide), NULL, "Accepted for bloaty's sake: labels are never cut"},
    {0, "csv", OPTION_FLAG, AT(csv), NULL, "Print comma-separated values"},
    {0, "tsv", OPTION_FLAG, AT(tsv), NULL, "Print tab-separated values"},
    {0, "json", OPTION_FLAG, AT(json), NULL, "Print JSON, with the number of symbols in each row"},
    {0, "memory", OPTION_FLAG, AT(memory), NULL, "Show flash and RAM in place of the file and VM sizes"},
    {0, "map", OPTION_TEXT, AT(map), "FILE",
     "The same, and how full each memory region of this linker map or script is"},
    {0, "domain", OPTION_TEXT, AT(domain), "vm|file|flash|ram|both", "Show only this size in the text"},
    {0, "debug-file", OPTION_LIST, AT(debug_files), "FILE", "Take symbols and DWARF from this file"},
    {0, "source-filter", OPTION_TEXT, AT(filter), "PATTERN", "Count only bytes with a label that matches"},
    {0, "stable-names", OPTION_FLAG, AT(stable_names), NULL,
     "Drop the stamps, hashes and clone suffixes that differ between builds"},
    {0, "why", OPTION_TEXT, AT(why), "SYMBOL", "Print a chain of references that leads to this symbol"},
    {0, "raw-map", OPTION_FLAG, AT(raw_map), NULL,
     "Print each range of offsets and addresses with its labels, not a table"},
    {0, "list-sources", OPTION_FLAG, AT(list_sources), NULL, "List the sources"},
    {0, "version", OPTION_FLAG, AT(version), NULL, "Show the version"},
    {0},
};

static const struct command_spec command = {
    .name = "assay size",
    .operands = "ELF... [-- BASE_ELF...]",
    .about = "Explain every byte of programs, libraries, objects and archives, in memory and in the file.\n"
             "With files after --, show the change from those.",
    .examples = "assay size -d sections,symbols app\n"
                "assay size -d symbols --stable-names new/app -- old/app\n"
                "assay size -d compileunits -n 0 --csv firmware.elf\n"
                "assay size -d symbols --map firmware.map firmware.elf\n"
                "assay size --why malloc app",
    .options = options,
};

/* What the command line comes to. */
struct request {
    struct settings settings;
    struct size_config config;
    struct size_query query;
    enum shown_sizes shown;
};

/* Leaves `choice` alone if the option was not given. */
static bool choose(const char *option, const char *value, const char *const names[3], unsigned *choice,
                   struct error *err)
{
    for (unsigned i = 0; value && i < 3; i++) {
        if (text_equal(value, names[i])) {
            *choice = i;
            return true;
        }
    }
    return !value ||
           fail(err, "%s takes %s, %s or %s, not '%s'", option, names[0], names[1], names[2], value);
}

static bool names_memory(const char *value)
{
    return value && (text_equal(value, "flash") || text_equal(value, "ram"));
}

static bool apply_choices(struct request *r, struct error *err)
{
    static const char *const orders[][3] = {
        {[ORDER_BY_LARGER] = "both", [ORDER_BY_VM] = "vm", [ORDER_BY_FILE] = "file"},
        {[ORDER_BY_LARGER] = "both", [ORDER_BY_VM] = "ram", [ORDER_BY_FILE] = "flash"},
    };
    static const char *const columns[][3] = {
        {[SHOW_BOTH] = "both", [SHOW_VM] = "vm", [SHOW_FILE] = "file"},
        {[SHOW_BOTH] = "both", [SHOW_VM] = "ram", [SHOW_FILE] = "flash"},
    };
    static const char *const namings[] = {
        [NAMING_RAW] = "none", [NAMING_SHORT] = "short", [NAMING_FULL] = "full"};
    const struct settings *s = &r->settings;
    const char *order = s->order || r->config.has_order ? s->order : s->domain;
    if (s->json && (s->csv || s->tsv))
        return fail(err, "choose one of --csv, --tsv and --json");
    bool by_memory = s->memory || s->map || names_memory(s->domain) || names_memory(s->order);
    r->query.by_memory = by_memory;
    return choose("--domain", s->domain, columns[by_memory], &r->shown, err) &&
           choose("-s", order, orders[by_memory], &r->config.order, err) &&
           choose("--demangle", s->demangle, namings, &r->config.naming, err);
}

static bool make_query(struct request *r, struct error *err)
{
    struct size_config *config = &r->config;
    VEC_EACH (list, &r->settings.sources)
        string_list_split(&config->source_names, *list, ',');
    if (config->source_names.count == 0)
        VEC_PUSH(&config->source_names, xstrdup("sections"));
    VEC_EACH (name, &config->source_names)
        if (!size_query_add_source(&r->query, config, *name, err))
            return false;
    r->query.counts_symbols = r->settings.json;
    const char *filter = r->settings.filter ? r->settings.filter : config->filter;
    return !filter || (r->query.filter = pattern_new(filter, err));
}

/* The command line has the last word over the configuration. */
static bool apply_settings(struct request *r, struct error *err)
{
    const struct settings *s = &r->settings;
    struct size_config *config = &r->config;
    string_list_extend(&config->debug_files, &s->debug_files);
    config->row_limit = s->row_limit == NOT_GIVEN ? config->row_limit : s->row_limit;
    config->stable_names = s->stable_names;
    config->map = s->map;
    if (config->files[SIDE_HEAD].count == 0)
        return fail(err, "name at least one file");
    if (s->why && (config->files[SIDE_HEAD].count > 1 || config->files[SIDE_BASE].count > 0))
        return fail(err, "--why takes one file");
    if (s->map && (config->files[SIDE_HEAD].count > 1 || config->files[SIDE_BASE].count > 1))
        return fail(err, "--map takes one file, and at most one base");
    return apply_choices(r, err) && make_query(r, err);
}

static bool print_table(const struct request *r, struct error *err)
{
    struct string_pool labels = {0};
    struct size_tally tally;
    size_tally_init(&tally, &r->query, &labels);
    bool ok = size_measure(&r->config, &tally, err);
    VEC_EACH (warning, &tally.warnings)
        warn_user("%s", *warning);
    if (tally.is_whole) {
        struct size_table table = size_table_make(&tally, r->config.files[SIDE_BASE].count > 0,
                                                  r->config.order, r->config.row_limit);
        if (r->settings.json)
            size_print_json(&table, stdout);
        else if (r->settings.csv || r->settings.tsv)
            size_print_separated(&table, r->settings.tsv ? '\t' : ',', stdout);
        else
            size_print_text(&table, r->shown, stdout);
        size_table_free(&table);
    }
    size_tally_free(&tally);
    string_pool_free(&labels);
    return ok;
}

static bool print_chain(const struct request *r, const struct size_input *input, struct error *err)
{
    if (!input->is_linked)
        return fail(err, "%s is not linked; --why works on programs and shared libraries", input->path);
    struct reference_graph *graph = reference_graph_new(input->members.items[0].elf, input->debug, err);
    struct reference_chain chain = {0};
    bool ok = graph && (reference_graph_why(graph, r->settings.why, &chain) != WHY_NO_SYMBOL ||
                        fail(err, "%s defines no symbol called '%s'", input->path, r->settings.why));
    if (ok)
        (r->settings.json ? size_chain_print_json : size_chain_print_text)(r->settings.why, &chain, stdout);
    string_list_free(&chain.names);
    reference_graph_free(graph);
    return ok;
}

static bool explain(const struct request *r, struct error *err)
{
    debug_file_list debug_files = {0};
    struct size_input input = {0};
    bool ok = debug_files_open(&debug_files, &r->config.debug_files, err) &&
              size_input_open(&input, r->config.files[SIDE_HEAD].items[0], err);
    if (ok)
        debug_files_offer(&debug_files, &input);
    ok = ok && debug_files_check_used(&debug_files, err) && print_chain(r, &input, err);
    size_input_close(&input);
    debug_files_close(&debug_files);
    return ok;
}

static bool print_map(void *request, const char *path, struct size_scan *scan,
                      const struct string_pool *labels, struct error *err)
{
    const struct request *r = request;
    return size_print_map(path, scan, &r->query, labels, r->shown, stdout, err);
}

static bool print_maps(struct request *r, struct error *err)
{
    if (r->settings.json)
        return fail(err, "--raw-map prints text, so it cannot go with --json");
    string_list warnings = {0};
    bool ok = size_visit_scans(&r->config, print_map, r, &warnings, err);
    VEC_EACH (warning, &warnings)
        warn_user("%s", *warning);
    string_list_free(&warnings);
    return ok;
}

static void list_sources(const struct size_config *config, FILE *out)
{
    for (const struct size_source *source = size_sources; source->name; source++)
        fprintf(out, "%-15s %s\n", source->name, source->about);
    VEC_EACH (custom, &config->custom_sources)
        fprintf(out, "%-15s a custom source, from %s\n", custom->name, custom->base->name);
}

/* bloaty takes options after "--" too, so each side of it is parsed by itself. */
static bool read_sides(struct request *r, int argc, char **argv, int *status)
{
    int dashes = 1;
    while (dashes < argc && !text_equal(argv[dashes], "--"))
        dashes++;
    bool ok = true;
    for (enum size_side side = 0; ok && side < (dashes < argc ? SIDE_COUNT : 1); side++) {
        struct operands operands;
        ok = options_read(&command, side ? argc - dashes : dashes, side ? argv + dashes : argv, &r->settings,
                          &operands, status);
        string_list_extend(&r->config.files[side], &operands.words);
        options_free(&command, NULL, &operands);
    }
    return ok;
}

static int run(struct request *r, FILE *listing)
{
    struct error err;
    VEC_EACH (path, &r->settings.configs)
        if (!size_config_read(&r->config, *path, &err))
            return error_report(&err, STATUS_FAILED);
    if (r->settings.version)
        puts("assay size " ASSAY_VERSION ", a stand-in for Bloaty McBloatface 1.1");
    else if (r->settings.list_sources)
        list_sources(&r->config, listing);
    else if (!apply_settings(r, &err))
        return options_wrong(&command, "%s", err.message);
    else if (!(r->settings.why       ? explain(r, &err)
               : r->settings.raw_map ? print_maps(r, &err)
                                     : print_table(r, &err)))
        return error_report(&err, STATUS_FAILED);
    return STATUS_DONE;
}

static int size_main(int argc, char **argv, FILE *listing)
{
    struct request request = {.settings.row_limit = NOT_GIVEN, .config = SIZE_CONFIG_DEFAULTS};
    int status = STATUS_DONE;
    if (read_sides(&request, argc, argv, &status))
        status = run(&request, listing);
    pattern_free(request.query.filter);
    size_config_free(&request.config);
    options_free(&command, &request.settings, &(struct operands){0});
    return status;
}

int command_size(int argc, char **argv)
{
    return size_main(argc, argv, stdout);
}

/* bloaty lists its sources on standard error, and has one status for every failure. */
int command_bloaty(int argc, char **argv)
{
    return size_main(argc, argv, stderr) == STATUS_DONE ? STATUS_DONE : STATUS_FAILED;
}

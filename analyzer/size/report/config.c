/* The fields of a configuration file. */
#include "analyzer/size/report/config.h"

#include "analyzer/size/report/text_proto.h"
#include "common/base/text.h"

enum { CONFIG_LIMIT_BYTES = 4 << 20 };

static bool store_text(struct proto_reader *r, void *target)
{
    char **field = target;
    free(*field);
    *field = xstrdup(buffer_text(&r->value));
    return true;
}

static bool store_item(struct proto_reader *r, void *target)
{
    VEC_PUSH((string_list *)target, xstrdup(buffer_text(&r->value)));
    return true;
}

static bool store_count(struct proto_reader *r, void *target)
{
    return text_to_u64(r->value.data, target) ||
           proto_fail(r, "'%.80s' is not a whole number", r->value.data);
}

static bool ignore(struct proto_reader *r, void *target)
{
    (void)r, (void)target;
    return true;
}

/* The place of the value among three names, which are in the order of their numbers in protobuf. */
static bool choose(struct proto_reader *r, const char *const names[3], unsigned *choice)
{
    for (*choice = 0; *choice < 3; ++*choice)
        if (text_equal(r->value.data, names[*choice]) ||
            text_equal(r->value.data, (char[]){(char)('0' + *choice), '\0'}))
            return true;
    return proto_fail(r, "'%.80s' is not %s, %s or %s", r->value.data, names[0], names[1], names[2]);
}

static bool store_naming(struct proto_reader *r, void *config)
{
    static const char *const names[] = {"DEMANGLE_SHORT", "DEMANGLE_FULL", "DEMANGLE_NONE"};
    static const enum symbol_naming namings[] = {NAMING_SHORT, NAMING_FULL, NAMING_RAW};
    unsigned choice;
    if (!choose(r, names, &choice))
        return false;
    ((struct size_config *)config)->naming = namings[choice];
    return true;
}

static bool store_order(struct proto_reader *r, void *target)
{
    static const char *const names[] = {[ORDER_BY_LARGER] = "SORTBY_BOTH",
                                        [ORDER_BY_VM] = "SORTBY_VMSIZE",
                                        [ORDER_BY_FILE] = "SORTBY_FILESIZE"};
    struct size_config *config = target;
    unsigned choice;
    config->has_order = choose(r, names, &choice);
    config->order = choice;
    return config->has_order;
}

static bool store_pattern(struct proto_reader *r, void *target)
{
    struct pattern **field = target;
    pattern_free(*field);
    *field = pattern_new(buffer_text(&r->value), r->err);
    return *field || proto_fail(r, "%s", r->err->message);
}

static bool store_filter(struct proto_reader *r, void *target)
{
    struct pattern *trial = NULL;
    bool ok = store_pattern(r, &trial) && store_text(r, target);
    pattern_free(trial);
    return ok;
}

static bool check_rewrite(struct proto_reader *r, const struct size_rewrite *rewrite)
{
    if (!rewrite->pattern)
        return proto_fail(r, "a rewrite needs a pattern");
    for (const char *c = rewrite->replacement; (c = strchr(c, '\\')); c += 2) {
        if (c[1] != '\\' && (c[1] < '0' || c[1] > '9'))
            return proto_fail(r, "a backslash in a replacement must come before a digit or a backslash");
        if (c[1] != '\\' && (unsigned)(c[1] - '0') > pattern_group_count(rewrite->pattern))
            return proto_fail(r, "the replacement uses group %c, which the pattern does not have", c[1]);
    }
    return true;
}

static bool store_rewrite(struct proto_reader *r, void *target)
{
    static const struct proto_field fields[] = {
        {"pattern", PROTO_STRING, store_pattern, offsetof(struct size_rewrite, pattern)},
        {"replacement", PROTO_STRING, store_text, offsetof(struct size_rewrite, replacement)},
        {0},
    };
    struct size_rewrite rewrite = {.replacement = xstrdup("")};
    bool ok = proto_read_message(r, fields, &rewrite) && check_rewrite(r, &rewrite);
    VEC_PUSH(&((struct custom_source *)target)->rewrites, rewrite);
    return ok;
}

static bool store_base(struct proto_reader *r, void *target)
{
    const char *name = buffer_text(&r->value);
    struct custom_source *source = target;
    if (text_equal(name, "symbols"))
        return proto_fail(r, "'symbols' depends on --demangle; use rawsymbols, shortsymbols or fullsymbols");
    source->base = size_source_find(name);
    return source->base || proto_fail(r, "'%.80s' is not a built-in source; see --list-sources", name);
}

static bool store_custom_source(struct proto_reader *r, void *target)
{
    static const struct proto_field fields[] = {
        {"name", PROTO_STRING, store_text, offsetof(struct custom_source, name)},
        {"base_data_source", PROTO_STRING, store_base},
        {"rewrite", PROTO_MESSAGE, store_rewrite},
        {0},
    };
    struct custom_source source = {0};
    unsigned first_line = r->line;
    bool ok = proto_read_message(r, fields, &source);
    VEC_PUSH(&((struct size_config *)target)->custom_sources, source);
    if (!ok || (source.name && source.base))
        return ok;
    r->line = first_line;
    return proto_fail(r, "a custom_data_source needs a %s", source.name ? "base_data_source" : "name");
}

#define AT(member) offsetof(struct size_config, member)

static const struct proto_field config_fields[] = {
    {"custom_data_source", PROTO_MESSAGE, store_custom_source},
    {"filename", PROTO_STRING, store_item, AT(files[SIDE_HEAD])},
    {"base_filename", PROTO_STRING, store_item, AT(files[SIDE_BASE])},
    {"debug_filename", PROTO_STRING, store_item, AT(debug_files)},
    {"data_source", PROTO_STRING, store_item, AT(source_names)},
    {"source_filter", PROTO_STRING, store_filter, AT(filter)},
    {"max_rows_per_level", PROTO_WORD, store_count, AT(row_limit)},
    {"demangle", PROTO_WORD, store_naming},
    {"sort_by", PROTO_WORD, store_order},
    {"verbose_level", PROTO_WORD, ignore},
    {0},
};

bool size_config_parse(struct size_config *config, const char *text, size_t size, const char *path,
                       struct error *err)
{
    return proto_read(text, size, path, config_fields, config, err);
}

bool size_config_read(struct size_config *config, const char *path, struct error *err)
{
    struct buffer text = {0};
    bool ok = file_read(path, CONFIG_LIMIT_BYTES, &text, err) &&
              size_config_parse(config, buffer_text(&text), text.size, path, err);
    buffer_free(&text);
    return ok;
}

void size_config_free(struct size_config *config)
{
    VEC_EACH (source, &config->custom_sources) {
        VEC_EACH (rewrite, &source->rewrites) {
            pattern_free(rewrite->pattern);
            free(rewrite->replacement);
        }
        VEC_FREE(&source->rewrites);
        free(source->name);
    }
    VEC_FREE(&config->custom_sources);
    string_list_free(&config->files[SIDE_HEAD]);
    string_list_free(&config->files[SIDE_BASE]);
    string_list_free(&config->debug_files);
    string_list_free(&config->source_names);
    free(config->filter);
}

bool size_query_add_source(struct size_query *query, const struct size_config *config, const char *name,
                           struct error *err)
{
    if (query->level_count == SIZE_LEVEL_LIMIT)
        return fail(err, "at most %d sources can be nested", SIZE_LEVEL_LIMIT);
    const struct size_source *built_in = size_source_find(name);
    struct size_source source = built_in ? *built_in : (struct size_source){0};
    if (text_equal(name, "symbols"))
        source.naming = config->naming;
    VEC_EACH (custom, &config->custom_sources)
        if (text_equal(custom->name, name))
            source = (struct size_source){custom->name, custom->base->basis,    custom->base->naming,
                                          NULL,         custom->rewrites.items, custom->rewrites.count};
    if (!source.name)
        return fail(err, "no such data source: '%s'; see --list-sources", name);
    if (source.basis == BASIS_REGIONS && !config->map)
        return fail(err, "'%s' needs the linker's map or script; give it with --map", name);
    if (config->stable_names && source.basis == BASIS_SYMBOLS)
        source.naming = source.naming == NAMING_SHORT ? NAMING_STABLE_SHORT : NAMING_STABLE;
    query->sources[query->level_count++] = source;
    return true;
}

/* Reads the MEMORY commands of a linker script, the assignments that they depend on, and which region each
 * section is sent to. The rest is stepped over. */
#include "analyzer/size/report/script_parser.h"

#include "common/base/text.h"

#include <strings.h>
#include <unistd.h>

enum { SCRIPT_LIMIT_BYTES = 16 << 20, INCLUDE_LIMIT = 64 };

/* An included file goes on where its INCLUDE stood. */
enum context { AT_TOP, IN_MEMORY, IN_SECTIONS };

static unsigned line_of(const struct script_parser *p)
{
    unsigned line = 1;
    for (const char *c = p->text; c < p->word_at; c++)
        line += *c == '\n';
    return line;
}

static bool complain(const struct script_parser *p)
{
    if (!*p->word)
        return fail(p->script->err, "%s:%u: the file ends inside MEMORY", p->path, line_of(p));
    return fail(p->script->err,
                "%s:%u: MEMORY cannot have '%s' here; a region is NAME : ORIGIN = X, LENGTH = Y", p->path,
                line_of(p), p->word);
}

/* `key` may be cut to three letters, or one. */
static struct script_value region_field(struct script_parser *p, const char *key, const char *short_key)
{
    p->failed |= strcasecmp(p->word, key) != 0 && strcasecmp(p->word, short_key) != 0 &&
                 (p->word[0] != short_key[0] || p->word[1]);
    if (!p->failed)
        script_advance(p);
    script_expect(p, "=");
    struct script_value value = script_expression(p);
    if (!p->failed)
        script_accept(p, ",");
    return value;
}

static void name_region(struct script *script, const char *name, uint32_t number)
{
    if (string_pool_add(&script->region_names, name, strlen(name)) == script->region_numbers.count)
        VEC_PUSH(&script->region_numbers, number);
}

static bool read_region(struct script_parser *p)
{
    struct script *script = p->script;
    script_reread_up_to(p, "(: \t\r\n");
    const char *name = string_pool_intern(&script->texts, p->word);
    const char *name_at = p->word_at;
    script_advance(p);
    if (script_accept(p, "("))
        while (*p->word && !script_accept(p, ")"))
            script_advance(p);
    script_expect(p, ":");
    struct script_value origin = region_field(p, "ORIGIN", "org"), length = region_field(p, "LENGTH", "len");
    if (p->failed)
        return complain(p);
    VEC_PUSH(&script->regions->all, {xstrdup(name), origin.number, length.number});
    name_region(script, name, (uint32_t)script->regions->all.count);
    if (!origin.unknown && !length.unknown)
        return true;
    p->word_at = name_at;
    return fail(script->err,
                "%s:%u: region %s depends on '%s', which neither the script nor the program's "
                "symbols define; give the linker's map instead",
                p->path, line_of(p), name, origin.unknown ?: length.unknown);
}

static bool parse(struct script *script, const char *path, const char *text, enum context context);

/* ld looks in the working folder, and then in those of -L; the script's own stands in for those. */
static bool include(struct script_parser *p, enum context context)
{
    struct script *script = p->script;
    script_reread_up_to(p, "; \t\r\n");
    const char *name = string_pool_intern(&script->texts, p->word);
    script_advance(p);
    const char *beside = string_pool_take(
        &script->texts, xformat("%.*s%s", (int)(path_base_name(p->path) - p->path), p->path, name));
    const char *path = access(name, F_OK) == 0 ? name : beside;
    if (!script->first->follows_includes || access(path, F_OK) != 0) {
        script->missing_include = script->missing_include ?: name;
        return true;
    }
    if (++script->include_count > INCLUDE_LIMIT)
        return fail(script->err, "%s includes more than %d files, which is the limit", script->first->path,
                    INCLUDE_LIMIT);
    struct buffer text = {0};
    bool ok = file_read(path, SCRIPT_LIMIT_BYTES, &text, script->err) &&
              parse(script, path, buffer_text(&text), context);
    buffer_free(&text);
    return ok;
}

/* Up to a closing brace, or the end of the text. */
static bool read_regions(struct script_parser *p)
{
    bool ok = true;
    while (ok && *p->word && !text_equal(p->word, "}") &&
           p->script->regions->all.count <= MEMORY_REGION_LIMIT)
        ok = script_accept(p, "INCLUDE") ? include(p, IN_MEMORY) : read_region(p);
    return ok;
}

/* What cannot be read as an assignment is some other command. */
static void read_assignment(struct script_parser *p, bool only_if_new)
{
    const char *name = string_pool_intern(&p->script->texts, p->word);
    script_advance(p);
    const char word[] = {p->word[0], '\0'};
    if (!script_accept(p, "=") && !script_accept(p, "+=") && !script_accept(p, "-="))
        return;
    struct script_value value = script_expression(p);
    const struct script_value *before = script_find_symbol(p->script, name);
    if (*word != '=' && before)
        script_operator(word, before->number, value.number, &value.number);
    if (!p->failed && !(before && only_if_new) && !text_equal(name, "."))
        script_define(p->script, name, value);
    p->failed = false;
}

/* Steps over a word, or a bracket and all up to its match. */
static void skip(struct script_parser *p)
{
    size_t depth = 0;
    do {
        depth += *p->word_at == '(' || *p->word_at == '{';
        depth -= depth && (*p->word_at == ')' || *p->word_at == '}');
        script_advance(p);
    } while (depth && *p->word_at);
}

static bool is_at_any(const struct script_parser *p, const char *signs)
{
    return strchr(signs, *p->word_at) != NULL; /* or at the end */
}

static const char *read_name(struct script_parser *p)
{
    script_reread_up_to(p, "(){}:;,= \t\r\n");
    const char *name = string_pool_intern(&p->script->texts, p->word);
    script_advance(p);
    return name;
}

/* From after the name to the opening brace; false if the statement is no section. */
static bool read_section_heading(struct script_parser *p, struct section_rule *rule)
{
    static const char *const types[] = {"NOLOAD", "READONLY", "DSECT", "COPY", "INFO", "OVERLAY", "TYPE"};
    while (!is_at_any(p, ":;={}")) {
        struct script_parser ahead = *p;
        rule->has_address[DOMAIN_RAM] |=
            !script_accept(&ahead, "(") || !text_is_any(ahead.word, types, COUNT_OF(types));
        skip(p);
    }
    for (bool is_section = script_accept(p, ":"); !is_at_any(p, is_section ? ";{}" : ";}"); skip(p))
        rule->has_address[DOMAIN_FLASH] |= text_equal(p->word, "AT");
    return *p->word_at == '{';
}

static void read_section_ending(struct script_parser *p, struct section_rule *rule)
{
    if (script_accept(p, ">"))
        rule->regions[DOMAIN_RAM] = script_find_region(p->script, read_name(p));
    if (script_accept(p, "AT") && script_accept(p, ">"))
        rule->regions[DOMAIN_FLASH] = script_find_region(p->script, read_name(p));
    while (script_accept(p, ":"))
        read_name(p);
    if (script_accept(p, "="))
        script_expression(p);
    p->failed = false;
}

static void read_section(struct script_parser *p)
{
    static const char *const calls[] = {"ASSERT", "ENTRY", "HIDDEN", "PROVIDE", "PROVIDE_HIDDEN"};
    const char *name = read_name(p);
    struct section_rule rule = {0};
    if (text_is_any(name, calls, COUNT_OF(calls))) {
        skip(p);
        return;
    }
    if (!read_section_heading(p, &rule))
        return;
    VEC(const char *) names = {0};
    if (text_equal(name, "OVERLAY")) {
        for (script_advance(p); !is_at_any(p, "}"); skip(p)) {
            VEC_PUSH(&names, read_name(p));
            while (!is_at_any(p, "{}"))
                skip(p);
        }
        script_advance(p);
    } else {
        VEC_PUSH(&names, name);
        skip(p);
    }
    read_section_ending(p, &rule);
    VEC_EACH (each, &names)
        memory_regions_add_rule(p->script->regions, *each, rule);
    VEC_FREE(&names);
}

/* Up to a closing brace, or the end of the text. */
static bool read_sections(struct script_parser *p)
{
    bool ok = true;
    while (ok && !is_at_any(p, "}")) {
        if (script_accept(p, "INCLUDE"))
            ok = include(p, IN_SECTIONS);
        else if (is_at_any(p, ";,"))
            script_advance(p);
        else
            read_section(p);
    }
    return ok;
}

static void read_alias(struct script_parser *p)
{
    const char *alias = read_name(p);
    if (script_accept(p, ","))
        name_region(p->script, alias, script_find_region(p->script, read_name(p)));
}

static bool read_command(struct script_parser *p)
{
    if (script_accept(p, "INCLUDE"))
        return include(p, AT_TOP);
    if (script_accept(p, "MEMORY") && script_accept(p, "{"))
        return read_regions(p) && (*p->word || complain(p));
    if (script_accept(p, "SECTIONS") && script_accept(p, "{"))
        return read_sections(p);
    if (script_accept(p, "REGION_ALIAS") && script_accept(p, "("))
        read_alias(p);
    bool provides =
        (script_accept(p, "PROVIDE") || script_accept(p, "PROVIDE_HIDDEN")) && script_accept(p, "(");
    read_assignment(p, provides);
    return true;
}

static bool parse(struct script *script, const char *path, const char *text, enum context context)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct script_parser p = {script, path, text,
                              text + (text_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0)};
    script_advance(&p);
    if (context != AT_TOP)
        return context == IN_MEMORY ? read_regions(&p) : read_sections(&p);
    while (*p.word_at)
        if (!read_command(&p))
            return false;
    return true;
}

bool linker_script_parse(struct memory_regions *regions, const struct linker_text *text, struct error *err)
{
    if (strlen(text->text) > SCRIPT_LIMIT_BYTES)
        return fail(err, "%s is no map with memory regions, and is too large for a linker script",
                    text->path);
    struct script script = {text, regions, .err = err};
    VEC_EACH (symbol, text->symbols)
        if (symbol->section != SHN_UNDEF && symbol->type == STT_NOTYPE && *symbol->name)
            script_define(&script, symbol->name, (struct script_value){symbol->link_addr});
    script.linked_count = script.values.count;
    bool ok = parse(&script, text->path, text->text, AT_TOP);
    if (script.missing_include && (!ok || !regions->all.count))
        ok = fail(err, "%s includes %s, which is neither here nor beside it; give the linker's map instead",
                  text->path, script.missing_include);
    string_pool_free(&script.names);
    string_pool_free(&script.texts);
    string_pool_free(&script.region_names);
    VEC_FREE(&script.region_numbers);
    VEC_FREE(&script.values);
    return ok;
}

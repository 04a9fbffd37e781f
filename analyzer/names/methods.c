/* One reader for each runtime's form of name. */
#include "analyzer/names/methods.h"

#include "analyzer/names/names.h"
#include "common/base/text.h"

#include <ctype.h>

/* Takes ":NUMBER" off the end of the text that ends at `*end`. */
static uint32_t take_last_number(const char *text, const char **end)
{
    const char *digits = *end;
    while (digits > text && isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == *end || digits == text || digits[-1] != ':')
        return 0;
    *end = digits - 1;
    return (uint32_t)strtoul(digits, NULL, 10);
}

/* An ES module is named by its URL. */
static void append_script_path(struct buffer *out, const char *at, const char *end)
{
    bool is_url = text_starts_with(at, "file://");
    for (at += is_url ? strlen("file://") : 0; at < end; at++) {
        bool escaped =
            is_url && *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        buffer_putc(out, escaped ? (char)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += escaped ? 2 : 0;
    }
}

/* "JS:*Old.run /a/app.js:6:30". The sign is the tier, and both the name and the path may hold spaces. */
static bool read_v8(struct method_name *method, const char *text)
{
    static const char *const tags[] = {
        "JS:", "Eval:", "Script:", "Function:", "LazyCompile:", "InterpretedFunction:"};
    size_t tag = 0;
    while (tag < COUNT_OF(tags) && !text_starts_with(text, tags[tag]))
        tag++;
    if (tag == COUNT_OF(tags))
        return false;
    const char *name = text + strlen(tags[tag]), *end = text + strlen(text);
    name += strspn(name, "~^+*'");
    uint32_t last = take_last_number(name, &end), before = take_last_number(name, &end);
    method->line = before ? before : last;
    method->column = before ? last : 0;
    const char *space = strstr(name, " /");
    space = space ? space : strrchr(name, ' ');
    if (space && space < end)
        append_script_path(&method->file, space + 1, end);
    else if (text_ends_with(name, "-liftoff") || text_ends_with(name, "-turbofan")) /* WebAssembly's tiers */
        end = strrchr(name, '-');
    buffer_append(&method->identity, name, (size_t)((space && space < end ? space : end) - name));
    if (method->identity.size) {
        buffer_puts(&method->name, method->identity.data);
    } else {
        bool is_top = method->line == 1 && method->column <= 1;
        const char *file = path_base_name(buffer_text(&method->file));
        buffer_puts(&method->identity, is_top ? "(top level)" : "(anonymous)");
        if (is_top)
            buffer_printf(&method->name, "(top level of %s)", file);
        else
            buffer_printf(&method->name, "(anonymous at %s:%u)", file, method->line);
    }
    buffer_puts(&method->short_name, method->name.data);
    return true;
}

/* Appends "Outer.Inner.method" for "a.b.Outer$Inner.method", and for a lambda the method that holds it. */
static void shorten_java(struct buffer *out, const char *qualified, const char *end)
{
    const char *dot = memrchr(qualified, '.', (size_t)(end - qualified));
    const char *package = memrchr(qualified, '.', (size_t)(dot - qualified));
    for (const char *at = package ? package + 1 : qualified; at <= dot; at++)
        buffer_putc(
            out, *at == '$' && isupper((unsigned char)at[1]) && at > qualified && at[-1] != '$' ? '.' : *at);
    const char *holder = text_starts_with(dot + 1, "lambda$") ? dot + 1 + strlen("lambda$") : NULL;
    if (holder)
        buffer_printf(out, "%.*s (lambda)", (int)strcspn(holder, "$("), holder);
    else
        buffer_append(out, dot + 1, (size_t)(end - dot - 1));
}

/* "long a.b.App$Inner.work(int, java.lang.String)". A hidden class ends in its address: "App$$Lambda$2/0x7f".
 */
static bool read_jvm(struct method_name *method, const char *text)
{
    const char *space = strchr(text, ' '), *open = strchr(text, '(');
    if (!space || !open || open < space || !text_ends_with(text, ")") ||
        !memchr(space, '.', (size_t)(open - space)))
        return false;
    struct buffer plain = {0};
    for (const char *at = text; *at;) {
        if (text_starts_with(at, "/0x") || text_starts_with(at, "+0x"))
            at += strlen("/0x") + strspn(at + strlen("/0x"), "0123456789abcdef");
        else
            buffer_putc(&plain, *at++);
    }
    name_without_numbers(&method->name, plain.data, (const char *[]){"$$Lambda$", NULL});
    buffer_free(&plain);
    const char *qualified = strchr(method->name.data, ' ') + 1;
    name_without_numbers(&method->identity, qualified, (const char *[]){"$", "$Proxy", "Accessor", NULL});
    shorten_java(&method->short_name, qualified, strchr(qualified, '('));
    return true;
}

/* C# names what it makes after its holder: "<Main>b__0_1" is a lambda, "<Main>g__Local|2_2" a local function,
 * and the class "<Gen>d__1" is the body of an iterator or an async method. */
static void shorten_csharp(struct buffer *out, const char *type, const char *member)
{
    const char *body = NULL;
    size_t namespace = strcspn(type, "+`[<:");
    const char *dot = memrchr(type, '.', namespace);
    for (const char *at = dot ? dot + 1 : type; at < member;) {
        if (*at != '<')
            buffer_printf(out, "%.*s.", (int)strcspn(at, "+`[:"), at);
        else if (at[1] != '>')
            body = at;
        at += strcspn(at, "+[:");
        if (*at != '+')
            break;
        at++;
    }
    const char *made = body ? body : member, *kind = *made == '<' ? name_past_brackets(made) : made;
    const char *name = made + strspn(made, "<");
    buffer_append(out, name, strcspn(name, *made == '<' ? ">" : "(["));
    if (text_starts_with(kind, "g__"))
        buffer_printf(out, ".%.*s", (int)strcspn(kind + strlen("g__"), "|("), kind + strlen("g__"));
    else if (text_starts_with(kind, "b__"))
        buffer_puts(out, " (lambda)");
}

/* "instance int64 [assembly] Shop.P+In::Work(int32)[OptimizedTier1]" */
static bool read_clr(struct method_name *method, const char *text)
{
    const char *member = strstr(text, "::"), *type = NULL, *close = strrchr(text, ')');
    /* A return type may also end in a bracket, but only the assembly's has a space before and after. */
    for (const char *at = text; member && !type && (at = strstr(at, " [")) && at < member; at++)
        type = *name_past_brackets(at + 1) == ' ' ? name_past_brackets(at + 1) + 1 : NULL;
    if (!type || type > member || !close || close < member)
        return false;
    buffer_append(&method->name, type, (size_t)(close + 1 - type));
    name_without_numbers(&method->identity, method->name.data,
                         (const char *[]){">b__", ">d__", "__DisplayClass", "|", NULL});
    shorten_csharp(&method->short_name, type, member + strlen("::"));
    return true;
}

bool method_name_read(struct method_name *method, const char *text)
{
    static const struct {
        const char *language;
        bool (*read)(struct method_name *method, const char *text);
    } runtimes[] = {{"javascript", read_v8}, {"c#", read_clr}, {"java", read_jvm}};
    /* V8 names the code of a regular expression by its pattern, which can look like anything. */
    for (size_t i = 0; i < COUNT_OF(runtimes) && !method->language && !text_starts_with(text, "RegExp"); i++)
        if (runtimes[i].read(method, text))
            method->language = runtimes[i].language;
    return method->language != NULL;
}

void method_name_free(struct method_name *method)
{
    buffer_free(&method->name);
    buffer_free(&method->short_name);
    buffer_free(&method->identity);
    buffer_free(&method->file);
}

/* The table of languages, and the masking of comments and literals. */
#include "analyzer/outline/syntax.h"

#include "common/base/text.h"

#include <ctype.h>

#define NOT_A_STATEMENT "(?!(?:if|for|while|switch|catch|return|function|with|sizeof)\\b)"
#define JS_NAME "([\\w$#]+)"

/* The macro before the name is an export or an attribute: `API(int) parse(...)`. */
#define C_FUNCTION                                                                                           \
    "^(?!\\s*#)(?:[^(=]*\\b(?:[A-Z_]{4,}|__attribute__)\\s*(?:\\(\\(.*?\\)\\)|\\([^()]*\\)))?[^(=]*?"        \
    "(?:\\b(operator)\\b\\s*(?:\\(\\)|[^(]+)|(?<![\\w~])" NOT_A_STATEMENT "(~?\\w+)(?:<[^()]*>)?)\\s*\\("

#define JS_FUNCTION                                                                                          \
    "\\bfunction\\b\\s*\\*?\\s*" JS_NAME "\\s*\\(|(?<![\\w$#])" JS_NAME                                      \
    "\\s*[=:]\\s*(?:async\\s*)?(?:function\\b|(?:\\([^()]*\\)|[\\w$]+)\\s*=>\\s*\\{)|"                       \
    "^\\s*(?:(?:static|async|get|set)\\s+)*\\*?" NOT_A_STATEMENT JS_NAME                                     \
    "\\s*\\((?:[^()]|\\([^()]*\\))*\\)\\s*\\{"

static const struct syntax syntaxes[] = {
    {" c h cc cpp cxx c++ hh hpp hxx h++ ipp inl tcc inc C ", C_FUNCTION, NULL, ENDS_BY_BRACE, false, "//",
     "/*", "*/", "\"", ""},
    {" rs ", "\\bfn\\s+(\\w+)", NULL, ENDS_BY_BRACE, true, "//", "/*", "*/", "\"", "\""},
    {" go ", "^func\\s*(?:\\([^()]*\\)\\s*)?(\\w+)", NULL, ENDS_BY_BRACE, false, "//", "/*", "*/", "\"`",
     "`"},
    {" ml ", "^\\s*(?:let(?:\\[@[^]]*\\])?(?:\\s+rec)?|and)\\s+([a-z_][\\w']*|\\(\\))", NULL, ENDS_BY_INDENT,
     false, NULL, "(*", "*)", "\"", "\""},
    {" js cjs mjs ", JS_FUNCTION, "^\\s*(?:export\\s+)?(?:default\\s+)?class\\s+" JS_NAME, ENDS_BY_BRACE,
     true, "//", "/*", "*/", "\"'`", "`", .regex_literals = true,
     .import = "(?:\\brequire\\s*\\(|\\bfrom|^import)\\s*[\"']([^\"'\\s]+)"},
    {" py ", "^\\s*(?:async\\s+)?def\\s+(\\w+)", "^\\s*class\\s+(\\w+)", ENDS_BY_INDENT, true, "#", NULL,
     NULL, "\"'", "", .triple_quotes = true,
     .import = "^(?:from\\s+\\.*([\\w.]+)\\s+import|import\\s+([\\w.]+))"},
    {" rb ", "^\\s*(?:\\w+\\s+)?def\\s+(?:\\w+\\.)?([^\\s(;]+)", "^\\s*class\\s+(?:\\w+::)*(\\w+)",
     ENDS_BY_WORD, false, "#", "\n=begin", "\n=end", "\"'", "", .regex_literals = true,
     .import = "^require(?:_relative)?[\\s(]+[\"']([^\"'\\s]+)"},
};

const struct syntax *syntax_of(const char *path)
{
    const char *dot = strrchr(path_base_name(path), '.');
    char *wanted = xformat(" %s ", dot ? dot + 1 : "");
    const struct syntax *found = NULL;
    for (size_t i = 0; i < COUNT_OF(syntaxes); i++)
        found = strstr(syntaxes[i].extensions, wanted) ? &syntaxes[i] : found;
    free(wanted);
    return found;
}

static bool is_at(const char *at, const char *mark)
{
    return mark && *at == *mark && text_starts_with(at, mark);
}

/* One that is never closed ends with its line, so that a stray quote spoils no more than that. */
static size_t quoted_length(const char *at, const char *quote, bool multiline)
{
    size_t length = strlen(quote);
    for (; at[length] && (multiline || at[length] != '\n'); length++) {
        if (is_at(at + length, quote))
            return length + strlen(quote);
        length += at[length] == '\\' && at[length + 1] && *quote != '`';
    }
    return length;
}

/* 0 if the slash divides, or has no partner on its line. */
static size_t regex_length(const char *at, char before)
{
    enum { LONGEST = 2000 };
    if (!strchr("(,=:[!&|?{;~+n", before))
        return 0;
    bool in_class = false;
    for (size_t i = 1; i < LONGEST && at[i] && at[i] != '\n'; i++) {
        if (at[i] == '/' && !in_class)
            return i + 1;
        in_class = at[i] == '[' || (in_class && at[i] != ']');
        i += at[i] == '\\' && at[i + 1];
    }
    return 0;
}

/* Where an apostrophe also marks lifetimes, type variables or digit groups, only 'x' and '\x' are literals.
 */
static size_t character_length(const char *at)
{
    if (at[1] == '\\' && at[2])
        return quoted_length(at, "'", false);
    return at[1] && at[2] == '\'' ? 3 : 0;
}

static size_t comment_length(const struct syntax *syntax, const char *at, char before)
{
    if (is_at(at, syntax->line_comment))
        return strcspn(at, "\n");
    if (is_at(at, syntax->comment_open)) {
        const char *close = strstr(at + strlen(syntax->comment_open), syntax->comment_close);
        return close ? (size_t)(close - at) + strlen(syntax->comment_close) : strlen(at);
    }
    bool documents = syntax->triple_quotes && (before == ':' || !before) && is_at(at, "\"\"\"");
    return documents ? quoted_length(at, "\"\"\"", true) : 0;
}

static size_t literal_length(const struct syntax *syntax, const char *at, char before)
{
    if (!strchr(syntax->quotes, *at)) {
        if (*at == '\'')
            return character_length(at);
        return *at == '/' && syntax->regex_literals ? regex_length(at, before) : 0;
    }
    if (syntax->triple_quotes && at[1] == *at && at[2] == *at)
        return quoted_length(at, (char[]){*at, *at, *at, 0}, true);
    return quoted_length(at, (char[]){*at, 0}, strchr(syntax->multiline_quotes, *at));
}

char *syntax_mask(const struct syntax *syntax, const char *text)
{
    char *masked = xstrdup(text), before = 0; /* the last byte that was neither space nor comment */
    for (size_t at = text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0; text[at];) {
        size_t comment = comment_length(syntax, text + at, before);
        size_t length = comment ? comment : literal_length(syntax, text + at, before);
        for (size_t i = at; i < at + length; i++)
            masked[i] = (char)(text[i] == '\n' ? '\n' : comment || text[i] == '\r' ? ' ' : MASKED);
        if (!isspace((unsigned char)masked[at]))
            before = masked[at];
        at += length ? length : 1;
    }
    if (text_starts_with(text, "\xef\xbb\xbf"))
        memset(masked, ' ', 3);
    return masked;
}

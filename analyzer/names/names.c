/* Picks the language of a symbol, and takes off the suffixes that compilers give to clones. */
#include "analyzer/names/names.h"

#include "analyzer/names/languages.h"
#include "common/base/text.h"

#include <ctype.h>
#include <setjmp.h>

/* Rust comes first: its older symbols are also valid C++. */
static bool (*const demanglers[])(struct buffer *, const char *, unsigned) = {
    rust_demangle_name, cxx_demangle, ocaml_demangle, swift_demangle, microsoft_demangle,
};

/* Most count only before a number: Go's "main.part" is no clone. */
static const struct {
    const char *text;
    bool is_numbered;
} clone_suffixes[] = {
    {".cold"},       {".warm"},           {".localalias"},   {".constprop", true},   {".isra", true},
    {".part", true}, {".lto_priv", true}, {".__uniq", true}, {".specialized", true}, {".clone", true},
};

struct bounded_output {
    struct buffer *out;
    size_t limit;
    jmp_buf full;
};

/* libiberty's callback interface works on the stack, so a jump out of it loses at most the copy of
 * one Rust identifier outside ASCII. */
static void emit_bounded(const char *text, size_t size, void *context)
{
    struct bounded_output *output = context;
    if (output->out->size + size > output->limit)
        longjmp(output->full, 1);
    buffer_append(output->out, text, size);
}

bool demangle_bounded(struct buffer *out, libiberty_demangler *demangler, const char *symbol, int options)
{
    struct bounded_output output = {.out = out, .limit = out->size + NAME_LIMIT_BYTES};
    if (setjmp(output.full) == 0 && demangler(symbol, options, emit_bounded, &output))
        return true;
    buffer_truncate(out, output.limit - NAME_LIMIT_BYTES);
    return false;
}

/* Where a last part such as ".3" starts in the first `length` bytes; `length` if there is none. */
static size_t before_number(const char *symbol, size_t length)
{
    size_t start = length;
    while (start && isdigit((unsigned char)symbol[start - 1]))
        start--;
    return start > 1 && start < length && symbol[start - 1] == '.' ? start - 1 : length;
}

static size_t before_clone_suffix(const char *symbol, size_t length)
{
    size_t end = before_number(symbol, length);
    for (size_t i = 0; i < COUNT_OF(clone_suffixes); i++) {
        size_t size = strlen(clone_suffixes[i].text);
        if (end > size && (end < length || !clone_suffixes[i].is_numbered) &&
            memcmp(symbol + end - size, clone_suffixes[i].text, size) == 0)
            return end - size;
    }
    return end;
}

/* The length of `symbol` without trailing parts such as ".isra.0", ".cold" or a static's ".3". */
static size_t length_without_clone(const char *symbol)
{
    const char *promoted = strstr(symbol, ".llvm.");
    size_t length = promoted && promoted > symbol ? (size_t)(promoted - symbol) : strlen(symbol);
    for (size_t shorter; (shorter = before_clone_suffix(symbol, length)) < length;)
        length = shorter;
    return length;
}

static void demangle(struct buffer *out, const char *symbol, unsigned style)
{
    for (size_t i = 0; i < COUNT_OF(demanglers); i++)
        if (demanglers[i](out, symbol, style))
            return;
    buffer_puts(out, symbol);
}

static void demangle_stable(struct buffer *out, const char *symbol, unsigned style)
{
    /* OCaml 5.1 puts a dot between a module and its function, which may well be called "cold". */
    if (ocaml_demangle(out, symbol, style | NAME_STABLE))
        return;
    /* rustc numbers its constants: "anon.HASH.17". */
    if (text_starts_with(symbol, "anon.") || text_starts_with(symbol, ".Lanon.")) {
        buffer_puts(out, "anon");
        return;
    }
    char *original = xmemdup(symbol, length_without_clone(symbol));
    demangle(out, original, style | NAME_STABLE);
    free(original);
}

void name_full(struct buffer *out, const char *symbol)
{
    demangle(out, symbol, 0);
}

void name_short(struct buffer *out, const char *symbol)
{
    demangle(out, symbol, NAME_SHORT);
}

void name_bare(struct buffer *out, const char *symbol)
{
    demangle(out, symbol, NAME_BARE);
}

void name_stable(struct buffer *out, const char *symbol)
{
    demangle_stable(out, symbol, 0);
}

void name_stable_short(struct buffer *out, const char *symbol)
{
    demangle_stable(out, symbol, NAME_SHORT);
}

const char *name_language(const char *symbol)
{
    if (rust_is_mangled(symbol))
        return "rust";
    if (text_starts_with(symbol, "_Z"))
        return "c++";
    if (text_equal(symbol, "operator()") ||
        (strchr(symbol, '<') && !strchr(symbol, '.'))) /* as DWARF has it */
        return "c++";
    if (text_starts_with(symbol, "caml") && isupper((unsigned char)symbol[4]))
        return "ocaml";
    const char *dot = memchr(symbol, '.', length_without_clone(symbol));
    return dot && isalpha((unsigned char)symbol[0]) ? "go" : NULL;
}

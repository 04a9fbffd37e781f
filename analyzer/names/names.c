/* Picks the language of a symbol, and takes off the suffixes that compilers give to clones. */
#include "analyzer/names/names.h"

#include "analyzer/names/languages.h"
#include "common/base/text.h"

#include <setjmp.h>

/* Rust comes first: its older symbols are also valid C++. */
static bool (*const demanglers[])(struct buffer *, const char *, unsigned) = {
    rust_demangle_name,
    cxx_demangle,
    ocaml_demangle,
};

static const char *const clone_kinds[] = {
    "llvm", "constprop", "isra", "part", "cold", "lto_priv", "localalias", "__uniq", "specialized", "clone",
};

struct bounded_output {
    struct buffer *out;
    size_t limit;
    jmp_buf full;
};

/* libiberty's callback interface allocates nothing, so leaving it by a jump loses nothing. */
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

static bool is_clone_part(const char *part, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(clone_kinds); i++)
        if (strlen(clone_kinds[i]) == size && memcmp(clone_kinds[i], part, size) == 0)
            return true;
    return size > 0 && strspn(part, "0123456789") >= size;
}

/* The length of `symbol` without trailing parts such as ".isra.0", ".cold" or a static's ".3". */
static size_t length_without_clone(const char *symbol)
{
    const char *promoted = strstr(symbol, ".llvm.");
    size_t length = promoted && promoted > symbol ? (size_t)(promoted - symbol) : strlen(symbol);
    const char *dot;
    while ((dot = memrchr(symbol, '.', length)) && dot > symbol &&
           is_clone_part(dot + 1, (size_t)(symbol + length - dot - 1)))
        length = (size_t)(dot - symbol);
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
    /* OCaml 5.1 puts a dot between a module and its function, which may well be called "part". */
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

void name_stable(struct buffer *out, const char *symbol)
{
    demangle_stable(out, symbol, 0);
}

void name_stable_short(struct buffer *out, const char *symbol)
{
    demangle_stable(out, symbol, NAME_SHORT);
}

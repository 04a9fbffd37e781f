/* Gives a function its names, its language and its owner. */
#include "analyzer/symbols/naming.h"

#include "analyzer/names/methods.h"
#include "analyzer/names/names.h"
#include "common/base/text.h"
#include "common/wire/usage.h"

#include <inttypes.h>

/* The full name, less the hash at the end of Rust's. */
const char *symbol_display_name(struct string_pool *texts, const char *mangled)
{
    enum { HASH_DIGITS = 16 };
    struct buffer name = {0};
    name_full(&name, mangled);
    for (const char *at = buffer_text(&name); (at = strstr(at, "::h")); at++) {
        const char *digits = at + strlen("::h");
        if (strspn(digits, "0123456789abcdef") == HASH_DIGITS && strchr(" .", digits[HASH_DIGITS])) {
            buffer_truncate(&name, (size_t)(at - name.data));
            break;
        }
    }
    return string_pool_take(texts, buffer_take(&name));
}

const char *symbol_name_in(struct string_pool *texts, const struct symbol *symbol, const char *object)
{
    return symbol->name         ? symbol_display_name(texts, symbol->name)
           : symbol->size_bytes ? string_pool_take(texts, xformat("%s+0x%" PRIx64, object, symbol->link_addr))
                                : string_pool_take(texts, xformat(*object == '[' ? "%s" : "[%s]", object));
}

static const char *language_of_file(const char *file)
{
    static const char *const languages[][2] = {
        {".c", "c"},     {".cc", "c++"},     {".cpp", "c++"},     {".cxx", "c++"},   {".rs", "rust"},
        {".go", "go"},   {".ml", "ocaml"},   {".f90", "fortran"}, {".f", "fortran"}, {".hs", "haskell"},
        {".zig", "zig"}, {".S", "assembly"}, {".s", "assembly"}};
    for (size_t i = 0; file && i < COUNT_OF(languages); i++)
        if (text_ends_with(file, languages[i][0]))
            return languages[i][1];
    return NULL;
}

struct function function_of_name(const char *name, const char *object, enum code_kind kind)
{
    return (struct function){name,
                             name,
                             name,
                             .object = object,
                             .kind = kind,
                             .owner = kind == CODE_KERNEL ? OWNER_KERNEL : OWNER_UNKNOWN,
                             .size_bytes = UNMEASURED};
}

static struct function placed(struct function function, const struct symbol *code,
                              struct definition definition)
{
    function.file = definition.file;
    function.line = definition.line;
    function.addr = code->link_addr;
    function.size_bytes = code->size_bytes ? code->size_bytes : UNMEASURED;
    if (function.owner == OWNER_UNKNOWN || function.owner == OWNER_USER)
        function.owner = function_owner(&function);
    return function;
}

struct function function_of_symbol(struct string_pool *texts, const struct symbol *symbol, const char *path,
                                   enum code_owner of_file, struct definition definition)
{
    static const char *const closures[] = {"#",       "$_",         ".func",  ".func.",
                                           ".gowrap", ".deferwrap", "-range", NULL};
    const char *object = path_base_name(path);
    const char *name = symbol_name_in(texts, symbol, object);
    struct function function = function_of_name(name, object, CODE_NATIVE);
    function.path = *path == '[' ? NULL : path;
    function.owner = of_file;
    function.nameless = !symbol->name;
    function.language = symbol->name ? name_language(symbol->name) : NULL;
    if (symbol->name) {
        struct buffer stable = {0}, text = {0};
        name_stable(&stable, symbol->name);
        name_without_numbers(&text, buffer_text(&stable), closures);
        function.identity =
            text_equal(buffer_text(&text), name) ? name : string_pool_intern(texts, buffer_text(&text));
        buffer_truncate(&text, 0);
        name_for_author(&text, buffer_text(&stable), function.language);
        function.short_name = string_pool_take(texts, buffer_take(&text));
        buffer_free(&stable);
    }
    if (!function.language)
        function.language = language_of_file(definition.file);
    return placed(function, symbol, definition);
}

/* A folder is left out, since each checkout has its own. */
static void qualify_by_file(struct string_pool *texts, struct function *function)
{
    if (function->file && function_is_in_script(function))
        function->identity =
            string_pool_take(texts, xformat("%s in %s", function->identity, path_base_name(function->file)));
}

struct function function_of_method(struct string_pool *texts, const struct symbol *method,
                                   const char *runtime, struct definition definition)
{
    struct function function = function_of_name(method->name, "[jit]", CODE_JIT);
    struct method_name parts = {0};
    if (method_name_read(&parts, method->name)) {
        function.language = parts.language;
        function.name = string_pool_intern(texts, buffer_text(&parts.name));
        function.short_name = string_pool_intern(texts, buffer_text(&parts.short_name));
        function.identity = string_pool_intern(texts, buffer_text(&parts.identity));
        function.column = parts.column;
        if (parts.file.size)
            definition = (struct definition){string_pool_intern(texts, parts.file.data), parts.line};
    }
    method_name_free(&parts);
    function = placed(function, method, definition);
    if (!function.language && runtime && !text_equal(runtime, "native"))
        function.owner = OWNER_RUNTIME; /* one of its stubs */
    qualify_by_file(texts, &function);
    return function;
}

struct function function_of_script(struct string_pool *texts, const char *language, const char *name,
                                   struct definition definition)
{
    const char *object = definition.file ? path_base_name(definition.file)
                                         : string_pool_take(texts, xformat("[%s]", language));
    struct function function = function_of_name(name, object, CODE_INTERPRETED);
    function.language = language;
    function.path = definition.file;
    /* A Java method goes by its class alone, and Python calls an inner function "outer.<locals>.inner". */
    const char *method = text_equal(language, "java") ? strrchr(name, '.') : NULL;
    const char *package = method ? memrchr(name, '.', (size_t)(method - name)) : NULL;
    struct buffer text = {0};
    for (const char *at = package ? package + 1 : name; *at;
         at += text_starts_with(at, ".<locals>") ? strlen(".<locals>") : 1)
        if (!text_starts_with(at, ".<locals>"))
            buffer_putc(&text, *at);
    function.short_name = string_pool_take(texts, buffer_take(&text));
    function = placed(function, &(struct symbol){0}, definition);
    qualify_by_file(texts, &function);
    return function;
}

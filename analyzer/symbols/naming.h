/* Makes functions from symbols, compiled methods and interpreters' records. */
#pragma once

#include "analyzer/symbols/function.h"

/* Each borrows the texts that it is given. `path` is that of an ELF file, or a name such as "[vdso]". */
struct function function_of_symbol(struct string_pool *texts, const struct symbol *symbol, const char *path,
                                   struct definition definition);
/* `runtime` is that of the method's process, or NULL. */
struct function function_of_method(struct string_pool *texts, const struct symbol *method,
                                   const char *runtime, struct definition definition);
struct function function_of_script(struct string_pool *texts, const char *language, const char *name,
                                   struct definition definition);
/* The kernel's, or something that is no code, such as "[truncated]". */
struct function function_of_name(const char *name, const char *object, enum code_kind kind);

/* The `name` alone of a symbol's function, which is far cheaper. */
const char *symbol_display_name(struct string_pool *texts, const char *mangled);

/* Makes functions from symbols, compiled methods and interpreters' records. */
#pragma once

#include "analyzer/symbols/owner.h"

/* Each borrows the texts that it is given. `path` is that of an ELF file, or a name such as "[vdso]", and
 * `of_file` its object_owner. */
struct function function_of_symbol(struct string_pool *texts, const struct symbol *symbol, const char *path,
                                   enum code_owner of_file, struct definition definition);
/* `runtime` is that of the method's process, or NULL. */
struct function function_of_method(struct string_pool *texts, const struct symbol *method,
                                   const char *runtime, struct definition definition);
struct function function_of_script(struct string_pool *texts, const char *language, const char *name,
                                   struct definition definition);
/* The kernel's, or something that is no code, such as "[truncated]". */
struct function function_of_name(const char *name, const char *object, enum code_kind kind);

/* The `name` alone of a symbol's function, which is far cheaper. */
const char *symbol_display_name(struct string_pool *texts, const char *mangled);
/* The same for a symbol that may be nameless. `object` is the base name of its file. */
const char *symbol_name_in(struct string_pool *texts, const struct symbol *symbol, const char *object);

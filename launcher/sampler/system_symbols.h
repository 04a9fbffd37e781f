/* Writes `symbol` records for code that no file will hold when the recording is read. */
#pragma once

#include "common/wire/writer.h"
#include "launcher/sampler/stack_table.h"

/* `kallsyms` is a file in the form of /proc/kallsyms. Sorts `addresses`. */
void system_symbols_write_kernel(struct wire_writer *writer, const char *kallsyms, address_list *addresses);

struct unwind_module;
void system_symbols_write_vdso(struct wire_writer *writer, struct unwind_module *vdso,
                               const address_list *addresses);

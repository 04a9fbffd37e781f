/* Reads an executable or library where it lies in memory. Both the shim and the adapters use it. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct module {
    uintptr_t bias; /* run-time address less link-time address */
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const char *path; /* empty for the executable */
};

/* The module that holds `address`, or the executable if that is NULL. */
bool module_find(struct module *module, const void *address);

/* The first segment of this type, or NULL. */
const ElfW(Phdr) * module_segment(const struct module *module, uint32_t type);

/* Calls `visit` with the name and the slot of each symbol that the module takes through its GOT. */
typedef void import_visitor(const char *name, void **slot, void *context);
void module_each_import(const struct module *module, import_visitor *visit, void *context);

/* The first place where `text` occurs in the module's constants, or NULL. */
const char *module_search(const struct module *module, const char *text);

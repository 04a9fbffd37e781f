/* Finds a runtime's symbols, also those that the executable does not export. */
#pragma once

#include "common/base/elf_view.h"
#include "preload/runtimes/module.h"

/* Maps the executable's file, for the caller to unmap, and finds it in memory. */
bool executable_map(struct elf_view *file, struct module *loaded);

/* A symbol that some loaded module exports, or NULL. It leaves no message for the program's dlerror. */
void *symbol_exported(const char *name);

struct symbol_request {
    const char *name;
    void *address_out; /* points to a pointer, which is left alone if there is no such symbol */
};

/* Looks among the exports if the first symbol is one, and otherwise in the executable's symbol table. */
void symbols_resolve(const struct symbol_request *requests, size_t count);

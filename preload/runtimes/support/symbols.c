/* Finds a runtime's symbols among the exports or in the executable's own symbol table. */
#include "preload/runtimes/support/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void *symbol_exported(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        dlerror();
    return address;
}

static void answer(const struct symbol_request *request, void *address)
{
    if (address)
        memcpy(request->address_out, &address, sizeof address);
}

bool executable_map(struct elf_view *file, struct module *loaded)
{
    int fd = module_find(loaded, NULL) ? open("/proc/self/exe", O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool mapped = elf_view_map(file, fd);
    close(fd);
    /* The file is the loader's when a program is started as `ld.so PROGRAM`. */
    size_t size = loaded->segment_count * sizeof(Elf64_Phdr);
    const char *segments = elf_view_bytes(file, file->header.e_phoff, size).data;
    if (mapped && segments && memcmp(segments, loaded->segments, size) == 0)
        return true;
    elf_view_unmap(file);
    return false;
}

static uint64_t first_letters(const char *name)
{
    uint64_t letters = 0;
    for (size_t i = 0; i < sizeof letters && name[i]; i++)
        letters = letters << 8 | (unsigned char)name[i];
    return letters;
}

static void resolve_from_file(const struct symbol_request *requests, size_t count)
{
    struct module executable;
    struct elf_view file;
    if (!executable_map(&file, &executable))
        return;
    /* A large program has 100,000 symbols, and nearly all of OCaml's start alike. */
    uint64_t starts[count];
    for (size_t i = 0; i < count; i++)
        starts[i] = first_letters(requests[i].name);
    for (struct elf_symbol_walk walk = elf_view_symbols(&file); elf_symbol_next(&walk);) {
        uint64_t start = first_letters(walk.name);
        for (size_t i = 0; i < count; i++)
            if (start == starts[i] && strcmp(walk.name, requests[i].name) == 0)
                answer(&requests[i], (void *)(executable.bias + walk.symbol.st_value));
    }
    elf_view_unmap(&file);
}

void symbols_resolve(const struct symbol_request *requests, size_t count)
{
    if (!symbol_exported(requests[0].name)) {
        resolve_from_file(requests, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        answer(&requests[i], symbol_exported(requests[i].name));
}

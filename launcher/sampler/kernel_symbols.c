/* A table is a header, the functions in order of address, and their names. It is the same in memory and in
 * its file, which is mapped, so that a run reads only the pages that it searches. */
#include "launcher/sampler/kernel_symbols.h"

#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "assay-kernel-symbols"
enum {
    LAYOUT_VERSION = 1,
    MAX_FUNCTION_BYTES = 1 << 20,
    MAX_MODULES_BYTES = 16 << 20,
    READ_BYTES = 64 << 10
};
/* Besides these, an owner is a hash of a module's name. BPF programs and trampolines come and go unannounced.
 */
enum { OWNER_KERNEL, OWNER_TRANSIENT };

struct header {
    uint64_t identity, count, names_bytes;
};

struct entry {
    uint64_t address;
    uint32_t name_offset, owner;
};

struct kernel_symbols {
    const char *proc, *folder;
    uint64_t identity;
    struct file_view kept; /* the file of an earlier run, while it serves */
    /* These point into that, or else are what this run has read. */
    VEC(struct entry) entries;
    struct buffer names;
};

/* A hash of the boot, and of the name and address of each module: the first and sixth words of its line.
 * It is 0 if the boot is not known. */
static uint64_t identity_now(const char *proc)
{
    char boot[64];
    char *boot_path = xformat("%s/sys/kernel/random/boot_id", proc);
    char *modules_path = xformat("%s/modules", proc);
    struct buffer modules = {0}, facts = {0};
    struct error ignored;
    bool known = file_read_short(boot_path, boot, sizeof boot);
    buffer_printf(&facts, "%d %s", LAYOUT_VERSION, boot);
    char *rest = file_read(modules_path, MAX_MODULES_BYTES, &modules, &ignored) ? modules.data : NULL;
    for (char *line; (line = strsep(&rest, "\n"));)
        for (size_t i = 0; line; i++) {
            const char *word = strsep(&line, " ");
            if (i == 0 || i == 5)
                buffer_printf(&facts, " %s", word);
        }
    uint64_t identity = known ? hash_bytes(facts.data, facts.size) | 1 : 0;
    buffer_free(&facts);
    buffer_free(&modules);
    free(modules_path);
    free(boot_path);
    return identity;
}

static bool is_own(const struct stat *status, mode_t denied_to_others)
{
    return status->st_uid == geteuid() && !(status->st_mode & denied_to_others);
}

static bool use_kept(struct kernel_symbols *symbols)
{
    char *path = xformat("%s/" FILE_NAME, symbols->folder);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return false;
    struct stat status;
    const struct header *header = MAP_FAILED;
    if (fstat(fd, &status) == 0 && is_own(&status, S_IRWXG | S_IRWXO) &&
        status.st_size > (off_t)sizeof *header)
        header = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (header == MAP_FAILED)
        return false;
    struct file_view view = {(const char *)header, (size_t)status.st_size, true};
    size_t room = view.size - sizeof *header;
    if (header->identity != symbols->identity || header->count > room / sizeof(struct entry) ||
        header->names_bytes != room - header->count * sizeof(struct entry) ||
        view.data[view.size - 1] != '\0') {
        file_view_close(&view);
        return false;
    }
    symbols->kept = view;
    symbols->entries.items = (struct entry *)(header + 1);
    symbols->entries.count = header->count;
    symbols->names.data = (char *)(symbols->entries.items + header->count);
    symbols->names.size = header->names_bytes;
    return true;
}

/* The addresses are a secret, and mkostemp makes a file that only its owner can read. */
static void keep(const struct kernel_symbols *symbols)
{
    char *path = xformat("%s/" FILE_NAME, symbols->folder);
    char *temporary = xformat("%s.XXXXXX", path);
    const struct header header = {symbols->identity, symbols->entries.count, symbols->names.size};
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd >= 0) {
        bool written = file_write_all(fd, &header, sizeof header) &&
                       file_write_all(fd, symbols->entries.items, header.count * sizeof(struct entry)) &&
                       file_write_all(fd, symbols->names.data, symbols->names.size);
        if (close(fd) != 0 || !written || rename(temporary, path) != 0)
            unlink(temporary);
    }
    free(temporary);
    free(path);
}

static uint32_t owner_of(const char *module)
{
    if (*module != '\t')
        return OWNER_KERNEL;
    if (text_starts_with(module, "\t[bpf]") || text_starts_with(module, "\t[__builtin__"))
        return OWNER_TRANSIENT;
    return (uint32_t)hash_bytes(module, strlen(module)) | 2;
}

/* "ADDRESS TYPE NAME", and then "\t[MODULE]" unless it is of the kernel proper. Returns false if it shows
 * that addresses are hidden. */
static bool take_line(struct kernel_symbols *symbols, char *line)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);
    if (strnlen(rest, 4) < 4 || !strchr("tTwW", rest[1]))
        return true;
    if (!address)
        return false;
    char *name = rest + 3, *end = name + strcspn(name, "\t\n");
    VEC_PUSH(&symbols->entries, {address, (uint32_t)symbols->names.size, owner_of(end)});
    *end = '\0';
    buffer_append(&symbols->names, name, (size_t)(end - name) + 1);
    return true;
}

/* Of the names of one address, the kernel lists the best first. */
static int entry_order(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return ORDER(a->address, b->address) ?: ORDER(a->name_offset, b->name_offset);
}

static void read_kallsyms(struct kernel_symbols *symbols)
{
    char *path = xformat("%s/kallsyms", symbols->proc);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    char *storage = xrealloc(NULL, READ_BYTES, 1);
    setvbuf(file, storage, _IOFBF, READ_BYTES);
    for (char line[1024]; fgets(line, sizeof line, file) && take_line(symbols, line);)
        continue;
    fclose(file);
    free(storage);
    /* The kernel proper is in order already. */
    for (size_t i = 1; i < symbols->entries.count; i++) {
        if (symbols->entries.items[i].address < symbols->entries.items[i - 1].address) {
            VEC_SORT(&symbols->entries, entry_order);
            break;
        }
    }
}

struct kernel_symbols *kernel_symbols_open(const char *proc, const char *folder)
{
    struct kernel_symbols *symbols = xcalloc(1, sizeof *symbols);
    *symbols = (struct kernel_symbols){proc, folder, identity_now(proc)};
    struct stat status;
    bool keeps =
        folder && symbols->identity && stat(folder, &status) == 0 && is_own(&status, S_IWGRP | S_IWOTH);
    if (keeps && use_kept(symbols))
        return symbols;
    read_kallsyms(symbols);
    if (keeps && symbols->entries.count)
        keep(symbols);
    return symbols;
}

static void empty(struct kernel_symbols *symbols)
{
    if (symbols->kept.data) {
        file_view_close(&symbols->kept);
    } else {
        VEC_FREE(&symbols->entries);
        buffer_free(&symbols->names);
    }
    *symbols = (struct kernel_symbols){symbols->proc};
}

void kernel_symbols_close(struct kernel_symbols *symbols)
{
    if (symbols)
        empty(symbols);
    free(symbols);
}

bool kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address, struct kernel_function *function)
{
    const struct entry *all = symbols->entries.items;
    size_t before = VEC_COUNT_UP_TO(&symbols->entries, address, address);
    const struct entry *entry = before ? &all[before - 1] : NULL;
    const struct entry *next = before < symbols->entries.count ? &all[before] : NULL;
    bool is_bounded = entry && next && next->address - entry->address <= MAX_FUNCTION_BYTES;
    /* Code that is newer than the table can lie anywhere but between two functions of one owner. */
    if (symbols->kept.data &&
        (!is_bounded || entry->owner != next->owner || entry->owner == OWNER_TRANSIENT)) {
        empty(symbols);
        read_kallsyms(symbols);
        return kernel_symbols_find(symbols, address, function);
    }
    if (!entry || address - entry->address >= MAX_FUNCTION_BYTES)
        return false;
    while (entry > all && entry[-1].address == entry->address)
        entry--;
    if (entry->name_offset >= symbols->names.size)
        return false;
    *function =
        (struct kernel_function){entry->address, (is_bounded ? next->address : address + 1) - entry->address,
                                 symbols->names.data + entry->name_offset};
    return true;
}

/* Every such function is listed with its name in a PyMethodDef table. The tables are found by searching the
 * file's data for the three structures that point to them, which are part of Python's stable ABI. */
#include "launcher/sampler/python_methods.h"

#include "common/base/text.h"
#include "common/unwind/module.h"

#include <gelf.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    WORD_BYTES = 8,
    MOST_DATA_BYTES = 64 << 20,
    MOST_SEGMENTS = 16,
    NAME_BYTES = 64,
    MOST_METHODS = 1 << 14
};

/* In words. */
enum { METHOD_NAME, METHOD_FUNCTION, METHOD_FLAGS, METHOD_WORDS = 4 }; /* PyMethodDef */
enum { MODULE_ZEROS = 4, MODULE_NAME, MODULE_METHODS = 8 };            /* PyModuleDef */
enum { TYPE_NAME = 3, TYPE_SIZE, TYPE_METHODS = 29 };                  /* PyTypeObject */
enum { SPEC_NAME, SPEC_FLAGS = 2, SPEC_SLOTS, SLOT_WORDS = 2 };        /* PyType_Spec, PyType_Slot */
enum { SLOT_METHODS = 64, HIGHEST_SLOT = 127, HIGHEST_METHOD_FLAGS = 0x3ff };

struct image {
    int fd;
    GElf_Phdr segments[MOST_SEGMENTS];
    size_t segment_count;
    uint64_t start, count, *words; /* the writable segments, relocated */
    size_t reads_left;
};

static const GElf_Phdr *segment_at(const struct image *image, uint64_t link_addr)
{
    for (const GElf_Phdr *segment = image->segments; segment < image->segments + image->segment_count;
         segment++)
        if (link_addr - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

static uint64_t index_of(const struct image *image, uint64_t link_addr)
{
    return link_addr % WORD_BYTES ? UINT32_MAX : (link_addr - image->start) / WORD_BYTES;
}

static uint64_t word(const struct image *image, uint64_t index)
{
    return index < image->count ? image->words[index] : 0;
}

static void relocate(struct image *image, Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
        GElf_Rela entry;
        for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
            if (GELF_R_SYM(entry.r_info) == 0 && index_of(image, entry.r_offset) < image->count)
                image->words[index_of(image, entry.r_offset)] = (uint64_t)entry.r_addend;
    }
}

static void load(struct image *image, Elf *elf)
{
    uint64_t end = 0;
    image->start = UINT64_MAX;
    GElf_Phdr segment;
    for (int i = 0; image->segment_count < MOST_SEGMENTS && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_vaddr + segment.p_filesz < segment.p_vaddr)
            continue;
        image->segments[image->segment_count++] = segment;
        if (segment.p_flags & PF_W) {
            image->start = MIN(image->start, segment.p_vaddr / WORD_BYTES * WORD_BYTES);
            end = MAX(end, segment.p_vaddr + segment.p_filesz);
        }
    }
    if (end <= image->start || end - image->start > MOST_DATA_BYTES)
        return;
    image->count = (end - image->start) / WORD_BYTES + 1;
    image->words = xcalloc(image->count, WORD_BYTES);
    for (const GElf_Phdr *data = image->segments; data < image->segments + image->segment_count; data++)
        if (data->p_flags & PF_W)
            (void)!pread(image->fd, (char *)image->words + (data->p_vaddr - image->start), data->p_filesz,
                         (off_t)data->p_offset);
    relocate(image, elf);
}

/* False unless the address is that of a constant, and it is a name. */
static bool read_name(struct image *image, uint64_t link_addr, char name[NAME_BYTES])
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    const GElf_Phdr *segment = link_addr ? segment_at(image, link_addr) : NULL;
    if (!segment || segment->p_flags & PF_W || !image->reads_left)
        return false;
    image->reads_left--;
    ssize_t size =
        pread(image->fd, name, NAME_BYTES, (off_t)(segment->p_offset + link_addr - segment->p_vaddr));
    return size > 1 && memchr(name, '\0', (size_t)size) && *name && !name[strspn(name, letters)];
}

static bool is_method(const struct image *image, uint64_t index)
{
    uint64_t flags = word(image, index + METHOD_FLAGS), function = word(image, index + METHOD_FUNCTION);
    if (!flags || flags > HIGHEST_METHOD_FLAGS || !function || !word(image, index + METHOD_NAME))
        return false;
    const GElf_Phdr *segment = segment_at(image, function);
    return segment && segment->p_flags & PF_X;
}

/* A type of the language's own has no module in its name. Methods such as `__reduce__` are shared. */
static void add_table(struct python_methods *methods, struct image *image, uint64_t owner_name,
                      uint64_t table, bool is_type)
{
    char owner[NAME_BYTES], name[NAME_BYTES], whole[2 * NAME_BYTES];
    uint64_t at = index_of(image, table);
    if (!is_method(image, at) || !read_name(image, owner_name, owner) ||
        (is_type ? !strchr(owner, '.') : text_equal(owner, "builtins")))
        return;
    for (; is_method(image, at) && read_name(image, word(image, at + METHOD_NAME), name);
         at += METHOD_WORDS) {
        int length = snprintf(whole, sizeof whole, "%s.%s", owner, name);
        uint64_t function = word(image, at + METHOD_FUNCTION);
        uint64_t id = string_pool_add(&methods->names, whole, (size_t)length) + UINT64_C(1);
        const uint64_t *known = int_map_find(&methods->by_function, function);
        bool is_shared = (known && *known != id) || text_starts_with(name, "__");
        *int_map_slot(&methods->by_function, function) = is_shared ? 0 : id;
    }
}

static void add_tables_of(struct python_methods *methods, struct image *image, uint64_t at)
{
    bool is_module = true;
    for (size_t i = 1; i <= MODULE_ZEROS && is_module; i++)
        is_module = word(image, at + i) == 0;
    if (is_module)
        add_table(methods, image, word(image, at + MODULE_NAME), word(image, at + MODULE_METHODS), false);
    if (word(image, at + TYPE_SIZE) - 1 < UINT16_MAX)
        add_table(methods, image, word(image, at + TYPE_NAME), word(image, at + TYPE_METHODS), true);
    if (word(image, at + SPEC_FLAGS) > UINT32_MAX)
        return;
    uint64_t slot = index_of(image, word(image, at + SPEC_SLOTS));
    for (size_t i = 0; i < HIGHEST_SLOT && word(image, slot) - 1 < HIGHEST_SLOT; i++, slot += SLOT_WORDS)
        if (word(image, slot) == SLOT_METHODS)
            add_table(methods, image, word(image, at + SPEC_NAME), word(image, slot + 1), true);
}

void python_methods_read(struct python_methods *methods, struct unwind_module *module, int fd)
{
    struct image image = {.fd = fd, .reads_left = MOST_METHODS};
    load(&image, unwind_module_elf(module));
    for (uint64_t at = 0; at < image.count; at++)
        if (image.words[at])
            add_tables_of(methods, &image, at);
    free(image.words);
}

const char *python_methods_find(struct python_methods *methods, struct unwind_module *module,
                                uint64_t link_addr)
{
    uint64_t *id = int_map_find(&methods->by_address, link_addr);
    if (!id) {
        const uint64_t *found =
            int_map_find(&methods->by_function, unwind_module_function_start(module, link_addr));
        *(id = int_map_slot(&methods->by_address, link_addr)) = found ? *found : 0;
    }
    return *id ? string_pool_text(&methods->names, (uint32_t)(*id - 1)) : NULL;
}

void python_methods_free(struct python_methods *methods)
{
    string_pool_free(&methods->names);
    int_map_free(&methods->by_function);
    int_map_free(&methods->by_address);
}

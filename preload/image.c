/* Reports a program's arguments, its C library, and the files that the loader mapped for it. */
#include "preload/image.h"

#include "common/base/elf_note.h"
#include "common/wire/usage.h"
#include "preload/connection.h"
#include "preload/libc.h"
#include "preload/loader.h"
#include "preload/own_memory.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

enum { ARGV_LIMIT_BYTES = 128 << 10, PATH_BYTES = 4096, HEAD_BYTES = 2048, MOST_FILES = 4096 };

static const char *shim_path;
/* True after `ld.so PROGRAM`: the kernel takes the loader for the executable. */
static bool is_run_by_loader;

void image_pack_invocation(struct packer *p, char *const *argv)
{
    size_t total = 0;
    pack_array(p, "argv");
    for (; argv && *argv && (total += strlen(*argv) + 1) < ARGV_LIMIT_BYTES; argv++)
        pack_string(p, NULL, *argv);
    if (argv && *argv)
        pack_string(p, NULL, "…");
    pack_close(p);
    struct rusage self = {0};
    SYSTEM_CALL(SYS_getrusage, RUSAGE_SELF, &self);
    pack_u64(p, "rss_floor_bytes", (uint64_t)self.ru_maxrss * 1024);
}

static void pack_build_id(struct packer *p, const struct dl_phdr_info *file, const ElfW(Phdr) * notes)
{
    size_t size;
    const char *id = elf_note_build_id((const char *)(file->dlpi_addr + notes->p_vaddr), notes->p_memsz,
                                       notes->p_align, &size);
    if (id)
        pack_bytes(p, NULL, id, size);
}

/* Tools such as patchelf can leave a note segment that nothing maps. */
static bool is_mapped(const struct dl_phdr_info *file, const ElfW(Phdr) * notes)
{
    for (const ElfW(Phdr) *load = file->dlpi_phdr; load < file->dlpi_phdr + file->dlpi_phnum; load++)
        if (load->p_type == PT_LOAD && (load->p_flags & PF_R) && load->p_vaddr <= notes->p_vaddr &&
            notes->p_vaddr + notes->p_memsz <= load->p_vaddr + load->p_filesz)
            return true;
    return false;
}

struct walk {
    struct packer *packer;
    const char *executable; /* the name of the first file, until that is packed */
};

/* Each file is [path, build ID], which the launcher turns into an object id. */
static int pack_file(struct dl_phdr_info *file, size_t size, void *data)
{
    (void)size;
    struct walk *walk = data;
    const char *path = walk->executable ? walk->executable : file->dlpi_name;
    bool first = walk->executable != NULL;
    walk->executable = NULL;
    if (!first && (!path || *path != '/' || path == shim_path))
        return 0;
    pack_array(walk->packer, NULL);
    pack_string(walk->packer, NULL, path);
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum; segment++)
        if (segment->p_type == PT_NOTE && is_mapped(file, segment))
            pack_build_id(walk->packer, file, segment);
    pack_close(walk->packer);
    return 0;
}

/* A plain run learns the files from the kernel, which spares each process a costly first look into /proc. */
static bool launcher_knows_files(void)
{
    return shim.settings.kernel_tree && !shim.settings.must_ask && !shim.settings.profile_hz &&
           !is_run_by_loader;
}

static void pack_files(struct packer *p)
{
    char executable[PATH_BYTES];
    long length = SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof executable - 1);
    executable[length < 0 ? 0 : length] = '\0';
    if (is_run_by_loader &&
        !system_absolute_path(executable, sizeof executable, "", 0, (const char *)getauxval(AT_EXECFN)))
        executable[0] = '\0';
    pack_array(p, "files");
    libc.dl_iterate_phdr(pack_file, &(struct walk){p, executable});
    pack_close(p);
}

static int note_if_shim(struct dl_phdr_info *file, size_t size, void *data)
{
    (void)size, (void)data;
    if (file->dlpi_addr == (uintptr_t)&__ehdr_start)
        shim_path = file->dlpi_name;
    return shim_path != NULL;
}

void image_report(void)
{
    struct shim_record record;
    struct packer *p = shim_begin(&record, "image");
    if (!connection_is_foreign())
        pack_u64(p, "ppid", (uint64_t)SYSTEM_CALL(SYS_getppid));
    image_pack_invocation(p, shim.argv);
    char name[32] = "musl";
    const char *version = libc_glibc_version();
    if (version && strlen(version) < sizeof name - sizeof "glibc ")
        append_text(append_text(name, "glibc ", sizeof "glibc"), version, strlen(version));
    pack_string(p, "libc", name);
    libc.dl_iterate_phdr(note_if_shim, NULL);
    is_run_by_loader = version && !getauxval(AT_BASE) && getauxval(AT_EXECFN);
    if (!launcher_knows_files())
        pack_files(p);
    shim_send(&record);
}

/* A library's headers and notes lie at its start. */
static void pack_later_build_id(struct packer *p, const struct link_map *file)
{
    union {
        Elf64_Ehdr header;
        char bytes[HEAD_BYTES];
    } head;
    if (own_memory_copy(&head, (const void *)file->l_addr, sizeof head) != sizeof head ||
        memcmp(head.bytes, ELFMAG, SELFMAG) != 0 || head.header.e_phoff != sizeof head.header ||
        head.header.e_phnum > (sizeof head - sizeof head.header) / sizeof(Elf64_Phdr))
        return;
    const Elf64_Phdr *segments = (const void *)(&head.header + 1);
    for (const Elf64_Phdr *notes = segments; notes < segments + head.header.e_phnum; notes++)
        if (notes->p_type == PT_NOTE && notes->p_vaddr < sizeof head &&
            notes->p_memsz <= sizeof head - notes->p_vaddr)
            pack_build_id(p, &(struct dl_phdr_info){.dlpi_addr = (uintptr_t)&head}, notes);
}

void image_report_new_libraries(void)
{
    const struct link_map *next = launcher_knows_files() ? NULL : loader_first_later_file();
    if (!next)
        return;
    struct shim_record record;
    struct packer *p = shim_begin(&record, "libraries");
    pack_array(p, "files");
    pack_null(p, NULL); /* in the executable's place */
    struct link_map file;
    for (size_t count = 0; count < MOST_FILES && own_memory_copy(&file, next, sizeof file) == sizeof file;
         count++, next = file.l_next) {
        char path[PATH_BYTES];
        path[own_memory_copy(path, file.l_name, sizeof path - 1)] = '\0';
        if (*path != '/')
            continue;
        pack_array(p, NULL);
        pack_string(p, NULL, path);
        pack_later_build_id(p, &file);
        pack_close(p);
    }
    shim_send(&record);
}

bool shim_folder(char *path, size_t capacity)
{
    size_t length = shim_path ? strlen(shim_path) : 0;
    while (length && shim_path[length - 1] != '/')
        length--;
    if (length == 0 || length >= capacity)
        return false;
    append_text(path, shim_path, length);
    return true;
}

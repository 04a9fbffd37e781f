/* Finds, reads and removes the files in which runtimes name their compiled code. */
#include "launcher/sampler/jit_files.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "launcher/sampler/java_sources.h"
#include "launcher/sampler/jit_formats.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILES = 1 << 18, MAX_FILE_BYTES = 1 << 30 };

/* In order of preference. */
static const struct file_kind {
    const char *prefix, *suffix;
    void (*read)(const char *bytes, size_t size, struct jit_code *code);
} kinds[] = {
    {"jit-", ".dump", jit_read_dump},
    {"perf-", ".map", jit_read_map},
    {"perfinfo-", ".map", NULL}, /* .NET's list of assemblies, which is only removed */
};

static const struct file_kind *kind_of(const char *path)
{
    const char *name = path_base_name(path);
    for (const struct file_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (!text_starts_with(name, kind->prefix))
            continue;
        const char *pid = name + strlen(kind->prefix);
        if (text_equal(pid + strspn(pid, "0123456789"), kind->suffix))
            return kind;
    }
    return NULL;
}

bool jit_files_is_dump(const char *path)
{
    return kind_of(path) == &kinds[0];
}

void jit_files_add(struct jit_files *files, uint32_t pid, const char *path, bool remove,
                   const struct code_space *space)
{
    if (path[0] != '/' || !kind_of(path) || files->files.count == MAX_FILES)
        return;
    uint32_t index = string_pool_add(&files->known, path, strlen(path));
    if (index == files->files.count)
        VEC_PUSH(&files->files, {pid, geteuid(), string_pool_text(&files->known, index)});
    files->files.items[index].remove |= remove;
    char folder[32];
    struct stat process;
    snprintf(folder, sizeof folder, "/proc/%u", pid);
    if (stat(folder, &process) == 0)
        files->files.items[index].user = process.st_uid;
    if (!space)
        return;
    VEC_EACH (range, &space->ranges)
        if (range->module)
            code_space_map(&files->files.items[index].files, &(struct code_range){range->start, range->end});
}

/* Copies one file's methods. */
struct copier {
    struct wire_writer *writer;
    const frame_list *sampled; /* by address */
    struct int_map dumped;     /* the methods that jitdumps gave, by a hash of their pid and address */
    struct jit_code code;
    struct java_sources sources;
};

static void pack_function(struct copier *copier, struct packer *p, const struct jit_function *function)
{
    pack_map(p, NULL);
    if (function->name_size)
        pack_text(p, "name", function->name, function->name_size);
    if (*function->file)
        pack_string(p, "file", java_source_path(&copier->sources, function->file));
    pack_u64(p, "line", function->line);
    pack_close(p);
}

/* Only the sampled addresses get their calls: all of a JVM's would be larger than the rest of the run. */
static void pack_calls(struct copier *copier, struct packer *p, uint32_t pid, const struct jit_method *method)
{
    const frame_list *sampled = copier->sampled;
    const struct dump_call *call = copier->code.calls.items + method->first_call,
                           *end = call + method->call_count;
    size_t first = VEC_COUNT_UP_TO(sampled, address, method->address - 1);
    size_t last = VEC_COUNT_UP_TO(sampled, address, method->address + method->size_bytes - 1);
    if (first >= last)
        return;
    struct string_pool used = {0}; /* of the functions' numbers */
    string_pool_add(&used, &method->function, sizeof method->function);
    pack_array(p, "calls");
    for (size_t i = first; i < last; i++) {
        uint64_t offset = sampled->items[i].address - method->address;
        while (call < end && call->end <= offset)
            call++;
        for (const struct dump_call *at = call;
             sampled->items[i].owner == pid && at < end && at->end == call->end; at++) {
            pack_u64(p, NULL, offset);
            pack_u64(p, NULL, string_pool_add(&used, &at->function, sizeof at->function));
            pack_u64(p, NULL, at->line);
        }
    }
    pack_close(p);
    pack_array(p, "functions");
    VEC_EACH (key, &used.strings) {
        uint32_t number;
        memcpy(&number, key->text, sizeof number);
        pack_function(copier, p, &copier->code.functions.items[number]);
    }
    pack_close(p);
    string_pool_free(&used);
}

static void write_method(struct copier *copier, uint32_t pid, const struct jit_method *method)
{
    struct wire_writer *writer = copier->writer;
    struct packer *p = wire_begin(writer, "jit");
    pack_u64(p, "pid", pid);
    if (method->t)
        pack_u64(p, "t", method->t);
    pack_u64(p, "address", method->address);
    pack_u64(p, "size_bytes", method->size_bytes);
    pack_text(p, "name", method->name, method->name_size);
    if (method->code)
        pack_bytes(p, "code", method->code, method->size_bytes);
    if (method->call_count)
        pack_calls(copier, p, pid, method);
    wire_end(writer);
}

static void copy_methods(struct copier *copier, const struct jit_file *file, int fd)
{
    const struct file_kind *kind = kind_of(file->path);
    bool is_dump = jit_files_is_dump(file->path);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct buffer contents = {0};
    struct jit_code *code = &copier->code;
    *code = (struct jit_code){0};
    struct error ignored;
    if (kind->read && file_read(path, MAX_FILE_BYTES, &contents, &ignored))
        kind->read(buffer_text(&contents), contents.size, code);
    copier->sources = code->class_path ? java_sources_near(code->working_folder, code->class_path)
                                       : (struct java_sources){0};
    VEC_EACH (method, &code->methods) {
        const uint64_t identity[] = {file->pid, method->address};
        uint64_t key = hash_bytes(identity, sizeof identity);
        if (is_dump)
            int_map_slot(&copier->dumped, key);
        if ((is_dump || !int_map_find(&copier->dumped, key)) &&
            !code_space_find(&file->files, method->address))
            write_method(copier, file->pid, method);
    }
    java_sources_free(&copier->sources);
    jit_code_free(code);
    buffer_free(&contents);
}

/* These files are in a folder that anyone can write, so a link or a pipe is never followed. */
static int open_if_fresh(const char *path, uint64_t since_unix_ns, struct stat *status)
{
    int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    /* File systems keep coarser time than the clock. */
    if (fd >= 0 && (fstat(fd, status) != 0 || !S_ISREG(status->st_mode) ||
                    (uint64_t)status->st_mtime + 1 < since_unix_ns / NS_PER_SECOND)) {
        close(fd);
        return -1;
    }
    return fd;
}

static int address_order(const void *a, const void *b)
{
    return ORDER(((const struct stored_frame *)a)->address, ((const struct stored_frame *)b)->address);
}

void jit_files_collect(struct jit_files *files, struct wire_writer *writer, frame_list *sampled,
                       uint64_t since_unix_ns)
{
    VEC_SORT(sampled, address_order);
    struct copier copier = {writer, sampled};
    for (const struct file_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        VEC_EACH (file, &files->files) {
            struct stat status;
            int fd = kind_of(file->path) == kind ? open_if_fresh(file->path, since_unix_ns, &status) : -1;
            if (fd < 0)
                continue;
            /* A process points out its own jitdump, but any user could have put a map under its pid. */
            if (jit_files_is_dump(file->path) || status.st_uid == file->user || status.st_uid == geteuid())
                copy_methods(&copier, file, fd);
            if (file->remove)
                unlink(file->path);
            close(fd);
        }
    }
    int_map_free(&copier.dumped);
}

void jit_files_free(struct jit_files *files)
{
    VEC_EACH (file, &files->files)
        code_space_clear(&file->files);
    VEC_FREE(&files->files);
    string_pool_free(&files->known);
}

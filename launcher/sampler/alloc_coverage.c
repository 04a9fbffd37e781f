/* A runtime's own allocation hooks all show: Python's change what `sys` reports, and the others switch off
 * fast paths of the compiled code. So its heap is declared, not sampled. */
#include "launcher/sampler/alloc_coverage.h"

#include "common/base/elf_head.h"
#include "common/base/elf_view.h"
#include "common/base/text.h"
#include "common/wire/heap.h"

#include <fcntl.h>
#include <unistd.h>

enum { MOST_PROGRAMS_NAMED = 3 };

#define NOT_COVERED(heap)                                                                                    \
    heap " is not covered: only what the runtime itself takes from malloc or mmap is here"
#define SEE_GC "; 'assay show' has the collector's totals"

static const struct {
    const char *name, *note;
} runtimes[] = {
    {"python", "Python's objects of up to 512 bytes count only when they need a new arena; "
               "--env PYTHONMALLOC=malloc counts each one"},
    {"ruby",
     "Ruby's object slots count only when they need a new heap page; what they point to counts in full"},
    {"jvm", NOT_COVERED("the Java heap") SEE_GC},
    {"node", NOT_COVERED("the JavaScript heap") SEE_GC},
    {"ocaml", NOT_COVERED("OCaml's heap") SEE_GC},
    {"ghc", NOT_COVERED("Haskell's heap") SEE_GC},
    {"dotnet", NOT_COVERED("the .NET heap") SEE_GC},
};

static const struct {
    const char *name, *note; /* which follows the program's name */
} blind_spots[] = {
    {HEAP_UNDER_SANITIZER, "is not covered: it was built with a sanitizer"},
    {HEAP_OWN_MALLOC,
     "has a malloc that is built in, or preloaded ahead of assay's library, so its blocks are not "
     "covered: only the memory that its allocator maps is here"},
    {HEAP_SPECIAL_CALLS, "also calls its allocator's own functions, such as mallocx, which are not covered"},
};

/* Takes over the note. */
static void add_note(struct alloc_coverage *coverage, char *note)
{
    VEC_EACH (other, &coverage->notes) {
        if (text_equal(*other, note)) {
            free(note);
            return;
        }
    }
    VEC_PUSH(&coverage->notes, note);
}

void alloc_coverage_loading(struct alloc_coverage *coverage, const char *path)
{
    char *real = strstr(path_base_name(path), ".so") ? NULL : realpath(path, NULL);
    if (real)
        string_pool_add(&coverage->executed, real, strlen(real));
    free(real);
}

static void note_program(struct alloc_coverage *coverage, const wire_value *body)
{
    char *path = wire_string(body, "path");
    if (!path)
        return;
    string_pool_add(&coverage->sampled, path, strlen(path));
    for (size_t i = 0; i < COUNT_OF(blind_spots); i++)
        if (wire_equals(wire_get(body, "blind_spot"), blind_spots[i].name))
            add_note(coverage, xformat("%.80s %s", path_base_name(path), blind_spots[i].note));
    free(path);
}

void alloc_coverage_message(struct alloc_coverage *coverage, const char *type, const wire_value *body)
{
    if (text_equal(type, "heap_program"))
        note_program(coverage, body);
    if (!text_equal(type, "runtime"))
        return;
    /* With that variable Python has no arenas. */
    char *allocator = wire_string(wire_get(body, "settings"), "PYTHONMALLOC");
    for (size_t i = 0; i < COUNT_OF(runtimes) && !(allocator && text_starts_with(allocator, "malloc")); i++)
        if (wire_equals(wire_get(body, "name"), runtimes[i].name))
            add_note(coverage, xstrdup(runtimes[i].note));
    free(allocator);
}

/* NULL if the file is no program, or its heap is covered. */
static const char *why_not_covered(const char *path, bool sampled)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct elf_head head = {0};
    struct elf_view elf;
    bool is_elf = fd >= 0 && pread(fd, &head, sizeof head, 0) > 0 && elf_view_map(&elf, fd);
    if (fd >= 0)
        close(fd);
    if (!is_elf)
        return NULL;
    bool is_go = elf_view_section(&elf, ".go.buildinfo", NULL).size;
    elf_view_unmap(&elf);
    if (is_go)
        return "Go's heap is out of reach" SEE_GC;
    if (sampled)
        return NULL;
    if (elf_head_has_loader(&head))
        return "it did not load assay's library, as happens under setuid or a cleared LD_PRELOAD";
    /* Plug-ins are mapped too, under names such as addon.node. */
    bool is_program = head.header.e_type == ET_EXEC || !strchr(path_base_name(path), '.');
    return is_program ? "it is linked statically" : NULL;
}

void alloc_coverage_finish(struct alloc_coverage *coverage)
{
    size_t missed = 0;
    VEC_EACH (path, &coverage->executed.strings) {
        bool sampled = string_pool_find(&coverage->sampled, path->text, path->size) != STRING_POOL_MISSING;
        const char *why = why_not_covered(path->text, sampled);
        if (why && missed++ < MOST_PROGRAMS_NAMED)
            add_note(coverage, xformat("%.80s is not covered: %s", path_base_name(path->text), why));
    }
    if (missed > MOST_PROGRAMS_NAMED)
        add_note(coverage, xformat("%zu more programs are not covered", missed - MOST_PROGRAMS_NAMED));
}

void alloc_coverage_free(struct alloc_coverage *coverage)
{
    string_pool_free(&coverage->executed);
    string_pool_free(&coverage->sampled);
    string_list_free(&coverage->notes);
}

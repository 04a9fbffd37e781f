/* Reads a Go executable's .go.buildinfo section, as `go version -m` does, and its symbol table. */
#include "launcher/runtimes/go_file.h"

#include "common/base/cursor.h"
#include "common/base/text.h"

#include <sys/param.h>

#define BUILD_INFO_MAGIC "\xff Go buildinf:"
enum { FLAGS_OFFSET = 15, FLAG_INLINE_STRINGS = 2, HEADER_BYTES = 32 };

/* -ldflags is left out: it often carries secrets, and makes no difference to speed. */
static bool bears_on_speed(const char *setting)
{
    static const char *const prefixes[] = {
        "-asan=", "-buildmode=",  "-gcflags=", "-msan=",   "-pgo=",
        "-race=", "CGO_ENABLED=", "GOAMD64=",  "GOARM64=", "GOEXPERIMENT="};
    return text_starts_with_any(setting, prefixes, COUNT_OF(prefixes));
}

static char *take_string(struct cursor *cursor)
{
    struct cursor text = cursor_take(cursor, cursor_uleb(cursor));
    return text.failed ? NULL : xmemdup(text.at, cursor_left(&text));
}

static void read_build_info(struct go_file *file, struct cursor *cursor)
{
    static const char prefix[] = "build\t";
    char *version = take_string(cursor), *module = take_string(cursor);
    if (version)
        file->version = xstrdup(version + (text_starts_with(version, "go") ? 2 : 0));
    for (char *rest = module, *line; (line = strsep(&rest, "\n"));)
        if (text_starts_with(line, prefix) && bears_on_speed(line + strlen(prefix)))
            VEC_PUSH(&file->settings, xstrdup(line + strlen(prefix)));
    free(version);
    free(module);
}

static void find_variables(struct go_file *file, const struct elf_view *elf)
{
    static const char *const names[GO_VARIABLES] = {"runtime.memstats", "runtime.gcController",
                                                    "runtime.gomaxprocs"};
    for (struct elf_symbol_walk walk = elf_view_symbols(elf); elf_symbol_next(&walk);) {
        for (size_t i = 0; i < GO_VARIABLES && ELF64_ST_TYPE(walk.symbol.st_info) == STT_OBJECT; i++) {
            if (walk.symbol.st_size <= GO_MAX_SEARCHED_BYTES && text_equal(walk.name, names[i])) {
                file->variables[i].link_address = walk.symbol.st_value;
                file->variables[i].size_bytes = walk.symbol.st_size;
            }
        }
    }
    file->has_symbols = file->variables[GO_MEMSTATS].size_bytes && file->variables[GO_CONTROLLER].size_bytes;
    if (file->has_symbols)
        return;
    /* Go's linker sorts the variables by size, so a program's large arrays come after these. */
    Elf64_Shdr data = {0};
    elf_view_section(elf, ".noptrbss", &data);
    file->variables[GO_MEMSTATS] = file->variables[GO_CONTROLLER] =
        (struct go_range){data.sh_addr, MIN(data.sh_size, GO_MAX_SEARCHED_BYTES)};
}

bool go_file_read(struct go_file *file, const struct elf_view *elf)
{
    *file = (struct go_file){0};
    struct elf_bytes section = elf_view_section(elf, ".go.buildinfo", NULL);
    struct cursor cursor = cursor_from(cursor_over(section.data, section.size), HEADER_BYTES);
    if (cursor.failed || memcmp(section.data, BUILD_INFO_MAGIC, strlen(BUILD_INFO_MAGIC)) != 0)
        return false;
    if (section.data[FLAGS_OFFSET] & FLAG_INLINE_STRINGS)
        read_build_info(file, &cursor);
    find_variables(file, elf);
    return true;
}

void go_file_free(struct go_file *file)
{
    free(file->version);
    string_list_free(&file->settings);
}

/* Splits an archive, GNU or BSD, into its parts. libelf would hide the headers and the index, whose
 * bytes count too. */
#include "analyzer/size/attribute/input.h"
#include "common/base/text.h"

#include <ar.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>

static const char headers_label[] = "[AR Headers]";

struct reader {
    struct size_input *input;
    const char *long_names;
    uint64_t long_names_bytes;
};

struct entry {
    char name[PATH_MAX];
    uint64_t offset, size_bytes; /* of its contents */
};

/* Header fields are padded with spaces. */
static void copy_field(char *text, const char *field, size_t size)
{
    while (size && field[size - 1] == ' ')
        size--;
    *(char *)mempcpy(text, field, size) = '\0';
}

/* Replaces a name that only says where the real one is. */
static bool resolve_name(const struct reader *r, struct entry *entry)
{
    uint64_t number;
    if (text_starts_with(entry->name, "#1/")) {
        if (!text_to_u64(entry->name + 3, &number) || number > entry->size_bytes ||
            number >= sizeof entry->name)
            return false;
        copy_field(entry->name, (const char *)r->input->bytes + entry->offset, number);
        entry->offset += number;
        entry->size_bytes -= number;
    } else if (entry->name[0] == '/' && text_to_u64(entry->name + 1, &number)) {
        if (number >= r->long_names_bytes)
            return false;
        const char *start = r->long_names + number;
        const char *end = memchr(start, '\n', MIN(r->long_names_bytes - number, sizeof entry->name));
        if (!end)
            return false;
        copy_field(entry->name, start, (size_t)(end - start));
    }
    return true;
}

static bool read_entry(const struct reader *r, uint64_t offset, struct entry *entry)
{
    struct ar_hdr header;
    if (r->input->size_bytes - offset < sizeof header)
        return false;
    memcpy(&header, r->input->bytes + offset, sizeof header);
    char size[sizeof header.ar_size + 1];
    copy_field(size, header.ar_size, sizeof header.ar_size);
    copy_field(entry->name, header.ar_name, sizeof header.ar_name);
    entry->offset = offset + sizeof header;
    return memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) == 0 &&
           text_to_u64(size, &entry->size_bytes) &&
           entry->size_bytes <= r->input->size_bytes - entry->offset && resolve_name(r, entry);
}

static bool add_elf(struct size_input *input, struct entry *entry, struct error *err)
{
    if (text_ends_with(entry->name, "/"))
        entry->name[strlen(entry->name) - 1] = '\0';
    char *path = xformat("%s(%s)", input->path, entry->name);
    struct elf_file *elf = elf_file_open_memory(input->bytes + entry->offset, entry->size_bytes, path, err);
    free(path);
    VEC_PUSH(&input->owned, elf);
    return elf && size_input_add_member(input, elf, entry->name, err);
}

static bool add_entry(struct reader *r, struct entry *entry, uint64_t padded_bytes, struct error *err)
{
    struct size_input *input = r->input;
    const char *contents = (const char *)input->bytes + entry->offset;
    const char *label = "[AR Non-ELF Member File]";
    if (text_equal(entry->name, "//")) {
        label = headers_label;
        r->long_names = contents;
        r->long_names_bytes = entry->size_bytes;
    } else if (text_equal(entry->name, "/") || text_equal(entry->name, "/SYM64/") ||
               text_starts_with(entry->name, "__.SYMDEF")) {
        label = "[AR Symbol Table]";
    } else if (entry->size_bytes >= SELFMAG && memcmp(contents, ELFMAG, SELFMAG) == 0) {
        if (!add_elf(input, entry, err))
            return false;
        input->members.items[input->members.count - 1].size_bytes = padded_bytes;
        return true;
    }
    VEC_PUSH(&input->archive_parts, {label, entry->offset, padded_bytes});
    return true;
}

bool archive_read(struct size_input *input, struct error *err)
{
    struct reader reader = {.input = input};
    VEC_PUSH(&input->archive_parts, {headers_label, 0, SARMAG});
    for (uint64_t offset = SARMAG, end; offset < input->size_bytes; offset = end) {
        struct entry entry;
        if (!read_entry(&reader, offset, &entry))
            return fail(err, "%s is cut short or damaged in the archive member at byte %" PRIu64, input->path,
                        offset);
        VEC_PUSH(&input->archive_parts, {headers_label, offset, entry.offset - offset});
        end = MIN(roundup(entry.offset + entry.size_bytes, 2), input->size_bytes);
        if (!add_entry(&reader, &entry, end - entry.offset, err))
            return false;
    }
    return true;
}

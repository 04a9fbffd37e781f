/* Small operations on strings. */
#include "common/base/text.h"

#include "common/base/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <sys/param.h>
#include <unistd.h>

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool words_hold(const char *words, const char *word, size_t length)
{
    for (const char *at = words, *end = words + strlen(words);
         length && (at = memmem(at, (size_t)(end - at), word, length)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

bool text_is_any(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(text, words[i]))
            return true;
    return false;
}

bool text_starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(text, prefixes[i]))
            return true;
    return false;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_absolute(const char *path)
{
    char here[PATH_MAX];
    if (!path)
        return NULL;
    return *path == '/' || !getcwd(here, sizeof here) ? xstrdup(path) : xformat("%s/%s", here, path);
}

bool text_to_u64(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, text_starts_with(text, "0x") ? 16 : 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0;
}

bool text_to_double(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return (isdigit((unsigned char)*text) || *text == '.') && !*end && isfinite(*value);
}

void text_append_utf8(struct buffer *out, const char *bytes, size_t size)
{
    size_t pending = 0;
    for (size_t at = 0; at < size;) {
        size_t length = bytes[at] ? utf8_length(bytes + at, size - at) : 0;
        if (length) {
            at += length;
            continue;
        }
        buffer_append(out, bytes + pending, at - pending);
        buffer_printf(out, "\\x%02x", (unsigned char)bytes[at]);
        pending = ++at;
    }
    if (size > pending)
        buffer_append(out, bytes + pending, size - pending);
}

void text_append_shell_word(struct buffer *out, const char *word)
{
    const char *c = word;
    while (isalnum((unsigned char)*c) || (*c && strchr("/_.,+:-=@%", *c)))
        c++;
    if (*word && !*c) {
        buffer_puts(out, word);
        return;
    }
    buffer_putc(out, '\'');
    for (c = word; *c; c++) {
        if (*c == '\'')
            buffer_puts(out, "'\\''");
        else
            buffer_putc(out, *c);
    }
    buffer_putc(out, '\'');
}

char *text_shell_line(char *const *words)
{
    struct buffer line = {0};
    for (; words && *words; words++) {
        buffer_puts(&line, line.size ? " " : "");
        text_append_shell_word(&line, *words);
    }
    return buffer_take(&line);
}

void text_from_bytes(char *hex, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (const unsigned char *at = bytes; size; at++, size--) {
        *hex++ = digits[*at >> 4];
        *hex++ = digits[*at & 15];
    }
    *hex = '\0';
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t text_distance(const char *a, const char *b)
{
    size_t rows = strlen(a) + 1;
    size_t columns = strlen(b) + 1;
    size_t *cost = xcalloc(rows * columns, sizeof *cost);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            size_t at = i * columns + j;
            if (i == 0 || j == 0) {
                cost[at] = i + j;
                continue;
            }
            cost[at] = MIN(MIN(cost[at - 1], cost[at - columns]) + 1,
                           cost[at - columns - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                cost[at] = MIN(cost[at], cost[at - 2 * columns - 2] + 1);
        }
    }
    size_t distance = cost[rows * columns - 1];
    free(cost);
    return distance;
}

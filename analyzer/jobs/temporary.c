/* mkstemp and its like add six or more random letters and digits to a prefix. Real names have digits and
 * capitals too, so only names that lie directly in a temporary folder, or that have a known prefix, are
 * suspected. */
#include "analyzer/jobs/temporary.h"

#include "common/base/text.h"

#include <ctype.h>

enum { RANDOM_LETTERS = 6, NUMBER_DIGITS = 4, HASH_DIGITS = 16 };

static const char letters_and_digits[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
static const char name_ends[] = "/ \t\n'\"=,;|&<>()";

/* What follows one of these, to the end of the word, is random wherever the file is. */
static const struct {
    const char *prefix;
    size_t length; /* of the random part */
} templates[] = {{"tmp.", 10}, {"tmp", 8}, {"cc", 6}, {"cmTC_", 5}, {"TryCompile-", 6}, {"rustc", 6}};

/* "parser2" and "Parser" are not; "a1b2c3", "aXbcde" and "build4711" are. */
static bool looks_random(const char *word, size_t length)
{
    size_t digits = 0;
    bool mixed = false;
    for (size_t i = 0; i < length; i++) {
        digits += isdigit((unsigned char)word[i]) != 0;
        mixed |= i > 0 && (isupper((unsigned char)word[i]) ||
                           (isdigit((unsigned char)word[i - 1]) && isalpha((unsigned char)word[i])));
    }
    return mixed || digits >= NUMBER_DIGITS;
}

/* Appends a name that fits a template, and returns how much of it that was; or else returns 0. */
static size_t mask_template(struct buffer *out, const char *name, bool in_temporary_folder)
{
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        if (!text_starts_with(name, templates[i].prefix))
            continue;
        size_t prefix = strlen(templates[i].prefix), length = 0;
        while (isalnum((unsigned char)name[prefix + length]) || name[prefix + length] == '_')
            length++;
        if (length == templates[i].length && (in_temporary_folder || looks_random(name + prefix, length))) {
            buffer_printf(out, "%s*", templates[i].prefix);
            return prefix + length;
        }
    }
    return 0;
}

static void mask_name(struct buffer *out, const char *name, size_t length, bool in_temporary_folder)
{
    for (size_t at = mask_template(out, name, in_temporary_folder); at < length;) {
        size_t word = strspn(name + at, letters_and_digits);
        if ((word >= RANDOM_LETTERS && in_temporary_folder && looks_random(name + at, word)) ||
            (word >= HASH_DIGITS && strspn(name + at, "0123456789abcdef") == word))
            buffer_putc(out, '*');
        else
            buffer_append(out, name + at, word ? word : 1);
        at += word ? word : 1;
    }
}

void temporary_append_masked(struct buffer *out, const char *text)
{
    bool in_temporary_folder = false;
    while (*text) {
        size_t length = strcspn(text, name_ends);
        mask_name(out, text, length, in_temporary_folder);
        in_temporary_folder = text_starts_with(text, "tmp/") || text_starts_with(text, "temp/");
        text += length;
        if (*text)
            buffer_putc(out, *text++);
    }
}

bool temporary_is_nameless(const char *path)
{
    struct buffer masked = {0};
    temporary_append_masked(&masked, path);
    bool nameless = !text_equal(path_base_name(buffer_text(&masked)), path_base_name(path));
    buffer_free(&masked);
    return nameless;
}

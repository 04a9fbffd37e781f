/* Tells a secret by its name. */
#include "launcher/host/secrets.h"

#include "common/base/buffer.h"

#include <ctype.h>
#include <strings.h>

#define WITHHELD "…"
#define SEPARATORS " ,:="

static bool mentions_secret(const char *text, size_t length)
{
    static const char *const words[] = {"passw", "secret", "token", "credential", "key", "auth"};
    for (size_t at = 0; at < length; at++)
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strncasecmp(text + at, words[i], strlen(words[i])) == 0)
                return true;
    return false;
}

bool name_is_of_secret(const char *name)
{
    return mentions_secret(name, strlen(name));
}

/* A secret may hold any separator but a space, and even that within quotes. A single digit is a switch. */
static size_t secret_length(const char *value)
{
    if (isdigit((unsigned char)*value) && strchr(" ,", value[1]))
        return 0;
    const char *closing = *value == '"' || *value == '\'' ? strchrnul(value + 1, *value) : value;
    return (size_t)(closing - value) + strcspn(closing, " ");
}

void pack_without_secrets(struct packer *p, const char *key, const char *words)
{
    struct buffer kept = {0};
    for (const char *at = name_is_of_secret(key) ? WITHHELD : words; *at;) {
        size_t length = strcspn(at, SEPARATORS);
        size_t withheld =
            at[length] == '=' && mentions_secret(at, length) ? secret_length(at + length + 1) : 0;
        length += at[length] != '\0';
        buffer_append(&kept, at, length);
        buffer_puts(&kept, withheld ? WITHHELD : "");
        at += length + withheld;
    }
    pack_string(p, key, buffer_text(&kept));
    buffer_free(&kept);
}

void pack_map_without_secrets(struct packer *p, const char *key, const wire_value *map)
{
    pack_map(p, key);
    for (size_t i = 0; i < wire_member_count(map); i++) {
        char *name = wire_as_string(&map->via.map.ptr[i].key);
        char *text = wire_as_string(&map->via.map.ptr[i].val);
        if (name && text)
            pack_without_secrets(p, name, text);
        else if (name)
            pack_value(p, name, &map->via.map.ptr[i].val);
        free(name);
        free(text);
    }
    pack_close(p);
}

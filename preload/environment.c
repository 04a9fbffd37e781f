/* Edits environments without allocating: a vfork child cannot. */
#include "preload/environment.h"

#include <unistd.h>

/* A private copy, made when the program starts. */
static const char *pairs;
static size_t pair_count;

static size_t pointer_bytes(char *const *envp)
{
    size_t count = 0;
    while (envp && envp[count])
        count++;
    return (count + pair_count + 1) * sizeof *envp;
}

/* The pointers, and then a copy of each entry for LD_PRELOAD. */
size_t environment_room(char *const *envp)
{
    size_t bytes = pointer_bytes(envp);
    for (; envp && *envp; envp++)
        if (preload_entry_is_ours(*envp))
            bytes += strlen(*envp) + 1;
    return bytes;
}

static bool same_name(const char *a, const char *b)
{
    for (; *a && *a == *b; a++, b++)
        if (*a == '=')
            return true;
    return false;
}

/* Puts `replacement` in the place of the entry at `index`, or removes that if it is empty. */
static void replace(char **entries, size_t *count, size_t index, const char *replacement)
{
    if (*replacement)
        entries[index] = (char *)replacement;
    else
        memmove(entries + index, entries + index + 1, (--*count - index) * sizeof *entries);
}

char **environment_adjust(char *const *envp, bool selected, enum preload_edit edit, void *room)
{
    char **adjusted = room, *copy = (char *)room + pointer_bytes(envp);
    size_t count = 0;
    for (; envp && *envp; envp++) {
        adjusted[count] = *envp;
        if (edit != PRELOAD_KEEP && preload_entry_is_ours(*envp)) {
            adjusted[count] = copy;
            copy = append_text(copy, *envp, strlen(*envp)) + 1;
            if (!preload_entry_edit(adjusted[count], edit))
                continue;
        }
        count++;
    }
    const char *setting = pairs;
    for (size_t pair = 0; pair < pair_count; pair++) {
        const char *original = setting + strlen(setting) + 1;
        size_t index = 0;
        while (index < count && !same_name(adjusted[index], setting))
            index++;
        if (selected) {
            adjusted[index] = (char *)setting;
            count += index == count;
        } else if (index < count && strcmp(adjusted[index], setting) == 0) {
            replace(adjusted, &count, index, original);
        }
        setting = original + strlen(original) + 1;
    }
    adjusted[count] = NULL;
    return adjusted;
}

void environment_adjust_own(void)
{
    size_t size = shim.settings.selected_env_bytes;
    char *copy = size && size <= CHANNEL_SELECTED_ENV_BYTES ? system_map(size + 2) : NULL;
    if (!copy)
        return;
    pairs = memcpy(copy, shim.shared->selected_env, size);
    for (const char *at = pairs; at < pairs + size && *at; pair_count++) {
        at += strlen(at) + 1;
        at += strlen(at) + 1;
    }
    void *room = system_map(environment_room(environ));
    if (room)
        environ = environment_adjust(environ, shim.selected, PRELOAD_KEEP, room);
}

void environment_remove_own_preload(void)
{
    for (char **entry = environ; entry && *entry;) {
        if (!preload_entry_is_ours(*entry) || preload_entry_edit(*entry, PRELOAD_REMOVE)) {
            entry++;
            continue;
        }
        for (char **later = entry; *later; later++)
            later[0] = later[1];
    }
}

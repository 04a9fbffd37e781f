/* Edits environments without allocating: a vfork child cannot. */
#include "preload/environment.h"

#include "preload/preload_entry.h"

#include <unistd.h>

enum { MOST_ENTRIES = 4096 };

/* A private copy, made when the program starts. */
static const char *pairs;
static size_t pair_count;

size_t environment_room(char *const *envp)
{
    size_t count = 0;
    while (envp && envp[count])
        count++;
    return count > MOST_ENTRIES ? 0 : count + pair_count + 1;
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

void environment_adjust(char *const *envp, bool selected, const char *preload, char **adjusted)
{
    size_t count = 0;
    for (; envp && envp[count]; count++)
        adjusted[count] = envp[count];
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
    for (size_t index = 0; preload && index < count; index++)
        if (preload_entry_is_ours(adjusted[index]))
            replace(adjusted, &count, index, preload);
    adjusted[count] = NULL;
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
    size_t room = environment_room(environ);
    char **adjusted = room ? system_map(room * sizeof *adjusted) : NULL;
    if (adjusted) {
        environment_adjust(environ, shim.selected, NULL, adjusted);
        environ = adjusted;
    }
}

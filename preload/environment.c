/* Edits environments without allocating: a vfork child cannot. */
#include "preload/environment.h"

#include "preload/image.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
enum { MOST_ENTRIES = 4096, PRELOAD_BYTES = 1024 };

/* Private copies, made when the program starts. */
static const char *pairs;
static size_t pair_count;
static char users_preload[PRELOAD_BYTES];
static const char *preload_with_shim;

/* After a chroot, say. */
static bool shim_is_out_of_reach(void)
{
    long result = image_shim_path() ? SYSTEM_CALL(SYS_faccessat, AT_FDCWD, image_shim_path(), R_OK) : 0;
    return result == -ENOENT || result == -EACCES || result == -ENOTDIR;
}

size_t environment_room(char *const *envp)
{
    if (!pair_count && !shim_is_out_of_reach())
        return 0;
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

void environment_adjust(char *const *envp, bool selected, char **adjusted)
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
    for (size_t index = 0; preload_with_shim && index < count; index++) {
        const char *value = after_prefix(adjusted[index], PRELOAD);
        if (value && strcmp(value, preload_with_shim) == 0 && shim_is_out_of_reach())
            replace(adjusted, &count, index, users_preload);
    }
    adjusted[count] = NULL;
}

/* The launcher put the shim last in the list. */
static void remember_preload(void)
{
    const char *value = shim_getenv("LD_PRELOAD");
    size_t length = value ? strlen(value) : 0;
    while (length && value[--length] != ':')
        ;
    if (length + sizeof PRELOAD > sizeof users_preload)
        return;
    preload_with_shim = value;
    if (length)
        append_text(append_text(users_preload, PRELOAD, sizeof PRELOAD - 1), value, length);
}

void environment_adjust_own(void)
{
    remember_preload();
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
        environment_adjust(environ, shim.selected, adjusted);
        environ = adjusted;
    }
}

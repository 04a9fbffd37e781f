/* Makes, lists and removes the folder of a simulated run. */
#include "launcher/simulate/folder.h"

#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "launcher/simulate/start.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <unistd.h>

char *simulation_folder_make(const char *valgrind, struct error *err)
{
    /* Valgrind expands % in the names of its files. */
    char *given = realpath(getenv("TMPDIR") ?: "", NULL);
    const char *parent = given && !strchr(given, '%') ? given : "/tmp";
    char *folder = xformat("%s/assay-simulate-XXXXXX", parent);
    bool made = mkdtemp(folder) != NULL;
    char *link = xformat("%s/" SIMULATION_VALGRIND, folder);
    if (!made || symlink(valgrind, link) != 0) {
        error_set(err, "--simulate cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
        rmdir(folder);
        free(folder);
        folder = NULL;
    }
    free(link);
    free(given);
    return folder;
}

static int program_order(const void *left, const void *right)
{
    const struct simulated_program *a = left, *b = right;
    return ORDER(a->t, b->t) ?: ORDER(b->executed, a->executed) ?: ORDER(a->pid, b->pid);
}

simulated_program_list simulation_folder_list(const char *folder)
{
    simulated_program_list programs = {0};
    struct string_pool stems = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *end;
        uint64_t t = strtoull(entry->d_name, &end, 10);
        uint32_t pid = t && *end == '.' ? (uint32_t)strtoul(end + 1, &end, 10) : 0;
        if (!pid || *end != '.')
            continue;
        uint32_t index = string_pool_add(&stems, entry->d_name, (size_t)(end - entry->d_name));
        if (index >= programs.count)
            VEC_PUSH(&programs, {t, pid});
        programs.items[index].executed |= text_equal(end + 1, SIMULATION_EXEC);
        if (text_starts_with(end + 1, SIMULATION_COUNTS))
            string_list_add(&programs.items[index].parts, "%s/%s", folder, entry->d_name);
    }
    if (listing)
        closedir(listing);
    string_pool_free(&stems);
    VEC_SORT(&programs, program_order);
    return programs;
}

void simulated_program_list_free(simulated_program_list *programs)
{
    VEC_EACH (program, programs)
        string_list_free(&program->parts);
    VEC_FREE(programs);
}

char *simulation_file(const char *folder, const struct simulated_program *program, const char *extension)
{
    return xformat("%s/%" PRIu64 ".%" PRIu32 ".%s", folder, program->t, program->pid, extension);
}

bool simulated_program_is_running(const char *folder, const struct simulated_program *program)
{
    char *path = xformat("/proc/%" PRIu32 "/cmdline", program->pid);
    struct buffer words = {0};
    struct error ignored;
    bool running = file_read(path, SIZE_MAX, &words, &ignored) && words.size &&
                   memmem(words.data, words.size, folder, strlen(folder));
    buffer_free(&words);
    free(path);
    return running;
}

static bool is_in_use(const char *folder)
{
    simulated_program_list programs = simulation_folder_list(folder);
    bool in_use = false;
    VEC_EACH (program, &programs)
        in_use = in_use || simulated_program_is_running(folder, program);
    simulated_program_list_free(&programs);
    return in_use;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_now(const char *folder)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void simulation_folder_remove(const char *folder)
{
    if (!is_in_use(folder)) {
        remove_now(folder);
        return;
    }
    if (fork() != 0)
        return;
    /* Nobody is to wait for this process, or for a pipe that it holds. */
    setsid();
    closefrom(0);
    do
        sleep(1);
    while (is_in_use(folder));
    remove_now(folder);
    _exit(0);
}

/* Each runtime is reached in its own way: by a variable, an option, or a library from preload/seeds. */
#include "launcher/simulate/pins.h"

#include "common/base/install.h"
#include "common/base/text.h"

#include <unistd.h>

/* Every program gets these, since any can load an interpreter. */
static const struct {
    const char *name, *value;
} variables[] = {{"PYTHONHASHSEED", "0"}, {"PERL_HASH_SEED", "0"}, {"PERL_PERTURB_KEYS", "0"}};

static const struct runtime {
    const char *section, *sign; /* by which its executables are known */
    const char *library;
    char *options[4];
} runtimes[] = {
    {".dynstr", "_ZN4node5StartEiPPc", .options = {"--hash-seed=1", "--random-seed=1", "--predictable"}},
    {".dynstr", "ruby_run_node", .library = "ruby"},
    {".rodata", "RUST_BACKTRACE", .library = "rust"},
    {".dynstr", "_ZN3std2rt", .library = "rust"},
};

static const struct runtime *runtime_of(const struct elf_view *executable)
{
    for (size_t i = 0; executable->file.size && i < COUNT_OF(runtimes); i++) {
        struct elf_bytes bytes = elf_view_section(executable, runtimes[i].section, NULL);
        if (bytes.size && memmem(bytes.data, bytes.size, runtimes[i].sign, strlen(runtimes[i].sign)))
            return &runtimes[i];
    }
    return NULL;
}

/* In place of the one that the program before this had. `library` may be NULL. */
static void preload(const char *library)
{
    struct buffer list = {0};
    char *given = xstrdup(getenv("LD_PRELOAD") ?: ""), *rest = given;
    for (const char *entry; (entry = strsep(&rest, ":"));)
        if (*entry && !strstr(entry, PIN_LIBRARY_PREFIX))
            buffer_printf(&list, "%s%s", list.size ? ":" : "", entry);
    char *name = xformat("libexec/assay/shim/" PIN_LIBRARY_PREFIX "%s.so", library ?: "");
    char *path = install_path(name);
    /* The loader would complain aloud of a path that it cannot take. */
    if (library && !strpbrk(path, ": $") && access(path, R_OK) == 0)
        buffer_printf(&list, "%s%s", list.size ? ":" : "", path);
    if (list.size)
        setenv("LD_PRELOAD", list.data, true);
    else
        unsetenv("LD_PRELOAD");
    free(path);
    free(name);
    free(given);
    buffer_free(&list);
}

/* Go interrupts its threads by the clock, which also breaks callgrind's record of calls. */
static void stop_preemption(void)
{
    const char *given = getenv("GODEBUG") ?: "";
    char *settings = xformat("asyncpreemptoff=1%s%s", *given ? "," : "", given);
    if (!strstr(given, "asyncpreemptoff="))
        setenv("GODEBUG", settings, true);
    free(settings);
}

void pins_apply(const struct elf_view *executable, string_list *options)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i].name, variables[i].value, false);
    stop_preemption();
    const struct runtime *runtime = runtime_of(executable);
    preload(runtime ? runtime->library : NULL);
    if (runtime)
        string_list_add_all(options, runtime->options);
}

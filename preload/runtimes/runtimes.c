/* Loads the adapter of the process's runtime, and passes the shim's events on to it. */
#include "preload/runtimes/runtimes.h"

#include "common/base/error.h"
#include "preload/connection.h"
#include "preload/libc.h"
#include "preload/runtimes/guard.h"
#include "preload/runtimes/native.h"
#include "preload/runtimes/progress.h"
#include "preload/runtimes/records.h"
#include "preload/shim.h"
#include "preload/workspace.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>

#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlerror

static struct adapter_host host;
static const struct runtime_kind *kind;
static const struct adapter *adapter;
static bool in_use;            /* false while the process counts as native */
static const char *no_adapter; /* why there will be no figures */
static char jit_files[3][128]; /* those that only the profile needs */
static size_t jit_file_count;

static void send_runtime(const struct runtime_report *report)
{
    in_use = true;
    send_runtime_record(kind, report, environ);
}

static void send_jit_file(const char *path, const char *format, bool remove)
{
    send_jit_file_record(path, format, remove);
    if (remove && jit_file_count < COUNT_OF(jit_files) && strlen(path) < sizeof *jit_files)
        append_text(jit_files[jit_file_count++], path, strlen(path));
}

/* The launcher removes those that are there when the run ends, but a JVM writes its map as it exits. */
static void remove_jit_files_of_ended_run(void)
{
    if (jit_file_count && connection_is_lost())
        while (jit_file_count)
            SYSTEM_CALL(SYS_unlinkat, AT_FDCWD, jit_files[--jit_file_count], 0);
}

static void finish_aside(void *unused)
{
    (void)unused;
    runtimes_exit();
}

static void finish_early(void)
{
    if (shim.shared)
        run_aside(finish_aside, NULL);
}

static bool run_aside_unless_silent(aside_function *body, void *context)
{
    return shim.shared && run_aside(body, context);
}

/* Where they cannot make their files, Node prints its log and a JVM a warning, on standard output. */
static bool can_write_jit_files(void)
{
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, "/tmp", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd >= 0)
        SYSTEM_CALL(SYS_close, fd);
    else if (fd != -EOPNOTSUPP)
        shim_send_unavailable("profile", "compiled code has no names where its runtime cannot write in /tmp");
    return fd >= 0 || fd == -EOPNOTSUPP;
}

/* Returns the reason if it cannot. */
static const char *load_adapter(void)
{
    static const char prefix[] = "adapter-", suffix[] = ".so";
    char path[1024];
    if (!shim.selected)
        return "it was not selected";
    if (!host.gc && !(host.profiling && kind->has_jit))
        return "--gc=off was given";
    if (!libc_glibc_version() || !dlopen)
        return "adapters need a program that uses glibc's dynamic loader";
    if (!shim_folder(path, sizeof path - sizeof prefix - strlen(kind->name) - sizeof suffix))
        return "the path of assay's adapters is too long";
    char *end = append_text(path + strlen(path), prefix, strlen(prefix));
    append_text(append_text(end, kind->name, strlen(kind->name)), suffix, strlen(suffix));
    if (SYSTEM_CALL(SYS_faccessat, 0, path, R_OK) < 0)
        return "the process cannot read assay's adapter";
    void *library = dlopen(path, RTLD_NOW);
    adapter = library ? dlsym(library, "assay_adapter") : NULL;
    if (!adapter)
        dlerror();
    return adapter ? NULL : "this version of the runtime lacks a function that assay needs";
}

void runtimes_start(void)
{
    host = (struct adapter_host){.gc = shim.selected && shim.settings.gc_mode != GC_OFF,
                                 .deep = shim.settings.gc_mode == GC_DEEP,
                                 .profiling = shim.settings.profile_hz != 0,
                                 .argv = shim.argv,
                                 .send_runtime = send_runtime,
                                 .publish = progress_publish,
                                 .finish_early = finish_early,
                                 .run_aside = run_aside_unless_silent,
                                 .run_guarded = guard_run,
                                 .send_jit_file = send_jit_file};
    native_start();
    kind = runtime_detect();
    if (kind == &runtime_native)
        return;
    if (host.profiling && kind->has_jit)
        host.profiling = can_write_jit_files();
    no_adapter = load_adapter();
    if (no_adapter) {
        send_runtime(&(struct runtime_report){.version_missing = no_adapter});
    } else {
        adapter->start(&host);
    }
}

void runtimes_forked(void)
{
    if (!in_use)
        return;
    int saved_errno = errno;
    if (!no_adapter && adapter->forked)
        adapter->forked();
    else if (!no_adapter)
        no_adapter = "the runtime does not run in a forked child";
    errno = saved_errno;
}

static void report_through_adapter(void *unused)
{
    (void)unused;
    struct gc_report report = {.missing = no_adapter};
    if (!no_adapter)
        adapter->finish(&report);
    if (!report.missing)
        progress_end();
    send_gc_record(&report);
}

void runtimes_exit(void)
{
    remove_jit_files_of_ended_run();
    if (!in_use)
        native_send_runtime();
    if (!host.gc)
        return;
    struct gc_report report = {0};
    if (!in_use)
        native_finish(&report);
    else if (guard_run(report_through_adapter, NULL))
        return;
    else
        report.missing = "the runtime was taken down before it could be read";
    send_gc_record(&report);
}

/* Go's linker, and no other, puts the section headers right after the program headers. */
bool runtimes_is_read_from_outside(const Elf64_Ehdr *header)
{
    return shim.settings.gc_mode != GC_OFF && header->e_shnum &&
           header->e_shoff == header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr);
}

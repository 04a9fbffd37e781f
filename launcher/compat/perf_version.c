/* perf version, and the features that scripts check for before they rely on them. */
#include "launcher/compat/commands.h"
#include "launcher/compat/perf.h"

static const struct {
    const char *name, *macro;
    bool on;
} features[] = {
    {"dwarf", "DWARF_SUPPORT", true},
    {"dwarf_getlocations", "DWARF_GETLOCATIONS_SUPPORT"},
    {"glibc", "GLIBC_SUPPORT", true},
    {"syscall_table", "SYSCALL_TABLE_SUPPORT"},
    {"libbfd", "LIBBFD_SUPPORT"},
    {"debuginfod", "DEBUGINFOD_SUPPORT", true},
    {"libelf", "LIBELF_SUPPORT", true},
    {"libnuma", "LIBNUMA_SUPPORT"},
    {"numa_num_possible_cpus", "LIBNUMA_SUPPORT"},
    {"libperl", "LIBPERL_SUPPORT"},
    {"libpython", "LIBPYTHON_SUPPORT"},
    {"libslang", "SLANG_SUPPORT"},
    {"libcrypto", "LIBCRYPTO_SUPPORT"},
    {"libunwind", "LIBUNWIND_SUPPORT", true},
    {"libdw-dwarf-unwind", "DWARF_SUPPORT", true},
    {"zlib", "ZLIB_SUPPORT", true},
    {"lzma", "LZMA_SUPPORT", true},
    {"get_cpuid", "AUXTRACE_SUPPORT"},
    {"bpf", "LIBBPF_SUPPORT"},
    {"aio", "AIO_SUPPORT"},
    {"zstd", "ZSTD_SUPPORT", true},
    {"libpfm4", "LIBPFM", true},
};

static const struct option_spec options[] = {
    {0, "build-options", OPTION_FLAG, 0, NULL, "List perf's features, and which the stand-in has"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay perf version",
    .operands = "",
    .about = "Print the version of perf that the stand-in follows.",
    .examples = "assay perf version --build-options",
    .options = options,
};

void perf_version_print(bool with_features)
{
    puts("perf version 6.1 (assay " ASSAY_VERSION ")");
    for (size_t i = 0; with_features && i < COUNT_OF(features); i++)
        printf("%22s: [ %-3s ]  # HAVE_%s\n", features[i].name, features[i].on ? "on" : "OFF",
               features[i].macro);
}

int perf_version_main(int argc, char **argv)
{
    bool with_features = false;
    struct operands operands;
    int status;
    if (perf_read_options(&spec, argc, argv, &with_features, &operands, &status)) {
        perf_version_print(with_features);
        status = STATUS_DONE;
    }
    options_free(&spec, &with_features, &operands);
    return status;
}

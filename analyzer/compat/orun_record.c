/* Builds orun's record, with its keys in its order. */
#include "analyzer/compat/orun_record.h"

#include "analyzer/compat/ocaml_code.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#include <ctype.h>

#define CONFIG_PREFIX "ORUN_CONFIG_"

/* Keys of `ocamlc -config` that orun leaves out, with a space on both sides of each. */
static const char omitted_keys[] =
    " asm asm_cfi_supported ast_impl_magic_number ast_intf_magic_number bytecomp_c_compiler"
    " bytecomp_c_libraries cc_profile ccomp_type cma_magic_number cmi_magic_number cmo_magic_number"
    " cmt_magic_number cmx_magic_number cmxa_magic_number cmxs_magic_number default_executable_name"
    " default_safe_string exec_magic_number ext_asm ext_dll ext_exe ext_lib ext_obj host int_size"
    " native_c_compiler native_c_libraries native_pack_linker ocamlc_cflags ocamlc_cppflags ocamlopt_cflags"
    " ocamlopt_cppflags os_type profiling ranlib safe_string standard_library standard_library_default"
    " standard_runtime systhread_supported target ";

/* Settings that it leaves out while they have these values. */
static const struct {
    const char *key, *value;
} defaults[] = {
    {"afl_instrument", "false"},      {"flambda", "false"},
    {"flat_float_array", "true"},     {"model", "default"},
    {"spacetime", "false"},           {"windows_unicode", "false"},
    {"with_frame_pointers", "false"},
};

/* What OCAMLRUNPARAM=v=0x400 prints, in order. Each version of OCaml has most of them. */
static const char *const ocaml_gc_keys[] = {
    "allocated_words",
    "minor_words",
    "promoted_words",
    "major_words",
    "minor_collections",
    "major_collections",
    "forced_major_collections",
    "heap_words",
    "heap_chunks",
    "top_heap_words",
    "compactions",
    "mean_space_overhead",
};

static char *trimmed_copy(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    return xmemdup(start, (size_t)(end - start));
}

static bool is_reported_setting(const char *key, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (text_equal(key, defaults[i].key))
            return !text_equal(value, defaults[i].value);
    char *spaced = xformat(" %s ", key);
    bool omitted = strstr(omitted_keys, spaced);
    free(spaced);
    return !omitted;
}

/* Splits `size` bytes at the first `separator`, and sets that member unless `wanted` refuses it. */
static void put_pair(json_t *object, const char *text, size_t size, char separator,
                     bool (*wanted)(const char *key, const char *value))
{
    const char *middle = memchr(text, separator, size);
    if (!middle)
        return;
    char *key = trimmed_copy(text, middle), *value = trimmed_copy(middle + 1, text + size);
    if (!wanted || wanted(key, value))
        json_put(object, key, json_text(value));
    free(key);
    free(value);
}

static json_t *compiler_settings(const char *config)
{
    json_t *settings = json_object();
    for (const char *line = config; *line;) {
        size_t length = strcspn(line, "\n");
        put_pair(settings, line, length, ':', is_reported_setting);
        line += length + (line[length] != '\0');
    }
    return settings;
}

/* orun quotes more than a shell needs, and leaves an empty word as it is. */
static json_t *quoted_command(const string_list *command)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_.,+:-";
    struct buffer text = {0};
    VEC_EACH (word, command) {
        const char *quote = (*word)[strspn(*word, plain)] ? "'" : "";
        buffer_printf(&text, "%s%s", word == command->items ? "" : " ", quote);
        for (const char *c = *word; *c; c++)
            buffer_printf(&text, *c == '\'' ? "'\\%c'" : "%c", *c);
        buffer_puts(&text, quote);
    }
    json_t *quoted = json_text(buffer_text(&text));
    buffer_free(&text);
    return quoted;
}

static bool runs_ocaml(const struct process *process)
{
    return process->runtime.name && text_equal(process->runtime.name, "ocaml");
}

static bool is_below_ocaml(const struct process *process)
{
    while ((process = process->parent))
        if (runs_ocaml(process))
            return true;
    return false;
}

/* An OCaml program that another one started is its helper. Of the others, the busiest is the benchmark. */
static const struct process *ocaml_benchmark(const struct run *run)
{
    const struct process *busiest = NULL;
    uint64_t most_ns = 0;
    VEC_EACH (process, &run->processes) {
        if (!runs_ocaml(*process) || is_below_ocaml(*process))
            continue;
        uint64_t user_ns = (*process)->usage.of[USAGE_USER_NS];
        user_ns = user_ns == UNMEASURED ? 0 : user_ns;
        if (!busiest || user_ns > most_ns) {
            busiest = *process;
            most_ns = user_ns;
        }
    }
    return busiest;
}

static json_t *gc_figures(const struct process *benchmark)
{
    json_t *figures = json_object();
    if (!benchmark || !benchmark->gc)
        return figures;
    VEC_EACH (native, &benchmark->gc->native)
        if (text_is_any(native->key, ocaml_gc_keys, COUNT_OF(ocaml_gc_keys)))
            json_put(figures, native->key, property_to_json(native));
    return figures;
}

/* A static program hides its runtime, but its symbols still tell the size of its OCaml code. */
static json_t *code_size(const struct run *run, const struct process *benchmark, string_list *notes)
{
    const struct process *process = benchmark ? benchmark : run_main_process(run);
    struct error err = {"the program that ran is not known"};
    uint64_t size_bytes = 0;
    bool measured = process && process->exe && ocaml_code_size(process->exe, &size_bytes, &err);
    if (measured || !benchmark)
        return json_real((double)size_bytes);
    VEC_PUSH(notes, xformat("codesize is null: %s", err.message));
    return json_null();
}

/* A signal explains itself, and a program in another language has no such figures to miss. */
static void explain_empty_gc(const struct run *run, const struct process *benchmark, bool has_ocaml_code,
                             string_list *notes)
{
    const struct process *process = benchmark ? benchmark : has_ocaml_code ? run_main_process(run) : NULL;
    if (!process || process->exit.signal > 0)
        return;
    const char *reason = unavailable_reason(&process->unavailable, "gc");
    VEC_PUSH(notes, xformat("gc is empty: %s", reason ? reason : "the runtime gave no figures"));
}

static json_t *seconds(uint64_t ns)
{
    return ns == UNMEASURED ? json_null() : json_real((double)ns / NS_PER_SECOND);
}

json_t *orun_record(const struct run *run, const string_list *command, const char *ocaml_config,
                    char *const *environment, string_list *notes)
{
    const struct process *benchmark = ocaml_benchmark(run);
    uint64_t rss_bytes = run->usage.of[USAGE_MAX_RSS_BYTES];
    json_t *record = json_object();
    json_put(record, "name", json_text(run->name));
    json_put(record, "command", quoted_command(command));
    json_put(record, "time_secs", seconds(run->wall_ns));
    json_put(record, "user_time_secs", seconds(run->usage.of[USAGE_USER_NS]));
    json_put(record, "sys_time_secs", seconds(run->usage.of[USAGE_SYS_NS]));
    json_put(record, "maxrss_kB", json_figure(rss_bytes == UNMEASURED ? UNMEASURED : rss_bytes / 1024));
    json_put(record, "ocaml", compiler_settings(ocaml_config));
    json_t *gc = gc_figures(benchmark), *size = code_size(run, benchmark, notes);
    if (json_object_size(gc) == 0)
        explain_empty_gc(run, benchmark, json_real_value(size) > 0, notes);
    json_put(record, "gc", gc);
    json_put(record, "codesize", size);
    for (char *const *entry = environment; *entry; entry++) {
        if (!text_starts_with(*entry, CONFIG_PREFIX))
            continue;
        const char *pair = *entry + strlen(CONFIG_PREFIX);
        put_pair(record, pair, strlen(pair), '=', NULL);
    }
    return record;
}

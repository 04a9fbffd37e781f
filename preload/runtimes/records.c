/* Turns an adapter's reports into records. */
#include "preload/runtimes/records.h"

#include "common/wire/runtime_variables.h"
#include "preload/shim.h"

static void pack_facts(struct packer *p, const struct facts *facts)
{
    for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++) {
        switch (fact->kind) {
        case FACT_TEXT:
            pack_string(p, fact->key, fact->text);
            break;
        case FACT_COUNT:
            pack_u64(p, fact->key, fact->count);
            break;
        case FACT_REAL:
            pack_double(p, fact->key, fact->real);
            break;
        case FACT_FLAG:
            pack_bool(p, fact->key, fact->flag);
            break;
        }
    }
}

static void pack_variable(struct packer *p, const char *entry)
{
    char name[64];
    size_t length = 0;
    while (entry[length] && entry[length] != '=')
        length++;
    if (entry[length] && length < sizeof name) {
        append_text(name, entry, length);
        pack_string(p, name, entry + length + 1);
    }
}

bool tunes_runtime(const struct runtime_kind *kind, const char *entry)
{
    if (!kind->reports_options && runtime_variables_include(kind->variables, entry))
        return true;
    return false;
}

void send_runtime_record(const struct runtime_kind *kind, const struct runtime_report *report,
                         char *const *environment)
{
    struct shim_record record;
    struct packer *p = shim_begin(&record, "runtime");
    pack_string(p, "name", kind->name);
    pack_string(p, "version", report->version);
    pack_map(p, "settings");
    pack_facts(p, &report->settings);
    for (char *const *entry = environment; entry && *entry; entry++)
        if (tunes_runtime(kind, *entry))
            pack_variable(p, *entry);
    pack_close(p);
    if (!report->version && report->version_missing) {
        pack_map(p, "unavailable");
        pack_string(p, "version", report->version_missing);
    }
    shim_send(&record);
}

void pack_gc_report(struct packer *p, const struct gc_report *report)
{
    pack_gc_figures(p, &report->figures);
    pack_map(p, "native");
    pack_facts(p, &report->native);
    pack_close(p);
}

void send_gc_record(const struct gc_report *report)
{
    if (report->missing) {
        shim_send_unavailable("gc", report->missing);
        return;
    }
    struct shim_record record;
    pack_gc_report(shim_begin(&record, "gc"), report);
    shim_send(&record);
}

void send_jit_file_record(const char *path, const char *format, bool remove)
{
    struct shim_record record;
    struct packer *p = shim_begin(&record, "jit_file");
    pack_string(p, "path", path);
    pack_string(p, "format", format);
    pack_bool(p, "remove", remove);
    shim_send(&record);
}

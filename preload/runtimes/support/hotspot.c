/* Reads HotSpot's gHotSpotVMStructs and gHotSpotVMTypes, which describe their own layout, and its
 * performance counters in version 2 of their format. */
#include "preload/runtimes/support/hotspot.h"

#include <dlfcn.h>
#include <string.h>

enum { COUNTERS_VERSION = 2 };

struct counters_header {
    uint32_t magic;
    uint8_t byte_order, major_version, minor_version, accessible;
    int32_t used, overflow;
    int64_t modified;
    int32_t first_offset, count;
};

struct counter_header {
    int32_t size, name_offset, vector_length;
    uint8_t type, flags, units, variability;
    int32_t value_offset;
};

static struct {
    const char *fields, *types;
    uint64_t field_stride, field_type, field_name, field_offset, field_address;
    uint64_t type_stride, type_name, type_size;
} tables;

#define READ(type, base, offset) (*(type const *)((const char *)(base) + (offset)))

bool hotspot_open(void *library)
{
    const struct {
        const char *name;
        void *value;
    } words[] = {
        {"gHotSpotVMStructs", &tables.fields},
        {"gHotSpotVMStructEntryArrayStride", &tables.field_stride},
        {"gHotSpotVMStructEntryTypeNameOffset", &tables.field_type},
        {"gHotSpotVMStructEntryFieldNameOffset", &tables.field_name},
        {"gHotSpotVMStructEntryOffsetOffset", &tables.field_offset},
        {"gHotSpotVMStructEntryAddressOffset", &tables.field_address},
        {"gHotSpotVMTypes", &tables.types},
        {"gHotSpotVMTypeEntryArrayStride", &tables.type_stride},
        {"gHotSpotVMTypeEntryTypeNameOffset", &tables.type_name},
        {"gHotSpotVMTypeEntrySizeOffset", &tables.type_size},
    };
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        const void *word = dlsym(library, words[i].name);
        if (!word) {
            dlerror();
            return false;
        }
        memcpy(words[i].value, word, sizeof(uint64_t));
    }
    return true;
}

const void *hotspot_field(const char *type, const char *field, const void *object)
{
    const char *name;
    for (const char *row = tables.fields; (name = READ(char *, row, tables.field_type));
         row += tables.field_stride) {
        if (strcmp(name, type) != 0 || strcmp(READ(char *, row, tables.field_name), field) != 0)
            continue;
        return object ? (const char *)object + READ(uint64_t, row, tables.field_offset)
                      : READ(void *, row, tables.field_address);
    }
    return NULL;
}

static uint64_t type_size(const char *type)
{
    const char *name;
    for (const char *row = tables.types; (name = READ(char *, row, tables.type_name));
         row += tables.type_stride)
        if (strcmp(name, type) == 0)
            return READ(uint64_t, row, tables.type_size);
    return 0;
}

const void *hotspot_flag(const char *name)
{
    const char *const *flags = hotspot_field("JVMFlag", "flags", NULL);
    const size_t *count = hotspot_field("JVMFlag", "numFlags", NULL);
    const char *first_name = flags ? hotspot_field("JVMFlag", "_name", *flags) : NULL;
    const char *first_value = flags ? hotspot_field("JVMFlag", "_addr", *flags) : NULL;
    uint64_t stride = type_size("JVMFlag");
    for (size_t i = 0; count && first_name && first_value && i < *count; i++) {
        const char *candidate = READ(char *, first_name, i *stride);
        if (candidate && strcmp(candidate, name) == 0)
            return READ(void *, first_value, i *stride);
    }
    return NULL;
}

void hotspot_each_counter(void (*visit)(const char *name, const void *value, bool is_text, void *context),
                          void *context)
{
    const struct counters_header *const *found = hotspot_field("PerfMemory", "_prologue", NULL);
    const struct counters_header *header = found ? *found : NULL;
    if (!header || header->major_version != COUNTERS_VERSION)
        return;
    const char *at = (const char *)header + header->first_offset;
    for (int32_t i = 0; i < header->count; i++) {
        const struct counter_header *counter = (const void *)at;
        visit(at + counter->name_offset, at + counter->value_offset, counter->vector_length != 0, context);
        at += counter->size;
    }
}

struct counter_search {
    const char *name;
    const void *value;
};

static void take_if_named(const char *name, const void *value, bool is_text, void *context)
{
    (void)is_text;
    struct counter_search *search = context;
    if (strcmp(name, search->name) == 0)
        search->value = value;
}

const void *hotspot_counter(const char *name)
{
    struct counter_search search = {name, NULL};
    hotspot_each_counter(take_if_named, &search);
    return search.value;
}

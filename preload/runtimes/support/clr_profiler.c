/* A COM object by hand. The numbers are positions in the interfaces of corprof.idl, which never change. */
#include "preload/runtimes/support/clr_profiler.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "preload/runtimes/module.h"

#include <stdlib.h>
#include <string.h>

typedef void *const *const *interface;

struct guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

enum { QUERY_INTERFACE = 0, CREATE_INSTANCE = 3, FACTORY_METHODS = 5 };
enum {
    INITIALIZE = 3,
    SUSPEND_STARTED = 42,
    RESUME_FINISHED = 46,
    COLLECTION_STARTED = 73,
    CALLBACK_METHODS = 80
};
enum { GET_GENERATION_BOUNDS = 54, SET_EVENT_MASKS = 82 };
enum { MONITOR_SUSPENDS = 0x10000, MONITOR_BASIC_GC = 0x10, FOR_GC = 1, FOR_GC_PREPARATION = 7 };
enum { OK = 0, NO_INTERFACE = (int)0x80004002 };

static const struct guid callback_2 = {
    0x8a8cc829, 0xccf2, 0x49fe, {0xbb, 0xae, 0x0f, 0x02, 0x22, 0x28, 0x07, 0x1a}};
static const struct guid info_5 = {
    0x07602928, 0xce38, 0x4b83, {0x81, 0xe7, 0x74, 0xad, 0xaf, 0x78, 0x12, 0x14}};

struct clr_profile clr_profile;
static interface info;
static uint64_t pause_start_ns;
static void (*on_pause_end)(void);
static void *factory_methods[FACTORY_METHODS], *callback_methods[CALLBACK_METHODS];
static void *const *factory = factory_methods, *const *callback = callback_methods;

static int ignore(void)
{
    return OK;
}

static int on_suspend_started(interface self, int reason)
{
    (void)self;
    if (reason == FOR_GC || reason == FOR_GC_PREPARATION)
        pause_start_ns = monotonic_ns();
    return OK;
}

static int on_resume_finished(void)
{
    if (pause_start_ns) {
        pauses_add(&clr_profile.pauses, monotonic_ns() - pause_start_ns);
        on_pause_end();
    }
    pause_start_ns = 0;
    return OK;
}

static int on_collection_started(void)
{
    static struct range {
        int generation;
        uintptr_t start, size_bytes, reserved_bytes;
    } * ranges;
    static uint32_t capacity;
    int (*get_bounds)(interface, uint32_t, uint32_t *, struct range *) = (*info)[GET_GENERATION_BOUNDS];
    uint32_t count = 0;
    clr_profile.collections++;
    while (get_bounds(info, capacity, &count, ranges) == OK && count > capacity) {
        struct range *larger = realloc(ranges, 2 * (size_t)count * sizeof *ranges);
        if (!larger)
            return OK;
        ranges = larger;
        capacity = 2 * count;
    }
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count && i < capacity; i++)
        bytes += ranges[i].size_bytes;
    tally_max(&clr_profile.peak_heap_bytes, bytes);
    return OK;
}

static int initialize(interface self, interface runtime)
{
    (void)self;
    int (*query)(interface, const struct guid *, interface *) = (*runtime)[QUERY_INTERFACE];
    if (query(runtime, &info_5, &info) != OK)
        return OK;
    int (*set_masks)(interface, uint32_t, uint32_t) = (*info)[SET_EVENT_MASKS];
    clr_profile.active = set_masks(info, MONITOR_SUSPENDS, MONITOR_BASIC_GC) == OK;
    return OK;
}

static int query_callback(interface self, const struct guid *wanted, interface *object)
{
    *object = memcmp(wanted, &callback_2, sizeof *wanted) == 0 ? self : NULL;
    return *object ? OK : NO_INTERFACE;
}

static int create_callback(interface self, void *outer, const struct guid *wanted, interface *object)
{
    (void)self, (void)outer, (void)wanted;
    *object = &callback;
    return OK;
}

__attribute__((visibility("default"))) int DllGetClassObject(void *class, void *wanted, interface *object);

int DllGetClassObject(void *class, void *wanted, interface *object)
{
    (void)class, (void)wanted;
    for (size_t i = 0; i < FACTORY_METHODS; i++)
        factory_methods[i] = ignore;
    for (size_t i = 0; i < CALLBACK_METHODS; i++)
        callback_methods[i] = ignore;
    factory_methods[CREATE_INSTANCE] = create_callback;
    callback_methods[QUERY_INTERFACE] = query_callback;
    callback_methods[INITIALIZE] = initialize;
    callback_methods[SUSPEND_STARTED] = on_suspend_started;
    callback_methods[RESUME_FINISHED] = on_resume_finished;
    callback_methods[COLLECTION_STARTED] = on_collection_started;
    *object = &factory;
    return OK;
}

static const char *const variables[] = {"CORECLR_PROFILER", "CORECLR_PROFILER_PATH",
                                        "CORECLR_ENABLE_PROFILING"};
static bool offered;

void clr_profiler_offer(void (*after_pause)(void))
{
    on_pause_end = after_pause;
    struct module adapter;
    offered = module_find(&adapter, &offered) && !getenv("DOTNET_ENABLE_PROFILING");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        offered &= !getenv(variables[i]);
    if (!offered)
        return;
    const char *const values[] = {"{a55a7000-0000-4000-8000-000000000001}", adapter.path, "1"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i], values[i], false);
}

void clr_profiler_withdraw(void)
{
    for (size_t i = 0; offered && i < COUNT_OF(variables); i++)
        unsetenv(variables[i]);
}

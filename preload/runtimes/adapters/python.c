/* CPython: a C function in gc.callbacks counts and times collections. Under --gc=deep, a hook on the
 * object allocators counts bytes. It uses the C API alone, and no structure of any one version. */
#include "common/base/clock.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/module.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/symbols.h"
#include "preload/runtimes/support/tally.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct python_object PyObject;

struct method_definition {
    const char *name;
    PyObject *(*function)(PyObject *self, PyObject *arguments);
    int flags;
    const char *documentation;
};

struct allocator {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *memory, size_t size);
    void (*free)(void *context, void *memory);
};

enum { METH_VARARGS = 1, PYMEM_DOMAIN_MEM = 1, PYMEM_DOMAIN_OBJ = 2, GENERATIONS = 3 };

const char *Py_GetVersion(void);
const char *Py_GetCompiler(void);
int Py_IsInitialized(void);
int Py_AddPendingCall(int (*function)(void *), void *context);
void *PyGILState_GetThisThreadState(void);
void Py_DecRef(PyObject *object);
void PyErr_Clear(void);
PyObject *Py_BuildValue(const char *format, ...);
int PyArg_Parse(PyObject *object, const char *format, ...);
int PyArg_ParseTuple(PyObject *tuple, const char *format, ...);
PyObject *PyObject_CallMethod(PyObject *object, const char *name, const char *format, ...);
PyObject *PyObject_GetAttrString(PyObject *object, const char *name);
PyObject *PyImport_AddModule(const char *name);
PyObject *PySys_GetObject(const char *name);
PyObject *PyDict_GetItemString(PyObject *dictionary, const char *key);
PyObject *PyList_GetItem(PyObject *list, ssize_t index);
int PyList_Append(PyObject *list, PyObject *item);
long long PyLong_AsLongLong(PyObject *number);
PyObject *PyCapsule_New(void *pointer, const char *name, void (*destructor)(PyObject *));
PyObject *PyCFunction_NewEx(struct method_definition *definition, PyObject *self, PyObject *module);

static const struct adapter_host *host;
static struct runtime_report runtime;
static const char *unreadable = "the interpreter ended before it ran any code";
static uint64_t collections[GENERATIONS], collections_at_fork, collected, uncollectable;
static uint64_t pause_start_ns;
static struct pauses pauses;
static struct allocator allocators[PYMEM_DOMAIN_OBJ + 1];
static uint64_t allocated_bytes; /* the interpreter's lock guards it */
static const char *uncounted = NEEDS_DEEP;

static uint64_t member(PyObject *dictionary, const char *key)
{
    PyObject *value = PyDict_GetItemString(dictionary, key);
    return value ? (uint64_t)PyLong_AsLongLong(value) : 0;
}

static void add_results(PyObject *results, uint64_t generation, uint64_t count)
{
    collections[generation < GENERATIONS ? generation : GENERATIONS - 1] += count;
    collected += member(results, "collected");
    uncollectable += member(results, "uncollectable");
}

static PyObject *on_collection(PyObject *self, PyObject *arguments)
{
    (void)self;
    const char *phase;
    PyObject *results;
    if (!PyArg_ParseTuple(arguments, "sO", &phase, &results))
        return NULL;
    if (strcmp(phase, "start") == 0) {
        pause_start_ns = monotonic_ns();
    } else if (pause_start_ns) {
        pauses_add(&pauses, monotonic_ns() - pause_start_ns);
        add_results(results, member(results, "generation"), 1);
    }
    return Py_BuildValue("");
}

static void on_callback_freed(PyObject *capsule)
{
    (void)capsule;
    if (Py_IsInitialized())
        unreadable = "the program emptied gc.callbacks";
}

/* An import would show in sys.modules and under -X importtime, so the module is made by hand. */
static PyObject *create_gc_module(void)
{
    PyObject *importlib = PyImport_AddModule("_frozen_importlib"), *imp = PyImport_AddModule("_imp");
    PyObject *spec = importlib && imp ? PyObject_CallMethod(importlib, "ModuleSpec", "ss", "gc", NULL) : NULL;
    PyObject *module = spec ? PyObject_CallMethod(imp, "create_builtin", "O", spec) : NULL;
    if (module)
        Py_DecRef(PyObject_CallMethod(imp, "exec_builtin", "O", module));
    Py_DecRef(spec);
    return module;
}

static bool add_callback(PyObject *gc)
{
    static struct method_definition definition = {"assay", on_collection, METH_VARARGS, NULL};
    PyObject *callbacks = PyObject_GetAttrString(gc, "callbacks");
    PyObject *capsule = callbacks ? PyCapsule_New(&definition, NULL, on_callback_freed) : NULL;
    PyObject *callback = capsule ? PyCFunction_NewEx(&definition, capsule, NULL) : NULL;
    PyObject *so_far = callback ? PyObject_CallMethod(gc, "get_stats", NULL) : NULL;
    bool added = so_far && PyList_Append(callbacks, callback) == 0;
    for (int generation = 0; added && generation < GENERATIONS; generation++) {
        PyObject *results = PyList_GetItem(so_far, generation);
        if (results)
            add_results(results, generation, member(results, "collections"));
    }
    Py_DecRef(so_far);
    Py_DecRef(callback);
    Py_DecRef(capsule);
    Py_DecRef(callbacks);
    return added;
}

static void *counting_malloc(void *context, size_t size)
{
    struct allocator *next = context;
    allocated_bytes += size;
    return next->malloc(next->context, size);
}

static void *counting_calloc(void *context, size_t count, size_t size)
{
    struct allocator *next = context;
    allocated_bytes += count * size;
    return next->calloc(next->context, count, size);
}

/* A block that stays in place is not a new allocation. */
static void *counting_realloc(void *context, void *memory, size_t size)
{
    struct allocator *next = context;
    void *moved = next->realloc(next->context, memory, size);
    allocated_bytes += moved != memory ? size : 0;
    return moved;
}

static void counting_free(void *context, void *memory)
{
    struct allocator *next = context;
    next->free(next->context, memory);
}

static void count_allocations(const char *abi_flags)
{
    void (*get)(int, struct allocator *) = symbol_exported("PyMem_GetAllocator");
    void (*set)(int, struct allocator *) = symbol_exported("PyMem_SetAllocator");
    uncounted = !get || !set || strchr(abi_flags, 't') ? "this build's allocators cannot be hooked" : NULL;
    for (int domain = PYMEM_DOMAIN_MEM; !uncounted && domain <= PYMEM_DOMAIN_OBJ; domain++) {
        get(domain, &allocators[domain]);
        set(domain, &(struct allocator){&allocators[domain], counting_malloc, counting_calloc,
                                        counting_realloc, counting_free});
    }
}

static int attach(void *unused)
{
    (void)unused;
    PyObject *gc = create_gc_module(); /* never released: -v would print a line for that */
    unreadable = gc && add_callback(gc) ? NULL : "this version has no gc.callbacks";
    PyErr_Clear();

    static char abi_flags[8];
    const char *text;
    PyObject *flags = PySys_GetObject("abiflags");
    if (flags && PyArg_Parse(flags, "s", &text))
        snprintf(abi_flags, sizeof abi_flags, "%s", text);
    PyErr_Clear();
    if (host->deep && !unreadable)
        count_allocations(abi_flags);
    facts_flag(&runtime.settings, "debug_build", strchr(abi_flags, 'd'));
    facts_flag(&runtime.settings, "free_threaded", strchr(abi_flags, 't'));
    host->send_runtime(&runtime);
    return 0;
}

/* An interpreter that starts sets up signals and streams. That is the first moment for a pending call. */
static void notice_start(void)
{
    static bool noticed;
    if (noticed || !PyGILState_GetThisThreadState())
        return;
    noticed = true;
    if (runtime.version[0] >= '3')
        Py_AddPendingCall(attach, NULL);
    else
        unreadable = "this version has no gc.callbacks", host->send_runtime(&runtime);
}

static int on_sigaction(int signal_number, const struct sigaction *action, struct sigaction *old)
{
    notice_start();
    return sigaction(signal_number, action, old);
}

static int on_isatty(int fd)
{
    notice_start();
    return isatty(fd);
}

static void start(const struct adapter_host *shim)
{
    static char version[32], compiler[128];
    host = shim;
    const char *banner = Py_GetVersion(); /* it lies in the module that holds the interpreter */
    sscanf(banner, "%31s", version);
    runtime.version = version;
    sscanf(Py_GetCompiler(), " [%127[^]]", compiler);
    facts_text(&runtime.settings, "compiler", compiler);
    struct module module;
    if (module_find(&module, banner))
        facts_flag(&runtime.settings, "shared_library", module.path[0]);
    redirect_import(banner, "sigaction", on_sigaction);
    redirect_import(banner, "isatty", on_isatty);
}

static uint64_t all_collections(void)
{
    return collections[0] + collections[1] + collections[2];
}

static void forked(void)
{
    collections_at_fork = all_collections();
    pauses = (struct pauses){0};
    allocated_bytes = 0;
}

static void finish(struct gc_report *report)
{
    report->missing = unreadable;
    report->figures.collections = MEASURED(all_collections() - collections_at_fork);
    report->figures.pause_total_ns = MEASURED(pauses.total_ns);
    report->figures.pause_max_ns = MEASURED(pauses.max_ns);
    report->figures.allocated_bytes = MEASURED_IF(!uncounted, allocated_bytes, uncounted);
    report->figures.peak_heap_bytes = MISSING("CPython keeps no size of its heap");
    static const char *const keys[] = {"gen0_collections", "gen1_collections", "gen2_collections"};
    for (int generation = 0; generation < GENERATIONS; generation++)
        facts_count(&report->native, keys[generation], collections[generation]);
    facts_count(&report->native, "collected", collected);
    facts_count(&report->native, "uncollectable", uncollectable);
}

const struct adapter assay_adapter = {start, forked, finish};

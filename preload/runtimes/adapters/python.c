/* CPython: a C function among the collector's callbacks counts and times collections. The program is given
 * another list as gc.callbacks, whose functions that one calls. Under --gc=deep, a hook on the object
 * allocators counts bytes. */
#include "common/base/clock.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/module.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/symbols.h"
#include "preload/runtimes/support/tally.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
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

/* PyModuleDef, after the header that every object has. */
struct module_definition {
    void *initialize;
    ssize_t index;
    PyObject *first_copy; /* of its dictionary, from which later imports are made before 3.10 */
    const char *name, *documentation;
    ssize_t state_bytes;
    void *methods;
    struct module_slot {
        int kind;
        int (*function)(PyObject *module);
    } * slots;
};

/* In words: where a type says that its objects keep their vectorcall, and where a C function does. */
enum { TYPE_VECTORCALL_OFFSET = 7, FUNCTION_VECTORCALL = 6, PLAIN_HEADER_BYTES = 16 };
enum { MODULE_EXEC_SLOT = 2, METH_VARARGS = 1, PYMEM_DOMAIN_MEM = 1, PYMEM_DOMAIN_OBJ = 2, GENERATIONS = 3 };

const char *Py_GetVersion(void);
const char *Py_GetCompiler(void);
int Py_AddPendingCall(int (*function)(void *), void *context);
void *PyGILState_GetThisThreadState(void);
void Py_DecRef(PyObject *object);
void PyErr_Clear(void);
int PyArg_Parse(PyObject *object, const char *format, ...);
PyObject *PyObject_CallMethod(PyObject *object, const char *name, const char *format, ...);
PyObject *PyObject_GetAttrString(PyObject *object, const char *name);
PyObject *PyImport_AddModule(const char *name);
PyObject *PySys_GetObject(const char *name);
PyObject *PyDict_GetItemString(PyObject *dictionary, const char *key);
PyObject *PyList_GetItem(PyObject *list, ssize_t index);
int PyList_Append(PyObject *list, PyObject *item);
long long PyLong_AsLongLong(PyObject *number);
PyObject *PyList_New(ssize_t size);
ssize_t PyList_Size(PyObject *list);
PyObject *PyTuple_GetItem(PyObject *tuple, ssize_t index);
int PyDict_Next(PyObject *dictionary, ssize_t *position, PyObject **key, PyObject **value);
int PyDict_SetItemString(PyObject *dictionary, const char *key, PyObject *value);
PyObject *PyCapsule_New(void *pointer, const char *name, void (*destructor)(PyObject *));
void PyDict_Clear(PyObject *dictionary);
PyObject *PyModule_GetDict(PyObject *module);
char *PyModule_GetDef(PyObject *module);
PyObject *PyObject_CallFunctionObjArgs(PyObject *function, ...);
void PyErr_WriteUnraisable(PyObject *culprit);
void PyObject_GC_UnTrack(void *object);
int PyUnicode_CompareWithASCIIString(PyObject *text, const char *other);
void Py_IncRef(PyObject *object);
extern PyObject PyBaseObject_Type, _Py_NoneStruct;
extern const ssize_t PyCFunction_Type[];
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
static PyObject *real_callbacks, *programs_callbacks;
static int (*exec_gc_module)(PyObject *module);
static void (*format_unraisable)(const char *format, ...); /* where the collector uses it */
static bool results_are_ordered; /* from 3.6 on: generation, collected, uncollectable */

static uint64_t member(PyObject *dictionary, const char *key)
{
    PyObject *value = PyDict_GetItemString(dictionary, key);
    return value ? (uint64_t)PyLong_AsLongLong(value) : 0;
}

static uint64_t all_collections(void)
{
    return collections[0] + collections[1] + collections[2];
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

static void publish(void)
{
    static struct gc_report report;
    report.native.count = 0;
    finish(&report);
    host->publish(&report);
}

/* Looking a key up makes a string of it, which would cost more than all the rest. */
static void add_results(PyObject *results)
{
    static const char *const keys[] = {"generation", "collected", "uncollectable"};
    uint64_t values[3] = {0};
    ssize_t position = 0;
    for (size_t i = 0; i < 3; i++) {
        PyObject *value;
        if (!results_are_ordered)
            values[i] = member(results, keys[i]);
        else if (PyDict_Next(results, &position, NULL, &value))
            values[i] = (uint64_t)PyLong_AsLongLong(value);
    }
    collections[values[0] < GENERATIONS ? values[0] : GENERATIONS - 1]++;
    collected += values[1];
    uncollectable += values[2];
}

/* As the collector does it: a callback may change the list, and its exception is only printed. */
static void call_programs_callbacks(PyObject *phase, PyObject *results)
{
    for (ssize_t i = 0; i < PyList_Size(programs_callbacks); i++) {
        PyObject *callback = PyList_GetItem(programs_callbacks, i);
        Py_IncRef(callback);
        PyObject *result = PyObject_CallFunctionObjArgs(callback, phase, results, NULL);
        if (!result && format_unraisable)
            format_unraisable("Exception ignored while calling GC callback %R", callback);
        else if (!result)
            PyErr_WriteUnraisable(callback);
        Py_DecRef(result);
        Py_DecRef(callback);
    }
}

static PyObject *on_collection(PyObject *function, PyObject *const *arguments)
{
    (void)function;
    bool starts = PyUnicode_CompareWithASCIIString(arguments[0], "start") == 0;
    if (!starts && pause_start_ns) {
        pauses_add(&pauses, monotonic_ns() - pause_start_ns);
        add_results(arguments[1]);
        publish();
    }
    call_programs_callbacks(arguments[0], arguments[1]);
    if (starts)
        pause_start_ns = monotonic_ns();
    Py_IncRef(&_Py_NoneStruct);
    return &_Py_NoneStruct;
}

static PyObject *on_collection_with_tuple(PyObject *self, PyObject *tuple)
{
    return on_collection(self, (PyObject *[]){PyTuple_GetItem(tuple, 0), PyTuple_GetItem(tuple, 1)});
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

/* Another interpreter of the process has a list of its own, which is left alone. */
static void show_programs_list(PyObject *dictionary)
{
    if (PyDict_GetItemString(dictionary, "callbacks") == real_callbacks)
        PyDict_SetItemString(dictionary, "callbacks", programs_callbacks);
}

static int on_exec_gc_module(PyObject *module)
{
    int result = exec_gc_module(module);
    if (result == 0 && real_callbacks)
        show_programs_list(PyModule_GetDict(module));
    return result;
}

static void hide_from_imports(PyObject *gc, size_t header_bytes)
{
    char *object = PyModule_GetDef(gc);
    show_programs_list(PyModule_GetDict(gc));
    if (!object)
        return;
    struct module_definition *definition = (void *)(object + header_bytes);
    if (!definition->slots && definition->first_copy)
        show_programs_list(definition->first_copy);
    for (struct module_slot *slot = definition->slots; slot && slot->kind; slot++) {
        if (slot->kind == MODULE_EXEC_SLOT && !exec_gc_module) {
            exec_gc_module = slot->function;
            slot->function = on_exec_gc_module;
        }
    }
    /* This copy of the module is nobody's, and its functions would show in gc.get_objects(). */
    if (definition->slots)
        PyDict_Clear(PyModule_GetDict(gc));
}

/* The interpreter is being taken down, and another may follow it. */
static void on_callback_freed(PyObject *capsule)
{
    (void)capsule;
    real_callbacks = NULL;
    Py_DecRef(programs_callbacks);
}

/* The usual way to call a C function counts as recursion, and at the limit would print an error. */
static void call_directly(PyObject *function)
{
    if (PyCFunction_Type[TYPE_VECTORCALL_OFFSET] == FUNCTION_VECTORCALL * sizeof(void *))
        ((void **)function)[FUNCTION_VECTORCALL] = on_collection;
}

static bool add_callback(PyObject *gc, long minor_version)
{
    static struct method_definition definition = {"assay", on_collection_with_tuple, METH_VARARGS, NULL};
    PyObject *header = PyObject_GetAttrString(&PyBaseObject_Type, "__basicsize__");
    real_callbacks = header ? PyObject_GetAttrString(gc, "callbacks") : NULL;
    programs_callbacks = real_callbacks ? PyList_New(0) : NULL;
    PyObject *so_far = programs_callbacks ? PyObject_CallMethod(gc, "get_stats", NULL) : NULL;
    PyObject *capsule = so_far ? PyCapsule_New(&definition, NULL, on_callback_freed) : NULL;
    PyObject *callback = capsule ? PyCFunction_NewEx(&definition, capsule, NULL) : NULL;
    PyObject *callbacks = real_callbacks;
    bool added = callback && PyList_Append(callbacks, callback) == 0;
    for (int generation = 0; added && generation < PyList_Size(so_far) && generation < GENERATIONS;
         generation++) {
        PyObject *results = PyList_GetItem(so_far, generation);
        collections[generation] += member(results, "collections");
        collected += member(results, "collected");
        uncollectable += member(results, "uncollectable");
    }
    if (added) {
        size_t header_bytes = (size_t)PyLong_AsLongLong(header);
        if (minor_version >= 8 && header_bytes == PLAIN_HEADER_BYTES)
            call_directly(callback);
        if (minor_version >= 8) {
            PyObject_GC_UnTrack(callbacks);
            PyObject_GC_UnTrack(callback);
        }
        hide_from_imports(gc, header_bytes);
    }
    PyObject *const held[] = {so_far, callback, capsule, callbacks, header};
    for (size_t i = 0; i < sizeof held / sizeof(PyObject *); i++)
        Py_DecRef(held[i]);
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
    long minor_version = strtol(runtime.version + strlen("3."), NULL, 10);
    results_are_ordered = minor_version >= 6;
    format_unraisable = minor_version >= 14 ? symbol_exported("PyErr_FormatUnraisable") : NULL;
    unreadable = gc && add_callback(gc, minor_version) ? NULL : "this version has no gc.callbacks";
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
    publish();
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

static void forked(void)
{
    collections_at_fork = all_collections();
    pauses = (struct pauses){0};
    allocated_bytes = 0;
    publish();
}

const struct adapter assay_adapter = {start, forked, finish};

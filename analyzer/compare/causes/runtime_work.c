/* Tables of the names that runtimes give to their entry points and threads. */
#include "analyzer/compare/causes/runtime_work.h"

#include "common/base/text.h"

/* Each list is of prefixes, and each of those ends with a bar. */
static const char *const functions_by_work[] = {
    [WORK_COLLECTING] =
        "runtime.gcBgMarkWorker|runtime.bgsweep|runtime.bgscavenge|runtime.gcAssistAlloc|"
        "runtime.gcDrain|runtime.gcStart|caml_call_gc|caml_garbage_collection|caml_minor_collection|"
        "caml_empty_minor_heap|caml_major_collection_slice|caml_gc_dispatch|gc_collect_main|"
        "v8::internal::Heap::CollectGarbage|v8::internal::ConcurrentMarking|v8::internal::Scavenger|"
        "v8::internal::Sweeper|v8::internal::PageEvacuationJob|v8::internal::ArrayBufferSweeper|"
        "WKS::GCHeap::GarbageCollect|SVR::GCHeap::GarbageCollect|GarbageCollect|",
    [WORK_COMPILING] =
        "CompileBroker::compiler_thread_loop|v8::internal::OptimizingCompileDispatcher|"
        "v8::internal::OptimizingCompileTaskExecutor|v8::internal::maglev::MaglevConcurrent|"
        "v8::internal::OptimizedCompilationJob::ExecuteJob|v8::internal::baseline::Concurrent|",
    [WORK_ALLOCATING] = "runtime.mallocgc|MemAllocator::allocate|OptoRuntime::new_|Runtime1::new_|JIT_New|",
    [WORK_LOADING_CLASSES] = "SystemDictionary::resolve|InstanceKlass::link_class|InstanceKlass::initialize|"
                             "JVM_DefineClass|",
};

static const char *const threads_by_role[RUNTIME_THREADS] = {
    [THREAD_COLLECTS] = "GC Thread#|G1 |VM Thread|ZWorker|ZDriver|Shenandoah |.NET BGC|.NET Server GC|",
    [THREAD_COMPILES] = "C1 CompilerThre|C2 CompilerThre|JVMCI|.NET Tiered|",
};

static bool starts_with_any(const char *name, const char *prefixes)
{
    for (const char *end; prefixes && (end = strchr(prefixes, '|')); prefixes = end + 1)
        if (strncmp(name, prefixes, (size_t)(end - prefixes)) == 0)
            return true;
    return false;
}

enum runtime_work work_of_function(const struct function *function)
{
    for (size_t work = 0; function->owner != OWNER_USER && work < COUNT_OF(functions_by_work); work++)
        if (starts_with_any(function->short_name, functions_by_work[work]))
            return (enum runtime_work)work;
    return WORK_OTHER;
}

enum thread_role role_of_function(const struct function *function)
{
    enum runtime_work work = work_of_function(function);
    return work == WORK_COLLECTING  ? THREAD_COLLECTS
           : work == WORK_COMPILING ? THREAD_COMPILES
                                    : THREAD_RUNS_PROGRAM;
}

enum thread_role role_of_thread(const char *name)
{
    enum thread_role role = 0;
    while (role < RUNTIME_THREADS && !(name && starts_with_any(name, threads_by_role[role])))
        role++;
    return role;
}

bool function_is_module(const struct function *function)
{
    return function->file && starts_with_any(function->name, "<module>|<top (required)>|<main>|(top level|");
}

char *module_name_of(const struct function *function)
{
    static const char *const roots[] = {"/site-packages/", "/dist-packages/", "/node_modules/",
                                        "/nodejs/",        "<frozen ",        "node:"};
    static const char *const folder_files[] = {"/__init__", "/index"};
    char *path = xstrdup(function->file),
         *end = strpbrk(path_base_name(path), text_ends_with(path, ">") ? ">" : ".");
    if (end)
        *end = '\0';
    for (size_t i = 0; i < COUNT_OF(folder_files); i++)
        if (text_ends_with(path, folder_files[i]))
            *strrchr(path, '/') = '\0';
    const char *name = path_base_name(path), *library = strstr(path, "/lib/python3");
    library = library ? strchr(library + strlen("/lib/"), '/') : NULL;
    name = library ? library + 1 : name;
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        for (const char *at = path; (at = strstr(at, roots[i]));)
            name = at += strlen(roots[i]);
    char *module = xstrdup(name);
    for (char *at = module; text_ends_with(function->file, ".py") && (at = strchr(at, '/'));)
        *at = '.';
    free(path);
    return module;
}

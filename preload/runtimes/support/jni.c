/* Calls JNI and JVMTI by the positions that their specifications give each function and event. */
#include "preload/runtimes/support/jni.h"

#include "common/base/error.h"
#include "preload/runtimes/module.h"
#include "preload/runtimes/support/redirect.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

typedef void *const **jni;

enum { VM_DETACH_THREAD = 5, VM_GET_ENV = 6, VM_FUNCTIONS = 8, JNI_VERSION_1_2 = 0x10002 };
enum { JNI_THROW = 13, JNI_EXCEPTION_OCCURRED = 15, JNI_EXCEPTION_CLEAR = 17 };
enum { JVMTI_SET_EVENT_MODE = 1, JVMTI_SET_CALLBACKS = 121, JVMTI_ADD_CAPABILITIES = 141 };
enum { EVENT_VM_DEATH = 51, EVENT_GC_START = 81, EVENT_GC_FINISH = 82 };
enum { JVMTI_VERSION_1_2 = 0x30010200, CAPABILITY_GC_EVENTS = 31 };

static void *environment_of(java_vm vm, int version)
{
    int (*get)(java_vm, void **, int) = (*vm)[VM_GET_ENV];
    void *environment;
    return get(vm, &environment, version) == 0 ? environment : NULL;
}

jvmti jni_tool(java_vm vm)
{
    return environment_of(vm, JVMTI_VERSION_1_2);
}

bool jni_enable(jvmti tool, uint32_t capabilities, void *const *callbacks, int count)
{
    int (*add_capabilities)(jvmti, void *) = (*tool)[JVMTI_ADD_CAPABILITIES];
    int (*set_callbacks)(jvmti, const void *, int) = (*tool)[JVMTI_SET_CALLBACKS];
    int (*set_mode)(jvmti, int, int, void *, ...) = (*tool)[JVMTI_SET_EVENT_MODE];
    bool ok = add_capabilities(tool, (uint32_t[4]){capabilities}) == 0 &&
              set_callbacks(tool, callbacks, count * (int)sizeof *callbacks) == 0;
    for (int i = 0; ok && i < count; i++)
        ok = !callbacks[i] || set_mode(tool, true, JVMTI_FIRST_EVENT + i, NULL) == 0;
    return ok;
}

bool jni_subscribe(java_vm vm, void (*pause_begins)(void), void (*pause_ends)(void), void (*vm_ends)(void))
{
    jvmti tool = jni_tool(vm);
    void *callbacks[] = {[EVENT_VM_DEATH - JVMTI_FIRST_EVENT] = vm_ends,
                         [EVENT_GC_START - JVMTI_FIRST_EVENT] = pause_begins,
                         [EVENT_GC_FINISH - JVMTI_FIRST_EVENT] = pause_ends};
    return tool && jni_enable(tool, 1U << CAPABILITY_GC_EVENTS, callbacks, COUNT_OF(callbacks));
}

/* libjvm lies one folder below the JDK's other libraries. */
static void *open_jdk_library(java_vm vm, const char *name)
{
    struct module jvm;
    char path[PATH_MAX];
    const char *slash = module_find(&jvm, vm) ? strrchr(jvm.path, '/') : NULL;
    if (!slash)
        return NULL;
    snprintf(path, sizeof path, "%.*s/../%s", (int)(slash - jvm.path), jvm.path, name);
    return dlopen(path, RTLD_LAZY);
}

static struct {
    void (*last_chance)(bool exiting);
    void (*halt)(int status);
    int (*detach)(java_vm vm);
    pthread_t main_thread;
} ending;

static void on_halt(int status)
{
    ending.last_chance(true);
    ending.halt(status);
}

/* An exception that `main` left is still pending, and no JNI call may be made until it is put aside. */
static void after_main(jni environment)
{
    void *(*occurred)(jni) = (*environment)[JNI_EXCEPTION_OCCURRED];
    void (*clear)(jni) = (*environment)[JNI_EXCEPTION_CLEAR];
    int (*rethrow)(jni, void *) = (*environment)[JNI_THROW];
    void *exception = occurred(environment);
    clear(environment);
    ending.last_chance(false);
    if (exception)
        rethrow(environment, exception);
}

static int on_detach(java_vm vm)
{
    jni environment = environment_of(vm, JNI_VERSION_1_2);
    if (environment && pthread_equal(pthread_self(), ending.main_thread))
        after_main(environment);
    return ending.detach(vm);
}

void jni_on_exit(java_vm vm, void (*last_chance)(bool exiting))
{
    static void *functions[VM_FUNCTIONS];
    ending.last_chance = last_chance;
    ending.main_thread = pthread_self();
    ending.detach = (*vm)[VM_DETACH_THREAD];
    memcpy(functions, *vm, sizeof functions);
    functions[VM_DETACH_THREAD] = on_detach;
    *vm = functions;

    void *library = open_jdk_library(vm, "libjava.so");
    void *caller = library ? dlsym(library, "Java_java_lang_Shutdown_halt0") : NULL;
    if (caller && (ending.halt = dlsym(library, "JVM_Halt")))
        redirect_import(caller, "JVM_Halt", on_halt);
}

/* Calls ThreadMXBean's native half directly, which spares loading its classes. */
int64_t jni_allocated_bytes(java_vm vm)
{
    void *environment = environment_of(vm, JNI_VERSION_1_2);
    void *library = environment ? open_jdk_library(vm, "libmanagement.so") : NULL;
    int (*on_load)(java_vm, void *) = library ? dlsym(library, "JNI_OnLoad") : NULL;
    int64_t (*total)(void *, void *) =
        on_load ? dlsym(library, "Java_sun_management_ThreadImpl_getTotalThreadAllocatedMemory") : NULL;
    return total && on_load(vm, NULL) > 0 ? total(environment, NULL) : -1;
}

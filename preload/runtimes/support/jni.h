/* The little that the JVM's adapter needs of JNI and JVMTI, so that building it takes no JDK. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A JavaVM and a jvmtiEnv: each a pointer to a pointer to a table of functions. */
typedef void *const **java_vm, *const **jvmti;

struct vm_arguments {
    int32_t version, count;
    struct vm_option {
        const char *text;
        void *extra;
    } * options;
    uint8_t ignore_unrecognized;
};

enum { JVMTI_FIRST_EVENT = 50 };

/* A new JVMTI environment, or NULL. */
jvmti jni_tool(java_vm vm);

/* Adds the first 32 capabilities, and turns on each event, from the first, whose callback is not NULL. */
bool jni_enable(jvmti tool, uint32_t capabilities, void *const *callbacks, int count);

/* Has JVMTI call the first two around each pause, when nothing may call into the JVM, and the last on a
 * Java thread as the JVM ends. */
bool jni_subscribe(java_vm vm, void (*pause_begins)(void), void (*pause_ends)(void), void (*vm_ends)(void));

/* Without JVMTI: calls `last_chance` on a Java thread, at System.exit and as the launcher lets go of the
 * thread that ran `main`. Other threads may go on after the second. */
void jni_on_exit(java_vm vm, void (*last_chance)(bool exiting));

/* The bytes that all threads have allocated, or -1. Call it on a Java thread. */
int64_t jni_allocated_bytes(java_vm vm);

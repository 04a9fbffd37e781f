/* Lists the methods that a JVM compiles, with their lines and what was inlined in them, in a jitdump. */
#pragma once

#include "preload/runtimes/support/jni.h"

/* Creates the file, and has JVMTI add to it from now on. `path` must last. */
bool jvm_code_record(java_vm vm, const char *path);

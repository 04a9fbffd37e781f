/* Lists of CPUs. */
#pragma once

#include "common/base/vec.h"

#define SYSFS_ROOT "/sys"

typedef VEC(int) cpu_list;

/* Appends the CPUs of a list such as "0-3,8". */
MUST_CHECK bool cpu_list_parse(const char *text, cpu_list *cpus);
void cpu_list_online(cpu_list *cpus);

/* The CPU's name on x86-64. /proc/cpuinfo has it too, but some kernels sleep 10 ms to write that. */
#include "launcher/host/conditions.h"

#include <cpuid.h>
#include <stdio.h>
#include <string.h>

#define BRAND_LEAF 0x80000002U

void cpu_name(char name[CPU_NAME_BYTES])
{
    unsigned words[13] = {0};
    for (unsigned *word = words, leaf = BRAND_LEAF; leaf < BRAND_LEAF + 3; leaf++, word += 4)
        __cpuid(leaf, word[0], word[1], word[2], word[3]);
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    int length = (int)strlen(brand);
    while (length && brand[length - 1] == ' ')
        length--;
    snprintf(name, CPU_NAME_BYTES, "%.*s", length, brand);
}

/* Tells whether a variable of the environment is one of a list. It needs no library. */
#pragma once

#include <stdbool.h>

/* Those that tune a program with no other runtime. */
#define NATIVE_VARIABLES "MALLOC_ GLIBC_TUNABLES="

/* `prefixes` has spaces between them, as in "RUBY_GC_ RUBYOPT="; `entry` is NAME=VALUE. */
static inline bool runtime_variables_include(const char *prefixes, const char *entry)
{
    for (const char *at = prefixes; *at; at += *at == ' ') {
        for (const char *c = entry; *at && *at != ' ' && *at == *c; c++)
            at++;
        if (!*at || *at == ' ')
            return true;
        while (*at && *at != ' ')
            at++;
    }
    return false;
}

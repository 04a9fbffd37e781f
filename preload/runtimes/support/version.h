/* Recognises the version numbers that runtimes keep as text. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* True for text that starts as "5.3.0" or "10.0.1" does. */
static inline bool looks_like_version(const char *text)
{
    for (int part = 0; part < 3; part++) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || (part < 2 && text[digits] != '.'))
            return false;
        text += digits + 1;
    }
    return true;
}

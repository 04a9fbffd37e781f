/* Finds the source of a Java class, of which its class file has only the base name. */
#pragma once

#include "common/base/map.h"

/* A zeroed one has nowhere to look. */
struct java_sources {
    string_list folders; /* the likeliest first */
    struct string_pool asked;
    string_list found; /* numbered as `asked` is */
};

/* `class_path` may be relative to `working_folder`. */
struct java_sources java_sources_near(const char *working_folder, const char *class_path);
void java_sources_free(struct java_sources *sources);

/* The absolute path of a file such as "com/shop/Cart.java", or else that itself. It lasts as `sources` does.
 */
NEVER_NULL const char *java_source_path(struct java_sources *sources, const char *file);

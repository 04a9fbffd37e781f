/* Keeps secrets out of a recording. Even a runtime's options can carry one, as in -Dhttp.proxyPassword=... */
#pragma once

#include "common/wire/value.h"

bool name_is_of_secret(const char *name);

/* Packs words, of which each NAME=VALUE that names a secret loses its value. So does `key`, if it names one.
 */
void pack_without_secrets(struct packer *p, const char *key, const char *words);

/* Copies a map, with each of its strings packed that way. */
void pack_map_without_secrets(struct packer *p, const char *key, const wire_value *map);

/* The conditions of a run that can change its figures. */
#pragma once

#include "common/wire/pack.h"

/* Adds host.*, limit.* and cgroup.* to the open map. What this machine does not tell is left out;
 * `briefly`, so are the settings and cgroup limits, which take a file each. */
void conditions_pack_machine(struct packer *p, bool briefly);

/* Adds PREFIX.NAME for each variable that tunes a runtime. Recordings get uploaded and environments hold
 * secrets, so of all the others only the names are kept. */
void conditions_pack_tuning(struct packer *p, const char *prefix, char *const *environment);
void conditions_pack_other_names(struct packer *p, const char *key, char *const *environment);

enum { CPU_NAME_BYTES = 64 };
void cpu_name(char name[CPU_NAME_BYTES]);

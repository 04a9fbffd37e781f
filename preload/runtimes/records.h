/* Turns an adapter's reports into the records that docs/format.md describes. */
#pragma once

#include "preload/runtimes/adapter.h"
#include "preload/runtimes/detect.h"

/* True for an environment's entry that tunes the runtime. */
bool tunes_runtime(const struct runtime_kind *kind, const char *entry);

void send_runtime_record(const struct runtime_kind *kind, const struct runtime_report *report,
                         char *const *environment);
void pack_gc_report(struct packer *p, const struct gc_report *report);
void send_gc_record(const struct gc_report *report);
void send_jit_file_record(const char *path, const char *format, bool remove);

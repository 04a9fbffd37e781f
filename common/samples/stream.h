/* What the weights of a stream of samples mean. */
#pragma once

#include "common/base/units.h"

enum weight_unit { WEIGHT_EVENTS, WEIGHT_NS, WEIGHT_BYTES, WEIGHT_UNITS };

extern const struct weight_unit_info {
    const char *name;      /* in recordings and JSON */
    const char *long_name; /* in pprof's format, and for the last two in speedscope's */
    struct human (*human)(double weight);
} weight_units[WEIGHT_UNITS];

enum stream_kind {
#define KIND(id, name, unit, quantity, option) STREAM_##id,
#include "common/samples/kinds.def"
#undef KIND
    STREAM_KINDS
};

extern const struct stream_kind_info {
    const char *name;
    enum weight_unit unit;
    const char *quantity, *option;
} stream_kinds[STREAM_KINDS];

/* The language of the last frame of a wait or an idling, which names what it was for: "[lock]". */
#define WAIT_LANGUAGE "wait"

/* STREAM_KINDS and WEIGHT_UNITS for a name that is not known. */
enum stream_kind stream_kind_named(const char *name);
enum weight_unit weight_unit_named(const char *name);

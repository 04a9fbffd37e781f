/* The tables of kinds and units. */
#include "common/samples/stream.h"

#include "common/base/text.h"

const struct weight_unit_info weight_units[WEIGHT_UNITS] = {
    [WEIGHT_EVENTS] = {"events", "count", human_count},
    [WEIGHT_NS] = {"ns", "nanoseconds", human_ns},
    [WEIGHT_BYTES] = {"bytes", "bytes", human_bytes},
};

const struct stream_kind_info stream_kinds[STREAM_KINDS] = {
#define KIND(id, name, unit, quantity, option) {name, unit, quantity, option},
#include "common/samples/kinds.def"
#undef KIND
};

enum stream_kind stream_kind_named(const char *name)
{
    enum stream_kind kind = 0;
    while (kind < STREAM_KINDS && !text_equal(stream_kinds[kind].name, name))
        kind++;
    return kind;
}

enum weight_unit weight_unit_named(const char *name)
{
    enum weight_unit unit = 0;
    while (unit < WEIGHT_UNITS && !text_equal(weight_units[unit].name, name))
        unit++;
    return unit;
}

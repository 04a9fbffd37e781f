/* Numbers as printf spells them, for outputs of so many rows that printf would take most of the time. */
#pragma once

#include "common/base/buffer.h"

#include <stdint.h>

void digits_append(struct buffer *out, int64_t number);

/* As "%.*f" and then `unit`, padded on the left to `width`. `sign` is "+", "-" or "", and `amount` is at
 * least 0 and below 2^63 when multiplied by ten for each of its `decimals`, which are at most 3. */
void digits_append_fixed(struct buffer *out, size_t width, const char *sign, double amount, int decimals,
                         const char *unit);

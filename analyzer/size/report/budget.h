/* A limit on a binary's size, or on its growth. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

enum size_figure { FIGURE_STRIPPED, FIGURE_FLASH, FIGURE_RAM, FIGURE_COUNT };

struct size_budget {
    enum size_figure figure;
    double amount; /* in bytes, or in percent */
    bool is_growth, is_percent;
};

/* Reads "250000", "244Ki", "+512" or "+1.5%", which may follow "flash=" or "ram=". */
MUST_CHECK bool size_budget_parse(struct size_budget *budget, const char *text, struct error *err);

/* The largest size that is within the budget. */
int64_t size_budget_limit_bytes(const struct size_budget *budget, int64_t base_bytes);

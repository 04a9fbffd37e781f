/* Reads size budgets. */
#include "analyzer/size/report/budget.h"

#include "common/base/text.h"

#include <strings.h>
#include <sys/param.h>

static const struct {
    const char *name;
    double bytes;
} units[] = {
    {"", 1},          {"B", 1},       {"%", 1},        {"K", 1 << 10},   {"Ki", 1 << 10},
    {"KiB", 1 << 10}, {"kB", 1e3},    {"M", 1 << 20},  {"Mi", 1 << 20},  {"MiB", 1 << 20},
    {"MB", 1e6},      {"G", 1 << 30}, {"Gi", 1 << 30}, {"GiB", 1 << 30}, {"GB", 1e9},
};

bool size_budget_parse(struct size_budget *budget, const char *text, struct error *err)
{
    const char *digits = text + (*text == '+');
    const char *unit = digits + strspn(digits, "0123456789.");
    char *number = xmemdup(digits, (size_t)(unit - digits));
    bool is_number = text_to_double(number, &budget->amount);
    free(number);
    budget->is_percent = text_equal(unit, "%");
    budget->is_growth = *text == '+' || budget->is_percent;
    for (size_t i = 0; is_number && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) == 0) {
            budget->amount *= units[i].bytes;
            return true;
        }
    }
    return fail(err,
                "--budget takes a size such as 250000 or 244Ki, or growth such as +512 or +1.5%%, not '%s'",
                text);
}

int64_t size_budget_limit_bytes(const struct size_budget *budget, int64_t base_bytes)
{
    double allowed = budget->is_percent ? (double)base_bytes * budget->amount / 100 : budget->amount;
    return (budget->is_growth ? base_bytes : 0) + (int64_t)MIN(allowed, 0x1p60);
}

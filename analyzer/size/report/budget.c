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

static bool parse_figure(struct size_budget *budget, const char *text, size_t length, struct error *err)
{
    static const char *const names[FIGURE_COUNT] = {"vm", "flash", "ram"};
    while (length && text[length - 1] == ' ')
        length--;
    for (budget->figure = 0; budget->figure < FIGURE_COUNT; budget->figure++)
        if (strlen(names[budget->figure]) == length && strncasecmp(text, names[budget->figure], length) == 0)
            return true;
    return fail(err, "--budget limits flash, ram or vm, not '%.*s'", (int)length, text);
}

bool size_budget_parse(struct size_budget *budget, const char *text, struct error *err)
{
    text += strspn(text, " ");
    const char *equals = strchr(text, '=');
    budget->figure = FIGURE_STRIPPED;
    if (equals && !parse_figure(budget, text, (size_t)(equals - text), err))
        return false;
    text = equals ? equals + 1 + strspn(equals + 1, " ") : text;
    const char *digits = text + (*text == '+');
    const char *unit =
        digits + strspn(digits, strncasecmp(digits, "0x", 2) ? "0123456789." : "0123456789abcdefABCDEFxX");
    char *number = xmemdup(digits, (size_t)(unit - digits));
    unit += strspn(unit, " ");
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

/* Orders and frees the reasons for a change. */
#include "analyzer/compare/why.h"

#include <math.h>
#include <string.h>

static double magnitude(double value)
{
    return isnan(value) ? 0 : fabs(value);
}

int function_change_size_order(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    int order = ORDER(magnitude(b->delta_bytes), magnitude(a->delta_bytes));
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : ORDER(a->match, b->match);
}

bool function_code_differs(const struct function_change *function)
{
    VEC_EACH (pair, &function->instructions)
        if (pair->differs)
            return true;
    return false;
}

int function_change_time_order(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    return ORDER(magnitude(b->delta_ns), magnitude(a->delta_ns)) ?: ORDER(fabs(b->head_count - b->base_count), fabs(a->head_count - a->base_count)) ?: function_change_size_order(left, right);
}

static void function_change_free(struct function_change *function)
{
    free(function->name);
    free(function->short_name);
    free(function->old_name);
    free(function->object);
    free(function->caller);
    free(function->short_caller);
    string_list_free(&function->short_pulled_in_by);
    string_list_free(&function->pulled_in_by);
    VEC_EACH (pair, &function->instructions) {
        free(pair->base);
        free(pair->head);
    }
    VEC_FREE(&function->instructions);
}

void cause_free(struct cause *cause)
{
    free(cause->subject);
    free(cause->text);
    free(cause->file);
    free(cause->diff);
    free(cause->through);
}

void why_free(struct why *why)
{
    VEC_EACH (function, &why->functions)
        function_change_free(function);
    VEC_EACH (cause, &why->causes)
        cause_free(cause);
    VEC_FREE(&why->functions);
    VEC_FREE(&why->causes);
    VEC_FREE(&why->parts);
    free(why->times_missing);
    free(why->sizes_missing);
    free(why->memory_missing);
}

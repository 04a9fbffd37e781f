/* Callgrind can keep whole stacks, but that took four times as long on CPython and wrote twenty times as
 * much. So a function's count is walked up its callers, and split among them while the parts are worth
 * telling apart. A part that is too small takes the heaviest way to a root, which many parts share. */
#include "launcher/simulate/call_paths.h"

#include <math.h>
#include <sys/param.h>

/* Parts of the dump's total: the least that is split, and the least that keeps its own address. */
enum { SPLIT_FROM = 5000, DETAILED_FROM = 20000, DEEPEST_SPLIT = 200 };

struct node {
    size_t first_call, calls; /* those that lead to it, once they are sorted by callee */
    struct call_step heaviest_caller;
    bool has_caller, rooted, on_path;
};

struct path {
    size_t first, count; /* in `steps` */
    double share, due;
};

struct walk {
    const struct callgrind_dump *dump;
    struct node *nodes;
    double least;
    VEC(struct call_step) upward, steps; /* the path being followed, innermost first; those that were found */
    VEC(struct path) paths;
    call_path_visitor *visit;
    void *context;
};

/* Ties go by address, since the order of functions in a dump differs from run to run. */
static int heaviest_first(const void *left, const void *right)
{
    const struct callgrind_call *a = left, *b = right;
    return ORDER(b->count, a->count)
               ?: ORDER(a->address, b->address) ?: ORDER(a->callee, b->callee) ?: ORDER(a->caller, b->caller);
}

static int by_callee(const void *left, const void *right)
{
    const struct callgrind_call *a = left, *b = right;
    return ORDER(a->callee, b->callee) ?: heaviest_first(left, right);
}

static int by_function(const void *left, const void *right)
{
    const struct callgrind_cost *a = left, *b = right;
    return ORDER(a->function, b->function) ?: ORDER(b->count, a->count) ?: ORDER(a->address, b->address);
}

/* The total, down to a power of two: two builds that differ a little then share out the rest alike. */
static uint64_t scale_of(const struct callgrind_dump *dump)
{
    return UINT64_C(1) << (63 - __builtin_clzll(dump->total | 1));
}

/* Grows a tree from the roots, by ever lighter calls. */
static void find_heaviest_callers(struct callgrind_dump *dump, struct node *nodes)
{
    for (size_t i = 0; i < dump->functions.count; i++)
        nodes[i].rooted = true;
    VEC_EACH (call, &dump->calls)
        nodes[call->callee].rooted = false;
    VEC_SORT(&dump->calls, heaviest_first);
    for (uint64_t lightest = scale_of(dump); lightest;) {
        bool grew = false;
        VEC_EACH (call, &dump->calls) {
            if (call->count < lightest)
                break;
            if (!nodes[call->caller].rooted || nodes[call->callee].rooted)
                continue;
            nodes[call->callee] = (struct node){
                .heaviest_caller = {call->caller, call->address}, .has_caller = true, .rooted = true};
            grew = true;
        }
        lightest /= grew ? 1 : 2;
    }
}

/* The last step is left for the instruction. */
static void end_path(struct walk *w, uint32_t outermost, double weight)
{
    size_t followed = w->upward.count;
    for (const struct node *node = &w->nodes[outermost]; node->has_caller;
         node = &w->nodes[node->heaviest_caller.function])
        VEC_PUSH(&w->upward, node->heaviest_caller);
    VEC_PUSH(&w->paths, {w->steps.count, w->upward.count + 1, weight, weight});
    for (size_t i = w->upward.count; i-- > 0;)
        VEC_PUSH(&w->steps, w->upward.items[i]);
    VEC_PUSH(&w->steps, {0});
    w->upward.count = followed;
}

static void split(struct walk *w, uint32_t function, double weight)
{
    struct node *node = &w->nodes[function];
    const struct callgrind_call *calls = w->dump->calls.items;
    size_t end = node->first_call + (w->upward.count < DEEPEST_SPLIT ? node->calls : 0);
    double all = 0, left = weight;
    node->on_path = true;
    for (size_t i = node->first_call; i < end && weight >= w->least; i++)
        all += w->nodes[calls[i].caller].on_path ? 0 : (double)calls[i].count;
    for (size_t i = node->first_call; i < end && all > 0; i++) {
        double part = weight * (double)calls[i].count / all;
        if (part < w->least)
            break;
        if (w->nodes[calls[i].caller].on_path)
            continue;
        VEC_PUSH(&w->upward, {calls[i].caller, calls[i].address});
        split(w, calls[i].caller, part);
        w->upward.count--;
        left -= part;
    }
    node->on_path = false;
    if (left >= 0.5 || !w->paths.count)
        end_path(w, function, left);
}

static void give(struct walk *w, struct path *path, const struct callgrind_cost *cost, uint64_t count)
{
    struct call_step *steps = w->steps.items + path->first;
    steps[path->count - 1] = (struct call_step){cost->function, cost->address};
    path->due -= (double)count;
    w->visit(w->context, steps, path->count, count);
}

/* What is too little to share out goes to the path that is furthest behind. */
static void share_out(struct walk *w, const struct callgrind_cost *cost)
{
    double self = (double)w->dump->functions.items[cost->function].self;
    uint64_t left = cost->count;
    struct path *neediest = w->paths.items;
    VEC_EACH (path, &w->paths) {
        double part = floor((double)cost->count * fmin(path->share / self, 1));
        uint64_t count = part >= w->least / 10 ? MIN((uint64_t)part, left) : 0;
        if (count)
            give(w, path, cost, count);
        left -= count;
        neediest = path->due > neediest->due ? path : neediest;
    }
    if (left && neediest)
        give(w, neediest, cost, left);
}

void call_paths_visit(struct callgrind_dump *dump, call_path_visitor *visit, void *context)
{
    struct walk w = {dump, xcalloc(dump->functions.count + 1, sizeof *w.nodes),
                     fmax((double)scale_of(dump) / SPLIT_FROM, 10), .visit = visit, .context = context};
    find_heaviest_callers(dump, w.nodes);
    VEC_SORT(&dump->calls, by_callee);
    for (size_t i = dump->calls.count; i-- > 0;) {
        struct node *callee = &w.nodes[dump->calls.items[i].callee];
        callee->first_call = i;
        callee->calls++;
    }
    VEC_SORT(&dump->costs, by_function);
    uint32_t current = UINT32_MAX;
    VEC_EACH (cost, &dump->costs) {
        const struct callgrind_function *function = &dump->functions.items[cost->function];
        bool is_new = cost->function != current;
        if (is_new) {
            w.paths.count = w.steps.count = 0;
            split(&w, current = cost->function, (double)function->self);
        }
        if (function->self >= scale_of(dump) / DETAILED_FROM)
            share_out(&w, cost);
        else if (is_new)
            share_out(&w, &(struct callgrind_cost){current, cost->address, function->self});
    }
    VEC_FREE(&w.upward);
    VEC_FREE(&w.steps);
    VEC_FREE(&w.paths);
    free(w.nodes);
}

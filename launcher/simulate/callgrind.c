/* The format is in Valgrind's manual, under "Callgrind Format Specification". */
#include "launcher/simulate/callgrind.h"

#include "common/base/text.h"
#include "launcher/simulate/pins.h"

#include <ctype.h>
#include <sys/param.h>

struct reader {
    struct callgrind_dump *dump;
    struct int_map objects, functions; /* from the dump's numbers to an index, plus 1 */
    uint32_t object, function, callee;
    uint64_t address;
    struct int_map draws;    /* the calls of each function that gives random bytes, plus 1 */
    struct int_map sleepers; /* the functions that sleep, or wait for a disk */
    bool has_function, in_call, ended;
};

/* "(12) name" defines a number, and "(12)" uses it. The name is empty in a use. */
static uint64_t split_name(const char *text, const char **name)
{
    char *end;
    uint64_t number = strtoull(text + (*text == '('), &end, 10);
    *name = text_starts_with(end, ") ") ? end + 2 : "";
    return number;
}

static uint32_t object_named(struct reader *r, const char *text)
{
    const char *name;
    uint64_t *slot = int_map_slot(&r->objects, split_name(text, &name));
    if (!*slot)
        *slot = string_pool_add(&r->dump->objects, name, strlen(name)) + 1;
    return (uint32_t)(*slot - 1);
}

/* A name may come as "__clock_nanosleep@@GLIBC_2.17". */
static bool is_sleeper(const char *name)
{
    name += strspn(name, "_");
    return words_hold("clock_nanosleep nanosleep fsync fdatasync", name, strcspn(name, "@"));
}

static uint32_t function_named(struct reader *r, const char *text)
{
    static const char *const threading[] = {"pthread_create", "__pthread_create"};
    static const char *const runtimes[] = {"JLI_Launch", "coreclr_initialize", "luaL_newstate"};
    static const char *const drawing[] = {"getrandom", "getentropy", "arc4random_buf"};
    const char *name;
    uint64_t *slot = int_map_slot(&r->functions, split_name(text, &name));
    if (!*slot) {
        VEC_PUSH(&r->dump->functions, {0});
        *slot = r->dump->functions.count;
        if (text_starts_with_any(name, threading, COUNT_OF(threading)))
            r->dump->wanders = MAX(r->dump->wanders, WANDERS_BY_THREADS);
        if (text_is_any(name, runtimes, COUNT_OF(runtimes)))
            r->dump->wanders = WANDERS_BY_RUNTIME;
        if (text_is_any(name, drawing, COUNT_OF(drawing)))
            *int_map_slot(&r->draws, *slot - 1) = 1;
        if (*name && is_sleeper(name))
            int_map_slot(&r->sleepers, *slot - 1);
    }
    return (uint32_t)(*slot - 1);
}

/* "ADDRESS COUNT", where the address is absolute, relative to the one before, or "*" for the same. */
static void read_cost(struct reader *r, const char *line)
{
    char *end = (char *)line + 1;
    if (*line == '+')
        r->address += strtoull(line + 1, &end, 0);
    else if (*line == '-')
        r->address -= strtoull(line + 1, &end, 0);
    else if (*line != '*')
        r->address = strtoull(line, &end, 0);
    uint64_t count = strtoull(end, NULL, 10);
    struct callgrind_dump *dump = r->dump;
    struct callgrind_function *function = &dump->functions.items[r->function];
    if (count && r->in_call && r->callee != r->function) {
        VEC_PUSH(&dump->calls, {r->function, r->callee, r->address, count});
    } else if (count && !r->in_call && count <= INT64_MAX - dump->total) {
        VEC_PUSH(&dump->costs, {r->function, r->address, count});
        dump->total += count;
        function->self += count;
    }
    r->in_call = false;
}

static void read_line(struct reader *r, const char *line)
{
    if (r->has_function && (isdigit((unsigned char)*line) || *line == '+' || *line == '-' || *line == '*')) {
        read_cost(r, line);
    } else if (text_starts_with(line, "calls=")) {
        r->in_call = true;
        uint64_t calls = strtoull(line + strlen("calls="), NULL, 10),
                 *draws = int_map_slot(&r->draws, r->callee);
        *draws += *draws ? calls : 0;
        /* One of them may be written with another. */
        if (int_map_find(&r->sleepers, r->callee) && !int_map_find(&r->sleepers, r->function))
            r->dump->sleeps += calls;
    } else if (text_starts_with(line, "cfn=")) {
        r->callee = function_named(r, line + strlen("cfn="));
    } else if (text_starts_with(line, "cob=")) {
        object_named(r, line + strlen("cob="));
    } else if (text_starts_with(line, "ob=")) {
        r->object = object_named(r, line + strlen("ob="));
    } else if (text_starts_with(line, "fn=")) {
        r->function = function_named(r, line + strlen("fn="));
        r->dump->functions.items[r->function].object = r->object;
        r->has_function = true;
    } else if (text_equal(line, "desc: Trigger: Program termination")) {
        r->dump->is_last = true;
    } else if (text_starts_with(line, "totals:")) {
        r->ended = true;
    }
}

/* glibc's malloc draws once, to no effect on its work. */
static bool draws_random(struct reader *r)
{
    uint64_t calls = 0;
    for (size_t i = 0; i < r->dump->functions.count; i++) {
        const char *object = r->dump->objects.strings.items[r->dump->functions.items[i].object].text;
        uint64_t draws = *int_map_slot(&r->draws, i);
        calls += draws && !strstr(object, PIN_LIBRARY_PREFIX) ? draws - 1 : 0;
    }
    return calls > 1;
}

bool callgrind_read(struct callgrind_dump *dump, const char *text, size_t size, struct error *err)
{
    struct reader r = {dump};
    struct buffer line = {0};
    string_pool_add(&dump->objects, CALLGRIND_NO_OBJECT, strlen(CALLGRIND_NO_OBJECT));
    for (const char *end; size && (end = memchr(text, '\n', size));) {
        buffer_truncate(&line, 0);
        buffer_append(&line, text, (size_t)(end - text));
        read_line(&r, buffer_text(&line));
        size -= (size_t)(end + 1 - text);
        text = end + 1;
    }
    if (!dump->wanders && draws_random(&r))
        dump->wanders = WANDERS_BY_CHANCE;
    int_map_free(&r.draws);
    int_map_free(&r.sleepers);
    buffer_free(&line);
    int_map_free(&r.objects);
    int_map_free(&r.functions);
    return r.ended || fail(err, "Valgrind's counts are cut short; is the temporary folder full?");
}

void callgrind_dump_free(struct callgrind_dump *dump)
{
    string_pool_free(&dump->objects);
    VEC_FREE(&dump->functions);
    VEC_FREE(&dump->costs);
    VEC_FREE(&dump->calls);
}

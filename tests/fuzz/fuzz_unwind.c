/* An ELF file's CFI, walked by both methods over stacks of words that are addresses in its code, or on
 * the stack, or anything. Seeds: sampler/seeds/frames.so sampler/seeds/unknown-register.so */
#include "common/base/map.h"
#include "common/unwind/module.h"
#include "common/unwind/unwinder.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

enum { STACK_START = 0x10000000, STACK_WORDS = 64, WALKS = 8 };

static uint64_t plausible_word(uint64_t *seed, const struct code_range *code)
{
    uint64_t word = *seed = hash_bytes(seed, sizeof *seed);
    if (word % 8 == 0)
        return word;
    if (word % 8 < 3)
        return STACK_START + (word >> 8) % STACK_WORDS * sizeof word;
    return code->start + (word >> 8) % (code->end - code->start);
}

static void walk_randomly(enum unwind_method method, const struct code_space *space, uint64_t seed)
{
    struct unwinder *unwinder = unwinder_new(method);
    for (size_t walk = 0; walk < WALKS; walk++) {
        uint64_t words[STACK_WORDS];
        struct snapshot snapshot = {.stack = (const char *)words, .stack_bytes = sizeof words - walk};
        for (size_t i = 0; i < STACK_WORDS; i++)
            snapshot.registers.of[i % MAX_REGISTERS] = words[i] = plausible_word(&seed, space->ranges.items);
        snapshot.registers.of[this_machine.sp] = STACK_START;
        snapshot.chain = words;
        snapshot.chain_count = walk * walk;
        if (unwinder_walk(unwinder, space, &snapshot).count > UNWIND_MAX_FRAMES)
            abort();
    }
    unwinder_free(unwinder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = open(fuzz_input_path(data, size), O_RDONLY);
    struct code_range code = {.module = unwind_module_open(fd)};
    struct code_space space = {0};
    if (code.module)
        unwind_module_code_span(code.module, &code.start, &code.end);
    code_space_map(&space, &code);
    if (space.ranges.count) {
        walk_randomly(UNWIND_CACHED, &space, hash_bytes(data, size));
        walk_randomly(UNWIND_LIBUNWIND, &space, hash_bytes(data, size));
    }
    code_space_clear(&space);
    unwind_module_free(code.module);
    close(fd);
    return 0;
}

/* The parts of the sampler that need no running program: stacks, blocks, address spaces and JIT files. */
#include "common/base/file.h"
#include "common/unwind/space.h"
#include "common/wire/writer.h"
#include "launcher/sampler/jit_formats.h"
#include "launcher/sampler/perf_records.h"
#include "launcher/sampler/stack_table.h"
#include "tests/unit/records.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { MOST_DEPTH = 24 };

static size_t random_stack(struct stored_frame frames[MOST_DEPTH], uint64_t *seed)
{
    size_t depth = next_random(seed) % MOST_DEPTH;
    for (size_t i = 0; i < depth; i++) {
        uint64_t address = next_random(seed) % 9 ? next_random(seed) % 2 : next_random(seed);
        frames[i] = (struct stored_frame){address % FRAME_KINDS, next_random(seed) % 2, address};
    }
    return depth;
}

static void each_stack_gets_one_number_that_leads_back_to_its_frames(void **state)
{
    (void)state;
    struct stack_table table;
    stack_table_init(&table);
    size_t defined[2];
    for (size_t pass = 0; pass < COUNT_OF(defined); pass++) {
        for (uint64_t seed = 3, round = 0; round < 3000; round++) {
            struct stored_frame frames[MOST_DEPTH];
            size_t depth = random_stack(frames, &seed);
            uint32_t number = stack_table_number(&table, frames, depth);
            while (depth-- > 0) {
                const struct stored_stack *stack = &table.block.stacks.items[number - 1];
                assert_memory_equal(&table.block.frames.items[stack->frame - 1], &frames[depth],
                                    sizeof *frames);
                number = stack->parent;
            }
            assert_int_equal(number, 0);
        }
        defined[pass] = table.block.stacks.count + table.block.frames.count;
    }
    assert_int_equal(defined[0], defined[1]);
    stack_table_free(&table);
}

static void fill_randomly(struct stack_table *table, uint64_t *seed)
{
    for (size_t samples = 1 + next_random(seed) % 200; samples > 0; samples--) {
        struct stored_frame frames[MOST_DEPTH];
        uint32_t stack = stack_table_number(table, frames, random_stack(frames, seed));
        VEC_PUSH(&table->block.samples, {next_random(seed), next_random(seed), (uint32_t)next_random(seed),
                                         (uint32_t)next_random(seed), stack, stack % 3});
    }
}

static bool round_trip(struct sample_block *from, struct sample_block *to)
{
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    struct packer *p = wire_begin(&writer, "samples");
    sample_block_pack(from, p);
    assert_true(pack_finish(p));
    struct wire_decoder decoder = {0};
    struct error err;
    bool unpacked = sample_block_unpack(to, wire_decode(&decoder, p->data, p->size), &err);
    wire_decoder_free(&decoder);
    wire_writer_free(&writer);
    return unpacked;
}

#define ASSERT_SAME_ROWS(a, b)                                                                               \
    do {                                                                                                     \
        assert_int_equal((a).count, (b).count);                                                              \
        assert_memory_equal((a).items, (b).items, (a).count * sizeof *(a).items);                            \
    } while (0)

static void blocks_come_back_as_they_were_written(void **state)
{
    (void)state;
    struct stack_table table;
    stack_table_init(&table);
    struct sample_block read = {0};
    for (uint64_t seed = 1, round = 0; round < 50; round++, sample_block_advance(&table.block)) {
        fill_randomly(&table, &seed);
        assert_true(round_trip(&table.block, &read));
        assert_int_equal(read.first_frame, table.block.first_frame);
        assert_int_equal(read.first_stack, table.block.first_stack);
        ASSERT_SAME_ROWS(read.frames, table.block.frames);
        ASSERT_SAME_ROWS(read.stacks, table.block.stacks);
        ASSERT_SAME_ROWS(read.samples, table.block.samples);
    }
    sample_block_free(&read);
    stack_table_free(&table);
}

static void a_block_that_refers_to_what_it_lacks_is_refused(void **state)
{
    (void)state;
    static const struct {
        struct stored_stack stack;
        uint32_t sampled;
        bool valid;
    } cases[] = {
        {{0, 1}, 1, true}, {{1, 1}, 1, false}, {{0, 2}, 1, false}, {{0, 0}, 1, false}, {{0, 1}, 2, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample_block block = {.first_frame = 1, .first_stack = 1}, read = {0};
        VEC_PUSH(&block.frames, {FRAME_FILE, 1, 0x1000});
        VEC_PUSH(&block.stacks, cases[i].stack);
        VEC_PUSH(&block.samples, {.stack = cases[i].sampled});
        assert_int_equal(round_trip(&block, &read), cases[i].valid);
        sample_block_free(&block);
        sample_block_free(&read);
    }
}

static void a_mapping_replaces_exactly_what_it_overlaps(void **state)
{
    (void)state;
    enum { ADDRESSES = 64 };
    uint32_t owners[ADDRESSES] = {0};
    struct code_space space = {0};
    uint64_t seed = 2;
    for (uint32_t owner = 1; owner < 500; owner++) {
        struct code_range range = {.start = next_random(&seed) % (ADDRESSES - 12), .owner = owner};
        range.end = range.start + next_random(&seed) % 12;
        code_space_map(&space, &range);
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            owners[address] = address >= range.start && address < range.end ? owner : owners[address];
            const struct code_range *found = code_space_find(&space, address);
            assert_int_equal(found ? found->owner : 0, owners[address]);
        }
    }
    code_space_clear(&space);
}

static void assert_method(const struct jit_method *method, uint64_t address, uint64_t size_bytes,
                          const char *name)
{
    assert_int_equal(method->address, address);
    assert_int_equal(method->size_bytes, size_bytes);
    assert_int_equal(method->name_size, strlen(name));
    assert_memory_equal(method->name, name, strlen(name));
}

static void a_perf_map_gives_its_whole_lines(void **state)
{
    (void)state;
    const char *text = "1000 40 a b\r\n\nnonsense\n2000\n0x3000 0x0 empty\n0x4000  0x80 c\n5000 10 cut sh";
    struct jit_code code = {0};
    jit_read_map(text, strlen(text), &code);
    assert_int_equal(code.methods.count, 2);
    assert_method(&code.methods.items[0], 0x1000, 0x40, "a b");
    assert_method(&code.methods.items[1], 0x4000, 0x80, "c");
    jit_code_free(&code);
}

static void a_jitdump_gives_code_and_follows_moves(void **state)
{
    (void)state;
    struct buffer dump = {0};
    struct error err;
    assert_true(file_read(FIXTURES "/sampler/seeds/jit.dump", SIZE_MAX / 2, &dump, &err));
    struct jit_code code = {0};
    jit_read_dump(dump.data, dump.size, &code);
    assert_int_equal(code.methods.count, 3);
    assert_method(&code.methods.items[0], 0x1000, 3, "inner");
    assert_memory_equal(code.methods.items[0].code, "\x90\x90\xc3", 3);
    assert_method(&code.methods.items[2], 0x3000, 3, "inner");
    assert_int_equal(code.methods.items[2].t, 300);
    code.methods.count = 0;
    jit_read_dump(dump.data, dump.size - 1, &code);
    assert_int_equal(code.methods.count, 2);
    jit_code_free(&code);
    buffer_free(&dump);
}

static void losses_by_the_hardware_and_by_the_ring_are_told_apart(void **state)
{
    (void)state;
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    struct collector *collector = collector_new(&writer, NULL, 0);
    struct {
        struct perf_event_header header;
        uint64_t words[4];
    } by_ring = {{PERF_RECORD_LOST, 0, 40}, {1, 5}}, by_hardware = {{PERF_RECORD_LOST_SAMPLES, 0, 32}, {7}};
    const struct perf_event_attr attr = {0};
    collector_begin(collector, &(struct profile_header){"cpu-clock", "perf"});
    assert_int_equal(perf_record_deliver(&attr, PERF_MAX_STACK_DEPTH, &by_ring.header, 0, collector), 5);
    assert_int_equal(perf_record_deliver(&attr, PERF_MAX_STACK_DEPTH, &by_hardware.header, 0, collector), 0);
    collector_finish(collector, UNMEASURED);

    struct wire_reader reader;
    struct wire_record record;
    wire_reader_init(&reader, writer.pending.data, writer.pending.size);
    assert_true(next_of_type(&reader, "profile_end", &record));
    assert_int_equal(wire_u64(record.body, "lost", 0), 7);
    wire_reader_free(&reader);
    collector_free(collector);
    wire_writer_free(&writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stack_gets_one_number_that_leads_back_to_its_frames),
        cmocka_unit_test(blocks_come_back_as_they_were_written),
        cmocka_unit_test(a_block_that_refers_to_what_it_lacks_is_refused),
        cmocka_unit_test(a_mapping_replaces_exactly_what_it_overlaps),
        cmocka_unit_test(losses_by_the_hardware_and_by_the_ring_are_told_apart),
        cmocka_unit_test(a_perf_map_gives_its_whole_lines),
        cmocka_unit_test(a_jitdump_gives_code_and_follows_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

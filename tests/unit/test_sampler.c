/* The parts of the sampler that need no running program: blocks, address spaces and symbol files. */
#include "common/base/file.h"
#include "common/unwind/space.h"
#include "common/wire/reader.h"
#include "launcher/sampler/jit_formats.h"
#include "launcher/sampler/system_symbols.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void fill_randomly(struct stack_table *table, uint64_t *seed)
{
    for (size_t samples = 1 + next_random(seed) % 200; samples > 0; samples--) {
        uint32_t stack = 0;
        for (size_t depth = next_random(seed) % 6; depth > 0; depth--) {
            uint64_t address = next_random(seed) % 3 ? next_random(seed) % 5 : next_random(seed);
            stack = stack_table_push(table, stack,
                                     (struct stored_frame){address % FRAME_KINDS, address % 3, address});
        }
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
    jit_method_list methods = {0};
    jit_read_map(text, strlen(text), &methods);
    assert_int_equal(methods.count, 2);
    assert_method(&methods.items[0], 0x1000, 0x40, "a b");
    assert_method(&methods.items[1], 0x4000, 0x80, "c");
    VEC_FREE(&methods);
}

static void a_jitdump_gives_code_and_follows_moves(void **state)
{
    (void)state;
    struct buffer dump = {0};
    struct error err;
    assert_true(file_read(FIXTURES "/sampler/seeds/jit.dump", SIZE_MAX / 2, &dump, &err));
    jit_method_list methods = {0};
    jit_read_dump(dump.data, dump.size, &methods);
    assert_int_equal(methods.count, 3);
    assert_method(&methods.items[0], 0x1000, 3, "inner");
    assert_memory_equal(methods.items[0].code, "\x90\x90\xc3", 3);
    assert_method(&methods.items[2], 0x3000, 3, "inner");
    assert_int_equal(methods.items[2].t, 300);
    methods.count = 0;
    jit_read_dump(dump.data, dump.size - 1, &methods);
    assert_int_equal(methods.count, 2);
    VEC_FREE(&methods);
    buffer_free(&dump);
}

static void kernel_functions_end_at_the_next_symbol_in_any_order(void **state)
{
    (void)state;
    const char *kallsyms = "1000 T first\n1100 t second\n1200 T third\n1300 T _etext\n"
                           "9100 t later\t[m]\n9000 t earlier\t[m]\n";
    int fd = memfd_create("kallsyms", 0);
    assert_true(file_write_all(fd, kallsyms, strlen(kallsyms)));
    char *path = xformat("/proc/self/fd/%d", fd);
    address_list addresses = {0};
    static const uint64_t sampled[] = {0x9010, 0x11ff, 0x1100, 0x10};
    for (size_t i = 0; i < COUNT_OF(sampled); i++)
        VEC_PUSH(&addresses, sampled[i]);
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    system_symbols_write_kernel(&writer, path, &addresses);

    assert_int_equal(writer.records, 2);
    struct wire_reader reader;
    wire_reader_init(&reader, writer.pending.data, writer.pending.size);
    static const char *const names[] = {"second", "earlier"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct wire_record record;
        assert_true(wire_next_of_type(&reader, "symbol", &record));
        assert_true(wire_equals(wire_get(record.body, "name"), names[i]));
        assert_int_equal(wire_u64(record.body, "size_bytes", 0), 0x100);
    }
    wire_reader_free(&reader);
    wire_writer_free(&writer);
    VEC_FREE(&addresses);
    free(path);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_come_back_as_they_were_written),
        cmocka_unit_test(a_block_that_refers_to_what_it_lacks_is_refused),
        cmocka_unit_test(a_mapping_replaces_exactly_what_it_overlaps),
        cmocka_unit_test(a_perf_map_gives_its_whole_lines),
        cmocka_unit_test(a_jitdump_gives_code_and_follows_moves),
        cmocka_unit_test(kernel_functions_end_at_the_next_symbol_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

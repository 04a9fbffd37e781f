/* Seeded properties of the recording format. */
#include "tests/unit/unit.h"

#include "analyzer/recording/recording.h"
#include "common/wire/writer.h"
#include "tests/unit/records.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void pack_random(struct packer *p, const char *key, uint64_t *seed, int depth)
{
    uint64_t choice = next_random(seed);
    uint64_t bits = next_random(seed);
    size_t count = bits % 20;
    if (choice % 6 < 2 && depth < 3) {
        (choice % 6 ? pack_map : pack_array)(p, key);
        for (size_t i = 0; i < count; i++)
            pack_random(p, choice % 6 ? "key" : NULL, seed, depth + 1);
        pack_close(p);
    } else if (choice % 6 < 4) {
        pack_text(p, key, (const char *)&bits, count % sizeof bits);
    } else {
        pack_u64(p, key, bits >> count * 3);
    }
}

/* Draws the same numbers as pack_random did. */
static void check_random(const wire_value *value, uint64_t *seed, int depth)
{
    uint64_t choice = next_random(seed);
    uint64_t bits = next_random(seed);
    size_t count = bits % 20;
    size_t size;
    uint64_t number = 0;
    if (choice % 6 < 2 && depth < 3) {
        assert_int_equal(choice % 6 ? wire_member_count(value) : wire_count(value), count);
        for (size_t i = 0; i < count; i++)
            check_random(choice % 6 ? &value->via.map.ptr[i].val : wire_at(value, i), seed, depth + 1);
    } else if (choice % 6 < 4) {
        assert_memory_equal(wire_as_bytes(value, &size), &bits, count % sizeof bits);
        assert_int_equal(size, count % sizeof bits);
    } else {
        assert_true(wire_as_u64(value, &number));
        assert_int_equal(number, bits >> count * 3);
    }
}

static void records_round_trip(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 500; round++) {
        struct wire_writer writer;
        uint64_t seed = round;
        wire_writer_init(&writer, -1);
        pack_random(wire_begin(&writer, "random"), "value", &seed, 0);
        wire_end(&writer);

        struct wire_reader reader;
        struct wire_record record;
        wire_reader_init(&reader, writer.pending.data, writer.pending.size);
        assert_int_equal(wire_next(&reader, &record), WIRE_RECORD);
        assert_string_equal(record.type, "random");
        seed = round;
        check_random(wire_get(record.body, "value"), &seed, 0);
        assert_int_equal(wire_next(&reader, &record), WIRE_END);
        wire_reader_free(&reader);
        wire_writer_free(&writer);
    }
}

/* The sample's first run, up to and with its `end`. */
static int load_sample(void **state)
{
    static struct buffer sample;
    struct wire_reader reader;
    struct wire_record record;
    assert_true(file_read(FIXTURES "/recordings/v1.assay", SIZE_MAX, &sample, &(struct error){""}));
    wire_reader_init(&reader, sample.data, sample.size);
    assert_true(next_of_type(&reader, "end", &record));
    buffer_truncate(&sample, reader.offset);
    wire_reader_free(&reader);
    *state = &sample;
    return 0;
}

struct outcome {
    bool opened, complete;
    size_t processes;
};

static struct outcome read_sample(const char *bytes, size_t size)
{
    int fd = memfd_create("sample", MFD_CLOEXEC);
    assert_true(file_write_all(fd, bytes, size));
    char *path = xformat("/proc/self/fd/%d", fd);
    struct recording *recording = recording_open(path, &(struct error){""});
    struct outcome outcome = {0};
    if (recording)
        outcome = (struct outcome){true, recording->runs.items[0]->complete,
                                   recording->runs.items[0]->processes.count};
    recording_close(recording);
    free(path);
    close(fd);
    return outcome;
}

static void any_prefix_reads(void **state)
{
    const struct buffer *sample = *state;
    size_t processes = 0;
    bool opened = false;
    for (size_t size = 0; size <= sample->size; size++) {
        struct outcome outcome = read_sample(sample->data, size);
        assert_true(outcome.opened || !opened);
        opened = outcome.opened;
        assert_int_equal(outcome.complete, size == sample->size);
        processes = outcome.processes;
    }
    assert_true(processes > 1);
}

static void a_flipped_bit_is_always_reported(void **state)
{
    const struct buffer *sample = *state;
    uint64_t seed = 1;
    for (size_t at = 0; at < sample->size; at++) {
        char flip = (char)(1 << next_random(&seed) % 8);
        sample->data[at] ^= flip;
        assert_false(read_sample(sample->data, sample->size).complete);
        sample->data[at] ^= flip;
    }
}

static void claimed_lengths_and_depths_are_refused_unallocated(void **state)
{
    (void)state;
    size_t length;
    char deep[WIRE_MAX_DEPTH + 2];
    memset(deep, 0x91, sizeof deep);
    assert_int_equal(wire_measure(deep, sizeof deep, &length), WIRE_MALFORMED);
    assert_int_equal(wire_measure("\xdd\xff\xff\xff\xff", 5, &length), WIRE_MALFORMED);
    assert_int_equal(wire_measure("\xc6\xff\xff\xff\xff", 5, &length), WIRE_MALFORMED);
    assert_int_equal(wire_measure("\xdc\xff\xff\x01", 4, &length), WIRE_SHORT);
}

static void a_fixed_packer_says_when_it_is_full(void **state)
{
    (void)state;
    char storage[16];
    struct packer p = {.data = storage, .capacity = sizeof storage};
    pack_begin(&p, "t");
    assert_true(pack_finish(&p));
    pack_begin(&p, "t");
    pack_string(&p, "key", "longer than the room");
    assert_false(pack_finish(&p));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_round_trip),
        cmocka_unit_test(any_prefix_reads),
        cmocka_unit_test(a_flipped_bit_is_always_reported),
        cmocka_unit_test(claimed_lengths_and_depths_are_refused_unallocated),
        cmocka_unit_test(a_fixed_packer_says_when_it_is_full),
    };
    return cmocka_run_group_tests(tests, load_sample, NULL);
}

/* The range map, against a model that keeps an owner for every byte. */
#include "analyzer/size/attribute/range_map.h"
#include "tests/unit/unit.h"

enum { SPACE_BYTES = 60000, CLAIMS = 20000 };

/* An open range marks only its first byte. */
struct model {
    uint32_t owners[SPACE_BYTES];
    bool open[SPACE_BYTES];
};

static void model_claim(struct model *model, uint64_t start, uint64_t end, uint32_t owner)
{
    uint32_t filler = owner;
    for (uint64_t at = start; at < end; at++) {
        if (model->owners[at] == NO_OWNER)
            model->owners[at] = filler;
        else
            filler = model->open[at] ? model->owners[at] : owner;
        model->open[at] = false;
    }
}

static uint32_t model_owner(const struct model *model, uint64_t address)
{
    uint64_t at = address;
    while (at && model->owners[at] == NO_OWNER)
        at--;
    return at == address || model->open[at] ? model->owners[at] : NO_OWNER;
}

static void claim_at_random(struct range_map *map, struct model *model, uint64_t seed)
{
    uint64_t start = 0;
    for (uint32_t owner = 0; owner < CLAIMS; owner++) {
        start = (next_random(&seed) % 4 ? start + 3 : next_random(&seed)) % (SPACE_BYTES - 16);
        if (next_random(&seed) % 3) {
            uint64_t end = start + next_random(&seed) % 8;
            range_map_claim(map, start, end, owner);
            model_claim(model, start, end, owner);
        } else if (range_map_claim_open(map, start, owner)) {
            assert_int_equal(model->owners[start], NO_OWNER);
            model->owners[start] = owner;
            model->open[start] = true;
        }
        uint64_t probe = next_random(&seed) % SPACE_BYTES;
        assert_int_equal(range_map_owner(map, probe), model_owner(model, probe));
    }
}

static void the_first_owner_stays_and_the_ranges_cover_everything(void **state)
{
    static struct model model;
    (void)state;
    for (uint64_t seed = 0; seed < 10; seed++) {
        for (size_t at = 0; at < SPACE_BYTES; at++)
            model.owners[at] = NO_OWNER;
        struct range_map *map = range_map_new();
        claim_at_random(map, &model, seed);
        range_map_claim(map, 0, SPACE_BYTES, CLAIMS);
        model_claim(&model, 0, SPACE_BYTES, CLAIMS);
        uint64_t at = 0;
        struct range range;
        for (struct range_cursor cursor = range_map_from(map, 0); range_map_next(&cursor, &range);)
            for (assert_int_equal(range.start, at); at < range.end; at++)
                assert_int_equal(range.owner, model.owners[at]);
        assert_int_equal(at, SPACE_BYTES);
        range_map_free(map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_owner_stays_and_the_ranges_cover_everything)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

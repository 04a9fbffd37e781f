/* Chooses one copy of each run, and copies them out. */
#include "analyzer/collection/merge.h"

#include "analyzer/recording/index.h"

enum { RELEASE_BYTES = 4 << 20 };

/* An original before its stripped copy, which can be the larger. The digest only breaks ties. */
static int order_by_worth(const struct run_entry *a, const struct run_entry *b)
{
    const uint64_t keys[][2] = {
        {a->complete, b->complete},
        {!a->settled, !b->settled},
        {a->range.size, b->range.size},
        {a->digest, b->digest},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return ORDER(keys[i][0], keys[i][1]);
    return 0;
}

void merge_add(struct merge *merge, struct catalog *input)
{
    VEC_PUSH(&merge->inputs, input);
    VEC_EACH (entry, &input->runs) {
        struct merged_run run = {input, entry, entry->started_unix_ns};
        /* A run with no id is known by its bytes. */
        uint64_t hash =
            *entry->id ? 0 : hash_bytes(input->file.data + entry->range.offset, entry->range.size);
        uint32_t number = *entry->id ? string_pool_add(&merge->ids, entry->id, strlen(entry->id))
                                     : string_pool_add(&merge->ids, &hash, sizeof hash);
        if (number == merge->runs.count) {
            VEC_PUSH(&merge->runs, run);
            continue;
        }
        merge->repeated_runs++;
        if (order_by_worth(entry, merge->runs.items[number].entry) > 0)
            merge->runs.items[number] = run;
    }
    catalog_unmap(input);
}

static int output_order(const void *left, const void *right)
{
    const struct merged_run *a = left;
    const struct merged_run *b = right;
    const uint64_t keys[][2] = {
        {a->order_ns, b->order_ns},
        {a->entry->place.suite, b->entry->place.suite},
        {a->entry->place.position, b->entry->place.position},
        {a->entry->started_unix_ns, b->entry->started_unix_ns},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return ORDER(keys[i][0], keys[i][1]);
    int by_id = strcmp(a->entry->id, b->entry->id);
    return by_id ? by_id : ORDER(a->entry->digest, b->entry->digest);
}

void merge_sort(struct merge *merge)
{
    struct int_map suite_began = {0};
    VEC_EACH (run, &merge->runs) {
        uint64_t *began = int_map_slot(&suite_began, run->entry->place.suite);
        if (!*began || run->order_ns < *began)
            *began = run->order_ns;
    }
    VEC_EACH (run, &merge->runs)
        if (run->entry->place.suite)
            run->order_ns = *int_map_slot(&suite_began, run->entry->place.suite);
    int_map_free(&suite_began);
    VEC_SORT(&merge->runs, output_order);
}

/* Copies what is intact. A run that lost a record stays incomplete, by the count in its `end`. */
static bool copy_run(const struct merged_run *run, struct wire_writer *out, struct error *err)
{
    struct record_scan scan;
    scan_begin(&scan, &run->source->file);
    scan_seek(&scan, run->entry->range);
    bool same = scan_next(&scan) && scan.place == PLACE_OPENS_RUN &&
                (!*run->entry->id || wire_equals(wire_get(scan.record.body, "id"), run->entry->id));
    for (bool more = same; more; more = scan_next(&scan))
        if (scan_in_run(&scan))
            wire_copy(out, scan.record.bytes, scan.record.size, scan.record.body != NULL);
    scan_end(&scan);
    return same || fail(err, "%s: it changed while it was being read", run->source->path);
}

static bool copy_runs(struct merge *merge, struct wire_writer *out, struct index_row *rows, struct error *err)
{
    size_t mapped_since = 0;
    for (size_t i = 0; i < merge->runs.count && !out->failure; i++) {
        const struct merged_run *run = &merge->runs.items[i];
        const struct run_entry *entry = run->entry;
        size_t offset = out->offset;
        if (!catalog_map(run->source, err) || !copy_run(run, out, err))
            return false;
        rows[i] = index_row_of(entry->id, entry->name, offset, out->offset);
        bool stays = i + 1 < merge->runs.count && run[1].source == run->source;
        if (!stays || out->offset - mapped_since > RELEASE_BYTES) {
            catalog_unmap(run->source);
            mapped_since = out->offset;
        }
    }
    return true;
}

/* A record is known by a 64-bit hash, its size and its own checksum, so that no earlier input need stay open.
 */
static void copy_sealed(struct merge *merge, const struct catalog *input, struct string_pool *seen,
                        struct wire_writer *out)
{
    VEC_EACH (range, &input->sealed) {
        const char *bytes = input->file.data + range->offset;
        uint64_t key[] = {hash_bytes(bytes, range->size), range->size, 0};
        memcpy(&key[2], bytes + range->size - sizeof(uint32_t), sizeof(uint32_t));
        size_t known = seen->strings.count;
        if (string_pool_add(seen, key, sizeof key) == known)
            wire_copy(out, bytes, range->size, 1);
        else
            merge->repeated_sealed_bytes += range->size;
        file_view_release(&input->file, range->offset, range->size);
    }
}

bool merge_write(struct merge *merge, struct wire_writer *out, struct error *err)
{
    struct index_row *rows = xcalloc(merge->runs.count, sizeof *rows);
    struct string_pool seen = {0};
    bool ok = copy_runs(merge, out, rows, err);
    VEC_EACH (input, &merge->inputs) {
        if (ok && (*input)->sealed.count && (ok = catalog_map(*input, err)))
            copy_sealed(merge, *input, &seen, out);
        catalog_unmap(*input);
    }
    if (ok && !out->failure)
        index_write(out, rows, merge->runs.count);
    string_pool_free(&seen);
    free(rows);
    return ok;
}

void merge_free(struct merge *merge)
{
    VEC_FREE_ALL(&merge->inputs, catalog_free);
    VEC_FREE(&merge->runs);
    string_pool_free(&merge->ids);
}

/* Writes and reads `sealed_referrers` records. */
#include "analyzer/seal/referrers.h"

#include "analyzer/recording/fields.h"
#include "analyzer/size/reach/why.h"
#include "analyzer/symbols/owner.h"
#include "analyzer/symbols/sealed.h"
#include "common/wire/decode.h"

void referrer_table_search(struct referrer_table *table, const struct elf_file *file,
                           const struct elf_file *debug, const symbol_list *functions)
{
    struct error ignored;
    struct reference_graph *graph = reference_graph_new(file, debug, &ignored);
    reference_link_list links = graph ? reference_graph_links(graph) : (reference_link_list){0};
    /* For each link, the number of its row from 1; 0 if it leads to no function. */
    size_t *numbers = xcalloc(links.count, sizeof *numbers);
    for (size_t i = 0; i < links.count; i++)
        if (symbol_list_find(functions, links.items[i].link_addr))
            for (size_t at = i; !numbers[at]; at = links.items[at].before)
                numbers[at] = 1;
    for (size_t i = 0, count = 0; i < links.count; i++)
        numbers[i] = numbers[i] ? ++count : 0;
    for (size_t i = 0; i < links.count; i++) {
        const struct reference_link *link = &links.items[i];
        if (!numbers[i])
            continue;
        bool is_function = symbol_list_find(functions, link->link_addr) != NULL;
        VEC_PUSH(&table->rows,
                 {link->link_addr, is_function ? NULL : string_pool_intern(&table->texts, link->name),
                  link->before == i ? link->root : NULL, numbers[link->before] - 1});
    }
    free(numbers);
    VEC_FREE(&links);
    reference_graph_free(graph);
}

/* Most functions lie near their callers, so the distance is what compresses well. */
static bool pack_table(const struct referrer_table *table, struct buffer *data)
{
    struct wire_writer scratch;
    wire_writer_init(&scratch, -1);
    struct packer *p = wire_begin(&scratch, RECORD_REFERRERS);
    const struct referrer_row *rows = table->rows.items;
    pack_array(p, "steps");
    for (size_t i = 0; i < table->rows.count; i++)
        pack_u64(p, NULL, rows[i].link_addr - (i ? rows[i - 1].link_addr : 0));
    pack_close(p);
    pack_array(p, "names");
    VEC_EACH (row, &table->rows)
        pack_string(p, NULL, row->name);
    pack_close(p);
    pack_array(p, "referrers");
    for (size_t i = 0; i < table->rows.count; i++) {
        if (rows[i].root)
            pack_string(p, NULL, rows[i].root);
        else
            pack_i64(p, NULL, (int64_t)(rows[i].before - i));
    }
    pack_close(p);
    bool ok = pack_finish(p);
    if (ok)
        buffer_append(data, p->data, p->size);
    wire_writer_free(&scratch);
    return ok;
}

void referrer_table_read(struct referrer_table *table, const char *data, size_t size)
{
    struct wire_decoder decoder = {0};
    const wire_value *map = wire_decode(&decoder, data, size);
    const wire_value *steps = wire_get(map, "steps"), *names = wire_get(map, "names");
    const wire_value *referrers = wire_get(map, "referrers");
    uint64_t link_addr = 0, step;
    for (size_t i = 0; wire_as_u64(wire_at(steps, i), &step); i++) {
        double distance;
        bool is_near =
            wire_as_double(wire_at(referrers, i), &distance) && distance > INT32_MIN && distance < INT32_MAX;
        size_t before = is_near ? i + (size_t)(int64_t)distance : SIZE_MAX;
        VEC_PUSH(&table->rows, {link_addr += step, pooled_from_wire(&table->texts, wire_at(names, i)),
                                pooled_from_wire(&table->texts, wire_at(referrers, i)), before});
    }
    VEC_EACH (row, &table->rows)
        if (!row->root && row->before >= table->rows.count)
            table->rows.count = 0;
    wire_decoder_free(&decoder);
}

static const struct sealed_record *find_record(const struct run *run, const struct object *object)
{
    const struct sealed_record *found = NULL;
    struct buffer wanted = {0}, key = {0};
    sealed_key(object, &wanted);
    for (size_t i = 0; run->recording && !found && i < run->recording->sealed.count; i++) {
        const struct sealed_record *record = &run->recording->sealed.items[i];
        if (record->object.size_bytes != object->size_bytes || !text_equal(record->type, RECORD_REFERRERS))
            continue;
        buffer_truncate(&key, 0);
        sealed_key(&record->object, &key);
        found = text_equal(key.data, wanted.data) ? record : NULL;
    }
    buffer_free(&wanted);
    buffer_free(&key);
    return found;
}

void referrer_table_unseal(struct referrer_table *table, const struct run *run, const struct object *object)
{
    const struct sealed_record *record = find_record(run, object);
    size_t size;
    char *data = record ? sealed_expand(record, &size) : NULL;
    if (data)
        referrer_table_read(table, data, size);
    free(data);
}

void referrer_table_free(struct referrer_table *table)
{
    VEC_FREE(&table->rows);
    string_pool_free(&table->texts);
}

void new_referrers_add(struct new_referrers *referrers, struct symbols *symbols, const struct run *run,
                       const struct object *object)
{
    struct object_symbols *entry = store_object(symbols, run, object);
    const struct elf_file *debug, *file = object_open_file(entry, &debug);
    /* An interpreter is large, and seldom what changed. */
    if (!file || (*int_map_slot(&referrers->tried, (uintptr_t)entry))++ ||
        object_owner(object->path) != OWNER_USER || find_record(run, object))
        return;
    struct referrer_table table = {0};
    struct buffer data = {0};
    referrer_table_search(&table, file, debug, object_functions(entry));
    if (table.rows.count && pack_table(&table, &data))
        VEC_PUSH(&referrers->records, {object, data});
    referrer_table_free(&table);
}

void new_referrers_write(const struct new_referrers *referrers, struct wire_writer *out)
{
    VEC_EACH (record, &referrers->records)
        sealed_write_data(out, RECORD_REFERRERS, record->object, record->data.data, record->data.size);
}

void new_referrers_free(struct new_referrers *referrers)
{
    VEC_EACH (record, &referrers->records)
        buffer_free(&record->data);
    VEC_FREE(&referrers->records);
    int_map_free(&referrers->tried);
}

/* Stores a block column by column, as differences, so that zstd sees long runs of small numbers. */
#include "common/samples/block.h"

#include "common/base/cursor.h"

#include <zstd.h>

enum { COMPRESSION_LEVEL = 1 };

enum coding { PLAIN, DELTA, BELOW_OWN_NUMBER };

struct column {
    size_t offset, width;
    enum coding coding;
};

#define FIELD(type, member) offsetof(struct type, member), sizeof(((struct type *)0)->member)

static const struct column frame_columns[] = {
    {FIELD(stored_frame, kind), PLAIN},
    {FIELD(stored_frame, owner), PLAIN},
    {FIELD(stored_frame, address), DELTA},
};
static const struct column stack_columns[] = {
    {FIELD(stored_stack, parent), BELOW_OWN_NUMBER},
    {FIELD(stored_stack, frame), DELTA},
};
static const struct column sample_columns[] = {
    {FIELD(stored_sample, t), DELTA},      {FIELD(stored_sample, pid), DELTA},
    {FIELD(stored_sample, tid), DELTA},    {FIELD(stored_sample, stack), DELTA},
    {FIELD(stored_sample, weight), DELTA}, {FIELD(stored_sample, flags), PLAIN},
};
/* It has a key of its own, since few profiles have it. */
static const struct column cpu_column = {FIELD(stored_sample, cpu), PLAIN};

/* One of the block's three vectors, seen as rows of columns. */
struct rows {
    char *items;
    size_t count, item_size;
    uint32_t first_number;
    const struct column *columns;
    size_t column_count;
};

enum { TABLES = 3 };

#define ROWS(vec, first, columns)                                                                            \
    ((struct rows){(char *)(vec).items, (vec).count, sizeof *(vec).items, first, columns, COUNT_OF(columns)})

static void list_tables(const struct sample_block *block, struct rows tables[TABLES])
{
    tables[0] = ROWS(block->frames, block->first_frame, frame_columns);
    tables[1] = ROWS(block->stacks, block->first_stack, stack_columns);
    tables[2] = ROWS(block->samples, 0, sample_columns);
}

static void put_column(struct buffer *out, const struct rows *rows, const struct column *column)
{
    out->data = vec_reserve(out->data, &out->capacity, out->size + rows->count * LEB_MAX_BYTES + 1, 1);
    uint64_t previous = 0;
    for (size_t row = 0; row < rows->count; row++) {
        const void *cell = rows->items + row * rows->item_size + column->offset;
        uint64_t value =
            column->width == sizeof(uint64_t) ? *(const uint64_t *)cell : *(const uint32_t *)cell;
        uint64_t stored = value;
        if (column->coding == DELTA)
            stored = ((value - previous) << 1) ^ (0 - ((value - previous) >> 63));
        else if (column->coding == BELOW_OWN_NUMBER)
            stored = rows->first_number + row - value;
        previous = value;
        out->size += uleb_write(out->data + out->size, stored);
    }
}

void sample_block_pack(struct sample_block *block, struct packer *p)
{
    struct rows tables[TABLES];
    list_tables(block, tables);
    block->columns.size = 0;
    for (const struct rows *rows = tables; rows < tables + TABLES; rows++)
        for (size_t i = 0; i < rows->column_count; i++)
            put_column(&block->columns, rows, &rows->columns[i]);

    if (!block->compressor && !(block->compressor = ZSTD_createCCtx()))
        alloc_failed();
    size_t capacity = ZSTD_compressBound(block->columns.size);
    char *data = xrealloc(NULL, capacity, 1);
    size_t size = ZSTD_compressCCtx(block->compressor, data, capacity, block->columns.data,
                                    block->columns.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        alloc_failed();
    pack_u64(p, "count", block->samples.count);
    pack_u64(p, "first_frame", block->first_frame);
    pack_u64(p, "frames", block->frames.count);
    pack_u64(p, "first_stack", block->first_stack);
    pack_u64(p, "stacks", block->stacks.count);
    pack_bytes(p, "data", data, size);
    free(data);
    if (block->samples.count && block->samples.items[0].cpu) {
        block->columns.size = 0;
        put_column(&block->columns, &tables[TABLES - 1], &cpu_column);
        pack_bytes(p, "cpus", block->columns.data, block->columns.size);
    }
}

static bool get_column(struct cursor *in, const struct rows *rows, const struct column *column)
{
    uint64_t value = 0;
    for (size_t row = 0; row < rows->count; row++) {
        uint64_t stored = cursor_uleb(in);
        if (column->coding == DELTA)
            value += (stored >> 1) ^ (0 - (stored & 1));
        else
            value = column->coding == PLAIN ? stored : rows->first_number + row - stored;
        void *cell = rows->items + row * rows->item_size + column->offset;
        if (column->width == sizeof(uint64_t))
            *(uint64_t *)cell = value;
        else if (value <= UINT32_MAX)
            *(uint32_t *)cell = (uint32_t)value;
        else
            return false;
    }
    return !in->failed;
}

/* Every cell takes from 1 to LEB_MAX_BYTES, which bounds what the data may claim to hold. */
static bool decompress(struct sample_block *block, const wire_value *data, uint64_t cells)
{
    size_t size = 0;
    const char *bytes = wire_as_bytes(data, &size);
    uint64_t claimed = bytes ? ZSTD_getFrameContentSize(bytes, size) : ZSTD_CONTENTSIZE_ERROR;
    if (claimed < cells || claimed > cells * LEB_MAX_BYTES)
        return false;
    if (!block->decompressor && !(block->decompressor = ZSTD_createDCtx()))
        alloc_failed();
    struct buffer *out = &block->columns;
    out->data = vec_reserve(out->data, &out->capacity, claimed + 1, 1);
    out->size = claimed;
    return ZSTD_decompressDCtx(block->decompressor, out->data, claimed, bytes, size) == claimed;
}

static bool get_tables(struct sample_block *block, const wire_value *cpus)
{
    struct rows tables[TABLES];
    list_tables(block, tables);
    struct cursor in = cursor_over(block->columns.data, block->columns.size);
    for (const struct rows *rows = tables; rows < tables + TABLES; rows++)
        for (size_t i = 0; i < rows->column_count; i++)
            if (!get_column(&in, rows, &rows->columns[i]))
                return false;
    size_t size = 0;
    const char *bytes = wire_as_bytes(cpus, &size);
    struct cursor cpu_cells = cursor_over(bytes, size);
    if (!bytes || !get_column(&cpu_cells, &tables[TABLES - 1], &cpu_column))
        VEC_EACH (sample, &block->samples)
            sample->cpu = 0;
    return in.at == in.end;
}

static bool numbers_hold(const struct sample_block *block)
{
    VEC_EACH (frame, &block->frames)
        if (frame->kind >= FRAME_KINDS)
            return false;
    uint32_t number = block->first_stack;
    VEC_EACH (stack, &block->stacks)
        if (stack->parent >= number++ || !stack->frame ||
            stack->frame >= block->first_frame + block->frames.count)
            return false;
    VEC_EACH (sample, &block->samples)
        if (sample->stack >= number)
            return false;
    return true;
}

#define RESIZE(vec, rows)                                                                                    \
    ((vec).items = vec_reserve((vec).items, &(vec).capacity, (rows) + 1, sizeof *(vec).items),               \
     (vec).count = (rows))

static bool is_first_number(uint64_t number)
{
    return number >= 1 && number <= UINT32_MAX - SAMPLE_BLOCK_MAX_ROWS;
}

bool sample_block_unpack(struct sample_block *block, const wire_value *record, struct error *err)
{
    uint64_t frames = wire_u64(record, "frames", 0), first_frame = wire_u64(record, "first_frame", 0);
    uint64_t stacks = wire_u64(record, "stacks", 0), first_stack = wire_u64(record, "first_stack", 0);
    uint64_t samples = wire_u64(record, "count", 0);
    block->frames.count = block->stacks.count = block->samples.count = 0;
    if (frames > SAMPLE_BLOCK_MAX_ROWS || stacks > SAMPLE_BLOCK_MAX_ROWS || samples > SAMPLE_BLOCK_MAX_ROWS)
        return fail(err, "a block of samples claims more than %d rows", SAMPLE_BLOCK_MAX_ROWS);
    uint64_t cells = frames * COUNT_OF(frame_columns) + stacks * COUNT_OF(stack_columns) +
                     samples * COUNT_OF(sample_columns);
    if (is_first_number(first_frame) && is_first_number(first_stack) &&
        decompress(block, wire_get(record, "data"), cells)) {
        block->first_frame = (uint32_t)first_frame;
        block->first_stack = (uint32_t)first_stack;
        RESIZE(block->frames, frames);
        RESIZE(block->stacks, stacks);
        RESIZE(block->samples, samples);
        if (get_tables(block, wire_get(record, "cpus")) && numbers_hold(block))
            return true;
    }
    block->frames.count = block->stacks.count = block->samples.count = 0;
    return fail(err, "a block of samples is malformed");
}

void sample_block_advance(struct sample_block *block)
{
    block->first_frame += (uint32_t)block->frames.count;
    block->first_stack += (uint32_t)block->stacks.count;
    block->frames.count = block->stacks.count = block->samples.count = 0;
}

void sample_block_free(struct sample_block *block)
{
    VEC_FREE(&block->frames);
    VEC_FREE(&block->stacks);
    VEC_FREE(&block->samples);
    buffer_free(&block->columns);
    ZSTD_freeCCtx(block->compressor);
    ZSTD_freeDCtx(block->decompressor);
    *block = (struct sample_block){0};
}

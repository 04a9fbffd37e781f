/* Each task spells a run of symbols into a buffer of its own; the pool is then filled in order. */
#include "analyzer/size/attribute/symbol_labels.h"

#include "analyzer/threads/parallel.h"

#include <inttypes.h>
#include <string.h>

enum { SYMBOLS_IN_A_TASK = 1024 };

struct job {
    const size_symbol_list *symbols;
    enum symbol_naming naming;
    struct buffer *texts; /* for each task: its names, each with its NUL */
};

static void spell(void *context, size_t task)
{
    const struct job *job = context;
    struct buffer text = {0};
    for (size_t i = task * SYMBOLS_IN_A_TASK; i < (task + 1) * SYMBOLS_IN_A_TASK && i < job->symbols->count;
         i++) {
        const struct size_symbol *symbol = &job->symbols->items[i];
        if (*symbol->name)
            symbol_name(&text, symbol->name, job->naming);
        else
            buffer_printf(&text, "[Anonymous symbol #%" PRIu32 "]", symbol->index);
        buffer_putc(&text, '\0');
    }
    job->texts[task] = text;
}

uint32_t *symbol_labels_new(const size_symbol_list *symbols, enum symbol_naming naming,
                            struct string_pool *labels)
{
    size_t task_count = (symbols->count + SYMBOLS_IN_A_TASK - 1) / SYMBOLS_IN_A_TASK;
    struct job job = {symbols, naming, xcalloc(task_count, sizeof *job.texts)};
    parallel_for(task_count, spell, &job);
    uint32_t *numbers = xcalloc(symbols->count, sizeof *numbers);
    for (size_t task = 0, i = 0; task < task_count; task++) {
        struct buffer *text = &job.texts[task];
        for (size_t at = 0, length; at < text->size && i < symbols->count; at += length + 1) {
            length = strlen(text->data + at);
            numbers[i++] = string_pool_add(labels, text->data + at, length);
        }
        buffer_free(text);
    }
    free(job.texts);
    return numbers;
}

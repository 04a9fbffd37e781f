/* What a run was of: the machine, compiler and options for its title. Tags of those names come first. */
#include "analyzer/report/parts.h"
#include "common/base/text.h"

/* What compilers record whether or not anyone asked for it. */
static const char *const implied_options[] = {
    "-mtune=generic", "-march=x86-64", "-mlittle-endian", "-mabi=lp64", "-fasynchronous-unwind-tables",
};

/* Splits "GNU C17 12.2.0 -mtune=generic -O2" before its first option. */
static void split_producer(const char *producer, struct buffer *compiler, struct buffer *options)
{
    char *words = xstrdup(producer), *rest = words;
    struct buffer *part = compiler;
    for (const char *word; (word = strsep(&rest, " "));) {
        if (word[0] == '-')
            part = options;
        if (!text_is_any(word, implied_options, COUNT_OF(implied_options)))
            buffer_printf(part, "%s%s", part->size > 0 ? " " : "", word);
    }
    free(words);
}

/* What compiled an interpreter, or a runtime's C parts, says less than the runtime's own version. */
static void describe_build(struct symbols *symbols, const struct run *run, struct buffer *compiler,
                           struct buffer *options)
{
    const struct process *process = run_main_process(run);
    if (!process)
        return;
    const char *runtime = process->runtime.name;
    const char *version = process->runtime.version;
    if (runtime && !text_equal(runtime, "native")) {
        buffer_printf(compiler, "%s%s%s", runtime, version ? " " : "", version ? version : "");
        return;
    }
    const char *producer = process->exe ? symbols_compiler(symbols, run, process->exe) : NULL;
    if (producer)
        split_producer(producer, compiler, options);
}

static void put_part(json_t *subject, const struct run *run, const char *key, const char *found)
{
    const char *tag = property_text(&run->tags, key);
    const char *text = tag ? tag : found;
    if (text && *text)
        json_put(subject, key, json_text(text));
}

json_t *report_subject(struct symbols *symbols, const struct run *run)
{
    struct buffer compiler = {0}, options = {0};
    describe_build(symbols, run, &compiler, &options);
    json_t *subject = json_object();
    put_part(subject, run, "machine", property_text(&run->conditions, "host.cpu"));
    put_part(subject, run, "compiler", buffer_text(&compiler));
    put_part(subject, run, "options", buffer_text(&options));
    buffer_free(&compiler);
    buffer_free(&options);
    return subject;
}

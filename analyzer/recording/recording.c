/* Splits a file into its runs. */
#include "analyzer/recording/recording.h"

#include "analyzer/recording/damage.h"
#include "common/base/text.h"

typedef VEC(size_t) offset_list;

/* Finds where each run starts. */
static void survey(const struct recording *recording, offset_list *starts, struct damage *damage)
{
    struct wire_reader reader;
    struct wire_record record;
    wire_reader_init(&reader, recording->file.data, recording->file.size);
    for (enum wire_step step; (step = wire_next(&reader, &record)) != WIRE_END;) {
        damage_note(damage, step, &record);
        if (step == WIRE_RECORD && text_equal(record.type, "run"))
            VEC_PUSH(starts, record.offset);
    }
    wire_reader_free(&reader);
}

static bool read_runs(struct recording *recording, struct error *err)
{
    const struct file_view *file = &recording->file;
    offset_list starts = {0};
    struct damage damage = {0};
    survey(recording, &starts, &damage);
    bool ok = starts.count || damage_refuse(&damage, recording->path, file->data, file->size, err);
    for (size_t i = 0; ok && i < starts.count; i++) {
        size_t end = i + 1 < starts.count ? starts.items[i + 1] : file->size;
        struct run *run = run_parse(file->data + starts.items[i], end - starts.items[i], err);
        if (run) {
            run->recording = recording;
            VEC_PUSH(&recording->runs, run);
        }
        ok = run || fail(err, "%s: %s", recording->path, err->message);
    }
    damage_describe(&damage, recording->path, &recording->warnings);
    VEC_FREE(&starts);
    return ok;
}

struct recording *recording_open(const char *path, struct error *err)
{
    struct recording *recording = xcalloc(1, sizeof *recording);
    recording->path = xstrdup(path);
    if (file_view_open(&recording->file, path, err) && read_runs(recording, err))
        return recording;
    recording_close(recording);
    return NULL;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    VEC_EACH (run, &recording->runs)
        run_free(*run);
    VEC_FREE(&recording->runs);
    string_list_free(&recording->warnings);
    file_view_close(&recording->file);
    free(recording->path);
    free(recording);
}

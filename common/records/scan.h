/* The one walk over a recording. It tells which run each record belongs to, how that run ended, and what is
 * wrong with the file. Its memory does not grow with the file. */
#pragma once

#include "common/base/file.h"
#include "common/wire/reader.h"
#include "common/wire/usage.h"

struct byte_range {
    size_t offset, size;
};

/* What the records so far say of their run. A figure is UNMEASURED until a record gives it. */
struct run_outline {
    struct byte_range range;
    uint64_t records;
    uint64_t start_t, wall_ns;
    uint64_t status; /* as from wait */
    bool ended;      /* it has an `end` record */
    bool complete;   /* and as many records as that counts */
    bool timed_out;
};

enum record_place {
    PLACE_OPENS_RUN,
    PLACE_IN_RUN,    /* up to and including its `end` */
    PLACE_AFTER_END, /* it says nothing about the run, but is copied with it */
    PLACE_SEALED,
    PLACE_ELSEWHERE, /* an index, the mark of an empty shard, or part of a run whose first record is lost */
};

struct record_scan {
    struct wire_record record; /* in hand; a msgpack value that is no record has no body and no type */
    enum record_place place;
    struct run_outline run; /* the latest one */

    /* Of all that has been scanned. */
    uint64_t records, runs;
    size_t damaged_bytes, first_damaged_offset;
    size_t cut_offset; /* of a last record that is not whole, or else the size of the file */
    bool empty_shard;

    /* The rest is the scan's own. */
    const struct file_view *file;
    struct wire_reader reader;
    size_t released_offset;
    uint64_t refused_version; /* of a run that this release cannot read, or UNMEASURED */
    bool in_run;
};

/* As file_view_open, but a large or endless input that is no recording is refused by its first bytes. */
MUST_CHECK bool scan_open_file(struct file_view *file, const char *path, struct error *err);

/* The scan borrows `file`, and covers all of it unless scan_seek narrows it. */
void scan_begin(struct record_scan *scan, const struct file_view *file);
void scan_seek(struct record_scan *scan, struct byte_range range);
void scan_end(struct record_scan *scan);

/* Moves to the next intact record, past any damage. Returns false at the end. */
bool scan_next(struct record_scan *scan);

/* Whether the record in hand is a run's, and goes wherever that run is copied. */
static inline bool scan_in_run(const struct record_scan *scan)
{
    return scan->place <= PLACE_AFTER_END;
}

/* Whether all that the scan met is the mark of a shard that was given no benchmark. */
static inline bool scan_is_empty_shard(const struct record_scan *scan)
{
    return scan->empty_shard && !scan->runs && scan->refused_version == UNMEASURED;
}

/* Fails, with the reason, if the scan met no run, or one that this release cannot read. */
MUST_CHECK bool scan_check(const struct record_scan *scan, const char *path, struct error *err);

/* The outline of a file's last run, or a zeroed one. */
struct run_outline scan_last_run(const struct file_view *file);

/* Appends a warning for each kind of harm. The list owns them. */
void scan_describe_damage(const struct record_scan *scan, const char *path, string_list *warnings);

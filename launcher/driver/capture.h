/* A command's standard output: sends it where --stdout says, and keeps a copy if that is wanted. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/vec.h"

#include <pthread.h>
#include <stdint.h>

enum { CAPTURE_MOST_BYTES = 16 << 20 };

/* How long the text was at a time. */
struct capture_arrival {
    uint64_t size, t;
};

/* It must not move between capture_begin and capture_end. */
struct capture {
    int fd; /* for the command: a descriptor, or STREAM_NULL */

    /* Set by capture_end, if a copy was wanted. */
    struct buffer text; /* the first CAPTURE_MOST_BYTES */
    uint64_t total_bytes;
    VEC(struct capture_arrival) arrivals;

    /* The rest is its own. */
    int destination_fd, read_fd, stop_fd;
    bool owns_destination, keeps, has_reader;
    pthread_t reader;
};

/* Whether a destination is a file. */
bool capture_names_file(const char *destination);

/* `destination` is "null", "pipe", "inherit" or a file, which is emptied. With `keep`, the output gets there
 * through a pipe. After a failure there is nothing to end. */
MUST_CHECK bool capture_begin(struct capture *capture, const char *destination, bool keep, struct error *err);

/* Once the command has ended. What it left running can go on writing. */
void capture_end(struct capture *capture);
void capture_free(struct capture *capture);

/* When the byte at this offset of the text arrived, by the monotonic clock. */
uint64_t capture_arrival_t(const struct capture *capture, size_t offset);

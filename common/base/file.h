/* Reading and writing whole files. */
#pragma once

#include "common/base/buffer.h"

#include <stdio.h>

/* Appends the file, which may be a pipe, to `contents`. Refuses one larger than `limit_bytes`. */
MUST_CHECK bool file_read(const char *path, size_t limit_bytes, struct buffer *contents, struct error *err);

/* For /proc and /sys: one read into `text`, less trailing white space. False if nothing came. */
bool file_read_short(const char *path, char *text, size_t capacity);

/* Writes everything or leaves the cause in errno. */
MUST_CHECK bool file_write_all(int fd, const void *bytes, size_t size);

/* Makes a folder and those above it, where they are missing. */
MUST_CHECK bool folder_make(const char *path, struct error *err);

/* A file's bytes: mapped if it is a regular file, copied if it is a pipe. */
struct file_view {
    const char *data;
    size_t size;
    bool mapped;
};

MUST_CHECK bool file_view_open(struct file_view *view, const char *path, struct error *err);
/* The same, but a file of `head_bytes` or more must pass `check` on that many before the rest is read. */
typedef bool file_head_check(const char *path, const char *head, size_t size, struct error *err);
MUST_CHECK bool file_view_open_checked(struct file_view *view, const char *path, size_t head_bytes,
                                       file_head_check *check, struct error *err);
/* Lets the kernel drop the pages of this range from the process. They stay readable. */
void file_view_release(const struct file_view *view, size_t offset, size_t size);
void file_view_close(struct file_view *view);

/* Creates a temporary folder that only this user can enter. Returns its path to be freed, or NULL. */
char *file_private_folder(struct error *err);

/* Folders that outlive a command, each named by a hash of its key, so that all their paths have one length.
 * Any number of processes may share the cache. */
#pragma once

#include "common/base/buffer.h"

#include <stdint.h>

/* The folder in an entry that holds a build's files. */
#define CACHE_TREE "tree"

struct cache {
    char *folder; /* absolute */
    uint64_t limit_bytes;
};

/* `folder` is NULL for the user's usual one. The caller closes the cache either way. */
MUST_CHECK bool cache_open(struct cache *cache, const char *folder, uint64_t limit_bytes, struct error *err);
/* Removes the entries that were used longest ago, and are not open, until the rest are within the limit. */
void cache_trim(const struct cache *cache);
/* Trims it too. */
void cache_close(struct cache *cache);

/* A zeroed one is closed. */
struct cache_entry {
    char *path;
    int use_fd;   /* its shared lock keeps the entry from being trimmed */
    int write_fd; /* whoever inherits this holds the lock of cache_entry_lock too */
};

/* Makes the folder if it is new. The caller closes the entry either way. */
MUST_CHECK bool cache_entry_open(struct cache_entry *entry, const struct cache *cache, const char *key,
                                 struct error *err);
/* Waits to be the only writer. Fails at an interrupt. */
MUST_CHECK bool cache_entry_lock(const struct cache_entry *entry, struct error *err);
void cache_entry_unlock(const struct cache_entry *entry);
/* Both close it. */
void cache_entry_close(struct cache_entry *entry);
void cache_entry_remove(struct cache_entry *entry);

/* With the lock held: notes that the files below `folder`, which is in the entry, are finished. */
MUST_CHECK bool cache_entry_mark_whole(const struct cache_entry *entry, const char *folder,
                                       struct error *err);
/* Whether they were, and none has been changed or removed since; new ones do not count. Files that another
 * process is using count as whole in any state, since they cannot be replaced. */
bool cache_entry_is_whole(const struct cache_entry *entry, const char *folder, bool check_files);

/* Removes a folder with all that it holds, read-only or not. It follows no link. */
void folder_remove(const char *path);

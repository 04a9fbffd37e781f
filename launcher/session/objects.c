/* An object is a resolved path with a build ID or, lacking one, a size and a time. Each way in which one
 * was asked for is remembered, so that the thousandth exec of a compiler opens no file. */
#include "launcher/session/objects.h"

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "launcher/host/build_id.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"
/* Forgetting costs only a repeated record, and keeps memory flat. */
enum { MOST_REMEMBERED = 1 << 15 };

struct object_table {
    struct wire_writer *writer;
    struct int_map ids; /* by the hash of a path and an identity; each is the id plus one */
    uint64_t count;
};

struct object {
    char path[PATH_MAX];
    unsigned char build_id[BUILD_ID_MAX_BYTES];
    size_t build_id_size;
    struct stat info;
    bool on_disk; /* the file at `path` is still this object, and `info` describes it */
};

struct object_table *object_table_new(struct wire_writer *writer)
{
    struct object_table *table = xcalloc(1, sizeof *table);
    table->writer = writer;
    return table;
}

void object_table_free(struct object_table *table)
{
    if (table)
        int_map_free(&table->ids);
    free(table);
}

static uint64_t key_of(const struct object *object)
{
    uint64_t parts[4] = {hash_bytes(object->path, strlen(object->path)),
                         hash_bytes(object->build_id, object->build_id_size)};
    if (object->build_id_size == 0 && object->on_disk) {
        parts[2] = stat_mtime_ns(&object->info);
        parts[3] = (uint64_t)object->info.st_size ^ (uint64_t)object->info.st_ino << 32;
    }
    return hash_bytes(parts, sizeof parts);
}

static void inspect(struct object *object)
{
    bool regular = stat(object->path, &object->info) == 0 && S_ISREG(object->info.st_mode);
    int fd = regular ? open(object->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    unsigned char found[BUILD_ID_MAX_BYTES];
    size_t found_size = fd < 0 ? 0 : build_id_read(fd, found);
    if (object->build_id_size == 0)
        memcpy(object->build_id, found, object->build_id_size = found_size);
    object->on_disk =
        regular && found_size == object->build_id_size && memcmp(found, object->build_id, found_size) == 0;
    char resolved[PATH_MAX];
    if (regular && realpath(object->path, resolved))
        memcpy(object->path, resolved, strlen(resolved) + 1);
    if (fd >= 0)
        close(fd);
}

static void write_object(struct object_table *table, const struct object *object)
{
    struct packer *p = wire_begin(table->writer, "object");
    pack_u64(p, "id", table->count++);
    pack_string(p, "path", object->path);
    char hex[2 * BUILD_ID_MAX_BYTES + 1];
    text_from_bytes(hex, object->build_id, object->build_id_size);
    pack_string(p, "build_id", *hex ? hex : NULL);
    if (object->on_disk) {
        pack_u64(p, "size_bytes", (uint64_t)object->info.st_size);
        pack_u64(p, "mtime_ns", stat_mtime_ns(&object->info));
        if (object->info.st_mode & (S_ISUID | S_ISGID))
            pack_bool(p, "setuid", true);
    }
    wire_end(table->writer);
}

static uint64_t id_of(struct object_table *table, const struct object *object)
{
    if (table->ids.count > MOST_REMEMBERED)
        int_map_free(&table->ids);
    uint64_t *slot = int_map_slot(&table->ids, key_of(object));
    if (*slot == 0) {
        write_object(table, object);
        *slot = table->count;
    }
    return *slot - 1;
}

uint64_t object_table_id_of_open(struct object_table *table, const char *path, int fd)
{
    struct object object;
    snprintf(object.path, sizeof object.path, "%s", path);
    object.build_id_size = build_id_read(fd, object.build_id);
    object.on_disk = fstat(fd, &object.info) == 0;
    return id_of(table, &object);
}

uint64_t object_table_id_of_mapped(struct object_table *table, const char *path, const void *build_id,
                                   size_t build_id_size)
{
    if (build_id_size == 0 || build_id_size > BUILD_ID_MAX_BYTES || text_ends_with(path, DELETED))
        return object_table_id(table, path, build_id, build_id_size);
    struct object object;
    snprintf(object.path, sizeof object.path, "%s", path);
    memcpy(object.build_id, build_id, object.build_id_size = build_id_size);
    object.on_disk = !int_map_find(&table->ids, key_of(&object)) && stat(path, &object.info) == 0;
    return id_of(table, &object);
}

uint64_t object_table_id(struct object_table *table, const char *path, const void *build_id,
                         size_t build_id_size)
{
    struct object object;
    bool deleted = text_ends_with(path, DELETED) && access(path, F_OK) != 0;
    snprintf(object.path, sizeof object.path, "%.*s", (int)(strlen(path) - (deleted ? strlen(DELETED) : 0)),
             path);
    object.build_id_size = build_id && build_id_size <= sizeof object.build_id ? build_id_size : 0;
    if (object.build_id_size)
        memcpy(object.build_id, build_id, object.build_id_size);
    /* With no build ID, nothing shows that a file at a deleted one's path is the same. */
    bool knowable = object.build_id_size || !deleted;
    object.on_disk = knowable && object.build_id_size == 0 && stat(object.path, &object.info) == 0;
    uint64_t asked_key = key_of(&object);
    const uint64_t *known = int_map_find(&table->ids, asked_key);
    if (known)
        return *known - 1;
    if (knowable)
        inspect(&object);
    uint64_t id = id_of(table, &object);
    *int_map_slot(&table->ids, asked_key) = id + 1;
    return id;
}

/* Checks the shims' messages, and replaces the paths in them by object ids. */
#include "launcher/observers/shim_messages.h"

#include "common/base/text.h"
#include "launcher/host/secrets.h"
#include "launcher/session/objects.h"

static const char *const recorded_types[] = {
    "fork", "spawn", "image", "libraries", "exit", "reaped", "unavailable", "runtime", "gc", "region_span",
};

/* UNMEASURED if `path` is no path. */
static uint64_t object_of(struct session *session, const wire_value *path, const wire_value *build_id)
{
    char *text = wire_as_string(path);
    size_t id_size;
    const char *id = wire_as_bytes(build_id, &id_size);
    uint64_t object =
        text && *text == '/' ? object_table_id(session->objects, text, id, id_size) : UNMEASURED;
    free(text);
    return object;
}

static void record(struct session *session, const char *type, const wire_value *body)
{
    const wire_value *files = wire_get(body, "files");
    VEC(uint64_t) objects = {0};
    for (size_t i = 0; i < wire_count(files); i++)
        VEC_PUSH(&objects, object_of(session, wire_at(wire_at(files, i), 0), wire_at(wire_at(files, i), 1)));
    uint64_t program = object_of(session, wire_get(body, "path"), NULL);

    struct packer *p = wire_begin(&session->writer, type);
    pack_members(
        p, body,
        (const char *const[]){"type", "crc", "files", "path", "object", "objects", "settings", NULL});
    if (wire_get(body, "settings"))
        pack_map_without_secrets(p, "settings", wire_get(body, "settings"));
    if (program != UNMEASURED)
        pack_u64(p, "object", program);
    if (files)
        pack_array(p, "objects");
    VEC_EACH (object, &objects) {
        if (*object == UNMEASURED)
            pack_null(p, NULL);
        else
            pack_u64(p, NULL, *object);
    }
    wire_end(&session->writer);
    VEC_FREE(&objects);
    char *path = program == UNMEASURED ? NULL : wire_string(body, "path");
    if (path)
        session_tell_loading(session, (pid_t)wire_u64(body, "pid", 0), wire_u64(body, "t", 0), program, path);
    free(path);
}

void message_handle(struct session *session, const wire_value *body)
{
    char *type = wire_string(body, "type");
    bool kept = !type;
    session->programs += type && !session->has_kernel_tree && text_equal(type, "image");
    VEC_EACH (attached, &session->observers)
        kept =
            kept || (attached->observer->message && attached->observer->message(attached->state, type, body));
    for (size_t i = 0; i < COUNT_OF(recorded_types) && !kept; i++)
        if (text_equal(type, recorded_types[i]))
            record(session, type, body);
    free(type);
}

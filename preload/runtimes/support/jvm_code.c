/* Turns JVMTI's CompiledMethodLoad events into records. They come on a thread of the JVM's own. */
#include "preload/runtimes/support/jvm_code.h"

#include "common/base/clock.h"
#include "common/wire/jitdump.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Positions in JVMTI's tables of functions and capabilities. */
enum { DEALLOCATE = 46, CLASS_SIGNATURE, SOURCE_FILE = 49, METHOD_NAME = 63, METHOD_CLASS, LINE_TABLE = 69 };
enum { SYSTEM_PROPERTY = 130, EVENT_METHOD_LOAD = 68 };
enum { CAPABILITIES = 1 << 11 | 1 << 12 | 1 << 27 }; /* source files, lines, and that event */

/* As in jvmticmlr.h. */
enum { INFO_INLINING = 2 };
struct compile_info {
    int32_t kind, major, minor;
    const struct compile_info *next;
    int32_t count;
    const struct {
        const char *end;
        int32_t depth;
        void **methods; /* innermost first */
        const int32_t *bytecodes;
    } * stacks;
};

struct method {
    void *id;
    uint32_t number;
    char *name;
    int32_t line_count;
    struct {
        int64_t bytecode;
        int32_t line;
    } * lines;
};

static struct {
    pthread_mutex_t lock;
    const char *path; /* NULL once a write has failed: the numbers of later records would be wrong */
    void *methods;    /* a tree */
    uint32_t method_count;
    uint64_t loads;
} dump = {PTHREAD_MUTEX_INITIALIZER};

static void put_record(FILE *out, enum dump_type type, size_t size)
{
    struct dump_record record = {type, (uint32_t)(sizeof record + size), monotonic_ns()};
    fwrite(&record, sizeof record, 1, out);
}

static void put_texts(FILE *out, enum dump_type type, const void *head, size_t head_size, const char *first,
                      const char *second)
{
    put_record(out, type, head_size + strlen(first) + 1 + strlen(second) + 1);
    fwrite(head, 1, head_size, out);
    fprintf(out, "%s%c%s%c", first, '\0', second, '\0');
}

/* Prints the type that a descriptor starts with, as Java spells it, and returns what follows. */
static const char *print_type(FILE *out, const char *at)
{
    static const char letters[] = "BCDFIJSZV";
    static const char *const names[] = {"byte", "char",  "double",  "float", "int",
                                        "long", "short", "boolean", "void"};
    size_t dimensions = strspn(at, "[");
    at += dimensions;
    if (*at && strchr(letters, *at))
        fputs(names[strchr(letters, *at) - letters], out);
    else /* A dot comes before the address of a hidden class. */
        for (at += *at != '\0'; *at && *at != ';'; at++)
            fputc(*at == '/' ? '.' : *at == '.' ? '/' : *at, out);
    while (dimensions--)
        fputs("[]", out);
    return at + (*at != '\0');
}

/* As in the JVM's perf map, which names what was compiled too early or too late for an event. */
static char *full_name(const char *class, const char *name, const char *descriptor)
{
    char *text = NULL;
    size_t size;
    FILE *out = strchr(descriptor, ')') ? open_memstream(&text, &size) : NULL;
    if (!out)
        return NULL;
    print_type(out, strchr(descriptor, ')') + 1);
    fputc(' ', out);
    print_type(out, class);
    fprintf(out, ".%s(", name);
    for (const char *at = descriptor + 1; *at && *at != ')'; at = print_type(out, at))
        fputs(at > descriptor + 1 ? ", " : "", out);
    fputc(')', out);
    fclose(out);
    return text;
}

static void describe(jvmti tool, struct method *method, FILE *out)
{
    int (*get_class)(jvmti, void *, void **) = (*tool)[METHOD_CLASS];
    int (*get_signature)(jvmti, void *, char **, char **) = (*tool)[CLASS_SIGNATURE];
    int (*get_name)(jvmti, void *, char **, char **, char **) = (*tool)[METHOD_NAME];
    int (*get_file)(jvmti, void *, char **) = (*tool)[SOURCE_FILE];
    int (*get_lines)(jvmti, void *, int32_t *, void *) = (*tool)[LINE_TABLE];
    int (*release)(jvmti, void *) = (*tool)[DEALLOCATE];
    void *class;
    char *signature = NULL, *name = NULL, *descriptor = NULL, *file = NULL, path[1024] = "";
    if (get_class(tool, method->id, &class) == 0 && get_signature(tool, class, &signature, NULL) == 0 &&
        get_name(tool, method->id, &name, &descriptor, NULL) == 0)
        method->name = full_name(signature, name, descriptor);
    if (signature && get_file(tool, class, &file) == 0) {
        const char *package_end = strrchr(signature, '/');
        snprintf(path, sizeof path, "%.*s%s", package_end ? (int)(package_end - signature) : 0, signature + 1,
                 file);
    }
    if (get_lines(tool, method->id, &method->line_count, &method->lines) != 0)
        method->line_count = 0;
    uint32_t line = 0;
    for (int32_t i = 0; i < method->line_count; i++)
        line = line && line < (uint32_t)method->lines[i].line ? line : (uint32_t)method->lines[i].line;
    put_texts(out, DUMP_FUNCTION, &line, sizeof line, method->name ? method->name : "", path);
    release(tool, signature);
    release(tool, name);
    release(tool, descriptor);
    release(tool, file);
}

static int id_order(const void *a, const void *b)
{
    uintptr_t x = (uintptr_t)((const struct method *)a)->id, y = (uintptr_t)((const struct method *)b)->id;
    return (x > y) - (x < y);
}

/* Writes its record the first time. NULL for want of memory. */
static const struct method *method_of(jvmti tool, void *id, FILE *out)
{
    struct method **known = tfind(&(struct method){id}, &dump.methods, id_order);
    if (known)
        return *known;
    struct method *method = malloc(sizeof *method);
    if (method)
        *method = (struct method){id, dump.method_count};
    if (!method || !tsearch(method, &dump.methods, id_order)) {
        free(method);
        return NULL;
    }
    dump.method_count++;
    describe(tool, method, out);
    return method;
}

/* The table need not be in order. A method's entry has the bytecode -1. */
static uint32_t line_of(const struct method *method, int32_t bytecode)
{
    int64_t nearest = -1;
    int32_t line = 0;
    for (int32_t i = 0; i < method->line_count; i++) {
        if (method->lines[i].bytecode <= (bytecode < 0 ? 0 : bytecode) &&
            method->lines[i].bytecode > nearest) {
            nearest = method->lines[i].bytecode;
            line = method->lines[i].line;
        }
    }
    return (uint32_t)line;
}

static void put_calls(jvmti tool, FILE *out, const struct method *loaded, const char *code,
                      const struct compile_info *info)
{
    while (info && info->kind != INFO_INLINING)
        info = info->next;
    size_t room = 0, count = 0;
    for (int32_t i = 0; info && i < info->count; i++)
        room += (size_t)info->stacks[i].depth;
    struct dump_call *calls = calloc(room + 1, sizeof *calls);
    for (int32_t i = 0; calls && info && i < info->count; i++) {
        for (int32_t depth = info->stacks[i].depth; depth-- > 0;) {
            const struct method *method = method_of(tool, info->stacks[i].methods[depth], out);
            if (method)
                calls[count++] = (struct dump_call){(uint32_t)(info->stacks[i].end - code), method->number,
                                                    line_of(method, info->stacks[i].bytecodes[depth])};
        }
    }
    put_record(out, DUMP_CALLS, sizeof loaded->number + count * sizeof *calls);
    fwrite(&loaded->number, sizeof loaded->number, 1, out);
    if (calls)
        fwrite(calls, sizeof *calls, count, out);
    free(calls);
}

/* The file is open only while it is written, since the program may close any descriptor. */
static FILE *open_dump(int flags)
{
    int fd = dump.path ? open(dump.path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC | flags, 0600) : -1;
    FILE *out = fd < 0 ? NULL : fdopen(fd, "a");
    if (fd >= 0 && !out)
        close(fd);
    return out;
}

static void close_dump(FILE *out)
{
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        dump.path = NULL;
}

static void on_load(jvmti tool, void *id, int32_t size, const char *code, int32_t map_count, const void *map,
                    const struct compile_info *info)
{
    (void)map_count, (void)map;
    pthread_mutex_lock(&dump.lock);
    FILE *out = open_dump(0);
    const struct method *method = out ? method_of(tool, id, out) : NULL;
    if (method && method->name) {
        put_calls(tool, out, method, code, info);
        struct dump_load load = {
            .address = (uintptr_t)code, .size_bytes = (uint64_t)size, .index = dump.loads++};
        put_texts(out, DUMP_CODE_LOAD, &load, sizeof load, method->name, "");
    }
    if (out)
        close_dump(out);
    pthread_mutex_unlock(&dump.lock);
}

/* `java App.java` has no class path, but names its source in the command. */
static void put_class_path(jvmti tool, FILE *out)
{
    int (*get)(jvmti, const char *, char **) = (*tool)[SYSTEM_PROPERTY];
    int (*release)(jvmti, void *) = (*tool)[DEALLOCATE];
    char *classes = NULL, *command = NULL, *paths, *folder = getcwd(NULL, 0);
    get(tool, "java.class.path", &classes);
    get(tool, "sun.java.command", &command);
    const char *word = command && strchr(command, ' ') ? strchr(command, ' ') + 1 : "";
    int length = (int)strcspn(word, " ");
    if (folder &&
        asprintf(&paths, "%.*s:%s", memmem(word, (size_t)length, ".java", strlen(".java")) ? length : 0, word,
                 classes ? classes : "") >= 0) {
        put_texts(out, DUMP_CLASS_PATH, "", 0, folder, paths);
        free(paths);
    }
    free(folder);
    release(tool, classes);
    release(tool, command);
}

bool jvm_code_record(java_vm vm, const char *path)
{
    jvmti tool = jni_tool(vm);
    dump.path = path;
    unlink(path);
    FILE *out = tool ? open_dump(O_CREAT | O_EXCL) : NULL;
    if (!out)
        return false;
    struct dump_header header = {DUMP_MAGIC, DUMP_VERSION, sizeof header, .pid = (uint32_t)getpid()};
    fwrite(&header, sizeof header, 1, out);
    put_class_path(tool, out);
    close_dump(out);
    void *callbacks[] = {[EVENT_METHOD_LOAD - JVMTI_FIRST_EVENT] = on_load};
    jni_enable(tool, CAPABILITIES, callbacks, sizeof callbacks / sizeof *callbacks);
    return true;
}

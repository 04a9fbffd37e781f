/* The kernel and a shim would see only Valgrind, so the process tree comes from the folder too. */
#include "launcher/simulate/counts.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/samples/stream.h"
#include "common/wire/simulation.h"
#include "launcher/runtimes/go_program.h"
#include "launcher/sampler/stack_table.h"
#include "launcher/session/objects.h"
#include "launcher/session/records.h"
#include "launcher/simulate/call_paths.h"
#include "launcher/simulate/folder.h"
#include "launcher/simulate/pins.h"
#include "launcher/simulate/plain_copy.h"
#include "launcher/simulate/start.h"

#include <sys/param.h>
#include <unistd.h>

enum { LARGEST_NOTE_BYTES = 64 << 20, BLOCK_ROWS = SAMPLE_BLOCK_MAX_ROWS / 8 };

/* A count is taken to be right to one part in so many, until a second run shows how far it strays. */
static const struct {
    const char *reason;
    uint64_t parts;
} wanderings[] = {
    [WANDERS_BY_CHANCE] = {"it draws random numbers", 1000},
    [WANDERS_BY_THREADS] = {"it starts threads", 1000},
    [WANDERS_BY_RUNTIME] = {"its runtime goes by the clock, which cannot be pinned", 50},
};

struct writing {
    struct session *session;
    const char *folder;
    struct stack_table table;
    frame_list frames;
    uint64_t samples;
    struct int_map last_of_pid; /* the index of each process's last program */

    /* Of the program in hand. */
    uint64_t t;
    uint32_t pid;
    bool wrote_early; /* its first process wrote counts before its end, as it must to fork */
    bool is_go;       /* a stripped Go program has no names to be known by */
    VEC(uint64_t) libraries;
    /* Of the dump in hand: for each of its objects, an id or UNMEASURED. */
    const struct callgrind_dump *dump;
    VEC(uint64_t) object_ids;
};

/* Empty if it is missing. */
static struct buffer read_note(const struct writing *w, const struct simulated_program *program,
                               const char *extension)
{
    struct buffer text = {0};
    struct error ignored;
    char *path = simulation_file(w->folder, program, extension);
    if (!file_read(path, LARGEST_NOTE_BYTES, &text, &ignored))
        buffer_truncate(&text, 0);
    free(path);
    return text;
}

static void write_block(struct writing *w)
{
    if (!w->table.block.samples.count)
        return;
    sample_block_pack(&w->table.block, wire_begin(&w->session->writer, "samples"));
    wire_end(&w->session->writer);
    sample_block_advance(&w->table.block);
}

static void add_sample(void *context, const struct call_step *steps, size_t count, uint64_t instructions)
{
    struct writing *w = context;
    w->frames.count = 0;
    for (size_t i = count > BLOCK_ROWS ? count - BLOCK_ROWS : 0; i < count; i++) {
        uint64_t object = w->object_ids.items[w->dump->functions.items[steps[i].function].object];
        if (object != UNMEASURED)
            VEC_PUSH(&w->frames, {FRAME_FILE, (uint32_t)object, steps[i].address});
        else if (!w->frames.count || w->frames.items[w->frames.count - 1].kind != FRAME_UNKNOWN)
            VEC_PUSH(&w->frames, {FRAME_UNKNOWN});
    }
    uint32_t stack = stack_table_number(&w->table, w->frames.items, w->frames.count);
    struct sample_block *block = &w->table.block;
    VEC_PUSH(&block->samples, {w->t, instructions, w->pid, w->pid, stack});
    w->samples++;
    if (block->samples.count + block->stacks.count >= BLOCK_ROWS)
        write_block(w);
}

static void add_dump(struct writing *w, struct callgrind_dump *dump)
{
    static const char *const guests[] = {"vgpreload_", PIN_LIBRARY_PREFIX};
    w->dump = dump;
    w->object_ids.count = 0;
    VEC_EACH (object, &dump->objects.strings) {
        bool is_file = *object->text == '/';
        const char *path = plain_copy_original(object->text);
        uint64_t id = is_file ? object_table_id(w->session->objects, path, NULL, 0) : UNMEASURED;
        VEC_PUSH(&w->object_ids, id);
        bool known = !is_file || text_starts_with_any(path_base_name(path), guests, COUNT_OF(guests));
        VEC_EACH (library, &w->libraries)
            known |= *library == id;
        if (!known)
            VEC_PUSH(&w->libraries, id);
    }
    call_paths_visit(dump, add_sample, w);
}

/* Returns the executable's id, or UNMEASURED. */
static uint64_t write_start(struct writing *w, const struct simulated_program *program, const char *log,
                            bool is_new)
{
    struct wire_writer *writer = &w->session->writer;
    const char *parent = strstr(log, "Parent PID: ");
    uint64_t ppid = parent ? strtoull(parent + strlen("Parent PID: "), NULL, 10) : 0, exe = UNMEASURED;
    if (is_new && w->pid != (uint32_t)w->session->child) {
        pack_u64(records_begin_process(writer, "fork", w->t, (pid_t)w->pid), "ppid", ppid);
        wire_end(writer);
    }
    struct buffer note = read_note(w, program, SIMULATION_EXEC);
    if (note.size) {
        exe = object_table_id(w->session->objects, buffer_text(&note), NULL, 0);
        struct go_program *go = go_program_open(note.data);
        w->is_go = go != NULL;
        if (go)
            go_program_free(go);
        struct packer *p = records_begin_process(writer, "spawn", w->t, (pid_t)w->pid);
        pack_u64(p, "ppid", ppid);
        pack_u64(p, "object", exe);
        pack_array(p, "argv");
        for (size_t at = strlen(note.data) + 1; at < note.size; at += strlen(note.data + at) + 1)
            pack_string(p, NULL, note.data + at);
        wire_end(writer);
    }
    buffer_free(&note);
    return exe;
}

static void write_libraries(const struct writing *w, uint64_t exe)
{
    struct packer *p = records_begin_process(&w->session->writer, "libraries", w->t, (pid_t)w->pid);
    pack_array(p, "objects");
    pack_u64(p, NULL, exe);
    VEC_EACH (library, &w->libraries)
        if (*library != exe)
            pack_u64(p, NULL, *library);
    wire_end(&w->session->writer);
}

/* What Valgrind's log can say of a program that did not run as it would have by itself. */
static const char *trouble_in(const char *log)
{
    static const struct {
        const char *sign, *reason;
    } troubles[] = {
        {"Unrecognised instruction", "it uses an instruction that Valgrind lacks, such as one of AVX-512"},
        {"I can't recover", "Valgrind cannot read the debug information of a file that it loads; "
                            "build that with -gdwarf-4, or use Valgrind 3.20 or later"},
        {"Can't execute setuid", "it starts a setuid program, which Valgrind refuses"},
        {"the 'impossible' happened", "Valgrind itself crashed"},
        {"): Assertion '", "Valgrind itself crashed"},
        {"Valgrind's memory management: out of memory", "Valgrind ran out of memory"},
    };
    for (size_t i = 0; i < COUNT_OF(troubles); i++)
        if (strstr(log, troubles[i].sign))
            return troubles[i].reason;
    return NULL;
}

static void write_program(struct writing *w, const struct simulated_program *program, bool is_new,
                          bool is_last)
{
    struct buffer log = read_note(w, program, SIMULATION_LOG);
    uint64_t exe = write_start(w, program, buffer_text(&log), is_new), instructions = 0, sleeps = 0;
    const char *reason = trouble_in(buffer_text(&log));
    enum wandering wanders = WANDERS_NOT;
    if (reason)
        warn_user("--simulate changed how process %u ran: %s", w->pid, reason);
    if (!reason && is_last && simulated_program_is_running(w->folder, program))
        reason = "it was still running when the command ended";
    struct error err;
    bool ended = false, readable = true;
    w->libraries.count = 0;
    wanders = w->is_go ? WANDERS_BY_RUNTIME : wanders;
    VEC_EACH (path, &program->parts) {
        struct file_view file = {0};
        struct callgrind_dump dump = {0};
        /* Callgrind makes the last part's file at the start, and it stays empty after an exec. */
        readable = readable && file_view_open(&file, *path, &err) &&
                   (!file.size || callgrind_read(&dump, file.data, file.size, &err));
        if (readable)
            add_dump(w, &dump);
        instructions += dump.total;
        sleeps += dump.sleeps;
        ended |= dump.is_last;
        wanders = MAX(wanders, dump.wanders);
        callgrind_dump_free(&dump);
        file_view_close(&file);
    }
    if (exe != UNMEASURED)
        write_libraries(w, exe);
    if (!reason && !readable)
        reason = err.message;
    if (!reason && is_last && !ended)
        reason = log.size ? "it was killed, or changed its user, before Valgrind could write its counts"
                          : "Valgrind could not start it";
    w->wrote_early = program->executed ? program->parts.count > 1 : w->wrote_early;
    bool has_parents = !program->executed && instructions && !w->wrote_early;
    if (!reason && (has_parents || (program->executed && !is_last && !instructions)))
        reason = "it forks or executes by a system call of its own, which Valgrind's counts do not follow";
    struct packer *p = records_begin_process(&w->session->writer, "simulated", w->t, (pid_t)w->pid);
    if (reason)
        pack_string(p, "reason", reason);
    else
        pack_u64(p, "instructions", instructions);
    if (sleeps)
        pack_u64(p, "sleeps", sleeps);
    if (wanders) {
        pack_string(p, "wanders", wanderings[wanders].reason);
        pack_u64(p, "leeway", instructions / wanderings[wanders].parts);
    }
    wire_end(&w->session->writer);
    if (reason)
        session_log(w->session, "process %u has no count: %s\n%s", w->pid, reason, buffer_text(&log));
    buffer_free(&log);
}

static void write_header(struct wire_writer *writer)
{
    struct packer *p = wire_begin(writer, "profile");
    pack_string(p, "kind", stream_kinds[STREAM_CPU].name);
    pack_string(p, "event", SIMULATED_EVENT);
    pack_string(p, "source", SIMULATED_SOURCE);
    pack_string(p, "unit", weight_units[WEIGHT_EVENTS].name);
    pack_array(p, "notes");
    pack_string(p, NULL,
                "each function's own count is exact; its callers' shares are estimated from the call graph");
    wire_end(writer);
}

void simulation_write_counts(struct session *session, const char *folder)
{
    struct writing w = {session, folder};
    stack_table_init(&w.table);
    write_header(&session->writer);
    simulated_program_list programs = simulation_folder_list(folder);
    for (size_t i = 0; i < programs.count; i++)
        *int_map_slot(&w.last_of_pid, programs.items[i].pid) = i;
    struct int_map seen = {0};
    for (size_t i = 0; i < programs.count; i++) {
        const struct simulated_program *program = &programs.items[i];
        /* Nothing tells when a fork was, so it is put just after its program's start. */
        w.t = program->t > w.t ? program->t : w.t + 1;
        w.pid = program->pid;
        write_program(&w, program, (*int_map_slot(&seen, w.pid))++ == 0,
                      *int_map_slot(&w.last_of_pid, w.pid) == i);
    }
    write_block(&w);
    pack_u64(wire_begin(&session->writer, "profile_end"), "samples", w.samples);
    wire_end(&session->writer);
    int_map_free(&seen);
    int_map_free(&w.last_of_pid);
    simulated_program_list_free(&programs);
    stack_table_free(&w.table);
    VEC_FREE(&w.frames);
    VEC_FREE(&w.libraries);
    VEC_FREE(&w.object_ids);
}

/* The recorder's side of Python and Ruby frames. A thread of an interpreter samples itself, by the shim's
 * timer, even where perf events work. This reads what it sends, and sees that no time is counted twice. */
#pragma once

#include "common/samples/block.h"
#include "common/wire/value.h"
#include "launcher/sampler/named_functions.h"
#include "launcher/sampler/splice.h"
#include "launcher/sampler/tasks.h"

struct interpreters {
    struct named_functions functions;
    struct splicer splicer;
    VEC(struct named_frame) frames;
    struct named_stack stack;
    string_list notes;
    const char *why_unread; /* if no interpreter announces itself */
    bool announced;
    bool beside_perf; /* perf events sample the same threads */
    bool perf_paused;
    bool weighs_ns;
    uint64_t rate_hz;
    uint64_t own_t, perf_t; /* of the last sample that was kept of each kind */
    uint64_t leaving_t;     /* when one last said that it would execute another program */
};

void interpreters_init(struct interpreters *interpreters, struct wire_writer *writer);
void interpreters_free(struct interpreters *interpreters);

/* Adds to `notes`, unless it is there already. Takes over the note. */
void interpreters_note(struct interpreters *interpreters, char *note);

/* Takes the message `interpreter`, by which a process says what it runs, or that it is about to stop. */
void interpreters_announce(struct interpreters *interpreters, struct tasks *tasks, const wire_value *body);

/* The frames in a `timer_sample`, or NULL if it is not of an interpreter. They hold until the next call. */
const struct named_stack *interpreters_read(struct interpreters *interpreters, const wire_value *sample);

/* What perf events saw of a thread. False if the thread's own samples stand for it. If those have stopped
 * coming, it is kept, and flagged. */
bool interpreters_keep_perf_sample(struct interpreters *interpreters, const struct process *process,
                                   struct thread *thread, const struct unwound *native, bool in_kernel,
                                   struct stored_sample *sample);

/* What a thread saw of itself. False if perf's samples stand for it; else its weight may be adjusted. */
bool interpreters_keep_own_sample(struct interpreters *interpreters, const struct process *process,
                                  struct thread *thread, const struct unwound *native,
                                  struct stored_sample *sample);

/* True while interpreters are all that runs, and they sample themselves. Perf events are then a waste: on
 * a virtual machine, their interrupts cost a program more than reading its frames does. */
bool interpreters_sample_everything(const struct interpreters *interpreters, const struct tasks *tasks,
                                    uint64_t now_t);

/* Completes `notes`, which say why an interpreter that was sampled shows only its C functions. */
void interpreters_finish(struct interpreters *interpreters, const struct mapped_files *files);

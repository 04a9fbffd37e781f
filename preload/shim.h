/* What the parts of the shim share. It is built without libc, so that glibc and musl programs both
 * load it: it makes its own system calls, and reaches libc only through weak symbols. */
#pragma once

#include "common/wire/channel.h"
#include "common/wire/pack.h"
#include "preload/system.h"

#include <elf.h>

#define EXPORTED __attribute__((visibility("default")))

struct shim_state {
    /* NULL while the shim is switched off. */
    struct channel_memory *shared;
    struct channel_settings settings; /* a private copy, which the program cannot have damaged */
    int pid;                          /* as this process sees it; another in a vfork child */
    int global_pid;                   /* as the launcher sees it */
    struct address_range mapping;     /* of the shared memory, which stays */
    bool selected;
    bool confined; /* by a seccomp filter that may kill for the shim's system calls, so it is switched off */
    bool no_new_privileges;
    char **argv; /* or NULL under musl */
};

extern struct shim_state shim;

#define CONFINED_REASON "a seccomp filter might have killed it for the shim's system calls"

/* The shim's own ELF header, which the linker provides. */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

/* A record on its way to the launcher. Nothing here takes a lock or changes errno, so a signal
 * handler or a vfork child may send one. */
struct shim_record {
    struct packer packer;
    char storage[768]; /* a longer record moves to mapped memory */
};

/* Starts a record with this process's `pid`, and `t`. */
struct packer *shim_begin(struct shim_record *record, const char *type);
/* The same for another process, or another time. */
struct packer *shim_begin_for(struct shim_record *record, const char *type, int pid, uint64_t t);
/* Sends it. One that does not fit in the ring is counted as lost. */
void shim_send(struct shim_record *record);
/* Says why this process has no `key`. */
void shim_send_unavailable(const char *key, const char *reason);
/* Sends a record built in the caller's own storage, and counts no loss. False if it did not fit. */
bool shim_send_packed(struct packer *p);

/* True if the ring is less than half full: what can be dropped should leave the rest to what cannot. */
bool shim_has_room(void);

/* Each page of the ring that a process has written counts toward its resident size, until this. */
void shim_let_go_of_ring(void);

/* The definition of a libc function that the shim's own hides, or NULL. */
void *shim_next(const char *name);

/* The absolute path of the folder that holds the shim, with a closing slash. False if it does not fit. */
bool shim_folder(char *path, size_t capacity);

/* The value of a variable, or NULL. */
const char *shim_getenv(const char *name);
const char *shim_getenv_in(char *const *environment, const char *name);

/* What keeps each function in a program: kept in a recording, so that `compare` can tell without the file. */
#pragma once

#include "analyzer/symbols/store.h"
#include "common/elf/file.h"

/* A function, or data on the way to one, and the link before it in a shortest chain from a root. */
struct referrer_table {
    VEC(struct referrer_row {
        uint64_t link_addr;
        const char *name; /* mangled; NULL for one that the object's table of functions names */
        const char *root; /* its kind, if the chain starts here */
        size_t before;    /* a row, if it does not */
    })
    rows; /* by address */
    struct string_pool texts;
};

/* Both fill a zeroed table, which stays empty if the object has no record, or the file cannot be searched. */
void referrer_table_unseal(struct referrer_table *table, const struct run *run, const struct object *object);
void referrer_table_search(struct referrer_table *table, const struct elf_file *file,
                           const struct elf_file *debug, const symbol_list *functions);
/* For a record that is not to be trusted. */
void referrer_table_read(struct referrer_table *table, const char *data, size_t size);
void referrer_table_free(struct referrer_table *table);

#define RECORD_REFERRERS "sealed_referrers"

/* The records that a recording lacks. A zeroed one is empty. */
struct new_referrers {
    struct int_map tried; /* objects of the store */
    VEC(struct new_referrers_record {
        const struct object *object;
        struct buffer data;
    })
    records;
};

/* Adds one for the object, if it is the user's and the store has had to open its file. */
void new_referrers_add(struct new_referrers *referrers, struct symbols *symbols, const struct run *run,
                       const struct object *object);
void new_referrers_write(const struct new_referrers *referrers, struct wire_writer *out);
void new_referrers_free(struct new_referrers *referrers);

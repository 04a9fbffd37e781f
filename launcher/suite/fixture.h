/* What surrounds the runs of a benchmark, or of a whole suite, on one side: setup, server and teardown. */
#pragma once

#include "launcher/suite/definition.h"
#include "launcher/suite/keeper.h"

/* Set the first group, and zero the rest. */
struct fixture {
    const struct suite_benchmark *definition;
    const struct fixture *outer; /* the suite's, or NULL */
    char *directory;             /* owned, or NULL */
    string_list env;             /* owned */
    bool show_output;

    bool began;
    bool serves;   /* its setup or its server left processes running */
    unsigned port; /* that {port} stands for, or 0 */
    int log_fd;
    struct keeper setup, server;
};

/* Runs the setup, starts the server, and waits until that is ready. The caller ends it whatever the result.
 */
MUST_CHECK bool fixture_begin(struct fixture *fixture, struct error *err);

/* Appends the words with each {port} filled in. The list owns them. */
void fixture_fill_in(const struct fixture *fixture, const string_list *words, string_list *filled);

/* Appends the keepers that have a server below them, the outer fixture's too. */
void fixture_list_keepers(const struct fixture *fixture, pid_list *keepers);

/* Fails, with its last words, if its server or the outer one's has ended. */
MUST_CHECK bool fixture_check(const struct fixture *fixture, struct error *err);

/* Stops the server, runs the teardown, ends what is left, and zeroes the fixture. Fails if the teardown does.
 */
MUST_CHECK bool fixture_end(struct fixture *fixture, struct error *err);

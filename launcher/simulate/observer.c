/* Puts Valgrind in front of the command, and collects its files afterwards. */
#include "launcher/simulate/observer.h"

#include "launcher/simulate/counts.h"
#include "launcher/simulate/folder.h"
#include "launcher/simulate/start.h"
#include "launcher/supervise/valgrind.h"

struct simulation {
    struct session *session;
    char *folder;
    string_list words;
};

static void *prepare(struct session *session)
{
    char *valgrind = valgrind_find(session->refusal);
    char *folder = valgrind ? simulation_folder_make(valgrind, session->refusal) : NULL;
    free(valgrind);
    session->refused = !folder;
    if (!folder)
        return NULL;
    struct simulation *simulation = xcalloc(1, sizeof *simulation);
    *simulation = (struct simulation){session, folder, simulation_words(folder, session->command)};
    session->wrapper = simulation->words.items;
    return simulation;
}

static void finish(void *state)
{
    struct simulation *simulation = state;
    if (simulation->session->child)
        simulation_write_counts(simulation->session, simulation->folder);
    simulation_folder_remove(simulation->folder);
    simulation->session->wrapper = NULL;
    string_list_free(&simulation->words);
    free(simulation->folder);
    free(simulation);
}

const struct observer simulation_observer = {.prepare = prepare, .finish = finish};

/* The hottest functions, in the text summary of a run. */
#include "analyzer/render/text/profile.h"
#include "analyzer/render/text/summary.h"
#include "analyzer/render/text/waits.h"

enum { MOST_ROWS = 8, INDENT = 2 };

#define LEAST_SHARE 0.01

static void print_stream(const struct run_summary *summary, const struct profile_query *query)
{
    struct error ignored;
    struct profile *profile = profile_new(summary->symbols, &summary->run, 1, query, &ignored);
    if (!profile)
        return;
    char *heading = xformat("Functions by %s", stream_quantity(&profile->stream));
    summary_heading(summary->terminal, profile->stream.kind == STREAM_CPU ? "Hot functions" : heading);
    free(heading);
    profile_print_summary(profile, INDENT, summary->terminal);
    profile_print_notes(&profile->warnings, INDENT, summary->terminal);
    function_list hot = {0};
    find_hot_functions(profile, LEAST_SHARE, &hot);
    struct ranking ranking = rank_functions(profile, false);
    if (profile->stream.all.samples)
        ranking_print(&ranking, profile, "function",
                      hot.count && hot.count < MOST_ROWS ? hot.count : MOST_ROWS, INDENT, summary->terminal);
    ranking_free(&ranking);
    VEC_FREE(&hot);
    profile_free(profile);
}

static void print_waits(const struct run_summary *summary)
{
    struct error ignored;
    struct profile *profile =
        profile_new(summary->symbols, &summary->run, 1, &(struct profile_query){{"wait"}}, &ignored);
    if (!profile)
        return;
    summary_heading(summary->terminal, "Waiting");
    profile_print_summary(profile, INDENT, summary->terminal);
    profile_print_notes(&profile->warnings, INDENT, summary->terminal);
    waits_print(profile, MOST_ROWS, INDENT, summary->terminal);
    waits_print_idle(summary->symbols, &summary->run, 1, NULL, INDENT, summary->terminal);
    profile_free(profile);
}

void summary_print_profile(const struct run_summary *summary)
{
    VEC_EACH (stream, &summary->run->profile.streams)
        if (stream->kind == STREAM_WAIT)
            print_waits(summary);
        else if (stream->kind != STREAM_IDLE)
            print_stream(summary, &(struct profile_query){stream_query_for(summary->run, stream)});
}

/* The hottest functions, in the text summary of a run. */
#include "analyzer/render/text/profile.h"
#include "analyzer/render/text/summary.h"

enum { MOST_ROWS = 8, INDENT = 2 };

#define LEAST_SHARE 0.01

void summary_print_profile(const struct run_summary *summary)
{
    struct error ignored;
    struct profile *profile = profile_new(summary->symbols, &summary->run, 1, NULL, &ignored);
    if (!profile)
        return;
    summary_heading(summary->terminal, "Hot functions");
    profile_print_summary(profile, INDENT, summary->terminal);
    profile_print_notes(&profile->warnings, INDENT, summary->terminal);
    function_list hot = {0};
    find_hot_functions(profile, LEAST_SHARE, &hot);
    struct ranking ranking = rank_functions(profile, false);
    if (profile->all.samples)
        ranking_print(&ranking, profile, "function",
                      hot.count && hot.count < MOST_ROWS ? hot.count : MOST_ROWS, INDENT, summary->terminal);
    ranking_free(&ranking);
    VEC_FREE(&hot);
    profile_free(profile);
}

/* The files of `assay size-report`. */
#pragma once

#include "analyzer/size/report/report.h"

#include <stdio.h>

/* What is said about a report beside its figures. */
struct size_report_caption {
    const char *job, *binary_name, *head_sha; /* the first and last may be NULL */
    bool has_own_buckets;
    VEC(struct size_limit {
        enum size_figure figure;
        int64_t bytes;
    })
    limits;
};

/* "", "flash " or "RAM ", to go before "budget". */
const char *size_figure_prefix(enum size_figure figure);

void size_report_print_metadata(const struct size_report *report, const struct size_report_caption *caption,
                                FILE *out);

/* One line on flash or RAM, with `emphasis` on either side of the size. */
void size_report_print_figure(const struct size_report *report, enum size_figure figure, const char *emphasis,
                              FILE *out);

/* Markdown, for GitHub's step summary. */
void size_report_print_summary(const struct size_report *report, const struct size_report_caption *caption,
                               FILE *out);

/* Returned by value, so that a call can be an argument. */
struct grouped_bytes {
    char text[32];
};

/* "15,453", or with `as_change` "+15,453". */
struct grouped_bytes grouped_bytes(int64_t bytes, bool as_change);

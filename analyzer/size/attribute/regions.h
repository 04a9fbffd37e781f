/* What the headers of an input say about it: its segments, sections and members. */
#pragma once

#include "analyzer/size/attribute/claims.h"

/* Fills a zeroed layout, which the caller frees whatever the result. */
MUST_CHECK bool size_layout_read(struct size_layout *layout, const struct size_input *input,
                                 struct error *err);
void size_layout_free(struct size_layout *layout);

void claim_segments(struct claims *claims, const struct size_input *input);
void claim_sections(struct claims *claims, const struct size_input *input);
void claim_members(struct claims *claims, const struct size_input *input);
void claim_whole_input(struct claims *claims, const struct size_input *input);

/* The headers, index and foreign members of an archive. They come before any source's own claims. */
void claim_archive_parts(struct claims *claims, const struct size_input *input);

/* Bracketed labels for what is left, such as "[section .text]" and "[ELF Header]". */
void claim_section_leftovers(struct claims *claims, const struct size_input *input);
void claim_header_leftovers(struct claims *claims, const struct size_input *input);
/* The last claim: after it every byte has an owner. */
void claim_all_leftovers(struct claims *claims, const struct size_input *input);

/* Reports that the claims ran out of work, if they did. */
MUST_CHECK bool claims_check(const struct claims *claims, const struct size_input *input, struct error *err);

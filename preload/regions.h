/* The shim's half of <assay/region.h>. */
#pragma once

/* Called by programs through that header, so its name and meaning can never change. */
void assay_shim_region_mark(const char *name, int begins);

/* A child is not in the regions that its parent had begun. */
void regions_forked(void);

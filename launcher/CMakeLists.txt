assay_program(assay bin main.c assay_base)
assay_link_statically(assay)

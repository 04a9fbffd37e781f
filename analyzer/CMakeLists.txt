assay_library(assay_names names assay_base dep::iberty)

assay_library(assay_recording recording assay_wire assay_base dep::jansson)

assay_library(assay_render render assay_recording assay_base dep::jansson)

assay_library(assay_cli cli assay_render assay_recording assay_wire assay_base dep::jansson)
assay_program(assay-analyze ${ASSAY_LIBEXEC} cli/main.c assay_cli assay_base dep::jansson)

assay_program(assay bin main.c assay_base)
assay_link_statically(assay)

assay_library(assay_driver driver assay_wire assay_base dep::msgpack)
assay_program(assay-drive ${ASSAY_LIBEXEC} driver/main.c assay_driver assay_base)
assay_link_statically(assay-drive)

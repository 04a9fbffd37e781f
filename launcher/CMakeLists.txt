assay_library(assay_perf perf assay_wire assay_base dep::pfm)
assay_library(assay_runtimes runtimes assay_wire assay_base dep::zlib)
assay_library(assay_run run assay_runtimes assay_perf assay_wire assay_base dep::msgpack)

assay_program(assay bin main.c assay_run assay_base)
assay_link_statically(assay)

assay_library(assay_suite suite assay_wire assay_base dep::jansson)
install(PROGRAMS ../scripts/suite.sbatch DESTINATION share/assay)

assay_library(assay_remote remote assay_perf assay_wire assay_base dep::msgpack)

assay_library(assay_driver driver assay_suite assay_remote assay_run assay_stats assay_wire assay_base dep::msgpack)
assay_program(assay-drive ${ASSAY_LIBEXEC} driver/main.c assay_driver assay_base)
assay_link_statically(assay-drive)

assay_library(assay_sampler sampler assay_run assay_perf assay_unwind assay_samples assay_elf assay_wire
              assay_base dep::elf dep::msgpack)
assay_program(assay-sample ${ASSAY_LIBEXEC} sampler/main.c assay_sampler assay_run dep::msgpack)
assay_link_statically(assay-sample)

assay_library(assay_background background assay_driver assay_sampler assay_run assay_perf assay_wire assay_base dep::msgpack)
assay_program(assay-background ${ASSAY_LIBEXEC} background/main.c assay_background assay_base)
assay_link_statically(assay-background)

assay_library(assay_compat compat assay_background assay_sampler assay_run assay_perf assay_wire assay_base m)
assay_program(assay-compat ${ASSAY_LIBEXEC} compat/main.c assay_compat assay_base)
assay_link_statically(assay-compat)
foreach(stand_in orun perf time)
  assay_symlink(${ASSAY_LIBEXEC}/compat/${stand_in} ../assay-compat)
endforeach()

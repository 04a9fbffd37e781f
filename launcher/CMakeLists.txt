assay_library(assay_host host assay_wire assay_base)
assay_library(assay_perf perf assay_wire assay_base dep::pfm)
assay_library(assay_runtimes runtimes assay_wire assay_base)
assay_library(assay_channel channel assay_wire assay_base dep::msgpack)
assay_library(assay_supervise supervise assay_host assay_wire assay_base)
assay_library(assay_session session assay_supervise assay_perf assay_host assay_wire assay_base dep::msgpack)

assay_library(assay_observers observers assay_session assay_channel assay_runtimes assay_perf assay_host assay_wire
              assay_base dep::msgpack)
assay_library(assay_sampler sampler assay_session assay_perf assay_host assay_unwind assay_interpreters assay_samples assay_elf
              assay_wire assay_base dep::elf dep::msgpack m)
assay_library(assay_simulate simulate assay_sampler assay_runtimes assay_session assay_supervise assay_samples assay_wire assay_base
              dep::msgpack m)
assay_library(assay_record record assay_observers assay_session assay_supervise assay_host assay_wire assay_base
              dep::msgpack)

assay_library(assay_driver driver assay_record assay_session assay_records assay_wire assay_base dep::msgpack
              assay_harness dep::jansson Threads::Threads)
assay_library(assay_bench bench assay_driver assay_session assay_stats assay_base)
assay_library(assay_suite suite assay_bench assay_driver assay_session assay_records assay_wire assay_base dep::jansson m)
assay_library(assay_revisions revisions assay_driver assay_session assay_supervise assay_git assay_base m)
assay_library(assay_bisect bisect assay_bench assay_revisions assay_driver assay_git assay_stats assay_base dep::jansson m)
assay_library(assay_remote remote assay_driver assay_session assay_perf assay_records assay_wire assay_base dep::msgpack)
assay_library(assay_background background assay_record assay_sampler assay_session assay_perf assay_host assay_wire
              assay_base dep::msgpack)
assay_library(assay_compat compat assay_background assay_record assay_sampler assay_session assay_perf assay_wire
              assay_base m)
assay_library(assay_hyperfine hyperfine assay_bench assay_driver assay_stats assay_base dep::jansson m)
assay_library(assay_commands cli assay_bisect assay_revisions assay_bench assay_suite assay_remote assay_background assay_driver assay_record
              assay_session assay_channel assay_perf assay_wire assay_base dep::msgpack dep::jansson)

# Each program is static, and takes from these libraries only what its commands need.
assay_program(assay bin cli/programs/assay.c assay_commands assay_base)
assay_link_statically(assay)
foreach(program sample drive background compat)
  assay_program(assay-${program} ${ASSAY_LIBEXEC} cli/programs/${program}.c assay_commands assay_compat assay_sampler
                assay_hyperfine assay_driver assay_base)
  assay_link_statically(assay-${program})
endforeach()
target_link_libraries(assay-sample PRIVATE assay_simulate)
foreach(stand_in hyperfine orun perf time)
  assay_symlink(${ASSAY_LIBEXEC}/compat/${stand_in} ../assay-compat)
endforeach()
install(PROGRAMS ../scripts/suite.sbatch DESTINATION share/assay)

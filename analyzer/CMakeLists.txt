assay_library(assay_threads threads Threads::Threads)
assay_library(assay_names names assay_base dep::iberty)
assay_library(assay_dwarf dwarf assay_elf assay_base dep::lzma dep::zlib dep::zstd ${CMAKE_DL_LIBS})
assay_library(assay_disasm disasm assay_base dep::capstone)
assay_library(assay_recording recording assay_records assay_samples assay_wire assay_base)

assay_library(assay_symbols symbols assay_disasm assay_dwarf assay_names assay_recording assay_elf assay_wire assay_base
              dep::zstd dep::zlib)
assay_library(assay_metrics metrics assay_stats assay_symbols assay_recording assay_base)
assay_library(assay_profile profile assay_symbols assay_disasm assay_recording assay_samples assay_wire assay_base)
assay_library(assay_jobs jobs assay_recording assay_base m)
assay_library(assay_outline outline assay_recording assay_base dep::minizip)
assay_library(assay_seal seal assay_size_reach assay_outline assay_profile assay_metrics assay_symbols assay_recording
              assay_samples assay_wire assay_base)

assay_library(assay_size_references size/references assay_base)
assay_library(assay_size_attribute size/attribute assay_size_references assay_dwarf assay_names assay_elf assay_threads assay_base)
assay_library(assay_size_reach size/reach assay_size_attribute assay_dwarf assay_elf assay_base)
assay_library(assay_size_report size/report assay_threads assay_size_attribute assay_elf assay_base dep::jansson)

assay_library(assay_compare compare assay_profile assay_metrics assay_symbols assay_size_reach assay_recording
              assay_jobs assay_seal assay_outline assay_samples assay_elf assay_stats assay_base)
assay_sources(cause_sources compare/causes)
target_sources(assay_compare PRIVATE ${cause_sources})

assay_library(assay_history history assay_profile assay_metrics assay_recording assay_git assay_stats assay_base m)

assay_library(assay_render render assay_metrics assay_recording assay_base m)
assay_library(assay_text render/text assay_history assay_jobs assay_render assay_compare assay_profile assay_metrics assay_size_report
              assay_recording assay_base dep::jansson)
assay_library(assay_json render/json assay_history assay_jobs assay_render assay_compare assay_profile assay_metrics assay_recording
              assay_base dep::jansson)
assay_library(assay_export render/export assay_jobs assay_text assay_json assay_render assay_compare assay_profile
              assay_metrics assay_size_report assay_recording assay_base dep::jansson dep::sqlite dep::zlib)
assay_embed_scripts(assay_export flame_script ${CMAKE_CURRENT_SOURCE_DIR}/render/export/svg.js "")
assay_embed(assay_export flame_style render/export/svg.css)
assay_embed(assay_export export_schema render/export/schema.sql)

assay_library(assay_collection collection assay_json assay_seal assay_profile assay_recording assay_records assay_wire assay_base dep::jansson)
assay_library(assay_import import assay_harness assay_wire assay_base dep::jansson)
assay_library(assay_peer_formats compat assay_export assay_text assay_json assay_render assay_profile assay_recording assay_elf
              assay_base dep::jansson)
add_subdirectory(report)

assay_library(assay_cli cli assay_threads assay_import assay_collection assay_report assay_peer_formats assay_export assay_text assay_json
              assay_seal assay_size_report assay_size_reach assay_profile assay_recording assay_records assay_wire assay_base
              dep::jansson)
assay_program(assay-analyze ${ASSAY_LIBEXEC} cli/main.c assay_cli assay_base dep::jansson)
assay_symlink(${ASSAY_LIBEXEC}/compat/bloaty ../assay-analyze)

assay_library(assay_names names assay_base dep::iberty)

assay_library(assay_dwarf dwarf assay_elf assay_base dep::zlib dep::zstd)

assay_library(assay_size size assay_dwarf assay_names assay_elf assay_base dep::jansson Threads::Threads)

assay_library(assay_recording recording assay_wire assay_base dep::jansson)

assay_library(assay_disasm disasm assay_base dep::capstone)

assay_library(assay_profile profile assay_disasm assay_names assay_recording assay_samples assay_elf assay_wire
              assay_base dep::dw dep::jansson dep::zstd dep::zlib ${CMAKE_DL_LIBS})

assay_library(assay_compare compare assay_profile assay_size assay_recording assay_elf assay_stats assay_base dep::jansson)

assay_library(assay_collection collection assay_profile assay_recording assay_wire assay_base dep::jansson)

assay_library(assay_render render assay_compare dep::sqlite assay_size assay_profile dep::zlib assay_recording assay_base dep::jansson)
assay_embed(assay_render flame_script render/flame/flame.js)
assay_embed(assay_render flame_style render/flame/flame.css)
assay_embed(assay_render export_schema render/export_schema.sql)

assay_library(assay_peer_formats compat assay_render assay_profile assay_recording assay_elf assay_base dep::jansson)

add_subdirectory(report)

assay_library(assay_cli cli assay_collection assay_report assay_peer_formats assay_render assay_size assay_profile assay_recording assay_wire assay_base dep::jansson)
assay_program(assay-analyze ${ASSAY_LIBEXEC} cli/main.c assay_cli assay_base dep::jansson)
assay_symlink(${ASSAY_LIBEXEC}/compat/bloaty ../assay-analyze)

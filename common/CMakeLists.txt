assay_library(assay_base base dep::pcre2 m)

assay_library(assay_wire wire assay_base dep::msgpack dep::zlib)

assay_library(assay_records records assay_wire assay_base dep::msgpack)

assay_library(assay_stats stats assay_base m)

assay_library(assay_git git assay_base)

assay_library(assay_harness harness assay_stats assay_wire assay_base dep::jansson m)

assay_library(assay_samples samples assay_wire assay_base dep::msgpack dep::zstd)

assay_library(assay_interpreters interpreters)

assay_library(assay_elf elf assay_base dep::elf dep::zlib)

assay_library(assay_unwind unwind assay_base dep::dw dep::unwind)

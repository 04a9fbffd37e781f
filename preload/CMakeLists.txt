# The shim links to nothing, so that glibc and musl programs can both load it.

set(folder ${ASSAY_LIBEXEC}/shim)
assay_sources(sources .)
assay_sources(readers ../common/interpreters)
add_library(assay-shim MODULE ${sources} ${readers} ../common/wire/pack.c ../common/wire/usage.c)
set_target_properties(assay-shim PROPERTIES C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
target_include_directories(assay-shim PRIVATE ${msgpack_INCLUDE})
# Even a debug build needs -O2: stand-ins must end in jumps, and keep to their bound on the program's stack.
target_compile_options(assay-shim PRIVATE -O2 -Wframe-larger-than=8192 -ffreestanding -fno-stack-protector -U_FORTIFY_SOURCE
                       -include ${CMAKE_CURRENT_SOURCE_DIR}/imports.h
                       $<$<STREQUAL:${ASSAY_ARCH},aarch64>:-mno-outline-atomics>)
# Every exec pays for each segment that the loader maps, and for each page that it touches.
target_link_options(assay-shim PRIVATE -nostdlib -Wl,-z,now,-z,norelro,-z,noseparate-code,-z,noexecstack
                    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/local.map)
install(TARGETS assay-shim LIBRARY DESTINATION ${folder})

add_subdirectory(runtimes)

# LD_PRELOAD names shim/$PLATFORM/libassay-shim.so. glibc expands that to a name for the program's kind
# of processor; musl takes it literally. A 32-bit program finds an empty library, and so no error to print.
set(platforms_x86_64 x86_64 haswell xeon_phi)
set(platforms_aarch64 aarch64)
foreach(platform ${platforms_${ASSAY_ARCH}})
  assay_symlink(${folder}/${platform} .)
endforeach()
file(CREATE_LINK . "${PROJECT_BINARY_DIR}/${folder}/$PLATFORM" SYMBOLIC)
install(CODE "file(CREATE_LINK . \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$PLATFORM\" SYMBOLIC)")

if(ASSAY_ARCH STREQUAL x86_64)
  set(stub ${PROJECT_BINARY_DIR}/${folder}/i686/libassay-shim.so)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/i686)
  add_custom_command(OUTPUT ${stub} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -m32 -shared -s -nostdlib -Wl,-z,noexecstack -x assembler /dev/null -o ${stub})
  add_custom_target(assay-shim-stub ALL DEPENDS ${stub})
  install(FILES ${stub} DESTINATION ${folder}/i686)
endif()

configure_file(../include/assay/region.h ${PROJECT_BINARY_DIR}/include/assay/region.h COPYONLY)
install(FILES ../include/assay/region.h DESTINATION include/assay)

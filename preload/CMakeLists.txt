# The shim links to nothing, so that glibc and musl programs can both load it.

set(folder ${ASSAY_LIBEXEC}/shim)
assay_sources(sources .)
assay_sources(readers ../common/interpreters)
add_library(assay-shim MODULE ${sources} ${readers} ../common/wire/pack.c ../common/wire/usage.c)
add_subdirectory(runtimes)
# The large variables come last, so that the others fit the one page that the loader touches anyway.
get_target_property(shim_sources assay-shim SOURCES)
list(FILTER shim_sources EXCLUDE REGEX "/(preload_entry|workspace)\\.c$")
list(APPEND shim_sources preload_entry.c workspace.c)
set_target_properties(assay-shim PROPERTIES SOURCES "${shim_sources}")
# Every exec pays for each segment that the loader maps, and for each page that it touches.
target_link_options(assay-shim PRIVATE -Wl,-z,noseparate-code,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/local.map)

# The same with the allocation sampler, for --profile-alloc. It edits its own symbols, so they lie apart from code.
assay_sources(sources heap)
add_library(assay-heap MODULE ${shim_sources} ${sources})
target_compile_definitions(assay-heap PRIVATE SHIM_WITH_HEAP)
target_link_options(assay-heap PRIVATE -Wl,-z,separate-code,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/heap/exports.map)

foreach(shim assay-shim assay-heap)
  set_target_properties(${shim} PROPERTIES C_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  target_include_directories(${shim} PRIVATE ${msgpack_INCLUDE})
  # Even a debug build needs -O2: stand-ins must end in jumps, and keep to their bound on the program's stack.
  target_compile_options(${shim} PRIVATE -O2 -Wframe-larger-than=8192 -ffreestanding -fno-stack-protector
                         -U_FORTIFY_SOURCE -fasynchronous-unwind-tables -include ${CMAKE_CURRENT_SOURCE_DIR}/imports.h
                         $<$<STREQUAL:${ASSAY_ARCH},aarch64>:-mno-outline-atomics>)
  target_link_options(${shim} PRIVATE -nostdlib -Wl,-z,now,-z,norelro,-z,noexecstack)
  install(TARGETS ${shim} LIBRARY DESTINATION ${folder})
endforeach()

# What --simulate preloads to fix a runtime's hash seed. Each uses whichever C library its program has.
assay_sources(seeds seeds)
foreach(source ${seeds})
  get_filename_component(name ${source} NAME_WE)
  add_library(assay-seed-${name} MODULE ${source})
  set_target_properties(assay-seed-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  target_link_options(assay-seed-${name} PRIVATE -nostdlib -Wl,-z,noexecstack)
  install(TARGETS assay-seed-${name} LIBRARY DESTINATION ${folder})
endforeach()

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
  assay_symlink(${folder}/i686/libassay-heap.so libassay-shim.so)
endif()

configure_file(../include/assay/region.h ${PROJECT_BINARY_DIR}/include/assay/region.h COPYONLY)
install(FILES ../include/assay/region.h DESTINATION include/assay)

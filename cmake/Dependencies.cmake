# System libraries, each as a target dep::NAME. scripts/packages/build.txt lists their packages.
# They are linked by name, so that one target serves both static and dynamic programs.

# assay_dependency(NAME HEADER PACKAGE LIBRARY...): the first LIBRARY that exists is used.
function(assay_dependency name header package)
  find_path(${name}_INCLUDE ${header})
  find_library(${name}_LIBRARY NAMES ${ARGN})
  if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "${header} or its library is missing: install ${package}, or run scripts/install-packages build")
  endif()
  get_filename_component(folder ${${name}_LIBRARY} DIRECTORY)
  get_filename_component(file ${${name}_LIBRARY} NAME)
  string(REGEX REPLACE "^lib(.*)\\.(a|so)$" "-l\\1" flag ${file})
  add_library(dep::${name} INTERFACE IMPORTED)
  target_include_directories(dep::${name} INTERFACE ${${name}_INCLUDE})
  target_link_directories(dep::${name} INTERFACE ${folder})
  target_link_libraries(dep::${name} INTERFACE ${flag})
endfunction()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

assay_dependency(msgpack msgpack.h "libmsgpack-dev (libmsgpack-c-dev on newer releases)" msgpack-c msgpackc)
assay_dependency(zlib zlib.h zlib1g-dev z)
assay_dependency(pcre2 pcre2.h libpcre2-dev pcre2-8)
assay_dependency(jansson jansson.h libjansson-dev jansson)
assay_dependency(pfm perfmon/pfmlib.h libpfm4-dev pfm)
assay_dependency(elf libelf.h libelf-dev elf)
assay_dependency(dw elfutils/libdw.h libdw-dev dw)
assay_dependency(zstd zstd.h libzstd-dev zstd)
assay_dependency(lzma lzma.h liblzma-dev lzma)
assay_dependency(unwind libunwind.h libunwind-dev unwind-${ASSAY_ARCH})
# What the static archives need in turn. CMake keeps flags in order only within one list.
target_link_libraries(dep::elf INTERFACE -lz -lzstd)
target_link_libraries(dep::dw INTERFACE -lelf -lz -lzstd)
target_link_libraries(dep::unwind INTERFACE -lunwind -llzma)

include(CheckFunctionExists)
set(CMAKE_REQUIRED_LIBRARIES -static dep::elf)
check_function_exists(elf_begin ASSAY_STATIC_ELFUTILS_IS_WHOLE)
unset(CMAKE_REQUIRED_LIBRARIES)

if(NOT ASSAY_TARGET_ONLY)
  assay_dependency(iberty libiberty/demangle.h libiberty-dev iberty)
  assay_dependency(sqlite sqlite3.h libsqlite3-dev sqlite3)
  assay_dependency(minizip minizip/unzip.h libminizip-dev minizip)
  assay_dependency(capstone capstone/capstone.h libcapstone-dev capstone)
endif()

# Compiler settings, and the functions that make a folder a target.
# The build tree has the layout of an installation, so programs find each other in both.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(ASSAY_LIBEXEC libexec/assay)
string(REGEX REPLACE "^arm64$" aarch64 ASSAY_ARCH "${CMAKE_SYSTEM_PROCESSOR}")

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE ASSAY_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections -Wl,--as-needed -Wl,--build-id)
if(ASSAY_WERROR)
  add_compile_options(-Werror)
endif()

function(assay_sanitize target)
  if(ASSAY_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all -g)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
  if(ASSAY_FUZZ)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()

# The C files of a folder. One named *_x86_64.c or *_aarch64.c is built for that machine alone.
function(assay_sources variable folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  foreach(arch x86_64 aarch64)
    if(NOT arch STREQUAL ASSAY_ARCH)
      list(FILTER sources EXCLUDE REGEX "_${arch}\\.c$")
    endif()
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# assay_library(NAME FOLDER DEPENDENCY...): a static library of the folder, less its main.c.
function(assay_library name folder)
  assay_sources(sources ${folder})
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  assay_sanitize(${name})
  set_property(GLOBAL APPEND PROPERTY ASSAY_LIBRARIES ${name})
endfunction()

# assay_program(NAME DESTINATION MAIN DEPENDENCY...): an installed program.
function(assay_program name destination main)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
  assay_sanitize(${name})
  install(TARGETS ${name} RUNTIME DESTINATION ${destination})
  set_property(GLOBAL APPEND PROPERTY ASSAY_PROGRAMS ${name})
endfunction()

# Links a program statically, except under the sanitizers, which cannot be.
function(assay_link_statically target)
  if(NOT ASSAY_SANITIZE)
    target_link_options(${target} PRIVATE -static)
    if(NOT ASSAY_STATIC_ELFUTILS_IS_WHOLE)
      target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/common/elf/static/search_trees.c)
    endif()
  endif()
endfunction()

# assay_symlink(PATH TARGET): a symbolic link at PATH below the prefix.
function(assay_symlink path target)
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${path} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()

# assay_embed(TARGET SYMBOL FILE): defines `const char SYMBOL[]`, the file's bytes and a NUL,
# and `const size_t SYMBOL_size`.
function(assay_embed target symbol file)
  get_filename_component(input ${file} ABSOLUTE)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_${symbol}.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(OUTPUT ${output} DEPENDS ${input} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${input} -DOUTPUT=${output} -P ${script})
  target_sources(${target} PRIVATE ${output})
endfunction()

# Embeds the flame graph's modules and then `scripts`, joined as cmake/Page.cmake does. `web` may be empty.
function(assay_embed_scripts target symbol scripts web)
  set(patterns ${PROJECT_SOURCE_DIR}/analyzer/render/flame/*.js ${scripts})
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.joined)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Page.cmake)
  get_filename_component(folder ${scripts} DIRECTORY)
  file(GLOB inputs CONFIGURE_DEPENDS ${patterns} ${folder}/*.css ${folder}/*.html)
  add_custom_command(OUTPUT ${joined} DEPENDS ${inputs} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DSCRIPTS=${patterns}" -DWEB=${web} -DOUTPUT=${joined} -P ${script})
  assay_embed(${target} ${symbol} ${joined})
endfunction()

# Each unit/test_*.c is a cmocka program and each e2e/test_*.py a pytest module; both are found by name.

find_path(CMOCKA_INCLUDE cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE OR NOT CMOCKA_LIBRARY OR ASSAY_TARGET_ONLY)
  message(STATUS "The tests are not built: they need cmocka and the analyzer")
  return()
endif()

add_compile_definitions(FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

# A unit test may use any of the project's libraries.
get_property(libraries GLOBAL PROPERTY ASSAY_LIBRARIES)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${CMOCKA_INCLUDE})
  target_link_libraries(${name} PRIVATE ${libraries} ${CMOCKA_LIBRARY})
  assay_sanitize(${name})
  string(REPLACE test_ unit. label ${name})
  add_test(NAME ${label} COMMAND ${name})
  set_tests_properties(${label} PROPERTIES TIMEOUT 300)
endforeach()

# Programs that end-to-end tests and benchmarks run.
add_executable(compare_unwinders tools/compare_unwinders.c)
target_link_libraries(compare_unwinders PRIVATE assay_commands assay_sampler dep::msgpack)
assay_sanitize(compare_unwinders)

# The launcher linked dynamically, so that a test can preload a failing malloc.
add_executable(assay-dynamic ../launcher/cli/programs/assay.c)
target_link_libraries(assay-dynamic PRIVATE assay_commands assay_base)
assay_sanitize(assay-dynamic)

# Without ASSAY_FUZZ the targets are only compiled, so that they keep up with the code.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  if(ASSAY_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE ${libraries})
  assay_sanitize(${name})
endforeach()

# The distribution's Python comes first: it is the one that has the distribution's pytest.
find_program(ASSAY_PYTHON python3 HINTS /usr/bin)
file(GLOB e2e_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(source ${e2e_tests})
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE test_ e2e. label ${name})
  add_test(NAME ${label} COMMAND ${ASSAY_PYTHON} -B -m pytest -q ${source})
  set_tests_properties(${label} PROPERTIES TIMEOUT 1200
    ENVIRONMENT "ASSAY_PREFIX=${PROJECT_BINARY_DIR};ASSAY_SANITIZED=${ASSAY_SANITIZE}")
endforeach()
# A sanitized build is not what gets packaged.
set_tests_properties(e2e.packaging PROPERTIES LABELS unsanitized)
# A rival for the CPU can make the recorder lose samples, which these tests count.
set_tests_properties(e2e.sampler e2e.sampler_languages e2e.waits PROPERTIES RUN_SERIAL ON)

# Detection is part of the shim. Each file in adapters/ is a library beside it, which may use libc,
# and whose undefined symbols are those of its runtime: building needs none of the runtimes.

assay_sources(sources .)
target_sources(assay-shim PRIVATE ${sources} ${PROJECT_SOURCE_DIR}/common/wire/gc.c)

assay_sources(sources support)
add_library(adapter_support STATIC ${sources} module.c ${PROJECT_SOURCE_DIR}/common/base/elf_view.c)
set_target_properties(adapter_support PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_link_libraries(adapter_support PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)
# A fortified siglongjmp refuses to leave a stack that a runtime has made itself.
target_compile_options(adapter_support PUBLIC -U_FORTIFY_SOURCE)

assay_sources(adapters adapters)
foreach(source ${adapters})
  get_filename_component(name ${source} NAME_WE)
  add_library(adapter-${name} MODULE ${source})
  target_link_libraries(adapter-${name} PRIVATE adapter_support)
  set_target_properties(adapter-${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS adapter-${name} LIBRARY DESTINATION ${folder})
endforeach()

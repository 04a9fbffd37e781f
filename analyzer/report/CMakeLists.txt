assay_library(assay_report ${CMAKE_CURRENT_SOURCE_DIR} assay_json assay_text assay_render assay_compare assay_profile assay_recording
              assay_stats assay_base dep::jansson m)

set(web ${CMAKE_CURRENT_SOURCE_DIR}/web)
set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
set(script ${PROJECT_SOURCE_DIR}/cmake/Page.cmake)
file(GLOB web_files CONFIGURE_DEPENDS ${web}/*)
add_custom_command(OUTPUT ${page} DEPENDS ${web_files} ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DWEB=${web} -DOUTPUT=${page} -P ${script})
assay_embed(assay_report report_page ${page})

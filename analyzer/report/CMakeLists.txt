assay_library(assay_report ${CMAKE_CURRENT_SOURCE_DIR} assay_json assay_text assay_render assay_compare assay_history assay_profile assay_recording
              assay_threads assay_stats assay_base dep::jansson m)

set(web ${CMAKE_CURRENT_SOURCE_DIR}/web)
assay_embed_scripts(assay_report report_page ${web}/*.js ${web})

# Writes the files of the folder WEB as the one page OUTPUT: page.html, with the style sheets and the
# scripts in place of its markers. A module cannot import from the page that it is in, so the modules are
# joined into one, less their imports. Their top-level names must therefore differ.
function(join_files variable pattern)
  file(GLOB paths ${WEB}/${pattern})
  foreach(path ${paths})
    file(READ ${path} text)
    string(APPEND joined "${text}\n")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

join_files(style *.css)
join_files(script *.js)
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
file(READ ${WEB}/page.html page)
string(REPLACE "<!--STYLE-->" "<style>\n${style}</style>" page "${page}")
string(REPLACE "<!--SCRIPT-->" "<script type=\"module\">\n${script}start();\n</script>" page "${page}")
file(WRITE ${OUTPUT} "${page}")

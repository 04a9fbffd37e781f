# Man pages, shell completion, the manual, and CPack's .deb and tarball.

# The man pages are made from each command's --help, so they cannot fall behind it.
if(NOT CMAKE_CROSSCOMPILING)
  set(man ${PROJECT_BINARY_DIR}/share/man/man1)
  get_property(programs GLOBAL PROPERTY ASSAY_PROGRAMS)
  add_custom_command(OUTPUT ${man}/assay.1 DEPENDS ${programs} man.sh man.awk assay.man VERBATIM
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/man.sh $<TARGET_FILE:assay> ${PROJECT_VERSION} ${man})
  add_custom_target(man ALL DEPENDS ${man}/assay.1)
  install(DIRECTORY ${man} DESTINATION share/man)
endif()

install(FILES assay.bash DESTINATION share/bash-completion/completions RENAME assay)
install(FILES assay.zsh DESTINATION share/zsh/site-functions RENAME _assay)
install(FILES ../README.md ../LICENSE THIRD-PARTY DESTINATION share/doc/assay)
install(DIRECTORY ../docs DESTINATION share/doc/assay)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The assay authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmark recorder for whole process trees")
set(CPACK_PACKAGE_DESCRIPTION "assay records the time, memory, counters, GC statistics and profile of any
command and all that it starts, and explains what got slower or bigger between
two builds. It has stand-ins for GNU time, perf, hyperfine, bloaty and orun.")
set(CPACK_PACKAGE_FILE_NAME assay-${PROJECT_VERSION}-linux-${ASSAY_ARCH})
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/Stage.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "binutils, openssh-client")
include(CPack)

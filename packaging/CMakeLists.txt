# What is installed, and the packages that CPack makes of it.
include(GNUInstallDirs)

set(manual ${CMAKE_CURRENT_BINARY_DIR}/domino.1.gz)
add_custom_command(OUTPUT ${manual} DEPENDS domino write-manual VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-manual $<TARGET_FILE:domino> ${manual})

set(extension ${CMAKE_CURRENT_BINARY_DIR}/domino--1.sql)
get_target_property(catalog domino_catalog INSTALL_SQL)
set(parts ${CMAKE_CURRENT_SOURCE_DIR}/extension/begin.sql ${catalog} ${CMAKE_CURRENT_SOURCE_DIR}/extension/end.sql)
add_custom_command(OUTPUT ${extension} DEPENDS ${parts} COMMAND ${CMAKE_COMMAND} -E cat ${parts} > ${extension})

add_custom_target(packaged ALL DEPENDS domino ${manual} ${extension})

install(TARGETS domino)
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME domino)
install(FILES domino.service DESTINATION lib/systemd/system)
install(FILES domino.toml prometheus/domino.rules.yml DESTINATION share/domino)
install(FILES ../README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${DAGRE_LICENCE} DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME dagre.copyright OPTIONAL)
install(DIRECTORY ../docs ../samples DESTINATION ${CMAKE_INSTALL_DOCDIR})
foreach(folder domino postgresql/15 postgresql/16 postgresql/17 postgresql/18)
  install(FILES extension/domino.control ${extension} DESTINATION share/${folder}/extension)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Domino project")
set(CPACK_PACKAGE_DESCRIPTION "Keeps the result of a SQL query current in an ordinary table.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS postgresql)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
include(CPack)

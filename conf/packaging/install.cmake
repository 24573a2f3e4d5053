# Three components, which are also the three Debian packages: program, library and python.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/packaging)
file(MAKE_DIRECTORY ${generated})

function(ergon_install_generated what name folder)
  add_custom_command(OUTPUT ${generated}/${name}
    COMMAND ergon --generate ${what} > ${generated}/${name} DEPENDS ergon)
  target_sources(ergon_manual PRIVATE ${generated}/${name})
  install(FILES ${generated}/${name} DESTINATION ${folder} COMPONENT program)
endfunction()

install(TARGETS ergon COMPONENT program)
install(TARGETS ergon_probe DESTINATION lib/ergon COMPONENT program)
add_custom_target(ergon_manual ALL)
ergon_install_generated(man ergon.1 ${CMAKE_INSTALL_MANDIR}/man1)
ergon_install_generated(bash ergon ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in site-functions only under /usr/local. The prefix is not final until then.
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
    set(zsh_folder vendor-completions)
  endif()]] COMPONENT program)
ergon_install_generated(zsh _ergon ${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder})
install(DIRECTORY conf DESTINATION ${CMAKE_INSTALL_DATADIR}/ergon COMPONENT program
  PATTERN packaging EXCLUDE)
install(FILES conf/packaging/ergon.service DESTINATION lib/systemd/system COMPONENT program)
# The unit reads /etc, so only a system-wide installation puts the sample there, over nobody's own.
install(CODE "set(sample [[${PROJECT_SOURCE_DIR}/conf/ergon.conf]])" COMPONENT program)
install(CODE [[
  if(CMAKE_INSTALL_PREFIX MATCHES "^/usr(/local)?$" AND NOT EXISTS "$ENV{DESTDIR}/etc/ergon/ergon.conf")
    file(INSTALL ${sample} DESTINATION /etc/ergon)
  endif()]] COMPONENT program)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/ergon COMPONENT program)

function(ergon_install_pkg_config name product)
  ergon_installed_flags(ergon_for_${product} flags)
  list(JOIN flags " " flags)
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(conf/packaging/ergon.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
    COMPONENT library)
endfunction()

get_property(libraries GLOBAL PROPERTY ERGON_LIBRARIES)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Ergon)
install(TARGETS ${libraries} EXPORT Ergon COMPONENT library
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT Ergon NAMESPACE Ergon:: FILE ErgonTargets.cmake DESTINATION ${package_dir}
  COMPONENT library)
write_basic_package_version_file(${generated}/ErgonConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES conf/packaging/ErgonConfig.cmake ${generated}/ErgonConfigVersion.cmake
  DESTINATION ${package_dir} COMPONENT library)
ergon_install_pkg_config(ergon ergon)
ergon_install_pkg_config(ergon-plugin plugin)
configure_file(conf/packaging/headers.cmake.in ${generated}/headers.cmake @ONLY)
install(SCRIPT ${generated}/headers.cmake COMPONENT library)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/ergon COMPONENT library)

if(PROJECT_IS_TOP_LEVEL)
  include(conf/packaging/deb.cmake)
endif()

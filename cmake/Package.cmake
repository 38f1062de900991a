# Installs the relocatable package that `find_package(modelc)` finds, with the target modelc::modelc.
include(CMakePackageConfigHelpers)

block()
  set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/modelc)
  install(TARGETS modelc_runtime modelc_operators modelc_transforms modelc_modelc EXPORT modelc-targets)
  install(EXPORT modelc-targets NAMESPACE modelc:: DESTINATION ${config_dir})

  # Only modelc.hpp and what it includes. The headers of generated code travel inside the library.
  file(GLOB api_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/modelc/*.hpp)
  install(FILES ${api_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/modelc)
  install(DIRECTORY modelc/models DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/modelc)
  install(FILES runtime/distributions.hpp runtime/errors.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/modelc/runtime)
  file(GLOB distribution_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/distributions/*.hpp)
  install(FILES ${distribution_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/modelc/runtime/distributions)

  set(version_file ${PROJECT_BINARY_DIR}/generated/modelc-config-version.cmake)
  write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
  install(FILES cmake/modelc-config.cmake cmake/AddModel.cmake ${version_file} DESTINATION ${config_dir})
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
  install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
endblock()

# The Debian package. dpkg-shlibdeps adds the shared libraries that the programs load.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The modelc authors")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler for probabilistic models")
  set(CPACK_PACKAGE_DESCRIPTION "Generates, compiles and runs inference code for models that are written in C++.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The compiler of models, and what modelc-config.cmake looks for.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, binutils, libfmt-dev, libicu-dev, libpugixml-dev, libtbb-dev, zlib1g-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS graphviz)
  include(CPack)
endif()

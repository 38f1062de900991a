# Installs the relocatable package that `find_package(modelc)` finds, with the target modelc::modelc.
include(CMakePackageConfigHelpers)

block()
  set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/modelc)
  install(TARGETS modelc_runtime modelc_operators modelc_transforms modelc_modelc EXPORT modelc-targets)
  install(EXPORT modelc-targets NAMESPACE modelc:: DESTINATION ${config_dir})

  # Only modelc.hpp and what it includes. The headers of generated code travel inside the library.
  file(GLOB api_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/modelc/*.hpp)
  install(FILES ${api_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/modelc)
  install(FILES runtime/distributions.hpp runtime/errors.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/modelc/runtime)
  file(GLOB distribution_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/distributions/*.hpp)
  install(FILES ${distribution_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/modelc/runtime/distributions)

  set(version_file ${PROJECT_BINARY_DIR}/generated/modelc-config-version.cmake)
  write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
  install(FILES cmake/modelc-config.cmake cmake/AddModel.cmake ${version_file} DESTINATION ${config_dir})
endblock()

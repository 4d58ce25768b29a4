include(CMakePackageConfigHelpers)

install(TARGETS cuvet_program COMPONENT program)
install(DIRECTORY include/cuvet TYPE INCLUDE)
get_property(layers GLOBAL PROPERTY CUVET_INSTALLED_LAYERS)
install(TARGETS ${layers} EXPORT cuvet_targets)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cuvet)
install(EXPORT cuvet_targets NAMESPACE cuvet:: FILE cuvet-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(cuvet-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/cuvet-config.cmake cmake/codecs.cmake ${PROJECT_BINARY_DIR}/cuvet-config-version.cmake
        DESTINATION ${package_dir})

# Static codecs go along, so that an application needs nothing else installed.
foreach(codec IN LISTS CUVET_CODECS)
  if(CUVET_${codec}_LIBRARY MATCHES "\\.a$")
    file(REAL_PATH ${CUVET_${codec}_LIBRARY} archive)
    install(FILES ${archive} DESTINATION ${CMAKE_INSTALL_LIBDIR}/cuvet RENAME lib${codec}.a)
  endif()
endforeach()

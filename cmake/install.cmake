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

set(runtime_libraries "-lcuvet_rules -lcuvet_model -lcuvet_python -lcuvet_fatbin -lcuvet_object -lcuvet_driver -lcuvet_platform -lcuvet_base -lzstd -llz4 -liberty")
if(WIN32)
  set(digests "-lbcrypt -lcrypt32")
  set(system "-lversion")
else()
  set(digests "-lcrypto")
  set(system "-ldl")
endif()
set(package cuvet-runtime)
set(libraries "-lcuvet_runtime ${runtime_libraries}")
configure_file(cmake/cuvet.pc.in cuvet-runtime.pc @ONLY)
set(package cuvet)
string(JOIN " -lcuvet_" libraries -lcuvet_api report app explain pick remedy flags installer project conda catalog rewrite fleet machine trace judge resolve store extract source archive)
string(APPEND libraries " -larchive -ldeflate -llzma -lbz2 -lz ${digests} -lpugixml -lyaml -lcadical ${runtime_libraries}")
configure_file(cmake/cuvet.pc.in cuvet.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cuvet.pc ${PROJECT_BINARY_DIR}/cuvet-runtime.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Has the program write one of its own manuals, and installs that under share/.
function(cuvet_generated kind folder name)
  add_custom_command(OUTPUT generated-${kind} COMMAND cuvet_program --generate ${kind} > generated-${kind}
                     DEPENDS cuvet_program)
  add_custom_target(generate_${kind} ALL DEPENDS generated-${kind})
  install(FILES ${PROJECT_BINARY_DIR}/generated-${kind} RENAME ${name}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} COMPONENT program)
endfunction()
if(NOT WIN32)
  cuvet_generated(man man/man1 cuvet.1)
  cuvet_generated(bash bash-completion/completions cuvet)
  cuvet_generated(zsh zsh/site-functions _cuvet)
  cuvet_generated(fish fish/vendor_completions.d cuvet.fish)
endif()

if(MINGW)
  set(compilers_runtime mingw-w64-common)
endif()
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/make-notices ${compilers_runtime}
                OUTPUT_FILE ${PROJECT_BINARY_DIR}/NOTICES)
install(FILES LICENSE ${PROJECT_BINARY_DIR}/NOTICES TYPE DOC COMPONENT program)

# In the wheel the command is the program itself, with no Python to start first. The package has a
# copy, which it can find wherever it is installed.
if(SKBUILD)
  install(TARGETS cuvet_program DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  install(TARGETS cuvet_program DESTINATION cuvet/bin COMPONENT wheel)
  install(FILES ${PROJECT_BINARY_DIR}/NOTICES DESTINATION cuvet COMPONENT wheel)
endif()

# Builds src/worker as a program, and embeds that in `library` as machine::worker_program().
function(cuvet_embed_worker library)
  add_executable(cuvet_worker ${PROJECT_SOURCE_DIR}/src/worker/main.cpp)
  target_link_libraries(cuvet_worker PRIVATE cuvet_driver)
  cuvet_link_program(cuvet_worker)
  if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
    target_link_options(cuvet_worker PRIVATE -s)
  endif()

  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_worker.cmake)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/worker_embedded_data.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DINPUT=$<TARGET_FILE:cuvet_worker> -DOUTPUT=${source} -P ${script}
    DEPENDS cuvet_worker ${script} VERBATIM)
  target_sources(${library} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

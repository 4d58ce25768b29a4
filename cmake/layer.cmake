# One static library for a folder of src/. Its arguments are what it may depend on.
function(cuvet_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(cuvet_${name} STATIC ${sources})
  target_include_directories(cuvet_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(cuvet_${name} PUBLIC ${ARGN})
endfunction()

# Links a program so that it needs only the C library at run time.
function(cuvet_link_program name)
  target_link_options(${name} PRIVATE -Wl,--gc-sections -Wl,--as-needed)
  if(CUVET_STATIC AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

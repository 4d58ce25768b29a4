find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
# Only fmt's headers are needed; see src/base/format.hpp.
find_path(CUVET_FMT_INCLUDE_DIR fmt/format.h REQUIRED)

# Defines cuvet_dep::NAME for a C library, static where CUVET_STATIC asks for that and one exists.
function(cuvet_find_c_library name header)
  set(names ${name})
  if(CUVET_STATIC)
    list(PREPEND names lib${name}.a)
  endif()
  find_library(CUVET_${name}_LIBRARY NAMES ${names} REQUIRED)
  find_path(CUVET_${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(cuvet_dep::${name} UNKNOWN IMPORTED)
  set_target_properties(cuvet_dep::${name} PROPERTIES
    IMPORTED_LOCATION ${CUVET_${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${CUVET_${name}_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

cuvet_find_c_library(zstd zstd.h)
cuvet_find_c_library(lz4 lz4.h)
cuvet_find_c_library(z zlib.h)
cuvet_find_c_library(bz2 bzlib.h)
cuvet_find_c_library(lzma lzma.h)
cuvet_find_c_library(deflate libdeflate.h)
# Only the tar reader and four filters are used, so a static libarchive needs no more than these.
cuvet_find_c_library(archive archive.h cuvet_dep::z cuvet_dep::bz2 cuvet_dep::lzma cuvet_dep::zstd)

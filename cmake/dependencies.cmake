find_package(Threads REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/codecs.cmake)

# Of fmt, only the headers are needed; see src/base/format.hpp.
foreach(header CLI/CLI.hpp fmt/format.h nlohmann/json.hpp archive.h libdeflate.h zstd.h lz4.h lzma.h zlib.h
               libfccp/csv.h utf8.h libiberty/demangle.h toml++/toml.h pugixml.hpp yaml.h cadical.hpp)
  string(MAKE_C_IDENTIFIER CUVET_INCLUDE_${header} variable)
  find_path(${variable} ${header} REQUIRED)
  include_directories(SYSTEM ${${variable}})
endforeach()

# The libraries for Windows, from Debian's sources in the folder SOURCES. Their own builds spend
# minutes on probing the compiler, so the configurations that they ship for Windows are used.
cmake_minimum_required(VERSION 3.22)
project(cuvet_windows_codecs LANGUAGES C CXX)
add_compile_options(-O2 -w -ffunction-sections)

# Sets `name`_root, and makes the library of the files that the patterns match there.
function(codec name package)
  file(GLOB root ${SOURCES}/${package}-[0-9]*)
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB sources ${ARGN})
  list(FILTER sources EXCLUDE REGEX "(tablegen|_small|_mt|_posix|outqueue)\\.c$")
  # Of libarchive, cuvet needs only the readers that take no cryptography.
  list(FILTER sources EXCLUDE REGEX "/archive_[^/]*(write|digest|hmac|cryptor|disk|extract|mtree|rar|xar|_zip)[^/]*$")
  add_library(${name} STATIC ${sources})
  set(${name}_root ${root} PARENT_SCOPE)
endfunction()

codec(z zlib adler32.c compress.c crc32.c deflate.c inf*.c trees.c zutil.c)
codec(bz2 bzip2 blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
codec(lz4 lz4 lib/*.c)
codec(deflate libdeflate lib/*.c lib/x86/*.c)
target_include_directories(deflate PRIVATE ${deflate_root})
codec(pugixml pugixml src/pugixml.cpp)

codec(yaml libyaml src/api.c src/parser.c src/reader.c src/scanner.c)
target_include_directories(yaml PRIVATE ${yaml_root}/include)
target_compile_definitions(yaml PRIVATE YAML_DECLARE_STATIC
  YAML_VERSION_STRING="0.2" YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=0)

codec(cadical cadical src/*.cpp)
get_target_property(cadical_sources cadical SOURCES)
list(FILTER cadical_sources EXCLUDE REGEX "/(cadical|mobical|ccadical|ipasir|signal)\\.cpp$")
set_target_properties(cadical PROPERTIES SOURCES "${cadical_sources}")
target_compile_definitions(cadical PRIVATE NBUILD NDEBUG NUNLOCKED NTRACING QUIET)
target_precompile_headers(cadical PRIVATE ${cadical_root}/src/internal.hpp)

codec(zstd libzstd lib/common/*.c lib/compress/*.c lib/decompress/*.c)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM)

codec(iberty libiberty libiberty/cp-demangle.c)
target_include_directories(iberty PRIVATE ${iberty_root}/include)
target_compile_definitions(iberty PRIVATE HAVE_LIMITS_H HAVE_STDLIB_H HAVE_STRING_H)

set(lzma_folders api check common delta lz lzma rangecoder simple ../common)
codec(lzma xz-utils src/liblzma/*/*.c src/common/tuklib_cpucores.c src/common/tuklib_physmem.c)
list(TRANSFORM lzma_folders PREPEND ${lzma_root}/src/liblzma/)
target_include_directories(lzma PRIVATE ${lzma_folders} ${lzma_root}/windows/vs2019)
target_compile_definitions(lzma PRIVATE HAVE_CONFIG_H)

codec(archive libarchive libarchive/archive_*.c libarchive/xxhash.c libarchive/filter_fork_windows.c)
target_include_directories(archive PRIVATE
  ${z_root} ${bz2_root} ${lz4_root}/lib ${zstd_root}/lib ${lzma_root}/src/liblzma/api)
target_compile_definitions(archive PRIVATE LIBARCHIVE_STATIC LZMA_API_STATIC
  PLATFORM_CONFIG_H="${archive_root}/contrib/android/config/windows_host.h"
  HAVE_ZLIB_H HAVE_BZLIB_H HAVE_LZMA_H HAVE_LIBLZMA HAVE_LZ4_H HAVE_LIBLZ4 HAVE_ZSTD_H HAVE_LIBZSTD
  HAVE_DECL_INT32_MAX HAVE_DECL_INT32_MIN HAVE_DECL_INTMAX_MAX HAVE_DECL_INTMAX_MIN HAVE_DECL_UINTMAX_MAX)

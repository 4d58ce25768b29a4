# Defines cuvet_dep::NAME for each library, static where CUVET_STATIC asks for that and one exists.
# The installed package uses this file too.
set(CUVET_CODECS crypto archive deflate zstd lz4 lzma bz2 z iberty pugixml yaml cadical)
if(WIN32)
  list(REMOVE_ITEM CUVET_CODECS crypto)
  add_library(cuvet_dep::crypto INTERFACE IMPORTED)
  target_link_libraries(cuvet_dep::crypto INTERFACE bcrypt crypt32)
endif()
foreach(codec IN LISTS CUVET_CODECS)
  if(CUVET_STATIC)
    find_library(CUVET_${codec}_LIBRARY lib${codec}.a HINTS ${CUVET_CODEC_HINT})
  endif()
  find_library(CUVET_${codec}_LIBRARY ${codec} REQUIRED)
  add_library(cuvet_dep::${codec} UNKNOWN IMPORTED)
  set_target_properties(cuvet_dep::${codec} PROPERTIES IMPORTED_LOCATION ${CUVET_${codec}_LIBRARY})
  if(NOT WIN32)
    # Debian's static libraries go into a shared one only if their symbols stay private to it.
    target_link_options(cuvet_dep::${codec} INTERFACE -Wl,--exclude-libs=lib${codec}.a)
  endif()
endforeach()
# The readers and filters that are used need no more than these from a static libarchive.
target_link_libraries(cuvet_dep::archive INTERFACE
  cuvet_dep::z cuvet_dep::bz2 cuvet_dep::lzma cuvet_dep::zstd cuvet_dep::lz4 $<$<PLATFORM_ID:Windows>:bcrypt>)

cmake_minimum_required(VERSION 3.22)
project(cuvet VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Will this CUDA program run on that GPU with that driver?")

option(CUVET_TESTS "Build the tests" OFF)
option(CUVET_WERROR "Treat warnings as errors" OFF)
option(CUVET_STATIC "Link libstdc++ and the codecs statically, for a quick start and no dependencies" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 raises these inside std::string and std::optional, wrongly.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CUVET_WERROR)
  add_compile_options(-Werror)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/layer.cmake)
add_subdirectory(src)
include(cmake/install.cmake)

if(CUVET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_executable(bench_launch bench/launch.cpp)
  target_link_libraries(bench_launch PRIVATE cuvet::runtime)
  add_executable(bench_zstd bench/zstd.cpp)
  target_link_libraries(bench_zstd PRIVATE cuvet_fatbin)
  # Only scripts/release links this; it is listed so that it is compiled and linted with the rest.
  add_library(old_glibc OBJECT packaging/old_glibc.cpp)
endif()

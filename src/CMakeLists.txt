# From the bottom up: a layer may use only those listed before it.
cuvet_layer(base cuvet_dep::iberty)
set_source_files_properties(base/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

cuvet_layer(platform cuvet_base Threads::Threads ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Windows>:version>)

cuvet_layer(formats/archive cuvet_platform cuvet_dep::archive cuvet_dep::deflate cuvet_dep::z cuvet_dep::crypto
            cuvet_dep::lzma cuvet_dep::lz4 cuvet_dep::zstd)
cuvet_layer(formats/object cuvet_platform)
cuvet_layer(formats/fatbin cuvet_object cuvet_dep::zstd cuvet_dep::lz4)

cuvet_layer(formats/python cuvet_base)
set_source_files_properties(formats/python/toml.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

cuvet_layer(formats/conda cuvet_python cuvet_dep::yaml)

cuvet_layer(model cuvet_fatbin cuvet_python)
cuvet_layer(rules cuvet_model)
file(GLOB tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/*)
list(FILTER tables EXCLUDE REGEX "\\.md$")
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_data.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DINPUT=${PROJECT_SOURCE_DIR}/data -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${tables} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(cuvet_rules PRIVATE ${embedded})
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

cuvet_layer(driver cuvet_platform)
cuvet_layer(runtime cuvet_driver cuvet_rules)
add_library(cuvet::runtime ALIAS cuvet_runtime)
cuvet_layer(source cuvet_model cuvet_archive)
cuvet_layer(extract cuvet_source cuvet_rules)
cuvet_layer(store cuvet_rules)
cuvet_layer(resolve cuvet_extract)
cuvet_layer(judge cuvet_rules)
cuvet_layer(trace cuvet_rules cuvet_archive)
if(NOT WIN32)
  cuvet_embed_shim(cuvet_trace)
endif()
cuvet_layer(machine cuvet_trace cuvet_resolve cuvet_judge cuvet_driver)
cuvet_embed_worker(cuvet_machine)
cuvet_layer(fleet cuvet_rules)
cuvet_layer(rewrite cuvet_machine)
cuvet_layer(catalog cuvet_store cuvet_resolve cuvet_judge cuvet_dep::cadical)
set(catalog ${PROJECT_SOURCE_DIR}/catalog/releases.catalog)
cuvet_embed_bytes(cuvet_catalog cuvet::catalog shipped_catalog ${catalog} ${catalog})
cuvet_layer(project cuvet_extract cuvet_conda)
cuvet_layer(installer cuvet_machine cuvet_catalog cuvet_project)
cuvet_layer(flags cuvet_machine cuvet_dep::pugixml)
cuvet_layer(remedy cuvet_flags cuvet_catalog)
cuvet_layer(pick cuvet_remedy cuvet_installer)
cuvet_layer(explain cuvet_pick)
cuvet_layer(app cuvet_store cuvet_fleet cuvet_rewrite cuvet_explain)
cuvet_layer(report cuvet_app)

cuvet_layer(api cuvet_report)
set_target_properties(cuvet_api PROPERTIES EXPORT_NAME cuvet)
add_library(cuvet::cuvet ALIAS cuvet_api)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(cuvet_program ${commands})
set_target_properties(cuvet_program PROPERTIES OUTPUT_NAME cuvet)
target_link_libraries(cuvet_program PRIVATE cuvet_report)
set_source_files_properties(cli/main.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS CUVET_VERSION="${PROJECT_VERSION}")
cuvet_link_program(cuvet_program)
if(WIN32)
  enable_language(RC)
  target_sources(cuvet_program PRIVATE ${PROJECT_SOURCE_DIR}/packaging/cuvet.rc)
endif()
set_source_files_properties(formats/archive/digest_win32.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

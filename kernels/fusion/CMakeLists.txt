# Expressions, for the modules that define, run and compile them. Each links only what it calls.
opbench_sources(sources)
set(core "${PROJECT_SOURCE_DIR}/engine/core")
add_library(opbench_fusion STATIC ${sources} "${core}/geometry.cpp" "${core}/names.cpp")
target_include_directories(opbench_fusion PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(opbench_fusion PRIVATE opbench_sdk fmt::fmt ${CMAKE_DL_LIBS})
set_target_properties(opbench_fusion PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_precompile_headers(opbench_fusion PRIVATE <fmt/format.h> <map> <opbench/op.hpp>)
target_compile_options(opbench_fusion PRIVATE -ffp-contract=off $<$<CONFIG:Release>:-O2>)

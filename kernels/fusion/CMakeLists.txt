# Expressions, for the modules that define, run and compile them. Each links only what it calls.
opbench_sources(sources)
add_library(opbench_fusion STATIC ${sources})
target_link_libraries(opbench_fusion PRIVATE opbench_sdk)
set_target_properties(opbench_fusion PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_precompile_headers(opbench_fusion PRIVATE <map> <opbench/geometry.hpp> <opbench/op.hpp>)
target_compile_options(opbench_fusion PRIVATE -ffp-contract=off $<$<CONFIG:Release>:-O2>)

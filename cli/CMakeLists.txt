add_executable(opbench_worker worker.cpp)
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  target_sources(opbench_worker PRIVATE worker_heap.cpp)
endif()
target_link_libraries(opbench_worker PRIVATE opbench_engine)
target_link_options(opbench_worker PRIVATE LINKER:--as-needed)
set_target_properties(opbench_worker PROPERTIES
  OUTPUT_NAME opbench-worker RUNTIME_OUTPUT_DIRECTORY "${OPBENCH_MODULE_DIR}/internal")
opbench_product(opbench_worker "${OPBENCH_MODULE_DIR}/internal")

opbench_sources(sources)
list(FILTER sources EXCLUDE REGEX "/cli/worker[^/]*$")
add_executable(opbench ${sources})
target_link_libraries(opbench PRIVATE opbench_engine CLI11::CLI11 opbench_spdlog)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")  # CLI11 alone takes as long as the rest.
opbench_optimise_lightly(opbench)
opbench_unite(opbench ${sources})
target_precompile_headers(opbench PRIVATE
  <algorithm> <filesystem> <iostream> <map> <set> <fmt/ranges.h> <spdlog/spdlog.h> <opbench/views.hpp>)
add_dependencies(opbench opbench_worker opbench_python_worker opbench_probes opbench_ops)
opbench_product(opbench "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# Links beside the modules give plugins the headers alone, whatever else lies with DLPack's.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/engine/sdk/include/opbench"
  "${PROJECT_BINARY_DIR}/include/opbench" SYMBOLIC)
file(CREATE_LINK "${DLPACK_INCLUDE_DIR}/dlpack" "${PROJECT_BINARY_DIR}/include/dlpack" SYMBOLIC)

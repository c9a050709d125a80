# Nothing here runs as a test. `cmake --build build --target benchmarks` builds what the scripts need.
add_custom_target(benchmarks)
add_dependencies(benchmarks product example_relu plugin_costs)

separate_arguments(arch UNIX_COMMAND "${OPBENCH_ARCH}")
opbench_module(benchmark_known "${PROJECT_BINARY_DIR}/tests/benchmarks/known" known.cpp)
target_compile_options(benchmark_known PRIVATE ${arch})
set_target_properties(benchmark_known PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(benchmarks benchmark_known)

add_executable(benchmark_history EXCLUDE_FROM_ALL history.cpp)
target_link_libraries(benchmark_history PRIVATE opbench_test_support)
set_target_properties(benchmark_history PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/benchmarks")
add_dependencies(benchmarks benchmark_history)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(google_benchmark EXCLUDE_FROM_ALL google_benchmark.cpp)
  target_link_libraries(google_benchmark PRIVATE opbench_engine benchmark::benchmark)
  set_target_properties(google_benchmark PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/benchmarks")
  add_dependencies(benchmarks google_benchmark)
endif()

add_executable(html_page EXCLUDE_FROM_ALL html_page.cpp)
target_link_libraries(html_page PRIVATE opbench_engine)
set_target_properties(html_page PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/benchmarks")
add_dependencies(benchmarks html_page)

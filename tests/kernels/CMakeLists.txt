opbench_test(kernels conformance_test.cpp numerics_test.cpp)
target_compile_definitions(test_kernels PRIVATE OPBENCH_MODULE_DIR="${OPBENCH_MODULE_DIR}")
add_dependencies(test_kernels opbench_ops opbench_eigen)

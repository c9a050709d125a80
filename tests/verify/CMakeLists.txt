opbench_test(verify bounds_test.cpp buffers_test.cpp topology_test.cpp ../kernels/draw.cpp)
target_compile_definitions(test_verify PRIVATE OPBENCH_MODULE_DIR="${OPBENCH_MODULE_DIR}")
add_dependencies(test_verify opbench_ops opbench_eigen)

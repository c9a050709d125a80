opbench_test(verify bounds_test.cpp buffers_test.cpp)
add_dependencies(test_verify opbench_ops opbench_eigen)

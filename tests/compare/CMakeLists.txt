opbench_test(compare compare_test.cpp commands_test.cpp)
add_dependencies(test_compare product plugin_costs)

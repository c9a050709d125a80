test_plugin(subjects subjects.cpp)
test_plugin(fast_math fast_math.cpp)
target_link_options(plugin_fast_math PRIVATE -ffast-math)

opbench_test(check command_test.cpp data_test.cpp patterns_test.cpp verdict_test.cpp PARTS valijson)
target_compile_definitions(test_check PRIVATE OPBENCH_MODULE_DIR="${OPBENCH_MODULE_DIR}")
add_dependencies(test_check product test_plugins)

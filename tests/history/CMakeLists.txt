opbench_test(history analysis_test.cpp command_test.cpp properties_test.cpp)
target_link_libraries(test_history PRIVATE SQLiteCpp)
add_dependencies(test_history opbench opbench_eigen)

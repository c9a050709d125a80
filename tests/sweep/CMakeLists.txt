opbench_test(sweep gallery_test.cpp run_test.cpp resume_test.cpp costs_test.cpp PARTS unsanitized)
add_dependencies(test_sweep product test_plugins)

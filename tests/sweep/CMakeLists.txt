opbench_test(sweep gallery_test.cpp run_test.cpp resume_test.cpp costs_test.cpp PARTS unsanitized)
add_dependencies(test_sweep product test_plugins)
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  set_tests_properties(sweep PROPERTIES RUN_SERIAL ON)  # Some of its checks go by microseconds.
endif()

test_plugin(conversions conversions.cpp)
opbench_add_test(formats NEEDS unsanitized python3 python:torch python:numpy python:ml_dtypes
  COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/formats_test.py" $<TARGET_FILE:plugin_conversions>)
set_tests_properties(formats PROPERTIES ENVIRONMENT "${python_environment}")

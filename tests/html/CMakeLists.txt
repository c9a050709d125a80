opbench_add_test(html NEEDS unsanitized python3 chromium
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/html_test.py")
set_tests_properties(html PROPERTIES
  ENVIRONMENT "OPBENCH_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")

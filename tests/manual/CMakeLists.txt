opbench_add_test(manual_links NEEDS python3 COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/links_test.py")
opbench_add_test(manual_commands NEEDS unsanitized python3
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py")
set_tests_properties(manual_links manual_commands PROPERTIES ENVIRONMENT
  "OPBENCH=${PROJECT_BINARY_DIR}/bin/opbench;CXX=${CMAKE_CXX_COMPILER};PYTHONDONTWRITEBYTECODE=1")

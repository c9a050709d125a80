opbench_add_test(manual_links NEEDS python3 COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/links_test.py")
opbench_add_test(manual_commands NEEDS unsanitized python3
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py" Readme Nightly Revisions)
opbench_add_test(manual_python NEEDS unsanitized python3 python:torch
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py" ReadmeInPython)
set_tests_properties(manual_links manual_commands manual_python PROPERTIES ENVIRONMENT
  "${python_environment};CXX=${CMAKE_CXX_COMPILER};PYTHONDONTWRITEBYTECODE=1")

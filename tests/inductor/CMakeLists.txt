opbench_add_test(inductor_table NEEDS torch unsanitized python3 python:torch
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/table_test.py")
opbench_add_test(inductor_compiled NEEDS torch unsanitized python3 python:torch g++
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compiled_test.py")
set_tests_properties(inductor_table inductor_compiled PROPERTIES ENVIRONMENT
  "${python_environment};PYTHONDONTWRITEBYTECODE=1")

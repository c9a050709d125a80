set(python python3)
if(EXISTS "${OPBENCH_TORCH}/bin/python")
  set(python "${OPBENCH_TORCH}/bin/python")
endif()

opbench_add_test(inductor_table NEEDS torch unsanitized python3
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/table_test.py")
opbench_add_test(inductor_compiled NEEDS torch unsanitized python3 g++
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compiled_test.py")
set_tests_properties(inductor_table inductor_compiled PROPERTIES ENVIRONMENT
  "OPBENCH=${PROJECT_BINARY_DIR}/bin/opbench;OPBENCH_PYTHON=${python};PYTHONDONTWRITEBYTECODE=1")

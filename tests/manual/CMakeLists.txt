foreach(part commands links)
  add_test(NAME manual_${part} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${part}_test.py")
  set_tests_properties(manual_${part} PROPERTIES ENVIRONMENT
    "OPBENCH=${PROJECT_BINARY_DIR}/bin/opbench;CXX=${CMAKE_CXX_COMPILER};PYTHONDONTWRITEBYTECODE=1")
endforeach()

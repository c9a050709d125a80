opbench_add_test(bootstrap NEEDS unsanitized
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/decisions.sh" "${CMAKE_CXX_COMPILER}")

opbench_add_test(ci_audit NEEDS python3 unsanitized
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/audit.sh" "${CMAKE_COMMAND}" "${CMAKE_CTEST_COMMAND}")

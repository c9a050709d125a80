add_test(NAME bootstrap
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/decisions.sh" "${CMAKE_CXX_COMPILER}")

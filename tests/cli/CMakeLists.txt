opbench_module(test_cli_chatty "${PROJECT_BINARY_DIR}/tests/chatty" chatty.cpp)
opbench_test(cli cli_test.cpp PARTS valijson)
add_dependencies(test_cli opbench opbench_eigen example_prepared test_cli_chatty)

opbench_test(import import_test.cpp loose_test.cpp spellings_test.cpp)
add_dependencies(test_import opbench opbench_eigen)

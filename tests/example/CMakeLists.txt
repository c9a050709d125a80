test_plugin(by_reference by_reference.c)
test_plugin(no_such_op no_such_op.cpp)
opbench_test(example example_test.cpp)
add_dependencies(test_example
  product example_prepared example_softsign plugin_by_reference plugin_no_such_op)

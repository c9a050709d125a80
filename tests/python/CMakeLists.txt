foreach(test "loading" "kernels;torch;python:torch;python:numpy"
    "ops;python:torch;python:numpy;python:ml_dtypes" "triton;python:torch;python:triton")
  list(POP_FRONT test name)
  opbench_add_test(python_${name} NEEDS unsanitized python3 ${test}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(python_${name} PROPERTIES ENVIRONMENT "${python_environment}")
endforeach()

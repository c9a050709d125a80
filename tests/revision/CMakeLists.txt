opbench_test(revision bisection_test.cpp git_test.cpp)

foreach(name against bisect keep)
  opbench_add_test(revision_${name} NEEDS unsanitized python3
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(revision_${name} PROPERTIES ENVIRONMENT
    "${python_environment};CC=${CMAKE_C_COMPILER};PYTHONDONTWRITEBYTECODE=1")
endforeach()

# CTest starts these first, so that no core is idle while the last one ends. Longest first.
set(long_tests cuda_conformance kernels torch_conformance torch_conformance_scalar
  torch_conformance_avx2 sweep python_ops python_kernels galleries jit_conformance check gate slurm bootstrap)

# opbench_add_test(NAME [NEEDS NEED...] COMMAND ...) registers a test, which is skipped where one of
# its needs is not met. A need is a variable has_NEED, or else something that `needs` looks for.
# Every test is registered on every machine, so that none can vanish unseen.
function(opbench_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "NEEDS;COMMAND")
  set(lacking "")
  set(sought "")
  foreach(need IN LISTS arg_NEEDS)
    if(NOT DEFINED has_${need})
      string(APPEND sought " ${need}")
    elseif(NOT has_${need})
      string(APPEND lacking " ${need}")
    endif()
  endforeach()
  add_test(NAME ${name}
    COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/needs" "${lacking}" "${sought}" ${arg_COMMAND})
  if(arg_NEEDS)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
  list(FIND long_tests ${name} rank)
  if(rank GREATER_EQUAL 0)
    math(EXPR cost "1000 - ${rank}")
    set_tests_properties(${name} PROPERTIES COST ${cost})
  endif()
endfunction()

if(NOT TARGET opbench_torch)
  add_test(NAME torch COMMAND "${CMAKE_COMMAND}" -E echo "needs ./bootstrap --with torch")
  set_tests_properties(torch PROPERTIES SKIP_REGULAR_EXPRESSION needs)
  return()
endif()
opbench_test(torch torch_test.cpp)
add_dependencies(test_torch product)

# PyTorch shares no code with our references, so this tests them as much as the back end.
function(add_torch_conformance name)
  add_test(NAME ${name} COMMAND test_kernels "[conformance]~[extremes]")
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${torch_environment};OPBENCH_DTYPES=f32,f64;${ARGN}")
endfunction()
add_torch_conformance(torch_conformance)

# PyTorch and its libraries add in another order under each instruction set. It does not ask whether
# the CPU has the one that it is told to use.
add_torch_conformance(torch_conformance_scalar
  ATEN_CPU_CAPABILITY=default ONEDNN_MAX_CPU_ISA=SSE41 MKL_ENABLE_INSTRUCTIONS=SSE4_2)
file(STRINGS /proc/cpuinfo has_avx512 REGEX "^flags.* avx512bw" LIMIT_COUNT 1)
if(has_avx512)
  add_torch_conformance(torch_conformance_avx2
    ATEN_CPU_CAPABILITY=avx2 ONEDNN_MAX_CPU_ISA=AVX2 MKL_ENABLE_INSTRUCTIONS=AVX2)
endif()

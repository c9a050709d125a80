opbench_test(torch torch_test.cpp NEEDS torch)
test_plugin(rivals rivals.cpp)
add_dependencies(test_torch product plugin_rivals)
opbench_add_test(build_torch NEEDS python3
  COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/build_torch_test.py" "${PROJECT_BINARY_DIR}")

# PyTorch shares no code with our references, so this tests them as much as the back end.
function(add_torch_conformance name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" NEEDS)
  opbench_add_test(${name} NEEDS torch ${arg_NEEDS}
    COMMAND $<TARGET_FILE:test_kernels> "[conformance]~[extremes]")
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${torch_environment};OPBENCH_DTYPES=f32,f64;OPBENCH_MAY_DECLINE=group_norm;${arg_UNPARSED_ARGUMENTS}")
endfunction()
add_torch_conformance(torch_conformance)

# PyTorch and its libraries add in another order under each instruction set. It does not ask whether
# the CPU has the one that it is told to use.
add_torch_conformance(torch_conformance_scalar
  ATEN_CPU_CAPABILITY=default ONEDNN_MAX_CPU_ISA=SSE41 MKL_ENABLE_INSTRUCTIONS=SSE4_2)
add_torch_conformance(torch_conformance_avx2
  ATEN_CPU_CAPABILITY=avx2 ONEDNN_MAX_CPU_ISA=AVX2 MKL_ENABLE_INSTRUCTIONS=AVX2 NEEDS avx512)

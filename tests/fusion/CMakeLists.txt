opbench_sources(sources)
opbench_test(fusion ${sources} PARTS jit jit+unsanitized nvrtc)
target_link_libraries(test_fusion PRIVATE opbench_cuda_source opbench_fusion ${CMAKE_DL_LIBS})
target_compile_definitions(test_fusion PRIVATE
  OPBENCH_MODULE_DIR="${OPBENCH_MODULE_DIR}" OPBENCH_CXX="${CMAKE_CXX_COMPILER}")
foreach(target opbench opbench_eigen opbench_jit opbench_nvrtc)
  if(TARGET ${target})
    add_dependencies(test_fusion ${target})
  endif()
endforeach()

# The other back ends that run any expression.
opbench_add_test(fusion_cuda_on_host COMMAND $<TARGET_FILE:test_fusion> "[eager]")
set_tests_properties(fusion_cuda_on_host PROPERTIES
  ENVIRONMENT "OPBENCH_MODULE=${PROJECT_BINARY_DIR}/tests/cuda_on_host.so")
opbench_add_test(fusion_torch NEEDS torch COMMAND $<TARGET_FILE:test_fusion> "[eager]")
set_tests_properties(fusion_torch PROPERTIES ENVIRONMENT "${torch_environment}")

opbench_add_test(jit_conformance NEEDS jit COMMAND $<TARGET_FILE:test_kernels> "[conformance]")
set_tests_properties(jit_conformance PROPERTIES ENVIRONMENT
  "OPBENCH_MODULE=${OPBENCH_MODULE_DIR}/jit.so;OPBENCH_DTYPES=f16,bf16,f32,f64;OPBENCH_PASSES=forward;OPBENCH_COMPILED_OPS=1")

# What tests/benchmarks/fusion.py compares the jit with.
if(NOT has_jit)
  return()
endif()
separate_arguments(arch UNIX_COMMAND "${OPBENCH_ARCH}")
set(folder "${PROJECT_BINARY_DIR}/tests/benchmarks")
opbench_module(benchmark_ahead "${folder}/ahead" ../benchmarks/fusion_ahead.cpp)
target_link_libraries(benchmark_ahead PRIVATE Eigen3::Eigen)
target_compile_options(benchmark_ahead PRIVATE ${arch})
opbench_module(benchmark_o3 "${folder}/o3"
  ../benchmarks/fusion_o3.cpp "${PROJECT_SOURCE_DIR}/kernels/jit/compiler.cpp")
target_link_libraries(benchmark_o3 PRIVATE opbench_llvm)
set_target_properties(benchmark_ahead benchmark_o3 PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(benchmarks benchmark_ahead benchmark_o3)

# The CUDA kernels, compiled as C++ against stand_ins/ and registered for the CPU. It needs no nvcc.
set(folder "${PROJECT_SOURCE_DIR}/kernels/cuda")
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS "${folder}/*.cu" "${folder}/*.cpp")
list(FILTER kernels EXCLUDE REGEX "/kernels/cuda/(device|libraries)/")
file(GLOB_RECURSE stand_ins CONFIGURE_DEPENDS stand_ins/*.cpp)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)

add_library(opbench_cuda_stand_ins INTERFACE)
target_include_directories(opbench_cuda_stand_ins INTERFACE stand_ins)
target_compile_definitions(opbench_cuda_stand_ins INTERFACE OPBENCH_CUDA_ON_HOST)
target_compile_options(opbench_cuda_stand_ins INTERFACE -Wno-unknown-pragmas)

set(module "${PROJECT_BINARY_DIR}/tests/cuda_on_host")
opbench_module(opbench_cuda_on_host "${module}" ${kernels} ${stand_ins})
target_link_libraries(opbench_cuda_on_host PRIVATE opbench_cuda_stand_ins opbench_fusion)
target_precompile_headers(opbench_cuda_on_host PRIVATE <numeric> <opbench/kernel.hpp>)
target_link_options(opbench_cuda_on_host PRIVATE $<$<NOT:$<CONFIG:Sanitize>>:-Wl,--no-undefined>)
# At -Og, g++ cannot tell which values are set.
target_compile_options(opbench_cuda_on_host PRIVATE -Og $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# Their plain loops would otherwise be a large part of the conformance test's time.
set_source_files_properties(stand_ins/cublas.cpp stand_ins/plans.cpp stand_ins/cusolver.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties("${folder}/module.cpp" PROPERTIES COMPILE_DEFINITIONS
  "OPBENCH_VERSION=\"${PROJECT_VERSION}\";OPBENCH_NVCC=\"none\";OPBENCH_ARCHITECTURES=\"host\"")

opbench_add_test(cuda_conformance COMMAND $<TARGET_FILE:test_kernels> "[conformance]")
set_tests_properties(cuda_conformance PROPERTIES
  ENVIRONMENT "OPBENCH_MODULE=${module}.so;OPBENCH_DTYPES=f32,f64,f16,bf16")

opbench_test(cuda launcher_test.cpp "${folder}/runtime/runtime.cpp" stand_ins/cuda_runtime.cpp stand_ins/host_block.cpp)
target_link_libraries(test_cuda PRIVATE opbench_cuda_stand_ins)

# The real module lists its kernels, driver or no driver.
opbench_add_test(cuda_loads NEEDS cuda COMMAND $<TARGET_FILE:opbench> list --format json)
set_tests_properties(cuda_loads PROPERTIES PASS_REGULAR_EXPRESSION "\"backend\": ?\"cuda\"")

# What gpu/check.py plants, for its rehearsal.
opbench_module(planted_on_host "${PROJECT_BINARY_DIR}/tests/planted_on_host" gpu/planted.cu
  "${folder}/runtime/runtime.cpp" stand_ins/cuda_runtime.cpp stand_ins/host_block.cpp)
set_source_files_properties(gpu/planted.cu PROPERTIES LANGUAGE CXX)
target_link_libraries(planted_on_host PRIVATE opbench_cuda_stand_ins)
target_compile_options(planted_on_host PRIVATE -O0)

# The real cuDNN and cuBLASLt judge our descriptions. For attention, cuDNN wants a driver's library
# to be there, and the toolkit's stub will do.
if(NOT has_cuda)
  opbench_add_test(cuda_libraries NEEDS cuda COMMAND true)
  return()
endif()
find_package(CUDAToolkit REQUIRED)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/driver")
file(CREATE_LINK "${CUDA_cuda_driver_LIBRARY}" "${CMAKE_CURRENT_BINARY_DIR}/driver/libcuda.so.1" SYMBOLIC)
get_target_property(dnn_definitions opbench_dnn COMPILE_DEFINITIONS)
opbench_has(cudnn OPBENCH_CUDNN IN_LIST dnn_definitions)
opbench_test(cuda_libraries libraries_test.cpp "${folder}/libraries/blas_lt.cpp"
  "${folder}/gemm/cublas.cpp" "${folder}/runtime/runtime.cpp" NEEDS cudnn)
set_target_properties(test_cuda_libraries PROPERTIES UNITY_BUILD OFF)
target_link_libraries(test_cuda_libraries PRIVATE opbench_dnn CUDA::cudart_static CUDA::cublas CUDA::cublasLt)
target_link_options(test_cuda_libraries PRIVATE
  LINKER:--wrap=cudaGetDevice,--wrap=cudaGetDeviceProperties,--wrap=cudaDriverGetVersion)
set_tests_properties(cuda_libraries PROPERTIES
  ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/driver")

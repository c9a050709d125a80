find_program(OPBENCH_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda)
set(wanted OFF)
if(OPBENCH_NVCC AND NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  execute_process(COMMAND "${OPBENCH_NVCC}" --version OUTPUT_VARIABLE banner)
  if(banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 13)
    set(wanted ON)
  endif()
endif()
option(OPBENCH_CUDA "Build the cuda back end" ${wanted})
set(OPBENCH_CUDA_ARCH 90 CACHE STRING "The compute capability to build for; its PTX serves later ones")

set(module "${OPBENCH_MODULE_DIR}/cuda")
opbench_optional(cuda "./bootstrap --with cuda")
if(NOT OPBENCH_CUDA)
  file(REMOVE "${module}.so")
  return()
endif()
if(NOT OPBENCH_NVCC)
  message(FATAL_ERROR "OPBENCH_CUDA needs nvcc: put it on the PATH, or name it in OPBENCH_NVCC.")
endif()

set(CMAKE_CUDA_COMPILER "${OPBENCH_NVCC}")
set(CMAKE_CUDA_ARCHITECTURES "${OPBENCH_CUDA_ARCH}")
set(CMAKE_CUDA_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
enable_language(CUDA)
# CMake before 3.25.2 does not know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG")  # The host's side only plans and launches.
find_package(CUDAToolkit REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cu *.cpp)
list(FILTER sources EXCLUDE REGEX "/libraries/dnn\\.cpp$")
opbench_module(opbench_cuda "${module}" ${sources})
target_include_directories(opbench_cuda SYSTEM PRIVATE "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include")
set_target_properties(opbench_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden)
target_link_libraries(opbench_cuda PRIVATE opbench_fusion CUDA::cudart_static CUDA::cublas)
target_link_libraries(opbench_cuda PRIVATE CUDA::cublasLt CUDA::cusolver ${CMAKE_DL_LIBS})
target_link_options(opbench_cuda PRIVATE -Wl,--no-undefined)
target_compile_options(opbench_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda;-Xcompiler=-Wno-unknown-pragmas>")
set_source_files_properties(module.cpp device/facts.cpp PROPERTIES COMPILE_DEFINITIONS
  "OPBENCH_VERSION=\"${PROJECT_VERSION}\";OPBENCH_NVCC=\"${CMAKE_CUDA_COMPILER_VERSION}\";OPBENCH_ARCHITECTURES=\"${OPBENCH_CUDA_ARCH}\"")

# A spill adds traffic to kernels whose time is their traffic. It fails the build for the
# architecture that they are sized for, and is a warning for the others.
list(FILTER sources INCLUDE REGEX "/ops/(unary|binary|activation)[^/]*\\.cu$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS
  "-Xptxas=--warn-on-spills;$<$<STREQUAL:${OPBENCH_CUDA_ARCH},90>:-Xptxas=--warning-as-error>")

find_library(CUDNN_LIBRARY cudnn HINTS "${CUDAToolkit_LIBRARY_DIR}")
find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_path(CUDNN_FRONTEND_DIR cudnn_frontend.h
  HINTS "${PROJECT_SOURCE_DIR}/.deps/cudnn-frontend/include" ${CUDAToolkit_INCLUDE_DIRS})
# The tests have cuDNN judge the same object, which is slow to compile.
add_library(opbench_dnn OBJECT libraries/dnn.cpp)
set_target_properties(opbench_dnn PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(opbench_dnn PRIVATE -O1)
target_include_directories(opbench_dnn PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(opbench_dnn SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(opbench_dnn PUBLIC opbench_sdk)
target_link_libraries(opbench_cuda PRIVATE opbench_dnn)
if(CUDNN_LIBRARY AND CUDNN_INCLUDE_DIR AND CUDNN_FRONTEND_DIR)
  target_compile_definitions(opbench_dnn PRIVATE OPBENCH_CUDNN CUDNN_FRONTEND_SKIP_JSON_LIB)
  target_include_directories(opbench_dnn SYSTEM PRIVATE "${CUDNN_INCLUDE_DIR}" "${CUDNN_FRONTEND_DIR}")
  target_link_libraries(opbench_dnn PUBLIC "${CUDNN_LIBRARY}")
else()
  message(NOTICE "Without cuDNN and its front end, the cuda back end skips convolutions, and its attention is slow.")
endif()

# These are here because only this folder has the CUDA language.
opbench_module(example_stream "${PROJECT_BINARY_DIR}/examples/stream" ../example/stream.cu)
if(OPBENCH_TESTS)
  opbench_module(benchmark_spin "${PROJECT_BINARY_DIR}/tests/benchmarks/spin"
    "${PROJECT_SOURCE_DIR}/tests/cuda/gpu/spin.cu")
  opbench_module(benchmark_planted "${PROJECT_BINARY_DIR}/tests/benchmarks/planted"
    "${PROJECT_SOURCE_DIR}/tests/cuda/gpu/planted.cu" runtime/runtime.cpp)
  target_link_libraries(benchmark_planted PRIVATE CUDA::cudart_static)
  target_compile_options(benchmark_planted PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda;-Xcompiler=-Wno-unknown-pragmas>")
endif()

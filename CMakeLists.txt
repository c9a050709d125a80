cmake_minimum_required(VERSION 3.24)
project(opbench VERSION 0.1.0 LANGUAGES C CXX)

option(OPBENCH_TESTS "Build the tests and benchmarks" ON)
set(OPBENCH_ARCH "-march=native" CACHE STRING "The flags that choose the CPU kernels' instruction set")
set(OPBENCH_TORCH "" CACHE PATH "A PyTorch for the torch back end: the folder above lib/libtorch_cpu.so")
set(OPBENCH_CONDA_ENV "" CACHE PATH "A conda environment to take the libraries from")

include(cmake/conventions.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(engine)
add_subdirectory(kernels)
add_subdirectory(cli)
add_dependencies(product opbench)
if(OPBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# The bundle's CMakeLists.txt: the modules that must match the machine's own CPU and PyTorch.
cmake_minimum_required(VERSION 3.24)
project(opbench LANGUAGES CXX)

set(OPBENCH_ARCH -march=native)
set(OPBENCH_UNITY ON)
include(cmake/conventions.cmake)
include(cmake/modules.cmake)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH bundle)
set(OPBENCH_MODULE_DIR "${bundle}/lib/opbench")
find_package(OpenMP REQUIRED COMPONENTS CXX)
add_library(opbench_sdk INTERFACE)
target_include_directories(opbench_sdk INTERFACE "${bundle}/include")
file(GLOB fmt "${bundle}/lib/bundled/libfmt.so*")
add_library(opbench_fusion INTERFACE)
target_link_libraries(opbench_fusion INTERFACE
  "${bundle}/lib/bundled/libopbench_fusion.a" ${fmt} ${CMAKE_DL_LIBS})

include_directories("${PROJECT_SOURCE_DIR}")
add_subdirectory(kernels/probe)
add_subdirectory(kernels/torch)

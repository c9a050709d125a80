# Only LLVM's C interface is used, which has kept its form since version 14.
if(NOT OPBENCH_CONDA_ENV)
  file(GLOB roots /usr/lib/llvm-*)
  list(SORT roots COMPARE NATURAL ORDER DESCENDING)
endif()
find_path(OPBENCH_LLVM_INCLUDE_DIR llvm-c/LLJIT.h PATHS ${roots} PATH_SUFFIXES include)
set(found OFF)
if(OPBENCH_LLVM_INCLUDE_DIR)
  # Fedora's llvm-config.h only includes llvm-config-64.h.
  file(GLOB headers "${OPBENCH_LLVM_INCLUDE_DIR}/llvm/Config/llvm-config*.h")
  foreach(header IN LISTS headers)
    file(STRINGS "${header}" line REGEX "define LLVM_VERSION_MAJOR")
    if(line MATCHES "[0-9]+")
      set(major ${CMAKE_MATCH_0})
    endif()
  endforeach()
  find_library(OPBENCH_LLVM_LIBRARY NAMES LLVM-${major} LLVM NAMES_PER_DIR
    HINTS "${OPBENCH_LLVM_INCLUDE_DIR}/../lib")
  if(OPBENCH_LLVM_LIBRARY AND major GREATER_EQUAL 14)
    set(found ON)
  endif()
endif()
option(OPBENCH_JIT "Build the jit back end, where LLVM is installed" ON)

opbench_optional(jit "./bootstrap --with jit")
if(OPBENCH_JIT AND OPBENCH_LLVM_INCLUDE_DIR AND NOT found)
  message(NOTICE "The jit back end is left out: it needs the shared library of LLVM 14 or later, "
    "and none goes with the headers in ${OPBENCH_LLVM_INCLUDE_DIR}.")
endif()
if(NOT OPBENCH_JIT OR NOT found)
  file(GLOB_RECURSE stale "${OPBENCH_MODULE_DIR}/jit.so")
  file(REMOVE "${OPBENCH_MODULE_DIR}/jit.so" ${stale})
  return()
endif()

set_property(GLOBAL APPEND PROPERTY OPBENCH_DEBIAN_SUGGESTS libllvm${major})

add_library(opbench_llvm INTERFACE)
target_include_directories(opbench_llvm SYSTEM INTERFACE "${OPBENCH_LLVM_INCLUDE_DIR}")
target_link_libraries(opbench_llvm INTERFACE "${OPBENCH_LLVM_LIBRARY}")

opbench_sources(sources)

function(add_jit target folder)
  opbench_module(${target} "${folder}/jit" ${sources})
  target_link_libraries(${target} PRIVATE
    opbench_fusion opbench_llvm Eigen3::Eigen OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE ${ARGN} -fno-math-errno)
  target_compile_definitions(${target} PRIVATE EIGEN_FAST_MATH=0 OPBENCH_VERSION="${PROJECT_VERSION}")
endfunction()

opbench_for_each_level(add_jit opbench_jit)

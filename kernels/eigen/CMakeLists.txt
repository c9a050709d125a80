find_package(hwy REQUIRED)
opbench_sources(sources)

function(add_eigen target folder)
  opbench_module(${target} "${folder}/eigen" ${sources})
  target_link_libraries(${target} PRIVATE
    opbench_fusion Eigen3::Eigen hwy::hwy hwy::hwy_contrib OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  # The old kind of search path also finds what one bundled library needs of another.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)

  target_precompile_headers(${target} PRIVATE <opbench/kernel.hpp> <Eigen/Core>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # A precompiled header loses simd/packet.hpp's pragmas.
    target_compile_options(${target} PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
    if(-march=x86-64 IN_LIST ARGN)  # g++ 14 cannot see that a partial packet fits in a whole one.
      target_compile_options(${target} PRIVATE
        -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
    endif()
  endif()

  set(flags ${ARGN} -fno-math-errno)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND flags -fschedule-insns)  # Interleaves independent packets; g++ omits it on x86.
  endif()
  target_compile_options(${target} PRIVATE ${flags})
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  string(JOIN " " flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${flags})
  set_target_properties(${target} PROPERTIES OPBENCH_FLAGS "${flags}")
  # Eigen's fast maths makes sqrt approximate, and the kernels divide work among threads themselves.
  target_compile_definitions(${target} PRIVATE EIGEN_FAST_MATH=0 EIGEN_DONT_PARALLELIZE)
endfunction()

opbench_for_each_level(add_eigen opbench_eigen)
# conda-forge's libhwy needs GCC 12's libgcc_s, which a wheel cannot count on. The levels do not
# promise AES, without which Highway would otherwise fall back to SSSE3.
if(SKBUILD AND OPBENCH_CONDA_ENV)
  set_source_files_properties(ops/sort.cpp PROPERTIES
    COMPILE_DEFINITIONS "VQSORT_ONLY_STATIC=1;HWY_DISABLE_PCLMUL_AES;HWY_COMPILE_ONLY_STATIC")
endif()
set_source_files_properties(module.cpp PROPERTIES COMPILE_DEFINITIONS
  "OPBENCH_VERSION=\"${PROJECT_VERSION}\";OPBENCH_FLAGS=\"$<TARGET_PROPERTY:OPBENCH_FLAGS>\";OPBENCH_HIGHWAY=\"${hwy_VERSION}\"")

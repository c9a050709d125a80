include_directories("${PROJECT_SOURCE_DIR}")
find_package(Catch2 REQUIRED)
# conda-forge has no valijson, and its compiler cannot use the system's.
if(NOT OPBENCH_CONDA_ENV)
  find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp)
endif()

include(support/add_test.cmake)

# opbench_has(NEED CONDITION...) says whether this build meets a need of some tests.
function(opbench_has need)
  set(has_${need} OFF PARENT_SCOPE)
  if(${ARGN})
    set(has_${need} ON PARENT_SCOPE)
  endif()
endfunction()
foreach(module torch onednn jit cuda nvrtc)
  opbench_has(${module} TARGET opbench_${module})
endforeach()
opbench_has(valijson VALIJSON_INCLUDE_DIR)
opbench_has(unsanitized NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
opbench_has(deb CPACK_OPBENCH_SHLIBDEPS AND NOT OPBENCH_CONDA_ENV)
opbench_has(x86-64 CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
file(STRINGS /proc/cpuinfo avx512_flags REGEX "^flags.* avx512bw" LIMIT_COUNT 1)
opbench_has(avx512 avx512_flags)

add_library(opbench_test_support STATIC support/main.cpp support/schema.cpp)
target_link_libraries(opbench_test_support PUBLIC opbench_engine Catch2::Catch2)
if(has_valijson)
  target_include_directories(opbench_test_support SYSTEM PRIVATE "${VALIJSON_INCLUDE_DIR}")
  target_compile_definitions(opbench_test_support PRIVATE OPBENCH_HAVE_VALIJSON)
endif()
target_compile_options(opbench_test_support PRIVATE -O0 -fno-sanitize=all)  # Library code only.
target_compile_definitions(opbench_test_support PUBLIC
  OPBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}" OPBENCH_BINARY_DIR="${PROJECT_BINARY_DIR}")

# Libraries that tests preload. They come before a sanitizer's own, so none may watch them.
function(test_preload name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/preload")
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
endfunction()
test_preload(simulated_clock support/simulated_clock.cpp)
add_dependencies(opbench_test_support simulated_clock)

file(CONFIGURE OUTPUT headers.cpp CONTENT "")  # CMake precompiles only for a target with a source.
add_library(opbench_test_headers OBJECT "${CMAKE_CURRENT_BINARY_DIR}/headers.cpp")
target_link_libraries(opbench_test_headers PRIVATE opbench_test_support)
target_compile_options(opbench_test_headers PRIVATE -O0)
target_precompile_headers(opbench_test_headers PRIVATE
  <filesystem> <fstream> <fmt/ranges.h> <nlohmann/json.hpp> <opbench/kernel.hpp> support/catch.hpp)

# opbench_test(NAME SOURCES... [NEEDS NEED...] [PARTS TAG...]) builds one Catch2 program and
# registers it. The cases with each TAG become a test of their own, whose needs the tag lists:
# [jit+unsanitized] gives NAME_jit_unsanitized.
function(opbench_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "NEEDS;PARTS")
  add_executable(test_${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(test_${name} PRIVATE opbench_test_support)
  target_compile_options(test_${name} PRIVATE -O0)  # Optimising assertions triples the build time.
  target_precompile_headers(test_${name} REUSE_FROM opbench_test_headers)
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ${OPBENCH_UNITY} UNITY_BUILD_BATCH_SIZE 0
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  set(program "$<TARGET_FILE:test_${name}>")
  set(the_rest "")
  foreach(tag IN LISTS arg_PARTS)
    string(REPLACE + ";" needs ${tag})
    string(JOIN _ part ${name} ${needs})
    opbench_add_test(${part} NEEDS ${arg_NEEDS} ${needs} COMMAND "${program}" "[${tag}]")
    string(APPEND the_rest "~[${tag}]")
  endforeach()
  opbench_add_test(${name} NEEDS ${arg_NEEDS} COMMAND "${program}" ${the_rest})
endfunction()

# Plugins for the tests of the whole program. Their faults are meant, so no sanitizer watches them.
add_custom_target(test_plugins)
function(test_plugin name)
  opbench_module(plugin_${name} "${PROJECT_BINARY_DIR}/tests/plugins/${name}" ${ARGN})
  target_compile_options(plugin_${name} PRIVATE -O1 -fno-sanitize=all)
  add_dependencies(test_plugins plugin_${name})
endfunction()

# The environments in which a test loads these back ends into its own process. Threads that spin
# while the checker works would take a core from the next test.
foreach(name torch onednn)
  set(module "${OPBENCH_MODULE_DIR}/${name}.so")
  set(preload "")
  if(EXISTS "${module}.preload")
    file(STRINGS "${module}.preload" preload)
    list(JOIN preload ":" preload)
  endif()
  set(${name}_environment "OPBENCH_MODULE=${module};LD_PRELOAD=${preload};OMP_WAIT_POLICY=passive")
endforeach()

# That of the tests of Python plugins. Their interpreter is the torch back end's own, if it has one.
# .ci/run installs Triton and ml_dtypes beside it.
set(python python3)
if(OPBENCH_TORCH AND EXISTS "${OPBENCH_TORCH}/bin/python")
  set(python "${OPBENCH_TORCH}/bin/python")
endif()
set(python_environment "OPBENCH=${PROJECT_BINARY_DIR}/bin/opbench" "OPBENCH_PYTHON=${python}"
  "PYTHONPATH=${PROJECT_SOURCE_DIR}/.deps/triton")

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS folders)
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()

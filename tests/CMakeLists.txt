include_directories("${PROJECT_SOURCE_DIR}")
find_package(Catch2 REQUIRED)
# conda-forge has no valijson, and its compiler cannot use the system's.
if(NOT OPBENCH_CONDA_ENV)
  find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp)
endif()

add_library(opbench_test_support STATIC support/main.cpp support/schema.cpp)
target_link_libraries(opbench_test_support PUBLIC opbench_engine Catch2::Catch2)
if(VALIJSON_INCLUDE_DIR)
  target_include_directories(opbench_test_support SYSTEM PRIVATE "${VALIJSON_INCLUDE_DIR}")
  target_compile_definitions(opbench_test_support PRIVATE OPBENCH_HAVE_VALIJSON)
endif()
target_compile_options(opbench_test_support PRIVATE -O0 -fno-sanitize=all)  # Library code only.
target_compile_definitions(opbench_test_support PUBLIC
  OPBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}" OPBENCH_BINARY_DIR="${PROJECT_BINARY_DIR}")

file(CONFIGURE OUTPUT headers.cpp CONTENT "")  # CMake precompiles only for a target with a source.
add_library(opbench_test_headers OBJECT "${CMAKE_CURRENT_BINARY_DIR}/headers.cpp")
target_link_libraries(opbench_test_headers PRIVATE opbench_test_support)
target_compile_options(opbench_test_headers PRIVATE -O0)
target_precompile_headers(opbench_test_headers PRIVATE
  <filesystem> <fstream> <fmt/ranges.h> <nlohmann/json.hpp> <opbench/kernel.hpp> support/catch.hpp)

# opbench_test(NAME SOURCES...) builds one Catch2 program and registers it with CTest.
function(opbench_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE opbench_test_support)
  target_compile_options(test_${name} PRIVATE -O0)  # Optimising assertions triples the build time.
  target_precompile_headers(test_${name} REUSE_FROM opbench_test_headers)
  set_target_properties(test_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

# Plugins for the tests of the whole program. Their faults are meant, so no sanitizer watches them.
add_custom_target(test_plugins)
function(test_plugin name)
  opbench_module(plugin_${name} "${PROJECT_BINARY_DIR}/tests/plugins/${name}" ${ARGN})
  target_compile_options(plugin_${name} PRIVATE -O1 -fno-sanitize=all)
  add_dependencies(test_plugins plugin_${name})
endfunction()

# The environment in which a test loads the torch back end into its own process.
set(module "${OPBENCH_MODULE_DIR}/torch.so")
if(EXISTS "${module}.preload")
  file(STRINGS "${module}.preload" preload)
  list(JOIN preload ":" preload)
endif()
set(torch_environment "OPBENCH_MODULE=${module};LD_PRELOAD=${preload}")

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS folders)
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()

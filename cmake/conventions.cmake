# How every target is compiled, and where it goes.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wshadow)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # g++ 12 sees an overlap in "text" + std::string.
endif()

if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  # The checks of pointers would double the build's time, and ASan reports most of what they find.
  add_compile_options(-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-sanitize=null,alignment,vptr,pointer-overflow,object-size
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  add_link_options(-fsanitize=address,undefined)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER "${CCACHE}")
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)  # It would not cache what uses them.
endif()

# opbench_sources(VARIABLE) lists the C++ files in this folder and below.
macro(opbench_sources variable)
  file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS *.cpp)
endmacro()

# Most of the program takes no time to run, and a quarter less to build with less optimisation.
# None at all would save under half, since most of the time goes to templates.
function(opbench_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # At this level it cannot see through a std::variant.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized)
  endif()
endfunction()

# The tests spend most of their time in the checker and the references. Under the sanitizers, these
# gain more from optimisation and inline checks than they take longer to build.
function(opbench_sanitize_for_speed target)
  if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
    target_compile_options(${target} PRIVATE -O1
      $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=7000>)
  endif()
endfunction()

# opbench_unite(TARGET SOURCES...) compiles the sources of each folder as one, under OPBENCH_UNITY.
# Most of a small file's time goes to library templates that its neighbours instantiate too.
function(opbench_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${OPBENCH_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${file}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

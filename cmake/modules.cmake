# Modules: the back ends and plugins that opbench loads.

# The program looks for its own here, relative to itself.
set(OPBENCH_MODULE_DIR "${PROJECT_BINARY_DIR}/lib/opbench")

# As in engine/registry/level.cpp, which chooses among them.
set(OPBENCH_LEVELS x86-64 x86-64-v3 x86-64-v4 x86-64-v4-bf16)

if(OPBENCH_PORTABLE AND OPBENCH_TESTS)
  message(FATAL_ERROR "The tests need a native build: with OPBENCH_PORTABLE, set OPBENCH_TESTS=OFF.")
elseif(OPBENCH_PORTABLE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 19)
  message(FATAL_ERROR "OPBENCH_PORTABLE needs g++, or clang 19 or later, to tell the CPU's level.")
endif()

# The program and its modules, without the tests and examples.
add_custom_target(product)

# opbench_product(TARGET FOLDER) installs the target, which is built in FOLDER, in the same place
# under the prefix. Only a .tar.gz or a wheel has libraries in `bundled`.
function(opbench_product target folder)
  add_dependencies(product ${target})
  file(RELATIVE_PATH place "${PROJECT_BINARY_DIR}" "${folder}")
  file(RELATIVE_PATH bundled "${folder}" "${OPBENCH_MODULE_DIR}/bundled")
  # A search path that CMake is to rewrite gets empty entries, which mean the current folder.
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "$ORIGIN/${bundled}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  if(OPBENCH_CONDA_ENV)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "${OPBENCH_CONDA_ENV}/lib")
  endif()
  install(TARGETS ${target} DESTINATION "${place}")
endfunction()

# opbench_module(TARGET FILE SOURCES...) builds a module on the plugin ABI as FILE.so.
function(opbench_module target file)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE opbench_sdk)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME "${name}" LIBRARY_OUTPUT_DIRECTORY "${folder}"
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  cmake_path(IS_PREFIX OPBENCH_MODULE_DIR "${folder}" is_built_in)
  if(is_built_in)
    opbench_product(${target} "${folder}")
  endif()
endfunction()

# opbench_for_each_level(FUNCTION TARGET) calls FUNCTION(TARGET FOLDER FLAGS...) for a module whose
# code depends on the CPU: once, or in a portable build once for each level.
function(opbench_for_each_level function target)
  if(NOT OPBENCH_PORTABLE)
    separate_arguments(flags UNIX_COMMAND "${OPBENCH_ARCH}")
    cmake_language(CALL ${function} ${target} "${OPBENCH_MODULE_DIR}" ${flags})
  elseif(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    cmake_language(CALL ${function} ${target} "${OPBENCH_MODULE_DIR}")
  else()
    foreach(level IN LISTS OPBENCH_LEVELS)
      string(REPLACE -bf16 ";-mavx512bf16" flags "-march=${level}")
      cmake_language(CALL ${function} ${target}_${level} "${OPBENCH_MODULE_DIR}/${level}" ${flags})
    endforeach()
  endif()
endfunction()

# An earlier build's or installation's levels would be chosen before a native module.
foreach(level IN LISTS OPBENCH_LEVELS)
  install(CODE "file(REMOVE_RECURSE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/opbench/${level}\")")
  if(NOT OPBENCH_PORTABLE OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    file(REMOVE_RECURSE "${OPBENCH_MODULE_DIR}/${level}")
  endif()
endforeach()

# opbench_optional(NAME COMMAND [NEEDS] [SERVES NAMESPACE]) leaves a note on how to get a back end.
# opbench shows it where the module is not there.
function(opbench_optional name command)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" SERVES "")
  set(needs "${arg_UNPARSED_ARGUMENTS}")
  list(TRANSFORM needs PREPEND ", with ")
  file(WRITE "${OPBENCH_MODULE_DIR}/${name}.missing"
    "not built; get it with `${command}`${needs}\n${arg_SERVES}")
  set(note "${CMAKE_CURRENT_BINARY_DIR}/${name}.missing")
  set(install "cmake --install build")
  if(SKBUILD)
    set(install "pip install .")
  endif()
  file(WRITE "${note}" "not in this installation; in a clone of opbench's source, run `${command}`"
    "${needs}, then `${install}`\n${arg_SERVES}")
  install(FILES "${note}" DESTINATION lib/opbench)
  # Whatever is still built is installed after this.
  set(installed "\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/opbench/${name}.so")
  install(CODE "file(REMOVE \"${installed}\" \"${installed}.preload\")")
endfunction()

# Every installation has the module's sources, for build_torch.py, which compiles all that it finds.
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH kernels)
file(GLOB_RECURSE shipped CONFIGURE_DEPENDS RELATIVE "${kernels}"
  *.cpp *.hpp "${kernels}/common/*.hpp" "${kernels}/fusion/*.hpp")
list(APPEND shipped torch/flags.sh fusion/eager.cpp fusion/graph.cpp fusion/syntax.cpp)
set(place share/opbench/source/kernels)
file(REMOVE_RECURSE "${PROJECT_BINARY_DIR}/${place}")
install(CODE "file(REMOVE_RECURSE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${place}\")")
foreach(file IN LISTS shipped)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${place}/${folder}")
  file(CREATE_LINK "${kernels}/${file}" "${PROJECT_BINARY_DIR}/${place}/${file}" SYMBOLIC)
  install(FILES "${kernels}/${file}" DESTINATION "${place}/${folder}")
endforeach()

set(module "${OPBENCH_MODULE_DIR}/torch")
opbench_optional(torch "./bootstrap --with torch" SERVES aten::)
file(REMOVE "${module}.so.preload")
if(NOT OPBENCH_TORCH)
  file(REMOVE "${module}.so")
  return()
endif()

if(NOT EXISTS "${OPBENCH_TORCH}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "OPBENCH_TORCH=${OPBENCH_TORCH} has no lib/libtorch_cpu.so. "
    "Name a conda environment, a `torch` package folder or an unpacked libtorch.")
endif()

execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE ours OUTPUT_STRIP_TRAILING_WHITESPACE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flags.sh)
foreach(part compile link preload)
  execute_process(COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/flags.sh" ${part} "${OPBENCH_TORCH}" "${ours}"
    OUTPUT_VARIABLE ${part}_lines COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]+" ${part}_flags "${${part}_lines}")
endforeach()
if(EXISTS "${OPBENCH_TORCH}/lib/libtorch_cuda.so" AND NOT -DOPBENCH_TORCH_CUDA IN_LIST compile_flags)
  message(NOTICE "The torch back end serves the CPU only: name a CUDA toolkit in CUDA_HOME.")
endif()

opbench_sources(sources)
opbench_module(opbench_torch "${module}" ${sources})
opbench_unite(opbench_torch ${sources})
target_compile_options(opbench_torch PRIVATE ${compile_flags})
target_link_libraries(opbench_torch PRIVATE opbench_fusion ${link_flags})
if(preload_lines)
  file(WRITE "${module}.so.preload" "${preload_lines}")
  install(FILES "${module}.so.preload" DESTINATION lib/opbench)
endif()

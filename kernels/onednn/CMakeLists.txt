set(module "${OPBENCH_MODULE_DIR}/onednn")
opbench_optional(onednn "./bootstrap --with onednn")
file(REMOVE "${module}.so.preload")
if(NOT OPBENCH_ONEDNN)
  file(REMOVE "${module}.so")
  return()
endif()

if(NOT EXISTS "${OPBENCH_ONEDNN}/lib/libdnnl.so")
  message(FATAL_ERROR "OPBENCH_ONEDNN=${OPBENCH_ONEDNN} has no lib/libdnnl.so. "
    "Name a conda environment that has oneDNN, or the prefix that it was installed in.")
endif()

opbench_sources(sources)
opbench_module(opbench_onednn "${module}" ${sources})
opbench_unite(opbench_onednn ${sources})
opbench_optimise_lightly(opbench_onednn)
target_include_directories(opbench_onednn SYSTEM PRIVATE "${OPBENCH_ONEDNN}/include")
target_link_libraries(opbench_onednn PRIVATE "${OPBENCH_ONEDNN}/lib/libdnnl.so")
set_property(TARGET opbench_onednn APPEND PROPERTY INSTALL_RPATH "${OPBENCH_ONEDNN}/lib")
# By its flag, so that the OpenMP library beside oneDNN is taken, where there is one.
target_compile_options(opbench_onednn PRIVATE -fopenmp)
target_link_options(opbench_onednn PRIVATE -fopenmp)

execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE ours OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND bash "${PROJECT_SOURCE_DIR}/kernels/torch/flags.sh" preload "${OPBENCH_ONEDNN}" "${ours}"
  OUTPUT_VARIABLE preload COMMAND_ERROR_IS_FATAL ANY)
if(preload)
  file(WRITE "${module}.so.preload" "${preload}")
  install(FILES "${module}.so.preload" DESTINATION lib/opbench)
endif()

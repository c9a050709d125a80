# In a Python environment, this leads find_package(opbench) to the prefix inside the package.

file(GLOB _opbench_config "${CMAKE_CURRENT_LIST_DIR}/../../../lib*/python3*/*-packages/opbench/_prefix/lib/cmake/opbench/opbench-config.cmake")
if(_opbench_config)
  list(GET _opbench_config 0 _opbench_config)
  include("${_opbench_config}")
else()
  set(opbench_FOUND FALSE)
  set(opbench_NOT_FOUND_MESSAGE "Name the folder `_prefix` of the Python package opbench in CMAKE_PREFIX_PATH.")
endif()
unset(_opbench_config)

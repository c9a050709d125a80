opbench_module(opbench_probe "${OPBENCH_MODULE_DIR}/internal/probe" probe.cpp)
separate_arguments(arch UNIX_COMMAND "${OPBENCH_ARCH}")
target_compile_options(opbench_probe PRIVATE ${arch} -ffp-contract=fast)
target_link_libraries(opbench_probe PRIVATE OpenMP::OpenMP_CXX)

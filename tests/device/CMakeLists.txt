# A GPU that exists only as arithmetic. `cuda.so` drives it, and `plugin.so` has the same kernels
# without the device table. Their faults are meant, so no sanitizer watches them.
set(folder "${PROJECT_BINARY_DIR}/tests/fake")
opbench_module(fake_cuda "${folder}/cuda" fake_gpu.cpp gallery.cpp)
opbench_module(fake_plugin "${folder}/plugin" gallery.cpp)
opbench_module(fake_compiler "${folder}/compiler" compiler.cpp)
opbench_module(fake_spin "${folder}/spin" spin.cpp)
foreach(target fake_cuda fake_plugin fake_compiler fake_spin)
  target_compile_options(${target} PRIVATE -O1 -fno-sanitize=all)
endforeach()

opbench_test(device device_test.cpp compile_test.cpp PARTS valijson)
add_dependencies(test_device opbench fake_cuda fake_plugin fake_compiler fake_spin)

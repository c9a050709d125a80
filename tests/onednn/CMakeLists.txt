# It may decline a case, but what it takes it must get right. Softmax and the maxima are left to
# the test below, since oneDNN loses the NaNs that the suite writes into their inputs.
set(ops "matmul,bmm,addmm,linear,conv*,layer_norm,rms_norm,batch_norm,*avg_pool?d")
opbench_add_test(onednn_conformance NEEDS onednn
  COMMAND $<TARGET_FILE:test_kernels> "[conformance]~[extremes]")
set_tests_properties(onednn_conformance PROPERTIES
  ENVIRONMENT "${onednn_environment};OPBENCH_OPS=${ops};OPBENCH_DTYPES=none")

opbench_add_test(onednn_serves NEEDS onednn python3
  COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/serves_test.py" $<TARGET_FILE:opbench>)

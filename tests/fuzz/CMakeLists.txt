option(OPBENCH_FUZZ "Build the libFuzzer targets for specs and expressions (needs clang)" OFF)
if(NOT OPBENCH_FUZZ)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "OPBENCH_FUZZ needs clang: configure a new folder with CXX=clang++-19")
endif()

# The reader is compiled again here, so that the engine itself needs no instrumentation.
set(engine "${PROJECT_SOURCE_DIR}/engine")
file(GLOB reader CONFIGURE_DEPENDS "${engine}/spec/*.cpp" "${engine}/data/*.cpp")
add_executable(fuzz_spec fuzz_spec.cpp ${reader} "${engine}/core/geometry.cpp"
  "${engine}/core/names.cpp" "${engine}/registry/op.cpp" "${engine}/registry/problem.cpp"
  "${engine}/core/text.cpp" "${engine}/result/format.cpp" "${engine}/result/result.cpp"
  "${engine}/result/json_read.cpp" "${engine}/result/json_write.cpp"
  "${engine}/machine/topology.cpp" "${engine}/registry/foreign.cpp")
target_include_directories(fuzz_spec PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_spec PRIVATE
  opbench_sdk fmt::fmt nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp)
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz_spec PRIVATE -O1 -g1 ${checks})
target_compile_definitions(fuzz_spec PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION _GLIBCXX_ASSERTIONS)
target_link_options(fuzz_spec PRIVATE ${checks})

set(folder "${PROJECT_SOURCE_DIR}/kernels/fusion")
add_executable(fuzz_expression fuzz_expression.cpp "${folder}/syntax.cpp" "${folder}/graph.cpp"
  "${folder}/builder.cpp" "${folder}/formulas.cpp" "${folder}/lower.cpp")
set_target_properties(fuzz_expression PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/fuzz")
add_dependencies(fuzz_expression opbench_ops)
target_include_directories(fuzz_expression PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_expression PRIVATE opbench_sdk ${CMAKE_DL_LIBS})
target_compile_options(fuzz_expression PRIVATE -O1 -g1 ${checks})
target_compile_definitions(fuzz_expression PRIVATE _GLIBCXX_ASSERTIONS)
target_link_options(fuzz_expression PRIVATE ${checks})

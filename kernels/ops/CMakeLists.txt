opbench_sources(sources)
opbench_module(opbench_ops "${OPBENCH_MODULE_DIR}/ops" ${sources})
target_link_libraries(opbench_ops PRIVATE opbench_boost_math opbench_fusion)
opbench_sanitize_for_speed(opbench_ops)
target_precompile_headers(opbench_ops PRIVATE <numeric> <opbench/kernel.hpp>)
target_compile_definitions(opbench_ops PRIVATE OPBENCH_VERSION="${PROJECT_VERSION}")
# The engine's verdicts must not depend on whether the compiler fuses a product into a sum.
target_compile_options(opbench_ops PRIVATE -ffp-contract=off)

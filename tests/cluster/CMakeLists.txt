opbench_module(test_cluster_holding "${PROJECT_BINARY_DIR}/tests/holding" holding.cpp)
target_compile_options(test_cluster_holding PRIVATE -O0 -fno-sanitize=all)

opbench_test(cluster cluster_test.cpp)
add_dependencies(test_cluster opbench opbench_eigen plugin_costs test_cluster_holding)

opbench_add_test(slurm NEEDS unsanitized namespaces slurmctld slurmd sbatch munged ip jq
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/slurm.sh" "${PROJECT_BINARY_DIR}")

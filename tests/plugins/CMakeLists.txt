test_plugin(gallery gallery.cpp wrong.cpp sums.cpp faults.cpp)
target_link_libraries(plugin_gallery PRIVATE OpenMP::OpenMP_CXX)
test_plugin(costs costs.cpp)

foreach(kind other_abi no_entry dies_loading misspelt)
  test_plugin(${kind} unusable.c)
  string(TOUPPER ${kind} macro)
  target_compile_definitions(plugin_${kind} PRIVATE ${macro})
endforeach()

# One plugin built twice, each against its own version of a library with one name.
foreach(version 1 2)
  add_library(twin_library_${version} SHARED twin_library.c)
  target_compile_definitions(twin_library_${version} PRIVATE VERSION=${version})
  target_compile_options(twin_library_${version} PRIVATE -fno-sanitize=all)
  set_target_properties(twin_library_${version} PROPERTIES
    OUTPUT_NAME twin LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/v${version}")
  test_plugin(twin${version} twin.cpp)
  target_link_libraries(plugin_twin${version} PRIVATE twin_library_${version})
endforeach()

# Some of the faulty kernels go out of bounds on purpose, so no sanitizer watches either gallery.
foreach(gallery faulty honest)
  file(GLOB sources CONFIGURE_DEPENDS ${gallery}/*.cpp)
  opbench_module(gallery_${gallery} "${PROJECT_BINARY_DIR}/tests/plugins/${gallery}" ${sources})
  target_compile_options(gallery_${gallery} PRIVATE -O2 -ffp-contract=off -fno-sanitize=all)
  opbench_unite(gallery_${gallery} ${sources})
endforeach()

opbench_test(galleries galleries_test.cpp)
add_dependencies(test_galleries product gallery_faulty gallery_honest)

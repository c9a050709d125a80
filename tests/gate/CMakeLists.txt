test_preload(no_locks no_locks.cpp)
target_link_libraries(no_locks PRIVATE ${CMAKE_DL_LIBS})

opbench_test(gate agreement_test.cpp closed_test.cpp older_test.cpp stored_test.cpp)
add_dependencies(test_gate product test_plugins no_locks)
target_link_libraries(test_gate PRIVATE SQLiteCpp)

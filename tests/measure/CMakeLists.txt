opbench_test(measure timer_test.cpp paired_test.cpp)

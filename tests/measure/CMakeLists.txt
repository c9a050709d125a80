opbench_test(measure timer_test.cpp paired_test.cpp hidden_costs_test.cpp schedule_test.cpp)

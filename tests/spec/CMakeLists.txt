opbench_test(spec language_test.cpp refusal_test.cpp property_test.cpp select_test.cpp
  schema_test.cpp PARTS valijson)

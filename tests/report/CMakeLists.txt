opbench_test(report export_test.cpp json_test.cpp model_test.cpp report_test.cpp
  PARTS valijson compare-py xmllint cmark-gfm)

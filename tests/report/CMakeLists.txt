opbench_test(report export_test.cpp json_test.cpp model_test.cpp plot_test.cpp report_test.cpp
  PARTS valijson compare-py xmllint cmark-gfm)
add_dependencies(test_report opbench)

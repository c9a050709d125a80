#include "kernels/torch/table.hpp"

namespace opbench::torch {

Rows scatter_rows() { return {{"index_add_"}, {"scatter_add"}}; }

}  // namespace opbench::torch

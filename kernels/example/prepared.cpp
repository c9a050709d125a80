// The prepared form: a function of the Problem runs untimed, and returns the runner that is timed.
#include <algorithm>
#include <cmath>
#include <opbench/kernel.hpp>
#include <vector>

namespace {

// A prepared kernel sees every layout, so it declines those that it cannot take.
void require_contiguous(const opbench::Tensor& tensor) {
  if (!tensor.contiguous()) throw opbench::Unsupported("takes contiguous tensors only");
}

// The attribute is read once, and the runner is a lambda that holds it.
auto prepare_hardshrink(const opbench::Problem& problem) {
  require_contiguous(problem.input(0));
  return [limit = problem.attribute<float>("lambd")](const opbench::Call& call) {
    auto x = call.input<float>(0);
    auto y = call.output<float>(0);
    for (std::size_t i = 0; i < x.size(); ++i) y[i] = std::abs(x[i]) <= limit ? 0 : x[i];
  };
}

// Multiplies by weights that are packed, untimed, into panels of `tile` columns.
class Matmul {
 public:
  explicit Matmul(const opbench::Problem& problem) : tile_(problem.knob<std::int64_t>("tile")) {
    const opbench::Tensor a = problem.input(0);
    const opbench::Tensor b = problem.input(1);
    if (a.rank() != 2 || b.rank() != 2) throw opbench::Unsupported("takes matrices only");
    if (!b.constant()) throw opbench::Unsupported("needs `constant: true` on input 1");
    if (tile_ < 1) throw opbench::Unsupported("needs a tile of 1 or more");
    require_contiguous(a);
    rows_ = a.shape()[0];
    depth_ = a.shape()[1];
    columns_ = b.shape()[1];
    problem.note("panels of " + std::to_string(tile_) + " columns");
  }

  // Runs after each fill, for each set of buffers. Only constant inputs keep the values seen here.
  std::vector<float> setup(const opbench::Call& call) const {
    const opbench::Tensor b = call.input_tensor(1);
    std::vector<float> panels;
    panels.reserve(b.elements());
    for (std::int64_t first = 0; first < columns_; first += tile_) {
      for (std::int64_t k = 0; k < depth_; ++k) {
        for (std::int64_t j = first; j < std::min(first + tile_, columns_); ++j) {
          panels.push_back(b.data<float>()[b.offset(k * columns_ + j)]);
        }
      }
    }
    return panels;
  }

  void operator()(const opbench::Call& call, const std::vector<float>& panels) const {
    const float* a = call.input<float>(0).data();
    float* c = call.output<float>(0).data();
    for (std::int64_t first = 0; first < columns_; first += tile_) {
      const std::int64_t width = std::min(tile_, columns_ - first);
      const float* panel = panels.data() + first * depth_;
      for (std::int64_t i = 0; i < rows_; ++i) {
        float* row = c + i * columns_ + first;
        std::fill_n(row, width, 0.0F);
        for (std::int64_t k = 0; k < depth_; ++k) {
          const float factor = a[i * depth_ + k];
          for (std::int64_t j = 0; j < width; ++j) row[j] += factor * panel[k * width + j];
        }
      }
    }
  }

 private:
  std::int64_t tile_;
  std::int64_t rows_;
  std::int64_t depth_;
  std::int64_t columns_;
};

}  // namespace

OPBENCH_BACKEND(prepared, backend) {
  backend.knob({.name = "tile", .initial = std::int64_t{64}, .summary = "columns in a panel"});
  backend.add("hardshrink", opbench::cpu, opbench::f32, prepare_hardshrink);
  backend.add("matmul", opbench::cpu, opbench::f32,
              [](const opbench::Problem& problem) { return Matmul(problem); });
}

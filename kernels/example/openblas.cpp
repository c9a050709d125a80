// A library as a back end: matmul, linear and addmm by OpenBLAS. With its prefix in $P,
//
//   c++ -std=c++20 -O2 -shared -fPIC $(opbench --cflags) openblas.cpp -o openblas.so
//       -I$P/include -L$P/lib -Wl,-rpath,$P/lib -lopenblas
//
// all on one line; Debian's libopenblas-dev needs only the last flag. Then
//
//   opbench run matmul --plugin openblas.so --backend eigen,openblas
#include <cblas.h>

#include <algorithm>
#include <limits>
#include <opbench/kernel.hpp>

namespace {

/// A matrix as BLAS takes it. Each row is contiguous, or if it is transposed, each column.
struct Matrix {
  Matrix(const opbench::Tensor& tensor, bool turned) {
    if (tensor.rank() < 2 || (tensor.rank() > 2 && !tensor.contiguous())) {
      throw opbench::Unsupported("takes matrices, or a contiguous batch of rows");
    }
    if (tensor.elements() == 0 || tensor.elements() > std::numeric_limits<blasint>::max()) {
      throw opbench::Unsupported("takes no tensor that is empty, or too large for BLAS's integers");
    }
    columns = static_cast<blasint>(tensor.shape().back());
    rows = static_cast<blasint>(tensor.elements() / columns);
    transposed = !tensor.contiguous() && tensor.strides()[1] != 1;
    stride = tensor.contiguous() ? columns : static_cast<blasint>(tensor.strides()[transposed]);
    if (transposed ? tensor.strides()[0] != 1 || stride < rows : stride < columns) {
      throw opbench::Unsupported("takes matrices whose rows or columns are contiguous");
    }
    if (turned) {
      std::swap(rows, columns);
      transposed = !transposed;
    }
  }

  CBLAS_TRANSPOSE flag() const { return transposed ? CblasTrans : CblasNoTrans; }

  blasint rows;
  blasint columns;
  blasint stride;
  bool transposed;
};

/// y = alpha * a b + beta * c.
class Product {
 public:
  explicit Product(const opbench::Problem& problem)
      : addmm_(problem.op() == "addmm"),
        first_(addmm_ ? 1 : 0),
        addend_(addmm_ ? 0 : 2),
        a_(problem.input(first_), false),
        b_(problem.input(first_ + 1), problem.op() == "linear") {
    if (problem.input(first_ + 1).rank() != 2) throw opbench::Unsupported("takes one right factor");
    if (addmm_) alpha_ = problem.attribute<float>("alpha");
    if (addend_ < problem.input_count() && !problem.input(addend_).absent()) {
      beta_ = addmm_ ? problem.attribute<float>("beta") : 1;
      const opbench::Tensor c = problem.input(addend_);
      if (!c.contiguous() || c.rank() == 0 || c.shape().back() != b_.columns) {
        throw opbench::Unsupported("takes a contiguous addend of whole rows");
      }
    }
    openblas_set_num_threads(problem.threads());
  }

  void operator()(const opbench::Call& call) const {
    const float* a = call.input_tensor(first_).data<const float>();
    const float* b = call.input_tensor(first_ + 1).data<const float>();
    const auto y = call.output<float>(0);
    if (beta_ != 0) {  // BLAS adds to its output, so the addend is copied there first.
      const auto c = call.input<float>(addend_);
      for (std::size_t i = 0; i < y.size(); i += c.size()) std::ranges::copy(c, &y[i]);
    }
    if (a_.rows == 1) {  // sgemm would pack all of b for one row.
      cblas_sgemv(b_.transposed ? CblasColMajor : CblasRowMajor, CblasTrans, b_.rows, b_.columns,
                  alpha_, b, b_.stride, a, a_.transposed ? a_.stride : 1, beta_, y.data(), 1);
    } else {
      cblas_sgemm(CblasRowMajor, a_.flag(), b_.flag(), a_.rows, b_.columns, a_.columns, alpha_, a,
                  a_.stride, b, b_.stride, beta_, y.data(), b_.columns);
    }
  }

 private:
  bool addmm_;
  std::size_t first_;
  std::size_t addend_;
  Matrix a_;
  Matrix b_;
  float alpha_ = 1;
  float beta_ = 0;
};

}  // namespace

OPBENCH_BACKEND(openblas, backend) {
  backend.record("configuration", openblas_get_config());
  for (const char* op : {"matmul", "linear", "addmm"}) {
    backend.add(op, opbench::cpu, opbench::f32,
                [](const opbench::Problem& problem) { return Product(problem); });
  }
}

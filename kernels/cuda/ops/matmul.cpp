// matmul, bmm, addmm and linear by cuBLAS, or with a bias by cuBLASLt. An operand that it cannot
// address is copied first.
#include "kernels/common/contraction.hpp"
#include "kernels/cuda/gemm/cublas.hpp"
#include "kernels/cuda/gemm/transfer.hpp"
#include "kernels/cuda/libraries/blas_lt.hpp"
#include "kernels/cuda/libraries/library_call.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

using Dimensions = Contraction::Dimensions;
using Operand = Contraction::Operand;

/// The one stride that covers these dimensions of an operand, if they lie end to end.
std::optional<std::int64_t> joint_stride(const Dimensions& dimensions, Operand operand) {
  for (std::size_t d = 1; d < dimensions.size(); ++d) {
    if (dimensions[d - 1].strides[operand] != dimensions[d].size * dimensions[d].strides[operand]) {
      return std::nullopt;
    }
  }
  return dimensions.empty() ? 0 : dimensions.back().strides[operand];
}

/// Rows or columns that don't lie end to end become more products, which saves a copy.
Contraction with_even_sides(Contraction what) {
  for (const Operand factor : {Contraction::left, Contraction::right}) {
    Dimensions& side = factor == Contraction::left ? what.rows : what.columns;
    while (!joint_stride(side, factor) || !joint_stride(side, Contraction::result)) {
      what.batch.push_back(side.front());
      side.erase(side.begin());
    }
  }
  return what;
}

/// An operand as cuBLAS sees it: where it lies, or in a contiguous copy.
class Matrices {
 public:
  /// Takes the batch, the rows and the columns.
  Matrices(DType dtype, Operand operand, const std::array<Dimensions, 3>& parts) {
    const auto batch = joint_stride(parts[0], operand);
    const auto down = joint_stride(parts[1], operand);
    const auto across = joint_stride(parts[2], operand);
    const std::int64_t rows = Contraction::count(parts[1]);
    const std::int64_t columns = Contraction::count(parts[2]);
    for (const Dimensions& part : parts) all_.insert(all_.end(), part.begin(), part.end());
    for (const auto& dimension : all_) strides_.push_back(dimension.strides[operand]);
    if (batch && down && across) {
      layout_ = {nullptr, dtype, *down, *across, *batch};
      if (layout_.suits(rows, columns)) return;
    }
    std::int64_t elements = 1;
    for (std::size_t d = all_.size(); d-- > 0; elements *= all_[d].size) strides_[d] = elements;
    copy_ = Workspace<char>(elements * static_cast<std::int64_t>(size_of(dtype)));
    layout_ = {copy_.data(), dtype, columns, 1, rows * columns};
    std::vector<TransferAxis> axes = axes_from(operand);
    if (operand == Contraction::result) {
      for (TransferAxis& axis : axes) std::swap(axis.to, axis.from);
    }
    transfer_ = make_transfer(dtype, axes);
  }

  /// For a transfer from an operand to what cuBLAS sees of this one.
  std::vector<TransferAxis> axes_from(Operand operand) const {
    std::vector<TransferAxis> axes;
    axes.reserve(all_.size());
    for (std::size_t d = 0; d < all_.size(); ++d) {
      axes.push_back({all_[d].size, strides_[d], all_[d].strides[operand]});
    }
    return axes;
  }

  BlasMatrix at(const void* data) const {
    BlasMatrix matrix = layout_;
    if (!transfer_) matrix.data = data;
    return matrix;
  }
  BlasMatrix read(const Call& call, const void* data) const {
    if (transfer_) transfer_(call, copy_.data(), data);
    return at(data);
  }
  void write(const Call& call, void* data) const {
    if (transfer_) transfer_(call, data, copy_.data());
  }

 private:
  Dimensions all_;
  std::vector<std::int64_t> strides_;
  BlasMatrix layout_{};
  Workspace<char> copy_;
  Transfer transfer_;
};

/// With nothing to sum, the result is the scaled addend, or 0.
Runner without_product(const Contraction& what, DType dtype) {
  std::vector<TransferAxis> axes;
  for (const Dimensions* part : {&what.batch, &what.rows, &what.columns}) {
    for (const auto& [size, strides] : *part) {
      axes.push_back({size, strides[Contraction::result], strides[Contraction::addend]});
    }
  }
  return [what, transfer = make_transfer(dtype, axes, what.beta)](const Call& call) {
    transfer(call, address_of(call.output_tensor(what.output)),
             what.addend_input ? address_of(call.input_tensor(*what.addend_input)) : nullptr);
  };
}

class Products {
 public:
  Products(const Contraction& what, DType dtype, Blas blas)
      : what_(what),
        blas_(std::move(blas)),
        size_{Contraction::count(what.rows), Contraction::count(what.columns),
              Contraction::count(what.depth), Contraction::count(what.batch)},
        left_(dtype, Contraction::left, {what.batch, what.rows, what.depth}),
        result_(dtype, Contraction::result, {what.batch, what.rows, what.columns}) {
    if (what.addend_input) start_ = make_transfer(dtype, result_.axes_from(Contraction::addend));
    if (what.right_input) {
      right_.emplace(dtype, Contraction::right, std::array{what.batch, what.depth, what.columns});
      return;
    }
    with_float(dtype, [&]<class T>(T) {
      const std::vector<T> ones(static_cast<std::size_t>(size_.depth), T(1.0F));
      ones_ = allocate(ones.size() * sizeof(T), ones.data());
    });
  }

  void operator()(const Call& call) const {
    const auto input = [&](std::size_t i) { return address_of(call.input_tensor(i)); };
    void* const output = address_of(call.output_tensor(what_.output));
    const BlasMatrix c = result_.at(output);
    if (start_) start_(call, const_cast<void*>(c.data), input(*what_.addend_input));
    const BlasMatrix a = left_.read(call, input(what_.left_input));
    const BlasMatrix b = right_ ? right_->read(call, input(*what_.right_input))
                                : BlasMatrix{ones_.get(), a.dtype, 1, 1};
    blas_.gemm(call, size_, a, b, c, what_.alpha, what_.beta);
    result_.write(call, output);
  }

 private:
  Contraction what_;
  Blas blas_;
  BlasSize size_;
  Matrices left_;
  std::optional<Matrices> right_;
  Matrices result_;
  Transfer start_;
  std::shared_ptr<void> ones_;
};

/// One product of matrices that lie as cuBLAS wants them, with a row added. Null for any other.
Runner with_bias(const Problem& problem) {
  const std::vector<Contraction> all = contractions_of(problem);
  if (problem.pass() == Pass::backward || all.empty() || !all[0].addend_input) return {};
  const Contraction& what = all[0];
  const std::int64_t rows = Contraction::count(what.rows);
  const std::int64_t columns = Contraction::count(what.columns);
  const std::int64_t depth = Contraction::count(what.depth);
  const auto factor = [&](Operand operand, const Dimensions& down,
                          const Dimensions& across) -> std::optional<FusedProduct::Factor> {
    const std::int64_t width = Contraction::count(across);
    const auto row_step = down.empty() ? width : joint_stride(down, operand);
    const auto column_step = joint_stride(across, operand);
    if (column_step == 1 && row_step >= width) return {{problem.dtype(), false, *row_step}};
    if (row_step == 1 && column_step >= Contraction::count(down))
      return {{problem.dtype(), true, *column_step}};
    return {};
  };
  const auto left = factor(Contraction::left, what.rows, what.depth);
  const auto right = factor(Contraction::right, what.depth, what.columns);
  if (!left || !right || depth <= 1 || columns <= 1 || !what.batch.empty() || what.alpha != 1 ||
      what.beta != 1 || !problem.output(0).contiguous() ||
      joint_stride(what.rows, Contraction::addend) != 0 ||
      joint_stride(what.columns, Contraction::addend) != 1) {
    return {};
  }
  const LibraryCall product(problem,
                            FusedProduct{.rows = rows,
                                         .columns = columns,
                                         .depth = depth,
                                         .left = *left,
                                         .right = *right,
                                         .result = problem.dtype(),
                                         .has_bias = true,
                                         .allow_tf32 = problem.attribute<bool>("allow_tf32")});
  return [product, inputs = std::array{what.left_input, what.right_input.value(),
                                       *what.addend_input}](const Call& call) {
    const auto input = [&](std::size_t i) { return address_of(call.input_tensor(inputs.at(i))); };
    product(call, std::array<void*, FusedProduct::roles>{
                      input(0), input(1), address_of(call.output_tensor(0)), input(2)});
  };
}

Runner by_blas(const Problem& problem) {
  const Blas blas(problem.attribute<bool>("allow_tf32"));
  std::vector<Runner> outputs;
  for (const Contraction& what : contractions_of(problem)) {
    if (Contraction::count(what.depth) == 0) {
      outputs.push_back(without_product(what, problem.dtype()));
    } else {
      outputs.emplace_back(Products(with_even_sides(what), problem.dtype(), blas));
    }
  }
  return [outputs](const Call& call) {
    for (const Runner& output : outputs) output(call);
  };
}

Runner prepare(const Problem& problem) {
  return by_library_or(
      problem, [&] { return with_bias(problem); }, [&] { return by_blas(problem); });
}

}  // namespace

void add_matmul(Backend& backend) {
  for (const char* op : {"matmul", "bmm", "addmm", "linear"}) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
      backend.add(op, device, floats, prepare, pass);
    }
  }
}

}  // namespace opbench::gpu

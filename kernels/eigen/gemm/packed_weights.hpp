// The parts of a constant right operand that some products use, each packed once.
#pragma once

#include <map>
#include <tuple>

#include "kernels/eigen/gemm/gemm.hpp"

namespace opbench::eigen {

/// A part is known by its size and its first element's address, so one set of buffers has one of
/// these. R is the type of the sums.
template <class R>
class PackedWeights {
 public:
  /// Packs `b`, if this product gains by it.
  void add(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const GemmMatrix& c) {
    if (!gains_from_packing(size, a, b, c)) return;
    const auto [part, fresh] = parts_.try_emplace(key_of(size, b), size.depth, size.columns);
    if (fresh) part->second.pack(size.depth, size.columns, b);
  }

  /// As `gemm`, which it is where `b` was not packed.
  void multiply(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const GemmMatrix& c,
                const GemmUpdate& update) const {
    const auto part = parts_.empty() ? parts_.end() : parts_.find(key_of(size, b));
    if (part == parts_.end()) return gemm(size, a, b, c, update);
    part->second.multiply(size.rows, a, c, update);
  }

 private:
  using Key = std::tuple<std::intptr_t, std::int64_t, std::int64_t>;

  static Key key_of(const GemmSize& size, const GemmMatrix& b) {
    const GemmMatrix first = b.shifted(b.rows.start() + b.columns.start());
    return {reinterpret_cast<std::intptr_t>(first.data), size.depth, size.columns};
  }

  std::map<Key, PackedMatrix<R>> parts_;
};

}  // namespace opbench::eigen

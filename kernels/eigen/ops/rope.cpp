// Rotary position embedding. A token's cosines and sines are widened once, for all of its heads.
#include "kernels/common/dtypes.hpp"
#include "kernels/common/rotation.hpp"
#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"
#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/runtime/walk.hpp"
#include "kernels/eigen/simd/lanes.hpp"

namespace opbench::eigen {
namespace {

/// Where a tensor's heads lie. It is packed only if a head's elements are not neighbours.
struct Heads {
  Heads(const Tensor& tensor, const Rotation& r, Packed::Use use, int threads) : stride(r.width) {
    if (tensor.strides().back() != 1) {
      packed.emplace(tensor, use, threads);
      tokens.add_outer(r.tokens, r.heads * r.width);
      return;
    }
    stride = tensor.strides()[tensor.rank() - 2];
    for (std::size_t d = tensor.rank() - 2; d-- > 0;) {
      tokens.add_outer(tensor.shape()[d], tensor.strides()[d]);
    }
  }

  template <class T>
  T* open(const Tensor& tensor) {
    return packed ? packed->open<T>(tensor) : words_of<T>(tensor);
  }

  std::optional<Packed> packed;
  Walk tokens;
  std::int64_t stride;
};

/// Calls `f(first, count)` for each packet of R in a row. Only the last may be partial.
template <class R, class F>
void each_packet(std::int64_t length, const F& f) {
  std::int64_t i = 0;
  for (; i + lanes<R> <= length; i += lanes<R>) f(i, lanes<R>);
  if (i < length) f(i, static_cast<int>(length - i));
}

template <class T>
class Rope {
  using R = Real<T>;
  using P = Packet<R>;

 public:
  explicit Rope(const Problem& problem)
      : r_(problem),
        threads_(threads_for(static_cast<double>(problem.output(0).elements()), 1 << 15,
                             problem.threads())),
        from_(problem.input(r_.source()), r_, Packed::Use::read, threads_),
        to_(problem.output(0), r_, Packed::Use::write, threads_),
        table_(problem.input(Rotation::table_input), Packed::Use::read, threads_),
        pitch_(((2 * r_.pairs) + 15) / 16 * 16),
        scratch_(threads_, Scratch(4 * pitch_)) {}

  void operator()(const Call& call) {
    const Tensor positions = call.input_tensor(Rotation::positions_input);
    const Tensor table = call.input_tensor(Rotation::table_input);
    const void* rows = table_.open<std::byte>(table);
    const T* x = from_.open<T>(call.input_tensor(r_.source()));
    T* y = to_.open<T>(call.output_tensor(0));
    parallel_for(r_.tokens, 1, threads_, [&](std::int64_t begin, std::int64_t end, int thread) {
      R* cos = scratch_[thread].data();
      R* sin = cos + pitch_;
      for (std::int64_t token = begin; token < end; ++token) {
        const std::int64_t at = positions.offset(token);
        const std::int64_t position = positions.dtype() == i32
                                          ? words_of<std::int32_t>(positions)[at]
                                          : words_of<std::int64_t>(positions)[at];
        // The reference reports a position that is out of range.
        const std::int64_t first =
            std::clamp<std::int64_t>(position, 0, r_.table_rows - 1) * 2 * r_.pairs;
        if (table.dtype() == dtype_of<T>) {
          widen_angles(static_cast<const T*>(rows) + first, cos, sin);
        } else {
          widen_angles(static_cast<const R*>(rows) + first, cos, sin);
        }
        rotate(x + from_.tokens.offset(token), y + to_.tokens.offset(token), cos, sin);
      }
    });
    if (to_.packed) to_.packed->close(call.output_tensor(0));
  }

 private:
  using Scratch = std::vector<R, Eigen::aligned_allocator<R>>;

  /// For interleaved pairs each angle comes twice, and first with the sine negated.
  template <class Stored>
  [[gnu::flatten]] void widen_angles(const Stored* row, R* cos, R* sin) const {
    each_packet<R>(r_.pairs, [&, sign = r_.backward ? R{-1} : R{1}](std::int64_t i, int count) {
      const P c = load_first(row + i, count);
      const P s = sign * load_first(row + r_.pairs + i, count);
      if (!r_.interleaved) {
        store(cos + i, c);
        store(sin + i, s);
        return;
      }
      const auto low = [](int k) { return (k / 2) + (k % 2 * lanes<R>); };
      const auto high = [](int k) { return (lanes<R> / 2) + (k / 2) + (k % 2 * lanes<R>); };
      store(cos + (2 * i), shuffle(c, c, low));
      store(sin + (2 * i), shuffle(-s, s, low));
      if (2 * count <= lanes<R>) return;
      store(cos + (2 * i) + lanes<R>, shuffle(c, c, high));
      store(sin + (2 * i) + lanes<R>, shuffle(-s, s, high));
    });
  }

  [[gnu::flatten]] void rotate(const T* x, T* y, const R* cos, const R* sin) const {
    const Rotation r = r_;  // A copy, since the compiler must assume that a store may change it.
    for (std::int64_t head = 0; head < r.heads; ++head, x += from_.stride, y += to_.stride) {
      if (r.interleaved) {
        each_packet<R>(2 * r.pairs, [&](std::int64_t i, int count) {
          const P own = load_first(x + i, count);
          const P other = shuffle(own, own, [](int k) { return k ^ 1; });
          store_first(y + i, madd(own, load(cos + i), other * load(sin + i)), count);
        });
      } else {
        each_packet<R>(r.pairs, [&](std::int64_t i, int count) {
          const P a = load_first(x + i, count);
          const P b = load_first(x + r.pairs + i, count);
          const P c = load(cos + i);
          const P s = load(sin + i);
          store_first(y + i, madd(a, c, -(b * s)), count);
          store_first(y + r.pairs + i, madd(b, c, a * s), count);
        });
      }
      std::copy(x + (2 * r.pairs), x + r.width, y + (2 * r.pairs));
    }
  }

  Rotation r_;
  int threads_;
  Heads from_;
  Heads to_;
  Packed table_;
  std::int64_t pitch_;            ///< From a thread's cosines to its sines.
  std::vector<Scratch> scratch_;  ///< Twice the size needed, so that threads share no cache line.
};

}  // namespace

void add_rope(Backend& backend) {
  const auto prepare = [](const Problem& problem) {
    return with_float(problem.dtype(), [&]<class T>(T) { return any_kernel<Rope<T>>(problem); });
  };
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add("rope", cpu, floats, prepare, pass);
  }
}

}  // namespace opbench::eigen

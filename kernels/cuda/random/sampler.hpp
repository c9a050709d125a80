// Elementwise kernels that draw random numbers.
#pragma once

#include <cmath>

#include "kernels/cuda/elementwise/map.hpp"
#include "kernels/cuda/random/philox.hpp"

namespace opbench::gpu {

/// The random numbers of one pack of elements in one call: up to 2^22 words.
class Generator {
 public:
  __device__ Generator(std::uint64_t seed, std::uint64_t pack, std::uint64_t call)
      : seed_(seed), pack_(pack), draw_(call << 20) {}

  __device__ __forceinline__ std::uint32_t word() {
    if (left_ == 0) {
      words_ = philox(seed_, pack_, draw_++);
      left_ = 4;
    }
    // Shifting keeps the words in registers, which indexing them would not.
    const std::uint32_t first = words_[0];
    words_ = {words_[1], words_[2], words_[3], 0};
    --left_;
    return first;
  }

  /// In [0, 1).
  template <class W>
  __device__ __forceinline__ W uniform() {
    const std::uint32_t high = word();
    if constexpr (std::is_same_v<W, double>) {
      return unit_double(high, word());
    } else {
      return unit_float(high);
    }
  }
  /// In (-1, 1), symmetric, and never 0.
  template <class W>
  __device__ __forceinline__ W centred() {
    return 2 * uniform<W>() + (std::numeric_limits<W>::epsilon() / 2 - 1);
  }
  /// In (0, 1).
  template <class W>
  __device__ __forceinline__ W positive() {
    return std::abs(centred<W>());
  }
  template <class W>
  __device__ __forceinline__ W normal() {
    return static_cast<W>(1.4142135623730951) * erfinv(centred<W>());
  }

 private:
  std::uint64_t seed_;
  std::uint64_t pack_;
  std::uint64_t draw_;
  std::array<std::uint32_t, 4> words_{};
  int left_ = 0;
};

template <class W>
struct Bernoulli {
  W p;
  __device__ W operator()(Generator& generator) const { return generator.uniform<W>() < p ? 1 : 0; }
};

namespace detail {

template <class F, class T, int Lanes, std::size_t... Input>
struct SampleKernel {
  static constexpr int threads = 256;
  static constexpr std::size_t operands = 1 + sizeof...(Input);
  using Offsets = std::array<std::int64_t, operands>;

  F f;
  Rows<operands> rows;
  std::uint64_t seed;
  unsigned long long* tickets;
  Addresses<operands> data;

  __device__ __forceinline__ T* place(std::size_t operand, const Offsets& at,
                                      std::int64_t column) const {
    T* const first = const_cast<T*>(static_cast<const T*>(data[operand]));
    return first + at[operand] + column * rows.steps[operand];
  }
  __device__ __forceinline__ bool whole(std::size_t operand, const T* first,
                                        std::int64_t left) const {
    return left >= Lanes && rows.steps[operand] == 1 && aligned(first, Lanes * sizeof(T));
  }

  __device__ __forceinline__ Pack<T, Lanes> read(std::size_t operand, const Offsets& at,
                                                 std::int64_t column) const {
    const T* first = place(operand, at, column);
    if (whole(operand, first, rows.length - column)) return load_pack<Lanes>(first);
    Pack<T, Lanes> values;
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      values[lane] = first[(column + lane < rows.length ? lane : 0) * rows.steps[operand]];
    }
    return values;
  }

  __device__ __forceinline__ void draw(std::int64_t pack, std::uint64_t call) const {
    const Divider::Result split = rows.row_packs.divide(pack);
    const Offsets at = rows.starts.offsets(split.quotient);
    const std::int64_t column = split.remainder * Lanes;
    [[maybe_unused]] const std::array<Pack<T, Lanes>, operands> inputs{
        read(1 + Input, at, column)...};
    Generator generator(seed, static_cast<std::uint64_t>(pack), call);
    Pack<T, Lanes> values;
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      values[lane] = narrow<T>(f(generator, wide(inputs[Input][lane])...));
    }
    T* const first = place(0, at, column);
    if (whole(0, first, rows.length - column)) return store_pack(first, values);
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      if (column + lane < rows.length) first[lane * rows.steps[0]] = values[lane];
    }
  }

  __device__ void operator()(const Block& block) const {
    // Every launch takes one ticket a block, so the tickets count calls. The count is on the device
    // because a replayed graph repeats its arguments.
    auto& call = shared<std::uint64_t>();
    block.each([&](int thread) {
      if (thread == 0) call = atomicAdd(tickets, 1ULL) / static_cast<std::uint64_t>(block.count());
    });
    block.each_unsynced([&](int thread) {
      const std::int64_t step = block.count() * threads;
#pragma unroll 1
      for (auto pack = block.index() * threads + thread; pack < rows.packs; pack += step) {
        draw(pack, call);
      }
    });
  }
};

}  // namespace detail

/// Sets `out = f(generator, in...)` for each element, with fresh numbers in each call. A thread
/// takes `Lanes` neighbours at a time. `Input` counts 0, 1... through the inputs.
template <class F, class T, int Lanes, std::size_t... Input>
class Sampler {
  using Kernel = detail::SampleKernel<F, T, Lanes, Input...>;

 public:
  /// Takes the layouts of the output and of the problem's first inputs.
  Sampler(const Problem& problem, const F& f)
      : tickets_(std::vector<unsigned long long>{0}),
        kernel_{f,
                Rows<Kernel::operands>({problem.output(0), problem.input(Input)...}, Lanes),
                problem.seed(),
                tickets_.data(),
                {}},
        blocks_(std::min<std::int64_t>(divide_up(kernel_.rows.packs, Kernel::threads),
                                       8 * multiprocessors())) {}

  void operator()(const Call& call) const { write(call, address_of(call.output_tensor(0))); }

  void write(const Call& call, void* output) const {
    Kernel kernel = kernel_;
    kernel.data = {output, address_of(call.input_tensor(Input))...};
    launch(call, blocks_, kernel);
  }

 private:
  Workspace<unsigned long long> tickets_;
  Kernel kernel_;
  std::int64_t blocks_;
};

}  // namespace opbench::gpu

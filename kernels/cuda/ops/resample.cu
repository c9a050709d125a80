// `interpolate` and `pad`. In either pass a thread gathers one element of the result, from tables
// of taps, so there are no atomics.
#include "kernels/common/resampling.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

constexpr int most_axes = 8;

/// A dimension of the result. `starts` is null unless it is resampled.
struct Axis {
  Divider size;
  std::int64_t source_stride = 0;
  const std::int64_t* starts = nullptr;
};

/// The taps of one place along one dimension.
struct TapRange {
  std::int64_t first;
  std::int64_t end;
};

/// Tap 0 has no offset and a weight of 1, and stands in for a dimension that is not resampled.
struct Places {
  /// Calls `use(taps)` for each resampled dimension, and returns the offset along the others.
  template <class Use>
  __device__ std::int64_t locate(std::int64_t index, const Use& use) const {
    std::int64_t offset = 0;
    for (int d = 0; d < rank; ++d) {
      const Axis& axis = axes[d];
      const Divider::Result split = axis.size.divide(index);
      index = split.quotient;
      if (axis.starts == nullptr) {
        offset += split.remainder * axis.source_stride;
      } else {
        use(TapRange{axis.starts[split.remainder], axis.starts[split.remainder + 1]});
      }
    }
    return offset;
  }

  std::array<Axis, most_axes> axes{};  ///< From the fastest in the result's memory.
  int rank = 0;
  const std::int64_t* offsets = nullptr;  ///< Of each tap, in the source.
};

template <class Word>
struct CopyTap {
  Places places;
  Word* to;
  const Word* from;
  Word filler;

  __device__ void operator()(std::int64_t i) const {
    bool inside = true;
    std::int64_t moved = 0;
    const std::int64_t offset = places.locate(i, [&](TapRange taps) {
      inside = inside && taps.first < taps.end;
      if (inside) moved += places.offsets[taps.first];
    });
    to[i] = inside ? from[offset + moved] : filler;
  }
};

/// No more than three dimensions have sums.
template <class T>
struct SumTaps {
  Places places;
  const Wide<T>* weights;
  T* to;
  const T* from;

  __device__ void operator()(std::int64_t i) const {
    TapRange x{0, 1};
    TapRange y{0, 1};
    TapRange z{0, 1};
    const T* plane = from + places.locate(i, [&](TapRange taps) {
      x = y;
      y = z;
      z = taps;
    });
    Wide<T> sum = 0;
    for (std::int64_t c = z.first; c < z.end; ++c) {
      for (std::int64_t b = y.first; b < y.end; ++b) {
        const T* row = plane + places.offsets[c] + places.offsets[b];
        const Wide<T> weight = weights[c] * weights[b];
        for (std::int64_t a = x.first; a < x.end; ++a) {
          sum += weight * weights[a] * wide(row[places.offsets[a]]);
        }
      }
    }
    to[i] = narrow<T>(sum);
  }
};

/// Owns what its `places` point to.
struct Tables {
  explicit Tables(const Problem& problem) : input(resampling::source_input(problem)) {
    const std::vector<resampling::Side> sides = resampling::sides_of(problem);
    std::vector<std::int64_t> offsets{0};
    for (const std::size_t d : dimensions_by_stride(problem.output(0))) {
      const resampling::Side& side = sides[d];
      Axis& axis = places.axes.at(places.rank++);
      axis = {Divider(side.size), problem.input(input).strides()[d], nullptr};
      if (!side.resampled()) continue;
      only_copies = only_copies && side.only_copies();
      std::vector<std::int64_t> starts = side.starts;
      for (std::int64_t& start : starts) start += std::ssize(offsets);
      axis.starts = memory.emplace_back(starts).data();
      for (const resampling::Tap tap : side.taps) {
        offsets.push_back(tap.source * axis.source_stride);
        weights.push_back(tap.weight);
      }
    }
    places.offsets = memory.emplace_back(offsets).data();
  }

  std::size_t input;
  Places places;
  std::vector<Workspace<std::int64_t>> memory;
  std::vector<double> weights{1.0};
  bool only_copies = true;
};

template <class Word>
Runner copy_taps(const Problem& problem, const Tables& tables) {
  Word filler = 0;
  std::memcpy(&filler, resampling::filler_of(problem).data(), sizeof filler);
  return [tables, filler](const Call& call) {
    const Tensor y = call.output_tensor(0);
    const auto* x = static_cast<const Word*>(address_of(call.input_tensor(tables.input)));
    launch_each(call, y.elements(),
                CopyTap<Word>{tables.places, static_cast<Word*>(address_of(y)), x, filler});
  };
}

template <class T>
Runner sum_taps(const Tables& tables) {
  const Workspace<Wide<T>> weights(
      std::vector<Wide<T>>(tables.weights.begin(), tables.weights.end()));
  return [tables, weights](const Call& call) {
    const Tensor y = call.output_tensor(0);
    launch_each(call, y.elements(),
                SumTaps<T>{tables.places, weights.data(), y.data<T>(),
                           call.input_tensor(tables.input).data<const T>()});
  };
}

Runner resample(const Problem& problem) {
  if (problem.output(0).elements() == 0) return [](const Call&) {};
  const Tables tables(problem);
  if (tables.only_copies) {
    return with_word(problem.dtype(),
                     [&]<class Word>(Word) { return copy_taps<Word>(problem, tables); });
  }
  return with_float(problem.dtype(), [&]<class T>(T) { return sum_taps<T>(tables); });
}

}  // namespace

void add_interpolate(Backend& backend) {
  backend.add("interpolate", device, floats, resample);
  backend.add("interpolate", device, floats, resample, Pass::backward);
}

void add_pad(Backend& backend) {
  backend.add("pad", device, every_dtype, resample);
  backend.add("pad", device, floats, resample, Pass::backward);
}

}  // namespace opbench::gpu

// group_norm and instance_norm. The driver sums each plane, which is one channel of one sample, and
// so has long rows in any layout. A group's planes are then combined into a few numbers for each,
// and the driver maps the planes with those. This goes slab by slab, so that the map finds its
// input in the cache. Backward keeps each plane's mean and rstd, which are its group's.
#include <numeric>

#include "kernels/common/channel_groups.hpp"
#include "kernels/common/dtypes.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/reducer.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace reducer {
namespace {

/// These and `mean_slot` hold a number for each plane, whose meaning each step gives.
constexpr int first_slot = weight_slot;
constexpr int second_slot = bias_slot;
constexpr int third_slot = rstd_slot;

/// The mean, and first the sum of squares about it. One pass takes the squares about the plane's
/// first element. If moving them to the mean cancels more than a sum's own error hides, it takes
/// another.
template <class R>
void plane_moments(Tile<R>& tile, R n) {
  using P = Packet<R>;
  R* origin = tile.read(x_slot);
  const auto [sum, far] = tile.template fold<Sum>(
      slots(x_slot), [](P x, P o) { return several(x, (x - o) * (x - o)); }, origin);
  R* mean = tile.derive([n](P total) { return total / n; }, sum);
  R* near =
      tile.derive([n](P q, P m, P o) { return q - (n * (m - o) * (m - o)); }, far, mean, origin);
  const R most = std::min<R>(std::sqrt(n), 16);
  bool accurate = true;
  for (std::int64_t i = 0; i < tile.count(); ++i) accurate &= most * near[i] >= far[i];
  tile.write(mean_slot, mean);
  tile.write(first_slot, accurate ? near : squares_about(tile, mean));
}

/// Takes the factor first, and the bias second.
template <class R>
void scale_planes(Tile<R>& tile) {
  using P = Packet<R>;
  tile.map(
      slots(x_slot), y_slot, [](P x, P m, P a, P b) { return madd(x - m, a, b); },
      tile.read(mean_slot), tile.read(first_slot), tile.read(second_slot));
}

/// First the sum of the upstream gradient, and second of that times x - mean.
template <class R>
void plane_sums(Tile<R>& tile) {
  using P = Packet<R>;
  const auto [sum, dot] = tile.template fold<Sum>(
      slots(x_slot, dy_slot), [](P x, P g, P m) { return several(g, g * (x - m)); },
      tile.read(mean_slot));
  tile.write(first_slot, sum);
  tile.write(second_slot, dot);
}

/// Takes the factors of the upstream gradient, of x - mean, and of 1.
template <class R>
void plane_slopes(Tile<R>& tile) {
  using P = Packet<R>;
  tile.map(
      slots(x_slot, dy_slot), dx_slot,
      [](P x, P g, P m, P a, P b, P c) { return madd(g, a, madd(x - m, b, c)); },
      tile.read(mean_slot), tile.read(first_slot), tile.read(second_slot), tile.read(third_slot));
}

/// Some whole groups of one sample at a time.
template <class R>
class Slabs {
 public:
  using Step = std::function<void(Tile<R>&)>;

  /// With `joins`, `sum` sees each group of a contiguous input as one plane, in its first's place.
  Slabs(const Problem& problem, const ChannelGroups& split, bool joins, const Step& sum,
        const Step& map)
      : groups_(split.groups), width_(split.width), channels_(split.channels) {
    constexpr std::int64_t cached = 1 << 14;  // Elements.
    const Tensor x = problem.input(0);
    // With channels last, fewer of them would only shorten the rows.
    while (x.strides()[1] != 1 && groups_ > 1 &&
           (groups_ * width_ * split.positions > cached || split.groups % groups_ != 0)) {
      --groups_;
    }
    count_ = split.samples * (split.groups / groups_);
    std::vector<std::int64_t> shape(x.shape().begin(), x.shape().end());
    shape[0] = 1;
    shape[1] = groups_ * width_;
    operands_.assign(max_operands, {dtype_of<R>, {channels_, 1}});
    operands_[x_slot] = spread(x);
    operands_[y_slot] = operands_[dy_slot] = operands_[dx_slot] = spread(result_of(problem));
    if (problem.pass() == Pass::backward && problem.gradient_of(0)) {
      operands_[dx_slot] = gradient(problem, 0);
    }
    // Threads divide the slabs if they can do so evenly, and else each slab.
    const int threads = threads_for(static_cast<double>(x.elements()), 1 << 15, problem.threads());
    const int workers = count_ >= 8 * threads || count_ % threads == 0 ? threads : 1;
    const Grouping planes(shape, ~Dims{3}, operands_);
    const Grouping summed = joins ? joined(width_ * split.positions) : planes;
    for (int worker = 0; worker < workers; ++worker) {
      sums_.push_back(make_kernel<R>(summed, threads / workers, streaming, sum));
      maps_.push_back(map ? make_kernel<R>(planes, threads / workers, streaming, map) : Kernel());
    }
  }

  /// Between the two steps, calls `combine(first plane, first channel)` for each group.
  template <class Combine>
  void operator()(const Pointers& whole, const Combine& combine) const {
    const auto work = [&](std::int64_t begin, std::int64_t end, int worker) {
      for (std::int64_t slab = begin; slab < end; ++slab) {
        const std::int64_t plane = slab * groups_ * width_;
        const std::int64_t channel = plane % channels_;
        const Pointers pointers = moved(whole, plane / channels_, channel);
        sums_[worker](pointers);
        for (std::int64_t k = 0; k < groups_ * width_; k += width_) combine(plane + k, channel + k);
        if (maps_[worker]) maps_[worker](pointers);
      }
    };
    parallel_for(count_, 1, static_cast<int>(sums_.size()), work);
  }

 private:
  Grouping joined(std::int64_t members) const {
    std::vector<Operand> operands(max_operands, {dtype_of<R>, {width_}});
    operands[x_slot] = {operands_[x_slot].dtype, {members, 1}};
    return {std::array{groups_, members}, 2, operands};
  }

  Pointers moved(Pointers pointers, std::int64_t sample, std::int64_t channel) const {
    for (std::size_t i = 0; i < max_operands; ++i) {
      if (pointers[i] == nullptr) continue;
      const auto& [dtype, strides] = operands_[i];
      pointers[i] = static_cast<std::byte*>(pointers[i]) +
                    (((sample * strides[0]) + (channel * strides[1])) * size_of(dtype));
    }
    return pointers;
  }

  std::int64_t groups_;  ///< In a slab.
  std::int64_t width_;
  std::int64_t channels_;
  std::int64_t count_ = 0;
  std::vector<Operand> operands_;
  std::vector<Kernel> sums_;
  std::vector<Kernel> maps_;
};

/// Leaves the values as they are if the input is absent.
template <class R>
void read_parameter(const Call& call, std::size_t input, std::vector<R>& values) {
  const void* data = input_data(call, input);
  if (data == nullptr) return;
  const std::int64_t stride = call.input_tensor(input).strides()[0];
  with_float(call.input_tensor(input).dtype(), [&]<class T>(T) {
    const T* from = static_cast<const T*>(data);
    for (std::int64_t c = 0; R & value : values) value = static_cast<Real<T>>(from[c++ * stride]);
  });
}

template <class R>
struct Statistics {
  std::vector<R> mean;
  std::vector<R> rstd;
};

/// In a backward problem it only finds the statistics.
template <class R>
class Forward {
 public:
  explicit Forward(const Problem& problem)
      : split_(problem),
        eps_(eps_of(problem)),
        parts_(problem.input(0).contiguous() ? 1 : split_.width),
        part_size_(split_.width / parts_ * split_.positions),
        slabs_(
            problem, split_, problem.input(0).contiguous(),
            [n = static_cast<R>(part_size_)](Tile<R>& tile) { plane_moments(tile, n); },
            problem.pass() == Pass::backward ? nullptr : &scale_planes<R>),
        weight_(split_.channels, 1),
        bias_(split_.channels, 0),
        mean_(split_.samples * split_.channels),
        first_(mean_.size()),
        second_(mean_.size()) {}

  void operator()(const Call& call) {
    read_parameter(call, 1, weight_);
    read_parameter(call, 2, bias_);
    run(call, output_data(call));
  }

  /// With weights of 1, the factors are rstd.
  Statistics<R> statistics(const Call& call) {
    run(call, nullptr);
    return {mean_, first_};
  }

 private:
  void run(const Call& call, void* y) {
    Pointers pointers{input_data(call, 0), y};
    pointers[mean_slot] = mean_.data();
    pointers[first_slot] = first_.data();
    pointers[second_slot] = second_.data();
    const std::int64_t width = split_.width;
    const auto size = static_cast<double>(part_size_);
    const double share = 1 / static_cast<double>(parts_);
    slabs_(pointers, [&, per_member = share / size](std::int64_t plane, std::int64_t channel) {
      const double mean = share * std::accumulate(&mean_[plane], &mean_[plane] + parts_, 0.0);
      double squares = 0;
      for (std::int64_t i = plane; i < plane + parts_; ++i) {
        squares += first_[i] + (size * (mean_[i] - mean) * (mean_[i] - mean));
      }
      const R rstd = 1 / std::sqrt(static_cast<R>((squares * per_member) + eps_));
      for (std::int64_t k = 0; k < width; ++k) {
        mean_[plane + k] = static_cast<R>(mean);
        first_[plane + k] = rstd * weight_[channel + k];
        second_[plane + k] = bias_[channel + k];
      }
    });
  }

  ChannelGroups split_;
  double eps_;
  std::int64_t parts_;  ///< Of a group, that are summed apart.
  std::int64_t part_size_;
  Slabs<R> slabs_;
  std::vector<R> weight_, bias_;
  std::vector<R> mean_, first_, second_;
};

template <class R>
class Backward {
 public:
  explicit Backward(const Problem& problem)
      : split_(problem),
        forward_(problem),
        slabs_(problem, split_, false, &plane_sums<R>,
               problem.gradient_of(0) ? &plane_slopes<R> : nullptr),
        weight_(split_.channels, 1),
        first_(split_.samples * split_.channels),
        second_(first_.size()),
        third_(first_.size()),
        dweight_(first_.size()),
        dbias_(first_.size()) {}

  Statistics<R> setup(const Call& call) { return forward_.statistics(call); }

  void operator()(const Call& call, Statistics<R>& kept) {
    read_parameter(call, 1, weight_);
    Pointers pointers{input_data(call, 0), nullptr, upstream_data(call), gradient_data(call, 0)};
    pointers[mean_slot] = kept.mean.data();
    pointers[first_slot] = first_.data();
    pointers[second_slot] = second_.data();
    pointers[third_slot] = third_.data();
    const std::int64_t width = split_.width;
    const double per_member = 1 / static_cast<double>(width * split_.positions);
    slabs_(pointers, [&](std::int64_t plane, std::int64_t channel) {
      const R rstd = kept.rstd[plane];
      double shift = 0;
      double tilt = 0;
      for (std::int64_t k = 0; k < width; ++k) {
        dbias_[plane + k] = first_[plane + k];
        dweight_[plane + k] = second_[plane + k] * rstd;
        shift += weight_[channel + k] * dbias_[plane + k];
        tilt += weight_[channel + k] * dweight_[plane + k];
      }
      for (std::int64_t k = 0; k < width; ++k) {
        first_[plane + k] = rstd * weight_[channel + k];
        second_[plane + k] = static_cast<R>(-tilt * per_member * rstd * rstd);
        third_[plane + k] = static_cast<R>(-shift * per_member * rstd);
      }
    });
    add_samples(call, dweight_, gradient_data(call, 1));
    add_samples(call, dbias_, gradient_data(call, 2));
  }

 private:
  void add_samples(const Call& call, std::vector<R>& planes, void* gradient) const {
    if (gradient == nullptr) return;
    const std::int64_t channels = split_.channels;
    for (std::int64_t first = channels; first < std::ssize(planes); first += channels) {
      for (std::int64_t c = 0; c < channels; ++c) planes[c] += planes[first + c];
    }
    with_float(call.input_tensor(0).dtype(), [&]<class T>(T) {
      std::transform(planes.begin(), planes.begin() + channels, static_cast<T*>(gradient),
                     [](R sum) { return narrow<T>(sum); });
    });
  }

  ChannelGroups split_;
  Forward<R> forward_;
  Slabs<R> slabs_;
  std::vector<R> weight_;
  std::vector<R> first_, second_, third_;
  std::vector<R> dweight_, dbias_;  ///< Each plane's part.
};

template <class R>
void add_passes(Backend& backend, const char* op, DTypes dtypes) {
  backend.add(op, cpu, dtypes, [](const Problem& p) { return Forward<R>(p); });
  backend.add(op, cpu, dtypes, [](const Problem& p) { return Backward<R>(p); }, Pass::backward);
}

}  // namespace
}  // namespace reducer

void add_group_norm(Backend& backend) {
  for (const char* op : {"group_norm", "instance_norm"}) {
    reducer::add_passes<float>(backend, op, f16 | bf16 | f32);
    reducer::add_passes<double>(backend, op, f64);
  }
}

}  // namespace opbench::eigen

// The libraries' plans as plain loops, which test the kernels that describe the work. Whether the
// libraries accept the descriptions is for libraries_test.cpp.
#include <numeric>

#include "kernels/cuda/libraries/blas_lt.hpp"
#include "kernels/cuda/libraries/dnn.hpp"
#include "library_elements.hpp"

namespace opbench::gpu {
namespace {

using Data = std::span<void* const>;
using Index = std::int64_t;
using Values = std::vector<double>;

Index extent_of(const Strided& tensor) {
  Index last = 0;
  for (std::size_t d = 0; d < tensor.sizes.size(); ++d) {
    last += (tensor.sizes[d] - 1) * tensor.strides[d];
  }
  return last + 1;
}

void store(void* data, DType dtype, Index i, double value) {
  const double wide[] = {1, 0};
  const float narrow[] = {1, 0};
  if (dtype == f64) return host::blend(data, dtype, i, value, &wide[0], &wide[1]);
  host::blend(data, dtype, i, value, &narrow[0], &narrow[1]);
}

LibraryPlan looping(const std::string& library, const std::function<void(Data)>& loops) {
  constexpr std::int64_t workspace_bytes = 1000;
  return {library + "'s stand-in", workspace_bytes,
          [loops](cudaStream_t stream, Data data, void* workspace) {
            host::require_stream(stream);
            std::fill_n(static_cast<char*>(workspace), workspace_bytes, -1);
            loops(data);
          }};
}

enum Role : std::uint8_t { x, y, w };
using Offsets = std::array<Index, 3>;

/// Calls `visit(offsets)` for each place where a tap meets the image, for the first channels.
template <class Visit>
void each_tap(const DnnConvolution& work, const Visit& visit, std::size_t axis = 0,
              Offsets from = {}) {
  if (axis == work.stride.size()) return visit(from);
  const auto& all = work.tensors;
  const std::size_t d = axis + 2;
  for (Index place = 0; place < all[y].sizes[d]; ++place) {
    for (Index tap = 0; tap < all[w].sizes[d]; ++tap) {
      const Index at = place * work.stride[axis] + tap * work.dilation[axis] - work.padding[axis];
      if (at < 0 || at >= all[x].sizes[d]) continue;
      each_tap(work, visit, axis + 1,
               {from[x] + at * all[x].strides[d], from[y] + place * all[y].strides[d],
                from[w] + tap * all[w].strides[d]});
    }
  }
}

void convolve(const DnnConvolution& work, Data data) {
  const auto& all = work.tensors;
  const auto made = static_cast<std::size_t>(work.made);
  const std::size_t a = (made + 1) % 3;
  const std::size_t b = (made + 2) % 3;
  const Values left = host::read_elements(data[a], work.dtype, extent_of(all[a]), work.allow_tf32);
  const Values right = host::read_elements(data[b], work.dtype, extent_of(all[b]), work.allow_tf32);
  Values sums(extent_of(all[made]));
  const Index channels = all[w].sizes[1];
  const Index in_group = all[y].sizes[1] / (all[x].sizes[1] / channels);
  const Offsets steps{all[x].strides[1], 0, all[w].strides[1]};
  each_tap(work, [&](const Offsets& tap) {
    for (Index n = 0; n < all[y].sizes[0]; ++n) {
      for (Index k = 0; k < all[y].sizes[1]; ++k) {
        const Offsets at{tap[x] + n * all[x].strides[0] + k / in_group * channels * steps[x],
                         tap[y] + n * all[y].strides[0] + k * all[y].strides[1],
                         tap[w] + k * all[w].strides[0]};
        for (Index c = 0; c < channels; ++c) {
          sums[at[made] + c * steps[made]] +=
              left[at[a] + c * steps[a]] * right[at[b] + c * steps[b]];
        }
      }
    }
  });
  for (Index i = 0; i < std::ssize(sums); ++i) store(data[made], work.dtype, i, sums[i]);
}

/// The backward pass takes the output and the statistics as it finds them.
class Attention {
 public:
  using enum DnnAttention::Role;

  Attention(const DnnAttention& work, Data data) : work_(work), data_(data) {
    const bool backward = work.step == DnnAttention::Step::backward;
    for (std::size_t role = 0; role < roles; ++role) {
      const Index extent = extent_of(work.tensors[role]);
      const bool is_read = role <= (backward ? d_o : v);
      values_[role] =
          is_read ? host::read_elements(data[role], dtype_of(role), extent) : Values(extent);
    }
    each_row(q, [&](Index batch, Index head, Index i) {
      backward ? differentiate(batch, head, i) : attend(batch, head, i);
    });
    if (backward) {
      for (const auto role : {dq, dk, dv}) write(role);
    } else {
      write(o);
      if (work.step == DnnAttention::Step::training) write(statistics);
    }
  }

 private:
  DType dtype_of(std::size_t role) const { return role == statistics ? f32 : work_.dtype; }

  void each_row(std::size_t role, const std::function<void(Index, Index, Index)>& visit) const {
    const auto& sizes = work_.tensors[role].sizes;
    for (Index row = 0; row < sizes[0] * sizes[1] * sizes[2]; ++row) {
      visit(row / sizes[2] / sizes[1], row / sizes[2] % sizes[1], row % sizes[2]);
    }
  }

  std::span<double> row(std::size_t role, Index batch, Index head, Index i) {
    const auto& [sizes, strides] = work_.tensors[role];
    return std::span(values_[role])
        .subspan(batch * strides[0] + head * strides[1] + i * strides[2], sizes[3]);
  }

  /// Several heads of queries may share one of these.
  std::span<double> shared_row(std::size_t role, Index batch, Index head, Index j) {
    return row(role, batch, head / (work_.tensors[q].sizes[1] / work_.tensors[role].sizes[1]), j);
  }

  void write(std::size_t role) {
    each_row(role, [&](Index batch, Index head, Index i) {
      for (const double& value : row(role, batch, head, i)) {
        store(data_[role], dtype_of(role), &value - values_[role].data(), value);
      }
    });
  }

  static double dot(std::span<double> a, std::span<double> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }
  static void add(std::span<double> to, double factor, std::span<double> from) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
  }

  Values scores(Index batch, Index head, Index i) {
    const Index keys = work_.tensors[k].sizes[2];
    Values all(work_.causal ? std::min(keys, i + 1) : keys);
    for (Index j = 0; j < std::ssize(all); ++j) {
      all[j] = static_cast<float>(work_.scale *
                                  dot(row(q, batch, head, i), shared_row(k, batch, head, j)));
    }
    return all;
  }

  void attend(Index batch, Index head, Index i) {
    const Values all = scores(batch, head, i);
    const double most = std::ranges::max(all);
    double sum = 0;
    for (const double score : all) sum += std::exp(score - most);
    row(statistics, batch, head, i)[0] = most + std::log(sum);
    for (Index j = 0; j < std::ssize(all); ++j) {
      add(row(o, batch, head, i), std::exp(all[j] - most) / sum, shared_row(v, batch, head, j));
    }
  }

  void differentiate(Index batch, Index head, Index i) {
    const Values all = scores(batch, head, i);
    const auto upstream = row(d_o, batch, head, i);
    const double mean = dot(upstream, row(o, batch, head, i));
    for (Index j = 0; j < std::ssize(all); ++j) {
      const double weight = std::exp(all[j] - row(statistics, batch, head, i)[0]);
      const double slope =
          work_.scale * weight * (dot(upstream, shared_row(v, batch, head, j)) - mean);
      add(shared_row(dv, batch, head, j), weight, upstream);
      add(row(dq, batch, head, i), slope, shared_row(k, batch, head, j));
      add(shared_row(dk, batch, head, j), slope, row(q, batch, head, i));
    }
  }

  const DnnAttention& work_;
  Data data_;
  std::array<Values, roles> values_;
};

void multiply(const FusedProduct& work, Data data) {
  using enum FusedProduct::Role;
  const auto matrix = [&](const FusedProduct::Factor& factor, const void* at, Index rows,
                          Index columns) {
    const Index down = factor.transposed ? 1 : factor.step;
    const Index across = factor.transposed ? factor.step : 1;
    host::require(factor.step >= (factor.transposed ? rows : columns),
                  "cuBLASLt: a step is too short");
    const Index extent = extent_of({{rows, columns}, {down, across}});
    return [=, values = host::read_elements(at, factor.dtype, extent, work.allow_tf32)](
               Index i, Index j) { return values[i * down + j * across]; };
  };
  const auto left = matrix(work.left, data[a], work.rows, work.depth);
  const auto right = matrix(work.right, data[b], work.depth, work.columns);
  const auto scale = [&](std::size_t role, Index i) -> double {
    if (work.scales == FusedProduct::Scales::none) return 1;
    return static_cast<const float*>(
        data[role])[work.scales == FusedProduct::Scales::outer ? i : 0];
  };
  const Values added = work.has_bias ? host::read_elements(data[bias], work.result, work.columns)
                                     : Values(work.columns);
  for (Index i = 0; i < work.rows; ++i) {
    for (Index j = 0; j < work.columns; ++j) {
      double sum = 0;
      for (Index p = 0; p < work.depth; ++p) sum += left(i, p) * right(p, j);
      store(data[c], work.result, i * work.columns + j,
            sum * scale(a_scale, i) * scale(b_scale, j) + added[j]);
    }
  }
}

}  // namespace

LibraryPlan plan_of(const DnnConvolution& work, std::string_view /*other_gpu*/) {
  return looping("cuDNN", [work](Data data) { convolve(work, data); });
}

LibraryPlan plan_of(const DnnAttention& work, std::string_view /*other_gpu*/) {
  return looping("cuDNN", [work](Data data) { const Attention done(work, data); });
}

LibraryPlan plan_of(const FusedProduct& work) {
  return looping("cuBLASLt", [work](Data data) { multiply(work, data); });
}

}  // namespace opbench::gpu

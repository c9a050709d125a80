// The largest or the mean of each window of the last one or two dimensions.
#include "kernels/ops/families.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

using namespace indexing;

/// The places from `first` up to `end`.
struct Span {
  std::int64_t first;
  std::int64_t end;
};

/// The windows along one dimension. As made, it is a dimension that is not pooled.
struct Side {
  /// With the padding, and past it under `ceil_mode`.
  Span reach(std::int64_t window) const {
    if (adaptive) return {window * size / windows, ((window + 1) * size + windows - 1) / windows};
    const std::int64_t first = window * stride - padding;
    return {first, first + extent()};
  }
  /// The places that a window reads, `dilation` apart.
  Span taps(std::int64_t window) const {
    auto [first, end] = reach(window);
    if (first < 0) first += (dilation - 1 - first) / dilation * dilation;
    return {first, std::min(end, size)};
  }
  std::int64_t divisor(std::int64_t window) const {
    const auto [first, end] = counts_padding ? reach(window) : taps(window);
    return std::min(end, size + padding) - first;
  }
  template <class Visit>
  void windows_of(std::int64_t place, const Visit& visit) const {
    const std::int64_t lowest =
        adaptive ? place * windows / size : (place + padding - extent()) / stride;
    for (std::int64_t window = std::max<std::int64_t>(lowest, 0); window < windows; ++window) {
      const auto [first, end] = reach(window);
      if (first > place) return;
      if (place < end && (dilation == 1 || (place - first) % dilation == 0)) visit(window);
    }
  }
  std::int64_t extent() const { return (kernel - 1) * dilation + 1; }
  /// Roughly, how many places a window reads, and how many windows read a place.
  double width() const {
    return adaptive ? std::ceil(ratio(size, windows)) : ratio(std::min(kernel, size), 1);
  }
  double share() const {
    return adaptive ? 1 : share_read(size, windows, kernel, stride, dilation);
  }
  double overlap() const { return std::ceil(width() * ratio(windows, size)); }
  static double ratio(std::int64_t a, std::int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  }

  std::int64_t size = 1;
  std::int64_t windows = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  bool adaptive = false;
  bool counts_padding = false;
};

/// A tensor as [batch, channel, row, column].
struct Images {
  struct Place {
    std::int64_t image, channel, row, column;
  };

  Images(const Tensor& of, std::size_t pooled) : tensor(of) {
    std::size_t d = of.rank();
    for (std::size_t slot = 4; slot-- > 0 && d > 0;) {
      if (slot == 2 && pooled == 1) continue;
      shape[slot] = of.shape()[--d];
      strides[slot] = of.strides()[d];
    }
  }
  Place place_of(std::int64_t index) const {
    const std::int64_t plane = index / shape[3] / shape[2];
    return {plane / shape[1], plane % shape[1], index / shape[3] % shape[2], index % shape[3]};
  }
  /// In the plane of `place`.
  long double at(const Place& place, std::int64_t row, std::int64_t column) const {
    return value_in(tensor, place.image * strides[0] + place.channel * strides[1] +
                                row * strides[2] + column * strides[3]);
  }

  Tensor tensor;
  std::array<std::int64_t, 4> shape{1, 1, 1, 1};
  std::array<std::int64_t, 4> strides{};
};

class Pooling {
 public:
  /// Refuses what PyTorch refuses.
  explicit Pooling(const Problem& problem)
      : problem_(problem),
        pooled_(problem.op().ends_with("1d") ? 1 : 2),
        max_(problem.op().starts_with("max")),
        x_(problem.input(0), pooled_) {
    const Tensor x = problem.input(0);
    require(x.rank() == pooled_ + 1 || x.rank() == pooled_ + 2, problem, "an input of shape ",
            pooled_ == 1 ? "[N, C, L] or [C, L]" : "[N, C, H, W] or [C, H, W]");
    require(count_of(x.shape().last(pooled_ + 1)) > 0, problem, "no size of 0 but the batch's");
    if (pooled_ == 2) rows_ = side(0, x_.shape[2]);
    columns_ = side(pooled_ - 1, x_.shape[3]);
    if (problem.op() == "avg_pool2d") {
      divisor_ = problem.optional_attribute<std::int64_t>("divisor_override");
    }
    require(divisor_.value_or(1) > 0, problem, "a positive `divisor_override`");
  }

  void plan(Plan& plan) const {
    const Tensor x = x_.tensor;
    Shape shape(x.shape().begin(), x.shape().end());
    shape.back() = columns_.windows;
    if (pooled_ == 2) shape[shape.size() - 2] = rows_.windows;
    if (x.rank() == pooled_ + 2 && has_channels_last(x)) {
      output_channels_last(plan, x.dtype(), shape);
    } else {
      plan.output(x.dtype(), shape);
    }
    const bool backward = problem_.pass() == Pass::backward;
    plan.domain(0, max_ ? any_value(problem_) : values_for(problem_, 1));
    const double window = rows_.width() * columns_.width();
    plan.flops(count_of(shape) * (backward && max_ ? 1 : window));
    const double saved = max_ ? count_of(shape) : 0;  // A byte a window can say which was largest.
    const double read = backward ? 1 : rows_.share() * columns_.share();
    plan.bytes((read * bytes_in(x)) + bytes_in(problem_, count_of(shape)) + (backward ? saved : 0));
    if (!backward && !max_) {
      plan.sum_terms(static_cast<std::int64_t>(window));
      plan.sum_bound(2);
    }
    const double overlap = rows_.overlap() * columns_.overlap();
    if (backward && max_) plan.sum_terms(static_cast<std::int64_t>(std::min(overlap, 0x1p56)));
    const auto apart = [](const Side& side) { return side.stride >= side.extent(); };
    if (!max_ || (backward && !(apart(rows_) && apart(columns_)))) {
      plan.bound(Terms::bound(problem_));
    }
  }

  void reference(Sizes indices, std::span<Expected> expected) const {
    const bool backward = problem_.pass() == Pass::backward;
    const Images y(result_of(problem_), pooled_);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      expected[i] =
          backward ? gradient(x_.place_of(indices[i]), y) : output(y.place_of(indices[i]));
    }
  }

 private:
  using Place = Images::Place;

  Side side(std::size_t axis, std::int64_t size) const {
    const auto read = [&](const char* name, std::int64_t least, std::int64_t otherwise = -1) {
      const Shape values = problem_.optional_attribute<Shape>(name).value_or(Shape{otherwise});
      require(values.size() == 1 || values.size() == pooled_, problem_, "one `", name,
              "`, or one for each pooled dimension");
      const std::int64_t value = values[std::min(axis, values.size() - 1)];
      require(value >= least && value < std::int64_t{1} << 31, problem_, "`", name, "` from ",
              least == 0 ? "0" : "1", " to 2^31 - 1");
      return value;
    };
    if (problem_.op() == "adaptive_avg_pool2d") {
      return {.size = size, .windows = read("output_size", 1), .adaptive = true};
    }
    Side side{.size = size, .kernel = read("kernel_size", 1)};
    side.stride = read("stride", 1, side.kernel);
    side.padding = read("padding", 0);
    if (max_) side.dilation = read("dilation", 1);
    if (!max_) side.counts_padding = problem_.attribute<bool>("count_include_pad");
    require(2 * side.padding <= side.kernel, problem_,
            "`padding` of at most half of `kernel_size`");
    require(side.padding == 0 || side.dilation <= size, problem_,
            "`dilation` of at most the input's size, or a window may hold only padding");
    const bool ceil_mode = problem_.attribute<bool>("ceil_mode");
    const std::int64_t room =
        size + 2 * side.padding - side.extent() + (ceil_mode ? side.stride - 1 : 0);
    require(room >= 0, problem_, "a window that fits the padded input");
    side.windows = room / side.stride + 1;
    if (side.reach(side.windows - 1).first >= size) --side.windows;
    return side;
  }

  /// Visits a window's places in row-major order, while `visit` returns true.
  template <class Visit>
  bool all_taps(std::int64_t row, std::int64_t column, const Visit& visit) const {
    const Span down = rows_.taps(row);
    const Span across = columns_.taps(column);
    for (std::int64_t h = down.first; h < down.end; h += rows_.dilation) {
      for (std::int64_t w = across.first; w < across.end; w += columns_.dilation) {
        if (!visit(h, w)) return false;
      }
    }
    return true;
  }

  long double divisor(std::int64_t row, std::int64_t column) const {
    return divisor_.value_or(rows_.divisor(row) * columns_.divisor(column));
  }

  /// As in PyTorch, the first of equals wins, and the last NaN.
  static bool displaces(long double later, long double earlier) {
    return later > earlier || std::isnan(later);
  }

  Expected output(const Place& place) const {
    Terms terms;
    long double largest = -INFINITY;
    all_taps(place.row, place.column, [&](std::int64_t h, std::int64_t w) {
      const long double value = x_.at(place, h, w);
      if (!max_) terms.add(value);
      if (max_ && displaces(value, largest)) largest = value;
      return true;
    });
    return max_ ? Expected{largest, 0} : terms.result(problem_, divisor(place.row, place.column));
  }

  bool wins(const Place& place, std::int64_t row, std::int64_t column) const {
    const long double own = x_.at(place, place.row, place.column);
    return all_taps(row, column, [&](std::int64_t h, std::int64_t w) {
      const auto order = std::pair(h, w) <=> std::pair(place.row, place.column);
      if (std::is_eq(order)) return true;
      const long double other = x_.at(place, h, w);
      return std::is_lt(order) ? displaces(own, other) : !displaces(other, own);
    });
  }

  Expected gradient(const Place& place, const Images& upstream) const {
    Terms terms;
    rows_.windows_of(place.row, [&](std::int64_t row) {
      columns_.windows_of(place.column, [&](std::int64_t column) {
        if (!max_) terms.add(upstream.at(place, row, column) / divisor(row, column));
        if (max_ && wins(place, row, column)) terms.add(upstream.at(place, row, column));
      });
    });
    return terms.result(problem_);
  }

  Problem problem_;
  std::size_t pooled_;
  bool max_;
  Images x_;
  Side rows_;
  Side columns_;
  std::optional<std::int64_t> divisor_;
};

Parameter per_axis(const char* name, Value initial, const char* summary) {
  return {name, std::move(initial), summary, Kind::integer_list, false, OPBENCH_PARAMETER_PER_AXIS};
}

OpDefinition pool(const std::string& name, const char* summary, std::vector<Parameter> attributes) {
  const bool flat = name.ends_with("1d");
  const bool max = name.starts_with("max");
  return {.name = name,
          .family = "pool",
          .summary = summary,
          .default_inputs = flat ? "[[N, C, L]]" : "[[N, C, H, W]]",
          .default_axes = flat ? "{N: 4, C: 16, L: 1024}" : "{N: 4, C: 16, H: 32, W: 32}",
          .bound_summary = max ? picks_bound_summary() : Terms::bound_summary,
          .flags = OPBENCH_OP_BACKWARD | (max ? std::uint32_t{OPBENCH_OP_DATA_DEPENDENT} : 0U),
          .attributes = std::move(attributes),
          .plan =
              [](const Problem& problem, Plan& plan) {
                require_inputs(problem, 1);
                Pooling(problem).plan(plan);
              },
          .reference =
              [](const Problem& problem, std::size_t, Sizes indices, std::span<Expected> expected) {
                Pooling(problem).reference(indices, expected);
              }};
}

}  // namespace

void define_pool(Backend& backend) {
  const std::vector<Parameter> window{
      per_axis("kernel_size", Shape{2}, "the window's size"),
      per_axis("stride", {}, "the step between windows; by default, kernel_size"),
      per_axis("padding", Shape{0}, "places added at both ends"),
      {"ceil_mode", false, "keep a last window that overhangs the end"}};
  std::vector<Parameter> max = window;
  max.push_back(per_axis("dilation", Shape{1}, "the step between a window's elements"));
  const char* largest = "each window's largest, or NaN; the first of equals gets the gradient";
  backend.define(pool("max_pool1d", largest, max));
  backend.define(pool("max_pool2d", largest, max));

  std::vector<Parameter> mean = window;
  mean.push_back({"count_include_pad", true, "count the padding as zeros in the mean"});
  backend.define(pool("avg_pool1d", "each window's mean", mean));
  mean.push_back(
      {"divisor_override", {}, "divides each sum, in place of its count", Kind::integer});
  backend.define(pool("avg_pool2d", "each window's mean", mean));
  backend.define(pool("adaptive_avg_pool2d",
                      "the means of output_size windows that cover the input",
                      {per_axis("output_size", Shape{1}, "the number of windows")}));
}

}  // namespace opbench::ops

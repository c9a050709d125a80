// Resizing images, signals and volumes.
//
// Kernels compute a source coordinate c in floating point, by a rounded ratio, a product and a
// difference, so it may be off by 2 eps (|c| + 1). That moves each weight a little. In the nearest
// modes it may pick the neighbour, so either pick is right where c is that close to a boundary.
#include <array>
#include <unordered_map>

#include "kernels/ops/families.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

using indexing::Terms;

struct Method {
  explicit Method(const Problem& problem)
      : mode(problem.attribute<std::string>("mode")),
        corners(problem.attribute<bool>("align_corners")),
        scale(problem.optional_attribute<double>("scale_factor")),
        nearest(mode == "nearest" || mode == "nearest-exact"),
        radius(mode == "bicubic" ? 2 : 1) {}

  double bound(const Problem& problem) const {
    return nearest && problem.pass() != Pass::backward ? 0 : Terms::bound(problem);
  }

  std::string mode;
  bool corners;
  std::optional<double> scale;
  bool nearest;
  int radius;  ///< Of the filter.
};

void require_mode(const Problem& problem, const Method& method, std::size_t sides) {
  constexpr std::array linear{"linear", "bilinear", "trilinear"};
  require(method.nearest || method.mode == linear[sides - 1] ||
              (method.mode == "bicubic" && sides == 2),
          problem, "a `mode` of nearest, nearest-exact", sides == 2 ? ", bicubic" : "", " or ",
          linear[sides - 1], " for an input of this rank, not ", method.mode);
  require(!method.nearest || !method.corners, problem,
          "no `align_corners` in the nearest modes, where it has no meaning");
}

Shape resized(const Problem& problem, const Method& method) {
  const Sizes from = problem.input(0).shape();
  const auto size = problem.optional_attribute<Shape>("size");
  require(!size || !method.scale, problem, "`size` or `scale_factor`, not both");
  require(!size || size->size() == 1 || size->size() == from.size() - 2, problem,
          "one `size`, or one for each dimension after the channels");
  const double scale = method.scale.value_or(2);
  Shape shape(from.begin(), from.end());
  for (std::size_t d = 2; d < from.size(); ++d) {
    const double wanted = size ? static_cast<double>((*size)[std::min(d - 2, size->size() - 1)])
                               : std::floor(static_cast<double>(from[d]) * scale);
    require(wanted >= 1 && wanted <= 0x1p40, problem, "output sizes from 1 to 2^40");
    shape[d] = static_cast<std::int64_t>(wanted);
    for (const int whole : {1, method.nearest ? 2 : 1}) {
      require(size || scale == whole || shape[d] != whole * from[d], problem,
              "`size` for this case: `scale_factor` makes a side exactly ",
              whole == 1 ? "as" : "twice as",
              " long, and only some of PyTorch's kernels then ignore the factor");
    }
  }
  return shape;
}

void plan_interpolate(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  const Tensor x = problem.input(0);
  require(x.rank() >= 3 && x.rank() <= 5 && count_of(x.shape().subspan(1)) > 0, problem,
          "an input of shape [N, C, W], [N, C, H, W] or [N, C, D, H, W] in which only N may be 0, "
          "not ",
          text_of(x.shape()));
  const Method method(problem);
  require_mode(problem, method, x.rank() - 2);
  const Shape shape = resized(problem, method);
  has_channels_last(x) ? output_channels_last(plan, problem.dtype(), shape)
                       : plan.output(problem.dtype(), shape);

  // A weight of 0 on an infinity gives NaN in one kernel, and is skipped in another.
  Domain finite = values_for(problem, 1);
  finite.flags = 0;
  plan.domain(0, method.nearest ? any_value(problem) : finite);
  plan.bound(method.bound(problem));
  plan.least_reference(1024);

  const double taps = method.nearest ? 1 : 2 * method.radius;
  const double outputs = count_of(shape);
  double read = count_of(x.shape());
  double most_terms = 1;
  for (std::size_t d = 2; d < x.rank(); ++d) {
    const double growth = static_cast<double>(shape[d]) / static_cast<double>(x.shape()[d]);
    read *= std::min(1.0, taps * growth);
    most_terms *= std::ceil(growth);
  }
  const bool backward = problem.pass() == Pass::backward;
  if (!backward) plan.bytes(bytes_in(problem, read + outputs));
  // Of one dimension: a kernel may resample the others first, on fewer elements.
  if (!method.nearest) plan.flops(2 * taps * outputs);
  if (method.nearest && backward) {
    plan.flops(outputs);
    plan.sum_terms(static_cast<std::int64_t>(std::min(most_terms, 0x1p56)));
  }
}

struct Term {
  std::int64_t place = 0;
  long double weight = 1;
  double slack = 0;  ///< How far a kernel's weight may be from that.
};
using Line = std::vector<Term>;

/// What a place of either pass's result takes along one dimension.
class Dimension {
 public:
  Dimension(const Problem& problem, const Method& method, std::size_t d)
      : method_(&method),
        backward_(problem.pass() == Pass::backward),
        in_(problem.input(0).shape()[d]),
        out_(result_of(problem).shape()[d]),
        centre_(method.corners || method.mode == "nearest" ? 0 : 0.5),
        epsilon_(problem.dtype() == f64 && !method.nearest ? 0x1p-52 : 0x1p-23),
        // The cubic's terms reach 6 before they cancel, and PyTorch stores weights in the dtype.
        weight_error_(
            ((method.radius == 2 ? 16 : 1) * epsilon_) +
            (is_narrow(problem.dtype()) ? std::ldexp(1, -digits_of(problem.dtype())) : 0)) {
    if (method.corners) {
      ratio_ = out_ > 1 ? static_cast<long double>(in_ - 1) / (out_ - 1) : 0;
    } else {
      ratio_ = method.scale ? 1.0L / *method.scale : static_cast<long double>(in_) / out_;
    }
    if (method.nearest) ratio_ = static_cast<double>(ratio_);
  }

  /// The lines that a kernel may take. The first is that of the coordinates as they are here.
  const std::vector<Line>& choices(std::int64_t place) {
    std::vector<Line>& lines = known_[place];
    if (!lines.empty()) return lines;
    if (!method_->nearest) return lines = {backward_ ? spread_from(place) : filtered(place)};
    if (!backward_) {
      lines = {Line{{picked(place, 0)}}};
      for (auto other = picked(place, -1); other <= picked(place, 1); ++other) {
        if (other != lines[0][0].place) lines.push_back(Line{{other}});
      }
      return lines;
    }
    const auto start = [&](std::int64_t source, int lean) {
      return first_where([&](std::int64_t i) { return picked(i, lean) >= source; });
    };
    const std::pair usual(start(place, 0), start(place + 1, 0));
    lines = {run(usual.first, usual.second)};
    for (auto first = start(place, 1); first <= start(place, -1); ++first) {
      for (auto end = start(place + 1, 1); end <= start(place + 1, -1); ++end) {
        if (std::pair(first, end) != usual) lines.push_back(run(first, end));
      }
    }
    return lines;
  }

 private:
  static Line run(std::int64_t first, std::int64_t end) {
    Line line;
    for (std::int64_t i = first; i < end; ++i) line.push_back({i});
    return line;
  }

  /// The first place in the forward pass's output from which on this holds.
  template <class Holds>
  std::int64_t first_where(const Holds& holds) const {
    std::int64_t low = 0;
    for (std::int64_t high = out_; low < high;) {
      const std::int64_t middle = std::midpoint(low, high);
      holds(middle) ? high = middle : low = middle + 1;
    }
    return low;
  }

  long double coordinate(std::int64_t i) const {
    return ((i + centre_) * ratio_) - (method_->nearest ? 0 : centre_);
  }
  long double doubt(long double at) const { return 2 * epsilon_ * (std::abs(at) + 1); }
  std::int64_t inside(long double at) const {
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(std::floor(at)), 0, in_ - 1);
  }

  /// With the coordinate as low as a kernel may have it, as it is, or as high.
  std::int64_t picked(std::int64_t i, int lean) const {
    const long double at = coordinate(i);
    const auto is_single = [](long double x) { return static_cast<float>(x) == x; };
    const bool exact = is_single(i + centre_) && is_single(ratio_) && is_single(at);
    return inside(exact ? at : at + (lean * doubt(at)));
  }

  /// The triangle, or Keys' cubic with a = -3/4.
  long double filter(long double x) const {
    constexpr long double a = -0.75;
    if (x >= method_->radius) return 0;
    if (method_->radius == 1) return 1 - x;
    if (x <= 1) return ((a + 2) * x * x * x) - ((a + 3) * x * x) + 1;
    return a * ((x * x * x) - (5 * x * x) + (8 * x) - 4);
  }

  /// Beyond either end, the end's element repeats.
  Line filtered(std::int64_t i) const {
    const long double at = coordinate(i);
    const long double reach = method_->radius + doubt(at);
    const double steepest = method_->radius == 2 ? 1.35 : 1;
    const double slack = (steepest * static_cast<double>(doubt(at))) + weight_error_;
    Line line;
    for (auto j = static_cast<std::int64_t>(std::ceil(at - reach)); j <= at + reach; ++j) {
      line.push_back({inside(j), filter(std::abs(at - j)), slack});
    }
    return line;
  }

  Line spread_from(std::int64_t source) const {
    Line line;
    for (auto i = first_where([&](std::int64_t k) { return filtered(k).back().place >= source; });
         i < out_; ++i) {
      const Line taps = filtered(i);
      if (taps.front().place > source) break;
      for (const Term& tap : taps) {
        if (tap.place == source) line.push_back({i, tap.weight, tap.slack});
      }
    }
    return line;
  }

  const Method* method_;
  bool backward_;
  std::int64_t in_;
  std::int64_t out_;
  long double centre_;
  double epsilon_;
  double weight_error_;
  long double ratio_;
  std::unordered_map<std::int64_t, std::vector<Line>> known_;
};

class Reference {
 public:
  explicit Reference(const Problem& problem)
      : problem_(problem),
        method_(problem),
        bound_(method_.bound(problem)),
        from_(problem.pass() == Pass::backward ? problem.upstream() : problem.input(0)),
        to_(problem.output(0)) {
    for (std::size_t d = to_.rank(); d-- > 2;) {
      strides_.at(dimensions_.size()) = from_.strides()[d];
      dimensions_.emplace_back(problem, method_, d);
    }
  }
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;

  Expected at(std::int64_t index) {
    std::array choices{&lacking_, &lacking_, &lacking_};
    std::int64_t rest = index;
    for (std::size_t k = 0; k < dimensions_.size(); ++k) {
      const std::int64_t size = from_end(to_, k + 1);
      choices[k] = &dimensions_[k].choices(rest % size);
      rest /= size;
    }
    const std::int64_t channels = to_.shape()[1];
    const std::int64_t plane =
        (rest / channels * from_.strides()[0]) + (rest % channels * from_.strides()[1]);
    const auto& [across, down, deep] = choices;
    Expected best = sum(plane, across->front(), down->front(), deep->front());
    if (across->size() * down->size() * deep->size() == 1) return best;
    // A step of an expression has no output to show which neighbour its kernel took.
    if (!to_.has_data()) return left_out(best.value);
    const long double actual = to_.at(index);
    long double least = INFINITY;
    for (const Line& a : *across) {
      for (const Line& b : *down) {
        for (const Line& c : *deep) {
          const Expected y = sum(plane, a, b, c);
          if (y.value == actual || (std::isnan(y.value) && std::isnan(actual))) return y;
          const long double gap = std::abs(y.value - actual);
          const double size = std::max(std::abs(static_cast<double>(y.value)), y.scale);
          if (gap < least && gap <= bound_ * format_of(to_.dtype()).ulp(size)) {
            least = gap;
            best = y;
          }
        }
      }
    }
    return best;
  }

 private:
  Expected sum(std::int64_t plane, const Line& across, const Line& down, const Line& deep) const {
    const auto most = [](const Term& t) { return std::abs(t.weight) + t.slack; };
    Terms terms;
    long double slack = 0;
    for (const Term& c : deep) {
      for (const Term& b : down) {
        for (const Term& a : across) {
          const long double x =
              value_in(from_, plane + (a.place * strides_[0]) + (b.place * strides_[1]) +
                                  (c.place * strides_[2]));
          if (bound_ == 0) return {x, 0};
          const long double weight = a.weight * b.weight * c.weight;
          terms.add(weight * x);
          slack += std::abs(x) * ((most(a) * most(b) * most(c)) - std::abs(weight));
        }
      }
    }
    Expected y = terms.result(problem_);
    if (slack > 0)
      y.scale += std::ldexp(static_cast<double>(slack), digits_of(to_.dtype())) / bound_;
    return y;
  }

  Problem problem_;
  Method method_;
  double bound_;
  Tensor from_;
  Tensor to_;
  std::vector<Dimension> dimensions_;  ///< From the last.
  std::array<std::int64_t, 3> strides_{};
  const std::vector<Line> lacking_{Line(1)};
};

void interpolate(const Problem& problem, std::size_t /*output*/, Sizes indices,
                 std::span<Expected> expected) {
  Reference reference(problem);
  for (std::size_t i = 0; i < indices.size(); ++i) expected[i] = reference.at(indices[i]);
}

}  // namespace

void define_interpolate(Backend& backend) {
  backend.define(
      {.name = "interpolate",
       .family = "layout",
       .summary = "x, resized along each dimension after its batch and channels",
       .default_inputs = "[[N, C, H, W]]",
       .default_axes = "{N: 2, C: 8, H: 24, W: 24}",
       .bound_summary =
           "a source coordinate c may be off by 2 eps (|c| + 1), in f32 but for the weights of "
           "f64. So the nearest modes are exact, but may take either neighbour that close to a "
           "boundary; the others get what that and the weights' rounding move. Sums get the bound "
           "of gather's gradient",
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"size",
                       {},
                       "the output's sizes",
                       Kind::integer_list,
                       false,
                       OPBENCH_PARAMETER_PER_AXIS},
                      {"scale_factor", {}, "for every side; with no size either, 2", Kind::real},
                      {"mode", std::string("nearest"),
                       "nearest, nearest-exact, linear, bilinear, trilinear or bicubic"},
                      {"align_corners", false, "the centres of the corner elements stay in place"}},
       .plan = plan_interpolate,
       .reference = interpolate,
       .drawn_args = "{size: [[8], [16, 4]], scale_factor: [0.5, 2.7, 3], "
                     "mode: [nearest-exact, linear, bilinear, trilinear, bicubic]}"});
}

}  // namespace opbench::ops

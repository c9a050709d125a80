// Extending a tensor's last dimensions with a constant, or with its own elements.
#include "kernels/ops/families.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

using indexing::Terms;

enum class Mode : std::uint8_t { constant, reflect, replicate, circular };

Mode mode_of(const Problem& problem) {
  const auto name = problem.attribute<std::string>("mode");
  if (name == "reflect") return Mode::reflect;
  if (name == "replicate") return Mode::replicate;
  if (name == "circular") return Mode::circular;
  require(name == "constant", problem, "a `mode` of constant, reflect, replicate or circular");
  return Mode::constant;
}

/// Places count from the input's first, so those before it are negative.
struct Padded {
  std::int64_t size;
  std::int64_t before;
  std::int64_t after;

  /// Outside the input only for a constant.
  std::int64_t source(Mode mode, std::int64_t place) const {
    if (mode == Mode::constant || (place >= 0 && place < size)) return place;
    if (mode == Mode::reflect) return place < 0 ? -place : (2 * (size - 1)) - place;
    if (mode == Mode::circular) return place < 0 ? place + size : place - size;
    return place < 0 ? 0 : size - 1;
  }

  /// Calls `use` with each place that holds this element.
  template <class Use>
  void copies(Mode mode, std::int64_t element, const Use& use) const {
    const auto offer = [&](std::int64_t first, std::int64_t last) {
      for (auto place = std::max(first, -before); place <= std::min(last, size + after - 1);
           ++place)
        use(place);
    };
    if (mode == Mode::replicate) {
      return offer(element == 0 ? -before : element, element == size - 1 ? size + after : element);
    }
    offer(element, element);
    if (mode == Mode::constant) return;
    const std::int64_t left = mode == Mode::reflect ? -element : element - size;
    const std::int64_t right = mode == Mode::reflect ? (2 * (size - 1)) - element : element + size;
    if (left < 0) offer(left, left);
    if (right >= size) offer(right, right);
  }
};

/// By dimension.
std::vector<Padded> padding_of(const Problem& problem) {
  const Sizes shape = problem.input(0).shape();
  auto amounts = problem.attribute<Shape>("pad");
  require(!amounts.empty() && amounts.size() % 2 == 0 && amounts.size() <= 2 * shape.size(),
          problem, "a `pad` of two numbers for each of some last dimensions of ", text_of(shape));
  amounts.resize(2 * shape.size());
  std::vector<Padded> padding;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const std::size_t pair = 2 * (shape.size() - 1 - d);
    padding.push_back({shape[d], amounts[pair], amounts[pair + 1]});
  }
  return padding;
}

void require_value(const Problem& problem, Mode mode) {
  const auto value = problem.attribute<double>("value");
  const DType dtype = problem.dtype();
  require(mode == Mode::constant || value == 0, problem, "the constant `mode` for a `value`");
  const bool fits = floats.contains(dtype)
                        ? !std::isfinite(value) || std::abs(value) <= format_of(dtype).greatest()
                        : rounded(dtype, value) == value;
  require(fits, problem, "a `value` that its dtype holds");
}

void require_own_elements(const Problem& problem, Mode mode, std::span<const Padded> padding) {
  const Tensor x = problem.input(0);
  const std::size_t sides = problem.attribute<Shape>("pad").size() / 2;
  require(problem.dtype() != boolean, problem, "the constant `mode` for bool");
  require(sides <= 3 && x.rank() > sides && x.rank() <= sides + 2, problem,
          "one to three padded dimensions after one or two others, unless `mode` is constant");
  require(count_of(x.shape().last(sides + 1)) > 0, problem,
          "an input in which only the batch may be empty, unless `mode` is constant");
  for (const auto& [size, before, after] : padding.last(sides)) {
    require(before >= 0 && after >= 0, problem, "the constant `mode` for a negative `pad`");
    const std::int64_t most = std::max(before, after);
    require(mode != Mode::reflect || most < size, problem,
            "a `pad` below the size that it reflects, ", std::to_string(size));
    require(mode != Mode::circular || most <= size, problem,
            "a `pad` of at most the size that it wraps round, ", std::to_string(size));
  }
}

void plan_pad(const Problem& problem, Plan& plan) {
  constexpr std::int64_t largest = std::int64_t{1} << 40;
  require_inputs(problem, 1);
  const Mode mode = mode_of(problem);
  const std::vector<Padded> padding = padding_of(problem);
  require_value(problem, mode);
  if (mode != Mode::constant) require_own_elements(problem, mode, padding);
  Shape shape;
  double kept = 1;
  double most_terms = 1;
  for (const auto& [size, before, after] : padding) {
    require(std::max(before, after) <= largest, problem, "a `pad` of at most 2^40");
    const auto cut = [&](std::int64_t amount) {
      return std::clamp(amount, -size - 1, std::int64_t{0});
    };
    const std::int64_t left = size + cut(before) + cut(after);
    require(left >= 0, problem, "a `pad` that cuts no more than a dimension's ",
            std::to_string(size), " elements");
    shape.push_back(size + before + after);
    kept *= static_cast<double>(left);
    const auto added = static_cast<double>(before + after);
    most_terms *= 1 + (mode == Mode::replicate ? added : std::min(added, 2.0));
  }
  has_channels_last(problem.input(0)) ? output_channels_last(plan, problem.dtype(), shape)
                                      : plan.output(problem.dtype(), shape);
  plan.domain(0, any_value(problem));
  const bool backward = problem.pass() == Pass::backward;
  if (!backward || mode == Mode::constant) {
    return plan.bytes(
        bytes_in(problem, kept + count_of(backward ? problem.input(0).shape() : Sizes(shape))));
  }
  plan.flops(count_of(shape) - kept);
  plan.sum_terms(static_cast<std::int64_t>(std::min(most_terms, 0x1p56)));
  plan.bound(Terms::bound(problem));
}

void pad_forward(const Problem& problem, Sizes indices, std::span<Expected> expected) {
  const Mode mode = mode_of(problem);
  const std::vector<Padded> padding = padding_of(problem);
  const Tensor x = problem.input(0);
  const Sizes shape = problem.output(0).shape();
  const long double value = rounded(problem.dtype(), problem.attribute<double>("value"));
  for (std::size_t i = 0; i < indices.size(); ++i) {
    std::int64_t offset = 0;
    bool inside = true;
    std::int64_t rest = indices[i];
    for (std::size_t d = shape.size(); d-- > 0; rest /= shape[d]) {
      const std::int64_t source = padding[d].source(mode, (rest % shape[d]) - padding[d].before);
      inside = inside && source >= 0 && source < padding[d].size;
      offset += source * x.strides()[d];
    }
    expected[i] = {inside ? value_in(x, offset) : value, 0};
  }
}

void pad_backward(const Problem& problem, Sizes indices, std::span<Expected> expected) {
  const Mode mode = mode_of(problem);
  const std::vector<Padded> padding = padding_of(problem);
  const Tensor dy = problem.upstream();
  Shape offsets;
  Shape wider;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    offsets.assign(1, 0);
    std::int64_t rest = indices[i];
    for (std::size_t d = padding.size(); d-- > 0; rest /= padding[d].size) {
      wider.clear();
      padding[d].copies(mode, rest % padding[d].size, [&](std::int64_t place) {
        for (const std::int64_t offset : offsets) {
          wider.push_back(offset + ((place + padding[d].before) * dy.strides()[d]));
        }
      });
      offsets.swap(wider);
    }
    Terms terms;
    for (const std::int64_t offset : offsets) terms.add(value_in(dy, offset));
    expected[i] = terms.result(problem);
  }
}

void pad(const Problem& problem, std::size_t /*output*/, Sizes indices,
         std::span<Expected> expected) {
  (problem.pass() == Pass::backward ? pad_backward : pad_forward)(problem, indices, expected);
}

}  // namespace

void define_pad(Backend& backend) {
  backend.define(
      {.name = "pad",
       .family = "layout",
       .summary = "x, extended at both ends of its last dimensions",
       .default_inputs = "[[N, C, H, W]]",
       .default_axes = "{N: 2, C: 8, H: 32, W: 32}",
       .bound_summary = "exact; backward, unless the mode is constant, as gather",
       .dtypes = every_dtype,
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"pad", Shape{1, 1},
                       "what goes before and after the last dimension, then the one before it, and "
                       "so on; a negative number cuts"},
                      {"mode", std::string("constant"), "constant, reflect, replicate or circular"},
                      {"value", 0.0, "the constant"}},
       .plan = plan_pad,
       .reference = pad,
       .drawn_args = "{pad: [[1, 1, 1, 1], [3, 0, 2, 5], [0, 2, 1, 0, 1, 1], [-1, 2, 0, -1]], "
                     "mode: [reflect, replicate, circular], value: [0, 1, -2.5]}"});
}

}  // namespace opbench::ops

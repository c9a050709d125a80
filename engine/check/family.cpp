#include "engine/check/family.hpp"

#include <fmt/ranges.h>

#include <array>
#include <set>

#include "engine/check/choices.hpp"
#include "engine/core/error.hpp"
#include "engine/spec/id.hpp"
#include "engine/spec/inputs.hpp"
#include "engine/spec/spec.hpp"
#include "engine/verify/rehearsal.hpp"

namespace opbench::engine {
namespace {

/// The count and the sizes of each input's first tensor.
std::vector<Shape> outline_of(const Case& c) {
  std::vector<Shape> outline;
  for (const Input& input : c.inputs) {
    Shape& sizes = outline.emplace_back(input.shapes.empty() ? Shape() : input.shapes[0]);
    sizes.insert(sizes.begin(), std::ssize(input.shapes));
  }
  return outline;
}

/// False if its shapes have no such arrangement.
bool arrange(Input& input, Arrangement arrangement) {
  input.layout = Layout::contiguous;
  input.strides.clear();
  if (arrangement == Arrangement::contiguous) return true;
  if (input.shapes.empty()) return false;
  const Shape& shape = input.shapes[0];
  if (arrangement <= Arrangement::channels_last) {
    const bool transposed = arrangement == Arrangement::transposed;
    input.layout = transposed ? Layout::transposed : Layout::channels_last;
    const auto fits = [&](const Shape& one) { return one.size() >= (transposed ? 2 : 3); };
    if (!std::ranges::all_of(input.shapes, fits)) return false;
  } else {
    if (std::ranges::count(input.shapes, shape) < std::ssize(input.shapes)) return false;
    input.layout = Layout::strided;
    input.strides.resize(shape.size());
    std::int64_t stride = arrangement == Arrangement::spaced ? 2 : 1;
    for (std::size_t d = shape.size(); d-- > 0; stride = (stride * shape[d]) + 3) {
      input.strides[d] = stride;
    }
  }
  spec::name_layout(input);
  return true;
}

double work_in(const Case& c) {
  const Work work = c.op->plan(c);
  double total = work.flops / 16;
  for (const auto* operands : {&work.signature.inputs, &work.signature.outputs}) {
    for (const Operand& operand : *operands)
      total += static_cast<double>(operand.geometry.elements());
  }
  return total;
}

Values defaults_of(const Op& op) {
  Values values;
  for (const Parameter& attribute : op.attributes) values[attribute.name] = attribute.initial;
  return values;
}

/// A plugin's op may depend on a spec's fill, as on indices below some size. A function refuses
/// those that it cannot take.
bool needs_its_shapes(const Case& c) {
  const Fill::Kind safe = c.op->is_function() ? Fill::Kind::randint : Fill::Kind::normal;
  return c.op->from_plugin && std::ranges::any_of(c.inputs, [&](const Input& input) {
           return input.fill && input.fill->kind > safe;
         });
}

}  // namespace

Family::Family(Case base, const Ops& ops)
    : base_(std::move(base)), ops_(&ops), choices_(choices_for(base_)) {
  if (!needs_its_shapes(base_) && !take_default_axes()) take_distinct_sizes();
  own_.args = base_.args;
  own_.threads = base_.threads;
  for (const Input& input : base_.inputs) {
    own_.arrangements.push_back(input.layout == Layout::strided
                                    ? Arrangement::spaced
                                    : static_cast<Arrangement>(input.layout));
    own_.grads.push_back(input.grad);
  }
}

Case Family::default_case(std::span<const std::int64_t> sizes) const {
  std::vector<std::string> settings;
  settings.reserve(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    settings.push_back(fmt::format("{}={}", axes_[i], sizes[i]));
  }
  const AdHoc request{{base_.op->name}};
  return ad_hoc_cases({&request, 1}, {.ops = ops_, .set = settings, .plans = false}).at(0);
}

/// With each axis at a prime of its own, the default inputs show where that axis stands alone.
bool Family::take_default_axes() {
  constexpr std::array<std::int64_t, 12> primes{101, 103, 107, 109, 113, 127,
                                                131, 137, 139, 149, 151, 157};
  try {
    for (const auto& [name, value] : default_case({}).params) {
      if (kind_of(value) != Kind::integer || base_.args.contains(name)) continue;
      const auto stated = base_.params.find(name);
      const bool usable = stated != base_.params.end() && kind_of(stated->second) == Kind::integer;
      axes_.push_back(name);
      own_.sizes.push_back(std::get<std::int64_t>(usable ? stated->second : value));
    }
    if (axes_.empty() || axes_.size() > primes.size()) throw InputError("");
    const auto fits = [&] {
      const Shapes shapes = shapes_for(own_.sizes);
      return std::ranges::equal(shapes, base_.inputs, {}, {}, &Input::shapes);
    };
    if (fits()) return true;
    const std::vector<Shape> marked =
        outline_of(default_case(std::span(primes).first(axes_.size())));
    const std::vector<Shape> actual = outline_of(base_);
    for (std::size_t i = 0; i < std::min(marked.size(), actual.size()); ++i) {
      for (std::size_t d = 0; d < std::min(marked[i].size(), actual[i].size()); ++d) {
        const auto axis =
            static_cast<std::size_t>(std::ranges::find(primes, marked[i][d]) - primes.begin());
        if (axis < axes_.size()) own_.sizes[axis] = actual[i][d];
      }
    }
    if (fits()) return true;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the op has no such defaults.
  }
  axes_.clear();
  own_.sizes.clear();
  return false;
}

/// A size of 1 may stand for broadcasting, and stays.
void Family::take_distinct_sizes() {
  std::set<std::int64_t> sizes;
  for (const Input& input : base_.inputs) {
    for (const Shape& shape : input.shapes) sizes.insert(shape.begin(), shape.end());
  }
  own_.sizes.assign(sizes.upper_bound(1), sizes.end());
}

Family::Shapes Family::shapes_for(std::span<const std::int64_t> sizes) const {
  Shapes shapes;
  for (const Input& input : base_.inputs) shapes.push_back(input.shapes);
  if (!axes_.empty()) {
    const Case made = default_case(sizes);
    if (!made.refusal.empty()) throw InputError(made.refusal);
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i].empty()) continue;
      shapes[i] = i < made.inputs.size() ? made.inputs[i].shapes : std::vector<Shape>();
    }
    return shapes;
  }
  for (std::vector<Shape>& list : shapes) {
    for (Shape& shape : list) {
      for (std::int64_t& size : shape) {
        const auto axis = std::ranges::lower_bound(own_.sizes, size);
        if (axis != own_.sizes.end() && *axis == size) size = sizes[axis - own_.sizes.begin()];
      }
    }
  }
  return shapes;
}

/// An op's own fills may name its axes, as the range of an index does.
void Family::follow_default_fills(Case& c, const Member& member) const {
  if (axes_.empty() || std::ranges::none_of(c.inputs, [](auto& in) { return in.fill.has_value(); }))
    return;
  const Case usual = default_case(own_.sizes);
  const Case drawn = default_case(member.sizes);
  for (std::size_t i = 0; i < std::min(c.inputs.size(), usual.inputs.size()); ++i) {
    if (c.inputs[i].fill == usual.inputs[i].fill) c.inputs[i].fill = drawn.inputs[i].fill;
  }
}

std::optional<Case> Family::build(const Member& member) const {
  constexpr unsigned patience_s = 10;
  Case c = base_;
  c.args = member.args;
  c.threads = member.threads;
  c.cache = Cache::hot;
  c.refusal.clear();
  c.params.clear();
  for (std::size_t i = 0; i < axes_.size(); ++i) c.params[axes_[i]] = member.sizes[i];
  try {
    Shapes shapes = shapes_for(member.sizes);
    if (member.stretch > 1) shapes.at(0).at(0).at(member.stretched) *= member.stretch;
    for (std::size_t i = 0; i < c.inputs.size(); ++i) {
      Input& input = c.inputs[i];
      input.shapes = std::move(shapes[i]);
      input.grad = member.grads[i];
      if (!c.op->from_plugin) input.fill.reset();
      if (!input.unresolved.empty() || !arrange(input, member.arrangements[i])) return {};
    }
    if (c.op->is_function()) follow_default_fills(c, member);
    for (const Parameter& attribute : c.op->attributes) {
      if (!spec::make_canonical(c.args[attribute.name], attribute, c.inputs)) return {};
    }
    const bool may_crash = c.op->from_plugin && !c.op->is_function();
    if (may_crash && !rehearse([&] { c.op->plan(c); }, patience_s).empty()) return {};
    c.op->plan(c);
  } catch (const Unsupported&) {
    return {};
  } catch (const InputError&) {
    return {};
  }
  c.id = spec::id_of(c);
  return c;
}

/// Only where the attributes alone make such a shape valid.
void Family::stretch(Member& member, std::int64_t factor) const {
  if (base_.op->from_plugin || base_.inputs.size() < 2 || base_.inputs[0].shapes.size() != 1)
    return;
  Member trial = member;
  trial.stretch = factor;
  for (; trial.stretched < base_.inputs[0].shapes[0].size(); ++trial.stretched) {
    Member plain = trial;
    plain.args = defaults_of(*base_.op);
    if (!build(trial) || build(plain)) continue;
    member = std::move(trial);
    return;
  }
}

Member Family::draw_member(Random& random, const Draw& draw, double scale) const {
  Member member = own_;
  for (std::int64_t& size : member.sizes) size = draw_size(random, size, scale, draw.plain);
  if (draw.most_threads > 1 && random.below(3) == 0) {
    member.threads = 1 + static_cast<int>(random.below(draw.most_threads));
  }
  if (draw.plain) return member;
  for (const auto& [name, values] : choices_) {
    if (random.below(2) == 0) member.args[name] = values[random.below(values.size())];
  }
  if (member.args != defaults_of(*base_.op) && random.below(2) == 0) {
    stretch(member, 2 + static_cast<std::int64_t>(random.below(2)));
  }
  const bool rearranged = random.below(3) == 0;
  for (std::size_t i = 0; i < member.arrangements.size(); ++i) {
    if (base_.pass == Pass::backward && random.below(6) == 0) member.grads[i] = false;
    if (!rearranged || base_.inputs[i].shapes.empty()) continue;
    Input trial = base_.inputs[i];
    const auto arrangement = static_cast<Arrangement>(random.below(5));
    if (arrange(trial, arrangement)) member.arrangements[i] = arrangement;
  }
  return member;
}

std::optional<Family::Drawn> Family::draw(const Draw& draw, Search& search) const {
  constexpr int most_attempts = 1000;
  constexpr double step = 1.2;
  for (int attempt = 0; attempt < most_attempts && !search.exhausted; ++attempt) {
    Member member = draw_member(search.random, draw, search.scale);
    std::optional<Case> c = build(member);
    if (!c) continue;
    const double work = work_in(*c);
    if (work < draw.least_work) search.scale = std::min(step * search.scale, 1e6);
    if (work > draw.most_work) search.scale /= step;
    if (work < draw.least_work || work > draw.most_work) continue;
    if (c->id == base_.id || !search.ids.insert(c->id).second) continue;
    // Only the sizes as they are listed lie beside vectors' widths.
    if (draw.least_work == 0) search.scale = std::min(1.0, step * step * search.scale);
    return Drawn{std::move(member), *std::move(c)};
  }
  search.exhausted = true;
  return {};
}

}  // namespace opbench::engine

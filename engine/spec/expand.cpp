#include "engine/spec/expand.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "engine/core/names.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/spec/foreign.hpp"
#include "engine/spec/id.hpp"
#include "engine/spec/limits.hpp"

namespace opbench::engine::spec {
namespace {

Point with_defaults(Point point, const Subject& subject) {
  point.insert(point.end(), subject.defaults.begin(), subject.defaults.end());
  return point;
}

Value value_of(const Argument& argument, const Point& point, std::string& refusal) {
  const Parameter& attribute = *argument.attribute;
  if (!argument.axis.empty()) return convert(*find_axis(point, argument.axis), attribute);
  if (argument.terms.empty()) return argument.constant;
  if (attribute.kind == Kind::integer_list) {
    Shape list;
    for (const Expression& term : argument.terms) list.push_back(term.as_int(point));
    return list;
  }
  const Fraction value = argument.terms[0].evaluate(point);
  if (attribute.kind == Kind::real && value.bottom != 0) return value.as_double();
  if (value.is_whole()) return value.top;
  refusal = fmt::format("for '{}', {}", attribute.name, value.fault());
  return value.text();
}

/// The case at one point, but for its dtype, device, pass, threads and cache.
Case case_at(const Block& block, const Subject& subject, const Point& point) {
  Case c = block.shared;
  c.op = subject.op;
  c.name = subject.name;
  c.inputs.reserve(subject.inputs->patterns.size());
  for (const TensorPattern& pattern : subject.inputs->patterns) {
    c.inputs.push_back(pattern.resolve(point, c.refusal));
  }
  for (const Argument& argument : subject.arguments) {
    Value value = value_of(argument, point, c.refusal);
    if (!make_canonical(value, *argument.attribute, c.inputs) && c.refusal.empty()) {
      c.refusal =
          fmt::format("'{}' names a dimension that the input lacks", argument.attribute->name);
    }
    c.args[argument.attribute->name] =
        is_foreign(c.op) ? simplest(std::move(value)) : std::move(value);
  }
  for (const auto& use : subject.uses) c.params[use.first] = find_axis(point, use.first)->value;
  return c;
}

/// f32, or the first that an op without it takes.
DType default_dtype(DTypes taken) {
  if (taken.contains(f32) || taken.bits == 0) return f32;
  return static_cast<DType>(std::countr_zero(taken.bits));
}

void set_dtype(Case& c, DType dtype, const Subject& subject) {
  c.dtype = dtype;
  for (std::size_t i = 0; i < c.inputs.size(); ++i) {
    Input& input = c.inputs[i];
    const bool absent = input.shapes.empty() && input.unresolved.empty();
    const DType unstated = subject.index_dtype(i).value_or(dtype);
    input.dtype = absent ? dtype : subject.inputs->patterns[i].dtype().value_or(unstated);
    subject.inputs->patterns[i].require_its_file_fits(input);
  }
}

/// Whatever the pass, `outputs` states the forward pass's.
void check_outputs(Case c, const Tensors& outputs, const Point& point) {
  c.pass = Pass::forward;
  std::vector<Operand> inferred;
  try {
    inferred = c.op->plan(c).signature.outputs;
  } catch (const Unsupported&) {
    return;
  }
  std::size_t count = 0;
  for (const TensorPattern& pattern : outputs.patterns) {
    std::string impossible;
    const Input stated = pattern.resolve(point, impossible);
    if (!impossible.empty()) pattern.node().refuse("for {}, {}", id_of(c), impossible);
    for (const Shape& shape : stated.shapes) {
      if (++count > inferred.size()) continue;
      const Geometry& actual = inferred[count - 1].geometry;
      const DType dtype = pattern.dtype().value_or(actual.dtype);
      if (shape != actual.shape || dtype != actual.dtype) {
        pattern.node().refuse("this output is [{}] of {}, but {} gives [{}] of {}; correct it",
                              fmt::join(shape, ", "), name_of(dtype), id_of(c),
                              fmt::join(actual.shape, ", "), name_of(actual.dtype));
      }
    }
  }
  if (count != inferred.size()) {
    outputs.patterns[0].node().refuse("`outputs` lists {}, but {} gives {}; list them all", count,
                                      id_of(c), inferred.size());
  }
}

/// A refusal of the form "ATTRIBUTE@OFFSET: CAUSE" blames the spec, not the case.
void refuse_bad_text(std::string_view refusal, const Block& block, const Subject& subject,
                     const Point& point) {
  const std::size_t colon = refusal.find(": ");
  const std::vector<std::string> head = split(refusal.substr(0, colon), '@');
  const auto offset =
      head.size() == 2 && colon != refusal.npos ? parse_whole(head[1]) : std::nullopt;
  if (!offset || *offset < 0) return;
  for (const Argument& argument : subject.arguments) {
    if (argument.attribute->name != head[0] || argument.attribute->kind != Kind::text) continue;
    const Node* node =
        argument.axis.empty() ? argument.node : find_axis(point, argument.axis)->node;
    const std::string cause = fmt::format("in '{}', {}", head[0], refusal.substr(colon + 2));
    if (node == nullptr || !node->is_scalar()) block.node->refuse("{}", cause);
    node->refuse_within(static_cast<std::size_t>(*offset), cause);
  }
}

std::optional<Tolerance> stricter(const std::optional<Tolerance>& a,
                                  const std::optional<Tolerance>& b) {
  if (!a || !b) return std::nullopt;
  Tolerance both{std::min(a->abs, b->abs), std::min(a->rel, b->rel), std::min(a->ulp, b->ulp)};
  if (a->domain && b->domain) {
    both.domain = {std::min(a->domain->low, b->domain->low),
                   std::max(a->domain->high, b->domain->high)};
  }
  return both;
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  if (to != more) to.insert(to.end(), more.begin(), more.end());
}

template <class T, class Key>
void drop_repeats(std::vector<T>& items, Key key) {
  std::set<std::string> seen;
  std::vector<T> kept;
  for (T& item : items) {
    if (seen.insert(key(item)).second) kept.push_back(std::move(item));
  }
  items = std::move(kept);
}

}  // namespace

void Tally::add(const Block& block) {
  const std::size_t dtypes = std::max<std::size_t>(block.dtypes.size(), 1);
  const auto variants = static_cast<double>(dtypes * block.devices.size() * block.passes.size() *
                                            block.threads.size() * block.cache.size());
  const double cases = block.space.size() * variants * static_cast<double>(block.subjects.size());
  cases_ += cases;
  if (cases_ > limit::cases) {
    block.node->refuse(
        "this brings the cases to {:.15g}, past the limit of {}; shrink the grid, or take a "
        "`sample` of it",
        cases_, limit::cases);
  }
  const auto add_parts = [&](double parts) {
    parts_ += parts;
    if (parts_ > limit::parts) {
      block.node->refuse(
          "the cases hold more than the limit of {} tensors, tags, params and back ends in all; "
          "shrink the grid or the lists",
          limit::parts);
    }
  };
  const Case& shared = block.shared;
  add_parts(cases * static_cast<double>(shared.tags.size() + shared.backends.size() +
                                        shared.params.size()));
  for (const Subject& subject : block.subjects) {
    for (const TensorPattern& pattern : subject.inputs->patterns) {
      if (pattern.node().find("count") == nullptr) {
        add_parts(block.space.size() * variants * static_cast<double>(pattern.tensors({})));
        continue;
      }
      block.space.for_each([&](const Point& point) {
        add_parts(variants * static_cast<double>(pattern.tensors(with_defaults(point, subject))));
      });
    }
  }
}

Expansion::Expansion(std::size_t expected_cases, bool plans) : plans_(plans) {
  cases_.reserve(expected_cases);
  make_room(expected_cases);
}

Expansion::Slot& Expansion::slot_for(const std::string& id) {
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string>()(id));
  for (std::size_t i = hash;; ++i) {
    Slot& slot = slots_[i & (slots_.size() - 1)];
    if (slot.position == 0) slot.hash = hash;
    if (slot.position == 0 || (slot.hash == hash && cases_[slot.position - 1].id == id))
      return slot;
  }
}

void Expansion::make_room(std::size_t cases) {
  if (2 * cases <= slots_.size()) return;
  slots_.assign(std::bit_ceil(2 * cases), {});
  for (std::uint32_t i = 0; i < cases_.size(); ++i) slot_for(cases_[i].id).position = i + 1;
}

void Expansion::add(const Block& block, std::size_t origin) {
  for (const Subject& subject : block.subjects) {
    // An axis that is there for another op repeats this one's cases, but not their calls.
    const bool repeats = std::ranges::any_of(
        block.space.axes(), [&](const Axis& axis) { return !subject.uses.contains(axis.name()); });
    const std::size_t own_origin = origin == 0 && repeats ? new_origin() : origin;
    block.space.for_each([&](const Point& bare) {
      const Point point = with_defaults(bare, subject);
      add_variants(case_at(block, subject, point), block, subject, point, own_origin);
    });
  }
}

void Expansion::add_variants(Case c, const Block& block, const Subject& subject, const Point& point,
                             std::size_t origin) {
  const DType usual = default_dtype(subject.op->dtypes);
  for (const DType dtype : block.dtypes.empty() ? std::span(&usual, 1) : std::span(block.dtypes)) {
    set_dtype(c, dtype, subject);
    for (const Device device : block.devices) {
      c.device = device;
      c.graph = block.shared.graph && device != cpu;
      if (block.outputs && c.refusal.empty()) check_outputs(c, *block.outputs, point);
      for (const Pass pass : block.passes) {
        for (const int threads : block.threads) {
          for (const Cache cache : block.cache) {
            Case variant = c;
            variant.pass = pass;
            variant.threads = threads;
            variant.cache = cache;
            add_case(std::move(variant), block, subject, point, origin);
          }
        }
      }
    }
  }
}

void Expansion::add_case(Case c, const Block& block, const Subject& subject, const Point& point,
                         std::size_t origin) {
  c.id = id_of(c);
  make_room(cases_.size() + 1);
  Slot& slot = slot_for(c.id);
  if (slot.position == 0) {
    try {
      if (plans_ && c.refusal.empty()) c.op->plan(c);
    } catch (const Unsupported& refusal) {
      refuse_bad_text(refusal.what(), block, subject, point);
      c.refusal = *refusal.what() == '\0' ? c.op->name + " cannot take this case" : refusal.what();
    }
    cases_.push_back(std::move(c));
    last_origins_.push_back(origin);
    slot.position = static_cast<std::uint32_t>(cases_.size());
    return;
  }

  const std::size_t index = slot.position - 1;
  Case& first = cases_[index];
  if (c.id.find('@') != std::string::npos && unhashed_id_of(c) != unhashed_id_of(first)) {
    block.node->refuse(
        "by a rare accident of hashing, different work here and at {} would share the id {}; "
        "change either a little",
        first.source, c.id);
  }
  if (c.calls && (origin == 0 || origin != last_origins_[index] || !first.calls)) {
    first.calls = first.calls.value_or(0) + *c.calls;
    if (c.traced) {
      const double earlier = first.traced ? first.traced->share : 0;
      if (!first.traced || c.traced->weight_bytes > first.traced->weight_bytes) {
        first.traced = c.traced;
      }
      first.traced->share = std::min(earlier + c.traced->share, 1.0);
    }
    if (first.calls > limit::calls) {
      block.node->refuse("the calls of {} add up to more than the limit of 2^53", c.id);
    }
  }
  if (c.calls) last_origins_[index] = origin;
  first.tolerance = stricter(first.tolerance, c.tolerance);
  append(first.tags, c.tags);
  append(first.backends, c.backends);
  merged_.insert(index);
}

std::vector<Case> Expansion::finish() && {
  for (const std::size_t index : merged_) {
    drop_repeats(cases_[index].tags, std::identity());
    drop_repeats(cases_[index].backends, label_of);
  }
  return std::move(cases_);
}

}  // namespace opbench::engine::spec

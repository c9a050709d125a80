// The op's reference is tried on inputs moved within their intervals: all together, for errors
// that share a cause, and at random, for independent roundings.
#include "kernels/fusion/probe.hpp"

#include <numeric>
#include <opbench/element.hpp>
#include <opbench/random.hpp>

#include "kernels/common/tensors.hpp"

namespace opbench::fusion {
namespace {

enum : int { lowest, highest, inward, outward, first_random };

/// Independent errors add up to about a normal one, whose deviation these trials estimate. By
/// Student's t, it exceeds 16 such estimates less than once in 10^10.
constexpr int random_trials = 17;
constexpr double deviations = 16;
/// Random moves are enlarged, so that rounding them to the dtype leaves them varied.
constexpr double gain = 2;
constexpr double operations_each = 512;

/// The sum of eight random bytes, with mean 0 and variance 1.
double near_normal(std::uint64_t bits) {
  constexpr std::uint64_t even = 0x00ff00ff00ff00ff;
  const std::uint64_t sum = ((bits & even) + ((bits >> 8) & even)) * 0x0001000100010001 >> 48;
  return (static_cast<double>(sum) - 1020) / 209.02;
}

double moved(Interval x, int trial, std::uint64_t seed, std::size_t position, bool floating) {
  if (x.is_point() || trial == lowest) return x.low;
  if (trial == highest) return x.high;
  if (trial == inward) return std::clamp(0.0, x.low, x.high);
  if (trial == outward) return -x.low > x.high ? x.low : x.high;
  if (!x.is_finite()) return NAN;
  const double move = near_normal(mix(seed, position));
  if (!floating) return move < 0 ? x.low : x.high;
  return std::midpoint(x.low, x.high) + (gain * move * (x.high - x.low) / 2);
}

/// From the interval's middle to where a moved number lands in the dtype.
double half_widths(Interval x, DType dtype, double number) {
  if (x.is_point() || !x.is_finite()) return 0;
  const long double landed = rounded(dtype, number);
  return static_cast<double>(((landed - x.low) + (landed - x.high)) / (x.high - x.low));
}

const Value* attribute_of(const Step& step, std::string_view name) {
  for (const auto& [key, value] : step.attributes) {
    if (key == name) return &value;
  }
  return nullptr;
}

/// For each dimension of input 0, the output's dimension that shares its index, or -1 where one
/// element may read all along it.
std::vector<int> shared_dimensions(const Step& step) {
  const int rank = std::ssize(step.inputs[0].geometry.shape);
  const int output_rank = std::ssize(step.outputs[0].geometry.shape);
  const auto rank_of = [&](std::size_t i) {
    const bool given =
        i < step.inputs.size() && (step.inputs[i].flags & OPBENCH_TENSOR_ABSENT) == 0;
    return given ? static_cast<int>(step.inputs[i].geometry.shape.size()) : 0;
  };
  std::vector<int> shared(rank, -1);
  const std::string_view op = step.name();
  if (op == "layer_norm" || op == "rms_norm") {
    const auto* shape = std::get_if<Shape>(attribute_of(step, "normalized_shape"));
    const int last = shape != nullptr ? std::ssize(*shape) : std::max(1, rank_of(1));
    std::iota(shared.begin(), shared.end() - last, 0);
  } else if ((op == "matmul" || op == "bmm" || op == "linear") && rank > 1 && rank_of(1) > 1) {
    std::iota(shared.begin(), shared.end() - 1, output_rank - rank);
  } else if (const Value* dim = attribute_of(step, "dim");
             dim != nullptr && step.inputs.size() == 1 && step.inputs[0].flags == 0) {
    Shape along;
    if (const auto* one = std::get_if<std::int64_t>(dim)) along = {*one};
    if (const auto* list = std::get_if<Shape>(dim)) along = *list;
    for (int d = 0, kept = 0; d < rank && !along.empty(); ++d) {
      if (std::ranges::count(along, d) == 0) shared[d] = output_rank == rank ? d : kept++;
    }
  }
  return shared;
}

/// Input 0 as rows, which are all that an element of the output reads of it.
class Rows {
 public:
  Rows(const Step& step, bool whole)
      : shape_(step.inputs[0].geometry.shape),
        shared_(whole ? std::vector(shape_.size(), -1) : shared_dimensions(step)),
        strides_(strides_for(shape_, Layout::contiguous)),
        output_strides_(strides_for(step.outputs[0].geometry.shape, Layout::contiguous)),
        row_strides_(shape_.size()) {
    for (std::size_t d = shape_.size(); d-- > 0;) {
      if (shared_[d] >= 0) continue;
      row_strides_[d] = size_;
      size_ *= shape_[d];
    }
  }

  std::int64_t size() const { return size_; }
  /// These make one row stand for the whole input.
  const Shape& strides() const { return row_strides_; }

  std::int64_t start_for(std::int64_t output_index) const {
    std::int64_t start = 0;
    for (std::size_t d = 0; d < shape_.size(); ++d) {
      if (shared_[d] < 0) continue;
      start += output_index / output_strides_[shared_[d]] % shape_[d] * strides_[d];
    }
    return start;
  }

  /// Where in its row the input's element of this index lies.
  std::int64_t position_of(std::int64_t index) const {
    std::int64_t position = 0;
    for (std::size_t d = 0; d < shape_.size(); ++d) {
      position += index / strides_[d] % shape_[d] * row_strides_[d];
    }
    return position;
  }

  /// The input's indices in each of these rows.
  Shape indices(Indices starts) const {
    Shape offsets(size_);
    for (std::size_t d = 0; d < shape_.size(); ++d) {
      for (std::int64_t i = 0; i < size_ && shared_[d] < 0; ++i) {
        offsets[i] += i / row_strides_[d] % shape_[d] * strides_[d];
      }
    }
    Shape all;
    all.reserve(starts.size() * offsets.size());
    for (const std::int64_t start : starts) {
      for (const std::int64_t offset : offsets) all.push_back(start + offset);
    }
    return all;
  }

 private:
  Shape shape_;
  std::vector<int> shared_;
  Shape strides_;
  Shape output_strides_;
  Shape row_strides_;
  std::int64_t size_ = 1;
};

constexpr std::int64_t most_probed_elements = 1 << 26;  // Each takes about 40 bytes.

bool is_computed(const Graph& graph, const Port& port) {
  const Node::Type type = graph.nodes[port.node].type;
  return type == Node::Type::result || type == Node::Type::number;
}

/// Beyond its domain an op may overflow or underflow on the way. The largest value decides.
bool is_within(const Port& port, std::span<const Interval> values) {
  double largest = 0;
  for (const Interval value : values) {
    if (value.is_finite()) largest = std::max({largest, -value.low, value.high});
  }
  return !port.domain || largest == 0 ||
         (largest >= port.domain->least && largest <= port.domain->high);
}

/// A softmax is greatest where its own input is high and all others are low, and least in the
/// opposite case. Both follow from the first two trials, since the shares' sum is known there.
void move_own_back(bool logarithmic, int trial, Interval own, opbench_expected& y) {
  if (own.is_point()) return;
  const long double shift = (trial == lowest ? 1.0L : -1.0L) * (own.high - own.low);
  y.value = logarithmic ? y.value + shift : y.value * std::exp(shift);
  if (!logarithmic) y.scale *= static_cast<double>(std::exp(shift));
}

/// What the trials have shown of one element. In a norm, most of its error comes from
/// the input's element of its own index. That part is bounded, so it is fitted and counted once.
struct Tally {
  Interval together{};
  long double centre = 0;
  long double squares = 0;
  long double products = 0;
  double own_squares = 0;

  /// `own` is how far that input element was moved, in half-widths of its interval.
  void add(const Step& step, int trial, const opbench_expected& y, double own) {
    if (trial >= first_random) {
      squares += (y.value - centre) * (y.value - centre);
      products += (y.value - centre) * own;
      own_squares += own * own;
      return;
    }
    together = trial == lowest ? admitted(step, y) : hull(together, admitted(step, y));
    if (trial <= highest) centre += y.value / 2;
  }

  Interval result(DType dtype) const {
    if (squares == 0 || (together.is_point() && !together.is_finite())) return together;
    if (!std::isfinite(squares)) return anything;
    const long double slope = own_squares > 0 ? products / own_squares : 0;
    const long double variance = std::max(squares - (slope * products), 0.0L) / (random_trials - 1);
    const long double reach = std::abs(slope) + (deviations / gain * std::sqrt(variance));
    return {enclose(dtype, together.low - reach).low, enclose(dtype, together.high + reach).high};
  }
};

}  // namespace

std::vector<Interval> probe(const Graph& graph, const Step& step, const Problem& parent,
                            Indices indices, const Lookup& look_up) {
  const Rows rows(step, !is_computed(graph, step.inputs[0]));
  std::vector<std::pair<std::int64_t, std::size_t>> order(indices.size());
  for (std::size_t i = 0; i < indices.size(); ++i) order[i] = {rows.start_for(indices[i]), i};
  if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
  Shape by_row;
  Shape starts;
  std::vector<std::size_t> firsts;
  for (const auto& [start, position] : order) {
    if (starts.empty() || start != starts.back()) {
      starts.push_back(start);
      firsts.push_back(by_row.size());
    }
    by_row.push_back(indices[position]);
  }
  firsts.push_back(by_row.size());

  Step local = step;
  std::vector<std::vector<Interval>> inputs(step.inputs.size());
  bool exact = true;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (!is_computed(graph, step.inputs[k])) continue;
    Geometry& geometry = local.inputs[k].geometry;
    geometry.strides = k == 0 ? rows.strides() : strides_for(geometry.shape, Layout::contiguous);
    Shape wanted = k == 0 ? rows.indices(starts) : Shape(geometry.elements());
    if (k > 0) std::iota(wanted.begin(), wanted.end(), 0);
    inputs[k] = look_up(step.inputs[k].node, wanted);
    exact = exact && std::ranges::all_of(inputs[k], &Interval::is_point);
  }

  std::vector<std::size_t> own;  // For each result, its element among input 0's.
  if (!exact && !inputs[0].empty() &&
      step.inputs[0].geometry.shape == step.outputs[0].geometry.shape) {
    for (std::size_t i = 0, row = 0; i < by_row.size(); ++i) {
      if (i == firsts[row + 1]) ++row;
      own.push_back((row * rows.size()) + rows.position_of(by_row[i]));
    }
  }
  std::vector<double> own_moves(indices.size());
  const auto narrow = [](Interval x) { return x.is_point() || x.high - x.low < 64; };
  const bool logarithmic = step.name() == "log_softmax";
  const bool softmax = (logarithmic || step.name() == "softmax") && !own.empty() &&
                       std::ranges::all_of(inputs[0], narrow);
  const int trials = exact ? 1 : softmax ? highest + 1 : first_random + random_trials;

  Subproblem problem = local.subproblem(parent);
  std::vector<Tally> tallies(indices.size());
  std::vector<opbench_expected> expected(indices.size());
  std::vector<std::vector<std::byte>> data(inputs.size());
  std::vector<double> numbers;
  for (int trial = 0; trial < trials; ++trial) {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const Node& node = graph.nodes[step.inputs[k].node];
      const bool floating = floats.contains(node.geometry.dtype);
      const std::uint64_t seed = mix(trial, k);
      numbers.resize(inputs[k].size());
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        numbers[i] = moved(inputs[k][i], trial, seed, i, floating);
      }
      for (std::size_t i = 0; k == 0 && i < own.size(); ++i) {
        own_moves[i] = half_widths(inputs[0][own[i]], node.geometry.dtype, numbers[own[i]]);
      }
      data[k] = stored(node.geometry.dtype, numbers);
      problem.aim_input(k, node.type == Node::Type::input ? address_of(parent.input(node.index))
                                                          : data[k].data());
    }
    const std::size_t row_bytes = rows.size() * size_of(step.inputs[0].geometry.dtype);
    for (std::size_t row = 0; row < starts.size(); ++row) {
      if (row > 0) problem.aim_input(0, data[0].data() + (row * row_bytes));
      const std::size_t count = firsts[row + 1] - firsts[row];
      call_reference(step, problem, Indices(by_row).subspan(firsts[row], count),
                     std::span(expected).subspan(firsts[row], count));
    }
    for (std::size_t i = 0; i < tallies.size(); ++i) {
      if (softmax) move_own_back(logarithmic, trial, inputs[0][own[i]], expected[i]);
      tallies[i].add(step, trial, expected[i], own_moves[i]);
    }
  }

  std::vector<Interval> results(indices.size());
  bool all_within = true;
  for (std::size_t k = 1; k < inputs.size(); ++k)
    all_within &= is_within(step.inputs[k], inputs[k]);
  for (std::size_t row = 0; row < starts.size(); ++row) {
    const auto size = static_cast<std::size_t>(inputs[0].empty() ? 0 : rows.size());
    const bool within =
        all_within && is_within(step.inputs[0], std::span(inputs[0]).subspan(row * size, size));
    for (std::size_t i = firsts[row]; i < firsts[row + 1]; ++i) {
      results[order[i].second] =
          within ? tallies[i].result(step.outputs[0].geometry.dtype) : anything;
    }
  }
  return results;
}

double least_probe(const Graph& graph, const Step& step) {
  double operations = step.figures.least_reference;
  for (std::size_t k = 0; k < step.inputs.size(); ++k) {
    if (graph.nodes[step.inputs[k].node].type != Node::Type::result) continue;
    const auto elements = k == 0 ? Rows(step, false).size() : step.inputs[k].geometry.elements();
    if (elements > most_probed_elements) {
      throw Unsupported("checking " + std::string(step.name()) + " needs " +
                        std::to_string(elements) +
                        " computed elements at once, and the limit is 2^26; make the case smaller");
    }
    operations += operations_each * static_cast<double>(elements);
  }
  return operations;
}

}  // namespace opbench::fusion

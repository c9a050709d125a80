#include "engine/verify/comparison.hpp"

#include <fmt/format.h>

#include <cfloat>

#include "engine/verify/element.hpp"
#include "engine/verify/sensitivity.hpp"

namespace opbench::engine {
namespace {

/// In units of `ulp`. NaN must meet NaN; an infinity counts as the first power of two that
/// overflows.
double float_error(const FloatFormat& format, long double actual, long double wanted, double ulp) {
  if (!std::isfinite(static_cast<double>(actual - wanted))) [[unlikely]] {
    if (std::isnan(actual) || std::isnan(wanted)) {
      return std::isnan(actual) && std::isnan(wanted) ? 0 : INFINITY;
    }
    if (std::isinf(wanted)) return actual == wanted ? 0 : INFINITY;
    const long double overflow = std::ldexp(1.0L, format.max_exponent);
    actual = std::clamp(actual, -overflow, overflow);
    wanted = std::clamp(wanted, -overflow, overflow);
  }
  return static_cast<double>(std::abs(actual - wanted)) / ulp;
}

/// Whether the answer is no normal number, or nearly none, and the kernel's is of its kind. Near is
/// a factor of 16, in the type that kernels compute in: an exponential's argument is often clamped
/// a little early.
bool is_at_edge(DType dtype, long double actual, long double expected) {
  constexpr double near = 16;
  if (!std::isfinite(expected)) return true;
  const FloatFormat own = format_of(dtype);
  const FloatFormat working = format_of(dtype == f64 ? f64 : f32);
  if (std::abs(expected) > std::min(own.greatest(), working.greatest() / near)) {
    return std::isnan(actual) || (actual * expected > 0 && std::abs(actual) >= own.greatest() / near);
  }
  const double least = std::max(expected == 0 ? 0 : own.least(), near * working.least());
  return std::abs(expected) < least && std::abs(actual) <= least;
}

/// An answer is right in kind while it keeps a third of the dtype's digits.
double gross_share(DType dtype) { return std::exp2(-format_of(dtype).digits / 3.0); }

std::vector<std::pair<std::string, double>> inputs_at(const opbench_problem& call,
                                                      std::size_t output, std::int64_t index) {
  constexpr std::size_t most = 4;
  const Tensor result(call.outputs[output]);
  std::vector<std::pair<std::string, double>> values;
  for (std::size_t i = 0; i < call.input_count && values.size() < most; ++i) {
    const Tensor input(call.inputs[i]);
    const bool anothers = Tensor(call.inputs[0]).in_list() && i % call.output_count != output;
    if (anothers || !std::ranges::equal(input.shape(), result.shape())) continue;
    values.emplace_back(fmt::format("input {}", i), static_cast<double>(input.at(index)));
  }
  return values;
}

}  // namespace

Comparison::Comparison(const Work& work, const opbench_problem& call, const Scrutiny& scrutiny)
    : work_(&work),
      call_(&call),
      scrutiny_(scrutiny),
      tolerance_(work.tolerance.value_or(Tolerance())),
      check_{.bound = scrutiny.exact_sums ? work.sum_bound : work.bound, .unit = "ulp"},
      answers_(call.output_count) {}

void Comparison::add(std::size_t output, std::span<const std::int64_t> indices) {
  indices_ = indices;
  leeway_.clear();
  evaluate_reference(*work_, *call_, output, indices, expected_);
  const Tensor tensor(call_->outputs[output]);
  with_type(tensor.dtype() == boolean ? u8 : tensor.dtype(), [&]<class T>(T) {
    const T* data = static_cast<const T*>(tensor.raw().dl.data);
    for (std::size_t i = 0; i < indices.size(); ++i) judge(output, i, data[tensor.offset(indices[i])]);
  });
  check_.elements += std::ssize(indices);
}

template <class T>
void Comparison::judge(std::size_t output, std::size_t i, T element) {
  Miss found{output, indices_[i], expected_[i].value, widen(element), 0};
  if constexpr (std::is_integral_v<T>) {
    found.error = found.gap();
    // What the dtype cannot hold proves nothing.
    if (scrutiny_.hard && widen(narrow<T>(found.expected)) != found.expected) return;
  } else {
    constexpr FloatFormat format = format_of(dtype_of<T>);
    static const double greatest = format.greatest();
    const bool unwritten =
        std::isnan(found.actual) && poisoned(Tensor(call_->outputs[output]), found.index);
    // Terms that the dtype cannot hold may overflow on the way.
    const double most_terms = scrutiny_.hard ? greatest : DBL_MAX;
    if (expected_[i].scale > most_terms && !unwritten) return;
    if (check_.bound == 0) found.expected = widen(narrow<T>(found.expected));
    const double scale = check_.bound == 0 || scrutiny_.exact_sums ? 0 : expected_[i].scale;
    const double size = std::abs(static_cast<double>(found.expected));
    const double ulp = format.ulp(std::max(size, scale));
    found.error = unwritten ? INFINITY : float_error(format, found.actual, found.expected, ulp);
    if (size > 0 && size < INFINITY) note_answer(output, size, ulp);
  }
  const bool right = found.error <= (std::is_integral_v<T> ? 0 : check_.bound);
  if (!right && is_excused(found, i)) [[unlikely]] {
    if (scrutiny_.hard) return;
  } else if (!right) {
    check_.max_error = std::max(check_.max_error, found.error);
    note_miss(found);
  }
  check_.max_error = std::max(check_.max_error, found.error);
}

void Comparison::note_answer(std::size_t output, double size, double ulp) {
  Answers& answers = answers_[output];
  const double allowed = std::max(std::max(check_.bound, tolerance_.ulp) * ulp,
                                  tolerance_.abs + (tolerance_.rel * size));
  ++answers.count;
  answers.exponents += static_cast<std::int64_t>(std::bit_cast<std::uint64_t>(size) >> 52) - 1023;
  answers.bitten += 8 * allowed <= size ? 1 : 0;
  largest_ = std::max(largest_, size);
}

bool Comparison::is_excused(const Miss& miss, std::size_t i) {
  const Tensor tensor(call_->outputs[miss.output]);
  const bool finite = std::isfinite(miss.error);
  if (finite && (miss.error <= tolerance_.ulp ||
                 miss.gap() <= tolerance_.abs + (tolerance_.rel * std::abs(miss.expected)))) {
    return true;
  }
  if (!scrutiny_.hard || !floats.contains(tensor.dtype()) || poisoned(tensor, miss.index)) {
    return false;
  }
  if (finite && work_->op->from_plugin && check_.bound > 0) {
    if (leeway_.empty()) leeway_ = leeway_of(*work_, *call_, miss.output, indices_, expected_);
    if (miss.gap() <= leeway_[i]) return true;
  }
  if (!scrutiny_.excuses_edges || !is_at_edge(tensor.dtype(), miss.actual, miss.expected)) {
    return false;
  }
  if (!scrutiny_.tally->at_edge) scrutiny_.tally->at_edge = fault_of(miss);
  return true;
}

void Comparison::note_miss(const Miss& miss) {
  const Tensor tensor(call_->outputs[miss.output]);
  if (!floats.contains(tensor.dtype()) || !std::isfinite(miss.error) || !std::isfinite(miss.gap())) {
    throw fault_of(first_gross_.value_or(miss));
  }
  if (!first_) first_ = miss;
  shortfall_.ulp = std::max(shortfall_.ulp, miss.error);
  shortfall_.abs = std::max(shortfall_.abs, miss.gap());
  if (miss.gap() <= gross_share(tensor.dtype()) * std::abs(miss.expected)) return;
  Answers& answers = answers_[miss.output];
  if (!first_gross_) first_gross_ = miss;
  answers.gross_gap = std::max(answers.gross_gap, miss.gap());
  // Where terms cancel, the bound's own scale is the measure.
  if (miss.error > std::ldexp(gross_share(tensor.dtype()), format_of(tensor.dtype()).digits - 1)) {
    shortfall_.ulp = INFINITY;
  }
}

Fault Comparison::fault_of(const Miss& miss) const {
  const Tensor tensor(call_->outputs[miss.output]);
  Check check = check_;
  check.first_bad = {fmt::format("output {}", miss.output), miss.index,
                     static_cast<double>(miss.expected), static_cast<double>(miss.actual),
                     inputs_at(*call_, miss.output, miss.index)};
  std::string why = "is wrong";
  if (poisoned(tensor, miss.index)) {
    why = "was not written, or was read first: outputs start as poison, not as zeros";
  } else if (floats.contains(tensor.dtype()) && std::isfinite(miss.error)) {
    why = fmt::format("is off by {:.3g} ulp, and {:.3g} is allowed", miss.error, check_.bound);
  }
  return {Status::wrong, fmt::format("an element of output {} {}", miss.output, why), check};
}

Check Comparison::finish() {
  bool garbage = false;
  Tally unused;
  Tally& tally = scrutiny_.tally != nullptr ? *scrutiny_.tally : unused;
  tally.bites.resize(answers_.size());
  tally.largest = largest_;
  for (std::size_t output = 0; output < answers_.size(); ++output) {
    const auto [count, exponents, bitten, gross_gap] = answers_[output];
    // An answer near 0 may lose its digits to an error that is slight beside the typical answer.
    const double typical = count == 0 ? 0 : std::exp2(static_cast<double>(exponents) / count);
    garbage |= gross_gap > gross_share(Tensor(call_->outputs[output]).dtype()) * typical;
    if (count == 0) continue;
    tally.bites[output] = std::max(tally.bites[output], 4 * bitten >= count ? Tally::Bite::once
                                                                           : Tally::Bite::never);
  }
  if (!first_) return check_;
  Fault fault = fault_of(garbage ? *first_gross_ : *first_);
  if (!garbage) fault.shortfall = shortfall_;
  throw fault;
}

}  // namespace opbench::engine

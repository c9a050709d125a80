#include "engine/verify/comparator.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <opbench/element.hpp>

#include "engine/verify/derived.hpp"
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
    return std::isnan(actual) ||
           (actual * expected > 0 && std::abs(actual) >= own.greatest() / near);
  }
  const double least = std::max(expected == 0 ? 0 : own.least(), near * working.least());
  return std::abs(expected) < least && std::abs(actual) <= least;
}

std::vector<std::pair<std::string, double>> inputs_at(const Work& work, const opbench_problem& call,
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
  // In a product, or among several operands, the elements in its place have little to do with it.
  if (!work.has(OPBENCH_OP_ELEMENTWISE) && (work.sum_terms > 0 || values.size() > 1))
    values.clear();
  return values;
}

}  // namespace

double gross_share(DType dtype) { return std::exp2(-format_of(dtype).digits / 3.0); }

Comparator::Comparator(const Work& work, const opbench_problem& call, const CompareOptions& options)
    : work_(&work),
      call_(&call),
      options_(options),
      tolerance_(work.tolerance.value_or(Tolerance())),
      check_{.bound = options.exact_sums ? work.sum_bound : work.bound,
             .unit = work.derived ? "derived" : "ulp"},
      answers_(call.output_count),
      gross_gaps_(call.output_count) {
  if (work.derived) work.derived->load(call);
}

void Comparator::add(std::size_t output, std::span<const std::int64_t> indices) {
  indices_ = indices;
  leeway_.clear();
  evaluate_reference(*work_, *call_, output, indices, expected_);
  const Tensor tensor(call_->outputs[output]);
  with_any_type(tensor.dtype() == boolean ? u8 : tensor.dtype(), [&]<class T>(T) {
    const T* data = static_cast<const T*>(tensor.raw().dl.data);
    Answers answers = answers_[output];
    double worst = 0;
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const T element = data[tensor.offset(indices[i])];
      const double error = error_of(element, expected_[i], answers);
      if (error <= (std::is_integral_v<T> ? 0 : check_.bound)) [[likely]] {
        worst = std::max(worst, error);
      } else {
        look_closer(output, i, element);
      }
    }
    answers_[output] = answers;
    check_.max_error = std::max(check_.max_error, worst);
  });
  check_.elements += std::ssize(indices);
}

template <class T>
auto Comparator::wanted(const opbench_expected& expected) const {
  // Arithmetic on a long double is slow, and only f64 needs it.
  using Wide = std::conditional_t<std::is_same_v<T, double>, long double, double>;
  const auto value = static_cast<Wide>(expected.value);
  return check_.bound == 0 ? static_cast<Wide>(widen(narrow<T>(value))) : value;
}

template <class T>
double Comparator::ulp_of(double size, const opbench_expected& expected) const {
  const double scale = check_.bound == 0 || options_.exact_sums ? 0 : expected.scale;
  return format_of(dtype_of<T>).ulp(std::max(size, scale));
}

/// Right only where both numbers are finite, and otherwise NaN or infinite.
template <class T>
double Comparator::error_of(T element, const opbench_expected& expected, Answers& answers) const {
  if constexpr (std::is_integral_v<T>) {
    return widen(element) == expected.value ? 0 : INFINITY;
  } else {
    const auto value = wanted<T>(expected);
    const double size = std::abs(static_cast<double>(value));
    const double ulp = ulp_of<T>(size, expected);
    if (size > 0 && size < INFINITY && expected.scale < INFINITY) {
      const double allowed = std::max(std::max(check_.bound, tolerance_.ulp) * ulp,
                                      tolerance_.abs + (tolerance_.rel * size));
      ++answers.count;
      answers.exponents +=
          static_cast<std::int64_t>(std::bit_cast<std::uint64_t>(size) >> 52) - 1023;
      answers.bitten |= 8 * allowed <= size;
      answers.largest = std::max(answers.largest, size);
    }
    return static_cast<double>(std::abs(static_cast<decltype(value)>(widen(element)) - value)) /
           ulp;
  }
}

template <class T>
void Comparator::look_closer(std::size_t output, std::size_t i, T element) {
  const opbench_expected& expected = expected_[i];
  Miss miss{output, indices_[i], expected.value, widen(element), 0};
  if constexpr (std::is_integral_v<T>) {
    miss.error = miss.gap();
    // What the dtype cannot hold proves nothing.
    if (options_.hard && widen(narrow<T>(miss.expected)) != miss.expected) return;
    if (derived_leeway(miss, 0) > 0) return;
  } else if (sizeof(T) > 1 && poisoned(Tensor(call_->outputs[output]), miss.index)) {
    miss.error = INFINITY;
  } else {
    constexpr FloatFormat format = format_of(dtype_of<T>);
    // Terms that the dtype cannot hold may overflow on the way.
    if (expected.scale > (options_.hard ? format.greatest() : DBL_MAX)) return;
    if (check_.bound == 0) miss.expected = wanted<T>(expected);
    const double ulp = ulp_of<T>(std::abs(static_cast<double>(miss.expected)), expected);
    miss.error = float_error(format, miss.actual, miss.expected, ulp);
    if (miss.error <= check_.bound) return;
    if (const double leeway = derived_leeway(miss, ulp); leeway > 0) {
      if (leeway == INFINITY) return;
      miss.error = float_error(format, miss.actual, miss.expected, ulp + (leeway / check_.bound));
    }
    if (miss.error <= check_.bound) {
      check_.max_error = std::max(check_.max_error, miss.error);
      return;
    }
  }
  const bool excused = is_excused(miss, i);
  if (!excused || !options_.hard) check_.max_error = std::max(check_.max_error, miss.error);
  if (!excused) note_miss(miss);
}

bool Comparator::is_tolerated(const Miss& miss) const {
  return std::isfinite(miss.error) &&
         (miss.error <= tolerance_.ulp ||
          miss.gap() <= tolerance_.abs + (tolerance_.rel * std::abs(miss.expected)));
}

/// The unit of a derived bound is an ulp, widened until the bound holds this much more.
double Comparator::derived_leeway(const Miss& miss, double ulp) const {
  constexpr double rounding = 1 + 0x1p-30;
  if (!work_->derived || is_tolerated(miss)) return 0;
  const double units = std::max(check_.bound, tolerance_.ulp);
  const double needed = (rounding * miss.gap() * check_.bound / units) - (check_.bound * ulp);
  return work_->derived->leeway(miss.output, miss.index, std::isfinite(needed) ? needed : INFINITY,
                                options_.hard);
}

bool Comparator::is_excused(const Miss& miss, std::size_t i) {
  const Tensor tensor(call_->outputs[miss.output]);
  if (is_tolerated(miss)) return true;
  if (!options_.hard || !is_floating(tensor.dtype()) || poisoned(tensor, miss.index)) {
    return false;
  }
  if (std::isfinite(miss.error) && work_->op->from_plugin && !work_->derived && check_.bound > 0) {
    if (leeway_.empty()) leeway_ = leeway_of(*work_, *call_, miss.output, indices_, expected_);
    if (miss.gap() <= leeway_[i]) return true;
  }
  if (!options_.excuses_edges || !is_at_edge(tensor.dtype(), miss.actual, miss.expected)) {
    return false;
  }
  if (!options_.tally->at_edge) options_.tally->at_edge = fault_of(miss);
  return true;
}

void Comparator::note_miss(const Miss& miss) {
  const Tensor tensor(call_->outputs[miss.output]);
  const bool exact = work_->bound == 0 || !is_floating(tensor.dtype());
  if (exact || !std::isfinite(miss.error) || !std::isfinite(miss.gap())) {
    throw fault_of(first_gross_.value_or(miss));
  }
  if (!first_) first_ = miss;
  shortfall_.ulp = std::max(shortfall_.ulp, miss.error);
  shortfall_.abs = std::max(shortfall_.abs, miss.gap());
  if (miss.gap() <= gross_share(tensor.dtype()) * std::abs(miss.expected)) return;
  // Where terms cancel, the bound's own scale is the measure, if the dtype has digits to spare and
  // the answer keeps one.
  const bool slight = size_of(tensor.dtype()) >= 4 && miss.error <= 1024 * check_.bound;
  if (slight && 2 * miss.gap() < std::abs(miss.expected)) return;
  if (!first_gross_) first_gross_ = miss;
  gross_gaps_[miss.output] = std::max(gross_gaps_[miss.output], miss.gap());
  if (!slight) shortfall_.ulp = INFINITY;
}

Fault Comparator::fault_of(const Miss& miss) const {
  const Tensor tensor(call_->outputs[miss.output]);
  Check check = check_;
  check.first_bad = {fmt::format("output {}", miss.output), miss.index,
                     static_cast<double>(miss.expected), static_cast<double>(miss.actual),
                     inputs_at(*work_, *call_, miss.output, miss.index)};
  std::string why = "is wrong";
  if (poisoned(tensor, miss.index)) {
    why = "was not written, or was read first: outputs start as poison, not as zeros";
  } else if (is_floating(tensor.dtype()) && std::isfinite(miss.error)) {
    const double allowed = std::max(check_.bound, tolerance_.ulp);
    why = work_->derived
              ? fmt::format("is off by {:.3g} times its derived bound", miss.error / allowed)
              : fmt::format("is off by {:.3g} ulp, and {:.3g} is allowed", miss.error, allowed);
  }
  return {Status::wrong, fmt::format("an element of output {} {}", miss.output, why), check};
}

Check Comparator::finish() {
  bool garbage = false;
  Tally unused;
  Tally& tally = options_.tally != nullptr ? *options_.tally : unused;
  tally.bites.resize(answers_.size());
  tally.largest = 0;
  for (std::size_t output = 0; output < answers_.size(); ++output) {
    const auto [count, exponents, bitten, largest] = answers_[output];
    tally.largest = std::max(tally.largest, largest);
    // An answer near 0 may lose its digits to an error that is slight beside the typical answer.
    const double typical = count == 0 ? 0 : std::exp2(static_cast<double>(exponents) / count);
    garbage |= gross_gaps_[output] > gross_share(Tensor(call_->outputs[output]).dtype()) * typical;
    if (count == 0) continue;
    tally.bites[output] =
        std::max(tally.bites[output], bitten ? Tally::Bite::once : Tally::Bite::never);
  }
  if (!first_) return check_;
  Fault fault = fault_of(garbage ? *first_gross_ : *first_);
  if (!garbage) fault.shortfall = shortfall_;
  throw Fault(std::move(fault));
}

}  // namespace opbench::engine

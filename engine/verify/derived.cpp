#include "engine/verify/derived.hpp"

#include <chrono>
#include <cstring>
#include <opbench/element.hpp>

#include "engine/core/random.hpp"
#include "engine/verify/compare.hpp"

namespace opbench::engine {
namespace {

/// Jitter is about four times as large as rounding. The largest of this many moves then falls short
/// of an honest error for about one element in 10^9.
constexpr int most_trials = 48;
/// No move explains a NaN, unless it gives one too.
constexpr int trials_for_garbage = 8;
/// On usual values the function's own loss counts up to this many times what jitter does. Or a
/// faulty function would excuse itself.
constexpr double loss_cap = 16;
/// Far enough for the function's roundings to be new ones, and near enough to be of their size.
constexpr double nearby = 0x1p-6;

double distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a - b) ? std::abs(a - b) : INFINITY;
}

/// Multiplies each element by a factor near 1.
void displace(std::byte* memory, const Geometry& geometry, std::uint64_t seed) {
  if (!is_floating(geometry.dtype)) return;
  Random random(seed);
  with_any_type(geometry.dtype, [&]<class T>(T) {
    for (T& x : std::span(reinterpret_cast<T*>(memory), geometry.span_bytes() / sizeof(T))) {
      x = narrow<T>(static_cast<double>(widen(x)) * (1 + (nearby * ((2 * random.unit()) - 1))));
    }
  });
}

}  // namespace

std::vector<double> values_of(const opbench_tensor& result) {
  const auto dtype = static_cast<DType>(result.dtype);
  std::vector<double> values(static_cast<std::size_t>(result.elements));
  with_any_type(dtype == boolean ? u8 : dtype, [&]<class T>(T) {
    const T* data = static_cast<const T*>(result.dl.data);
    std::transform(data, data + values.size(), values.begin(),
                   [](T x) { return static_cast<double>(widen(x)); });
  });
  return values;
}

DerivedReference::DerivedReference(Signature signature, std::unique_ptr<Function> function,
                                   std::vector<bool> meaningful, double bound)
    : signature_(std::move(signature)),
      function_(std::move(function)),
      meaningful_(std::move(meaningful)),
      bound_(bound),
      outputs_(signature_.outputs.size()) {}

std::vector<opbench_tensor> DerivedReference::evaluate(Precision precision, std::uint64_t seed) {
  try {
    return function_->evaluate({precision, seed, arbitrary_});
  } catch (const Fault& fault) {
    throw ReferenceFault(std::string("the op's reference failed: ") + fault.what());
  }
}

void DerivedReference::load(const opbench_problem& call) {
  loaded_ = loaded_ && arbitrary_ == (call.arbitrary_values != 0);
  arbitrary_ = call.arbitrary_values != 0;
  for (std::size_t i = 0; i < call.input_count; ++i) {
    const std::size_t bytes = signature_.inputs[i].geometry.span_bytes();
    loaded_ = loaded_ && std::memcmp(function_->input(i), call.inputs[i].dl.data, bytes) == 0;
    if (!loaded_) std::memcpy(function_->input(i), call.inputs[i].dl.data, bytes);
  }
  if (loaded_) return;
  const auto start = std::chrono::steady_clock::now();
  const std::vector<opbench_tensor> results = evaluate(Precision::wide);
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  cost_ns_ = cost_ns_ > 0 ? std::min(cost_ns_, took.count()) : took.count();
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    Output& output = outputs_[k];
    output.wide = values_of(results[k]);
    output.whole.clear();
    if (results[k].dtype == OPBENCH_I64) {
      const auto* whole = static_cast<const std::int64_t*>(results[k].dl.data);
      output.whole.assign(whole, whole + results[k].elements);
    }
  }
  loaded_ = true;
  has_own_loss_ = false;
  trials_ = 0;
}

bool DerivedReference::takes(const opbench_problem& call) {
  try {
    load(call);
    add_own_loss();
    return true;
  } catch (const ReferenceFault&) {
    return false;
  }
}

long double DerivedReference::expected(std::size_t output, std::int64_t index) const {
  const Output& one = outputs_[output];
  const auto i = static_cast<std::size_t>(index);
  return one.whole.empty() ? one.wide[i] : static_cast<long double>(one.whole[i]);
}

void DerivedReference::add_own_loss() {
  if (has_own_loss_) return;
  const std::vector<opbench_tensor> results = evaluate(Precision::as_given);
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    Output& output = outputs_[k];
    output.losses = values_of(results[k]);
    std::ranges::transform(output.losses, output.wide, output.losses.begin(), distance);
    output.moves.assign(output.wide.size(), 0);
    output.typical_move = 0;
  }
  has_own_loss_ = true;
}

void DerivedReference::add_moves() {
  const std::vector<opbench_tensor> results =
      evaluate(Precision::jittered, static_cast<std::uint64_t>(trials_));
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    Output& output = outputs_[k];
    const std::vector<double> moved = values_of(results[k]);
    double total = 0;
    for (std::size_t i = 0; i < moved.size(); ++i) {
      const double move = distance(moved[i], output.wide[i]);
      output.moves[i] = std::max(output.moves[i], move);
      if (move < INFINITY) total += move;
    }
    output.typical_move =
        std::max(output.typical_move, total / std::max(static_cast<double>(moved.size()), 1.0));
  }
}

/// Where terms cancel inside the function, its loss on one element may be small by luck.
void DerivedReference::add_nearby_loss() {
  std::vector<std::vector<std::byte>> kept;
  for (std::size_t i = 0; i < signature_.inputs.size(); ++i) {
    const Geometry& geometry = signature_.inputs[i].geometry;
    kept.emplace_back(function_->input(i), function_->input(i) + geometry.span_bytes());
    displace(function_->input(i), geometry, mix(static_cast<std::uint64_t>(trials_), i));
  }
  const auto put_back = [&] {
    for (std::size_t i = 0; i < kept.size(); ++i) std::ranges::copy(kept[i], function_->input(i));
  };
  std::vector<std::vector<double>> wide;
  std::vector<std::vector<double>> own;
  try {
    for (const auto& result : evaluate(Precision::wide)) wide.push_back(values_of(result));
    for (const auto& result : evaluate(Precision::as_given)) own.push_back(values_of(result));
  } catch (const ReferenceFault&) {
    put_back();
    throw;
  }
  put_back();
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    Output& output = outputs_[k];
    if (!is_floating(signature_.outputs[k].geometry.dtype)) continue;
    for (std::size_t i = 0; i < output.wide.size(); ++i) {
      // A far larger answer has a far larger loss, which says nothing of this one's.
      const double loss = distance(own[k][i], wide[k][i]);
      if (loss < INFINITY && std::abs(wide[k][i]) <= 4 * std::abs(output.wide[i])) {
        output.losses[i] = std::max(output.losses[i], loss);
      }
    }
  }
}

void DerivedReference::add_trial() {
  ++trials_;
  try {
    add_moves();
    if (trials_ > trials_for_garbage && trials_ % 4 == 0) add_nearby_loss();
  } catch (const ReferenceFault&) {  // NOLINT(bugprone-empty-catch): they left its domain.
  }
}

double DerivedReference::allowed(std::size_t output, std::int64_t index, bool hard) const {
  const Output& one = outputs_[output];
  const auto i = static_cast<std::size_t>(index);
  const DType dtype = signature_.outputs[output].geometry.dtype;
  // An index or a comparison that rounding can change has no one right value.
  if (!is_floating(dtype)) return one.moves[i] > 0 || (hard && one.losses[i] > 0) ? INFINITY : 0;
  const double ulp = format_of(dtype).ulp(std::abs(one.wide[i]));
  const double cap = hard ? INFINITY : loss_cap * (one.moves[i] + one.typical_move + ulp);
  // The last rounding is in the bound already, and in fp8 counting it again would hide a
  // truncation.
  const double loss = one.losses[i] - (fp8.contains(dtype) ? ulp / 2 : 0);
  return std::max(one.moves[i], std::min(2 * loss, cap));
}

double DerivedReference::leeway(std::size_t output, std::int64_t index, double needed, bool hard) {
  if (!meaningful_[output]) return INFINITY;
  add_own_loss();
  const int most = needed < INFINITY ? most_trials : trials_for_garbage;
  while (!(allowed(output, index, hard) >= needed) && trials_ < most) add_trial();
  return allowed(output, index, hard);
}

void DerivedReference::assess() {
  constexpr std::int64_t enough = 32;
  constexpr int trials = 3;
  constexpr double further_growth = 2;  // Of the largest move, from these trials to the last.
  if (std::ranges::any_of(outputs_, [](const Output& one) { return one.answers >= enough; }))
    return;
  add_own_loss();
  while (trials_ < trials) add_trial();
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    Output& output = outputs_[k];
    const DType dtype = signature_.outputs[k].geometry.dtype;
    for (std::size_t i = 0; i < output.wide.size() && meaningful_[k]; ++i) {
      const double size = std::abs(output.wide[i]);
      // What is 0 but for the rounding of f64, as a bias's gradient before a norm, has no digits.
      if (!(size > 0) || (output.moves[i] < INFINITY && size < 0x1p-20 * output.moves[i])) continue;
      const double least = is_floating(dtype) ? bound_ * format_of(dtype).ulp(size) : 0;
      const double more = allowed(k, static_cast<std::int64_t>(i), false);
      ++output.answers;
      output.bitten += 8 * (least + (further_growth * more)) <= size ? 1 : 0;
    }
  }
}

bool DerivedReference::is_weak() const {
  return std::ranges::any_of(outputs_,
                             [](const Output& one) { return 10 * one.bitten < one.answers; });
}

}  // namespace opbench::engine

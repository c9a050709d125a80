#include "engine/result/weigher.hpp"

#include <algorithm>
#include <cmath>

namespace opbench::engine {

void Weigher::add(const Result& like, double time_ns, double ratio,
                  std::optional<Interval> interval, bool measured, bool unchecked) {
  double weight = time_ns * static_cast<double>(like.calls.value_or(0));
  if (!(like.timing->time_ns > 0 && weight > 0 && ratio > 0 && std::isfinite(weight * ratio))) {
    return;
  }
  // A call that runs as it did in the model is no slower alone than there, under the profiler.
  // Without this room, a busy machine would fail the test.
  constexpr double far_slower = 1.5;
  const double in_trace = like.traced ? like.traced->share * like.traced->operator_ns : 0;
  if (measured && in_trace > 0 && weight > far_slower * in_trace) {
    slow_ns_ += weight;
    slow_traced_ns_ += in_trace;
  }
  // In a model, a small call takes several times as long as it does in a loop, since its code has
  // left the caches. That stays with any kernel, but one that replaces loose calls may save it all.
  const double cold = (traced_ns_ * share_of(like)) - weight;
  if (measured && cold > 0 && like.id.find("loose=true") != std::string::npos) {
    const auto with_cold = [&](double own, double kept) {
      return ((own * weight) + (kept * cold)) / (weight + cold);
    };
    if (interval) interval = {with_cold(interval->low, 0), with_cold(interval->high, 1)};
    ratio = with_cold(ratio, std::min(ratio, 1.0));
    weight += cold;
  }
  const Interval range =
      like.timing->interval_ns.value_or(Interval{like.timing->time_ns, like.timing->time_ns});
  const double scale = weight / like.timing->time_ns;
  terms_.push_back({{range.low * scale, range.high * scale}, interval.value_or(Interval{})});
  bounded_ = bounded_ && interval.has_value();
  weight_ += weight;
  sum_ += weight * ratio;
  measured_ += measured ? 1 : 0;
  measured_weight_ += measured ? weight : 0;
  unchecked_weight_ += unchecked ? weight : 0;
  traced_share_ += share_of(like);
  if (const auto name = like.params.find(traced_as); measured && name != like.params.end()) {
    const auto* text = std::get_if<std::string>(&name->second);
    if (text != nullptr) stand_ins_.insert(*text);
  }
}

void Weigher::add_paired(CaseResults c, const Result& r, const Result& to) {
  const bool unchecked = is_unchecked(r) || is_unchecked(to);
  if (&r == &to) return add(to, to.timing->time_ns, 1, Interval{1, 1}, false, unchecked);
  const Result& first =
      *std::ranges::find_if(c, [](const Result& e) { return e.timing.has_value(); });
  const auto over_first = [&](const Result& e) -> std::optional<Ratio> {
    if (&e == &first) return Ratio{.to = first.backend, .value = 1, .interval = Interval{1, 1}};
    return e.ratio && e.ratio->to == first.backend ? e.ratio : std::nullopt;
  };
  const auto above = over_first(r);
  const auto below = over_first(to);
  if (!above || !below) return;
  std::optional<Interval> interval;
  if (above->interval && below->interval) {
    interval = {above->interval->low / below->interval->high,
                above->interval->high / below->interval->low};
  }
  add(to, to.timing->time_ns, above->value / below->value, interval, true, unchecked);
}

std::optional<WeightedRatio> Weigher::finish(const std::string& to, double precision) const {
  if (measured_ == 0) return {};
  WeightedRatio ratio{.to = to,
                      .value = sum_ / weight_,
                      .cases = terms_.size(),
                      .measured = measured_,
                      .unchecked = unchecked_weight_ / weight_,
                      .traced_share = traced_share_,
                      .stand_ins = stand_ins_};
  if (slow_ns_ > 0.1 * measured_weight_) ratio.over_trace = slow_ns_ / slow_traced_ns_;
  ratio.of_trace = traced_ns_ > 0;
  // The rest of a trace's time stays as it is.
  const auto diluted = [part = weight_ / std::max(weight_, traced_ns_)](double value) {
    return 1 + (part * (value - 1));
  };
  if (bounded_) {
    const Interval own{extreme(&Interval::low, ratio.value), extreme(&Interval::high, ratio.value)};
    if (std::abs(ratio.value - 1) > least_difference(precision) * measured_weight_ / weight_) {
      if (own.high < 1) ratio.verdict = Verdict::faster;
      if (own.low > 1) ratio.verdict = Verdict::slower;
    }
    ratio.interval = {diluted(own.low), diluted(own.high)};
  }
  ratio.value = diluted(ratio.value);
  return ratio;
}

/// The mean of the ratios' ends, with the weights that push it furthest that way. Dinkelbach's
/// method finds them in a few steps.
double Weigher::extreme(double Interval::* end, double mean) const {
  constexpr int steps = 20;
  for (int step = 0; step < steps; ++step) {
    double weights = 0;
    double sum = 0;
    for (const Term& term : terms_) {
      const bool pushes = (term.ratio.*end > mean) == (end == &Interval::high);
      const double weight = pushes ? term.weight.high : term.weight.low;
      weights += weight;
      sum += weight * term.ratio.*end;
    }
    mean = sum / weights;
  }
  return mean;
}

}  // namespace opbench::engine

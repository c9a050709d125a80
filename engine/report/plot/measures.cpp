#include "engine/report/plot/measures.hpp"

#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"

namespace opbench::engine::plot {
namespace {

constexpr std::array<Measure, 5> measures{{
    {Measure::Kind::time, "time", "time", "Time of a call", false, 12, "no time"},
    {Measure::Kind::gflops, "gflops", "throughput", "GFLOP/s", true, 50, "no count of operations"},
    {Measure::Kind::gbps, "gbps", "bandwidth", "GB/s", true, 50, "no count of bytes"},
    {Measure::Kind::ratio, "ratio", "time ratio", "Time over that of", false, 1, "no paired ratio"},
    {Measure::Kind::speedup, "speedup", "speed-up", "Speed-up over one thread", true, 1000,
     "no time on one thread"},
}};

bool is_drawable(double x) { return x > 1e-30 && x < 1e30; }

std::optional<Reading> checked(double value, std::optional<Interval> interval) {
  if (!is_drawable(value)) return {};
  if (interval && !(is_drawable(interval->low) && is_drawable(interval->high))) interval.reset();
  return Reading{value, interval};
}

std::optional<Reading> time_of(const Result* r) {
  if (r == nullptr || r->status != Status::ok || !r->timing) return {};
  return checked(r->timing->time_ns, r->timing->interval_ns);
}

std::optional<Reading> rate_of(double work, const Reading& time) {
  std::optional<Interval> interval;
  if (time.interval) interval = Interval{work / time.interval->high, work / time.interval->low};
  return checked(work / time.value, interval);
}

/// The two times were measured apart, so their errors add in quadrature.
std::optional<Reading> speedup_of(const Entry& entry, const Reading& time) {
  const std::optional<Reading> serial = time_of(entry.serial);
  if (!serial) return {};
  const double value = serial->value / time.value;
  if (entry.id.threads == 1 || !serial->interval || !time.interval) return checked(value, {});
  const auto factor = [&](double serial_end, double own_end) {
    return std::exp(
        std::hypot(std::log(serial_end / serial->value), std::log(own_end / time.value)));
  };
  return checked(value, Interval{value / factor(serial->interval->low, time.interval->high),
                                 value * factor(serial->interval->high, time.interval->low)});
}

std::optional<Reading> reading_of(const Entry& entry, const Readings& all) {
  const Result& r = *entry.result;
  const std::optional<Reading> time = time_of(&r);
  if (!time) return {};
  switch (all.measure->kind) {
    case Measure::Kind::time: return time;
    case Measure::Kind::gflops: return rate_of(r.flops, *time);
    case Measure::Kind::gbps: return rate_of(r.bytes, *time);
    case Measure::Kind::speedup: return speedup_of(entry, *time);
    case Measure::Kind::ratio: break;
  }
  if (!r.ratio || r.ratio->to != all.reference) return {};
  return checked(r.ratio->value, r.ratio->interval);
}

std::string commonest_reference(std::span<const Entry> entries) {
  std::map<std::string, std::size_t> counts;
  for (const Entry& entry : entries) {
    if (entry.result->ratio) ++counts[entry.result->ratio->to];
  }
  if (counts.empty()) return "";
  return std::ranges::max_element(counts, {}, [](auto& count) { return count.second; })->first;
}

}  // namespace

std::span<const Measure> all_measures() { return measures; }

std::vector<std::string> measure_names() {
  std::vector<std::string> names;
  names.reserve(measures.size());
  for (const Measure& measure : measures) names.emplace_back(measure.name);
  return names;
}

const Measure& measure_named(std::string_view name) {
  const std::string word = lower(name);
  const auto found = std::ranges::find(measures, std::string_view(word), &Measure::name);
  if (found == measures.end()) throw InputError(unknown("measure", name, measure_names()));
  return *found;
}

std::string Readings::title() const {
  return std::string(measure->title) + (reference.empty() ? "" : " " + reference);
}

bool Readings::is_empty() const {
  return std::ranges::none_of(of, [](const auto& reading) { return reading.has_value(); });
}

Readings readings_of(std::span<const Entry> entries, const Measure& measure) {
  Readings readings{.measure = &measure};
  if (measure.kind == Measure::Kind::ratio) readings.reference = commonest_reference(entries);
  for (const Entry& entry : entries) readings.of.push_back(reading_of(entry, readings));
  return readings;
}

const Measure& usual_measure(std::span<const Entry> entries, const Axis& x) {
  std::size_t timed = 0;
  std::size_t with_serial = 0;
  std::size_t with_bytes = 0;
  std::size_t with_flops = 0;
  std::size_t arithmetic = 0;
  for (const Entry& entry : entries) {
    const Result& r = *entry.result;
    if (!time_of(&r)) continue;
    ++timed;
    with_serial += time_of(entry.serial) ? 1 : 0;
    with_bytes += r.bytes > 0 ? 1 : 0;
    with_flops += r.flops > 0 ? 1 : 0;
    arithmetic += r.flops > r.bytes ? 1 : 0;
  }
  if (timed == 0) return measure_named("time");
  if (x.name == "threads" && x.levels.size() > 1 && 2 * with_serial > timed) {
    return measure_named("speedup");
  }
  if (with_flops == timed && 2 * arithmetic > timed) return measure_named("gflops");
  return measure_named(with_bytes == timed ? "gbps" : "time");
}

}  // namespace opbench::engine::plot

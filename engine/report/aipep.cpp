// Results as the lines that AI-PEP collects from a program's output.
#include <cmath>
#include <ostream>

#include "engine/core/text.hpp"
#include "engine/measure/runs.hpp"
#include "engine/report/exports.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

/// The rounds' times, as they count towards the entry's.
std::vector<double> samples_of(const Result& r) {
  std::vector<double> samples;
  for (const Round& round : runs_of(r.rounds)) {
    if (round.iterations <= 0) continue;
    const double ns = time_of(round, r.flags.contains(flag::periodic));
    if (std::isfinite(ns) && ns > 0) samples.push_back(ns);
  }
  if (samples.empty()) samples.push_back(r.timing->time_ns);
  return samples;
}

}  // namespace

void write_aipep(std::ostream& out, const Results& results) {
  for (const auto& [r, name] : named_entries(results)) {
    if (!has_finite_time(*r)) continue;
    const std::string flags = printable(joined(r->flags));
    const std::string info = flags.empty() ? "" : R"(, "info_string": )" + json_string(flags);
    for (const double ns : samples_of(*r)) {
      out << fmt::format(
                 R"(PyTorchObserver {{"type": {}, "metric": "latency", "unit": "ms", "value": "{}"{}}})",
                 json_string(name), ns / 1e6, info)
          << '\n';
    }
  }
}

}  // namespace opbench::engine

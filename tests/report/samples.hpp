// Results to report on.
#pragma once

#include <cmath>
#include <utility>

#include "engine/result/format.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine::samples {

inline Result entry(const std::string& id, const std::string& backend, Status status) {
  Result result;
  result.id = id;
  result.op = id.substr(0, id.find('/'));
  result.backend = backend;
  result.status = status;
  result.source = "specs/unary.yaml:4";
  result.bytes = 2097152;
  result.flops = 262144;
  return result;
}

inline Result timed(const std::string& id, double ns, const std::string& backend = "eigen") {
  Result result = entry(id, backend, Status::ok);
  result.timing = Timing{.time_ns = ns,
                         .interval_ns = Interval{.low = ns * 0.99, .high = ns * 1.02},
                         .significant = true,
                         .mean_ns = ns * 1.1,
                         .median_ns = ns * 1.05};
  result.fraction_of_limit = 0.41;
  result.check = Check{.max_error = 1.2, .bound = 4, .unit = "ulp", .elements = 262144, .seed = 1};
  return result;
}

/// Against a first back end `to` that took 100 µs.
inline Result compared(const std::string& id, const std::string& backend, double ratio,
                       Verdict verdict, const std::string& to = "eigen") {
  Result result = timed(id, 1e5 * ratio, backend);
  result.ratio = Ratio{.to = to,
                       .value = ratio,
                       .interval = Interval{.low = ratio - 0.004, .high = ratio + 0.004},
                       .verdict = verdict};
  return result;
}

inline Result wrong(const std::string& id, const std::string& backend = "eigen") {
  Result result = entry(id, backend, Status::wrong);
  result.reason = "the output differs from the reference";
  result.check = Check{.max_error = INFINITY,
                       .bound = 4,
                       .unit = "ulp",
                       .elements = 262144,
                       .seed = 1,
                       .first_bad = BadElement{
                           .tensor = "output 0", .index = 262143, .expected = 0.25, .actual = NAN}};
  return result;
}

inline Result skipped(const std::string& id, const std::string& reason,
                      const std::string& backend = "cuda") {
  Result result = entry(id, backend, Status::skipped);
  result.reason = reason;
  return result;
}

/// Against a baseline that took 100 µs.
inline Result changed(const std::string& id, double ratio, Verdict verdict, bool trips) {
  Result result = timed(id, 1e5 * ratio);
  result.baseline = Change{.to = "base.json",
                           .verdict = verdict,
                           .ratio = ratio,
                           .interval = Interval{.low = ratio - 0.125, .high = ratio + 0.125},
                           .was_ns = 1e5,
                           .trips = trips};
  return result;
}

/// A case that only the baseline has.
inline Result missing(const std::string& id) {
  Result result = skipped(id, only_in_baseline, "eigen");
  result.baseline = Change{.to = "base.json",
                           .verdict = Verdict::missing,
                           .was_ns = 1e5,
                           .trips = true,
                           .baseline_only = true};
  return result;
}

inline Results sweep(std::vector<Result> results) {
  Context context;
  context.machine = "test-cpu";
  context.started = "2026-01-02T03:04:05Z";
  context.opbench = "0.1.0";
  return {.contexts = {context}, .results = std::move(results)};
}

}  // namespace opbench::engine::samples

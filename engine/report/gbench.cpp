// Results as Google Benchmark's JSON.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/exports.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

std::string context_members(const Context& context) {
  std::vector<std::string> caches;
  int level = 0;
  for (const char* key : {"l1_bytes", "l2_bytes", "last_level_bytes"}) {
    const std::int64_t size = integer_in(context.cpu, key).value_or(0);
    // On a machine with two levels, the last is the second.
    if (++level == 3 && size == integer_in(context.cpu, "l2_bytes")) break;
    if (size <= 0) continue;
    caches.push_back(fmt::format(R"({{"type": "{}", "level": {}, "size": {}}})",
                                 level == 1 ? "Data" : "Unified", level, size));
  }
  const auto cpus = integer_in(context.cpu, "usable_cpus");
  return fmt::format(R"("date": {}, "host_name": {}, "executable": "opbench", {}"caches": [{}], )"
                     R"("json_schema_version": 1, "opbench_version": {})",
                     json_string(context.started), json_string(printable(context.machine)),
                     cpus ? fmt::format(R"("num_cpus": {}, )", *cpus) : "", fmt::join(caches, ", "),
                     json_string(context.opbench));
}

long threads_of(const Result& r) {
  constexpr std::string_view mark = "/threads=";
  const std::size_t at = r.id.find(mark, r.id.rfind("/" + name_of(r.device)));
  return at == std::string::npos ? 1 : std::strtol(&r.id[at + mark.size()], nullptr, 10);
}

std::string row_of(const NamedEntry& entry, std::size_t repetition, std::size_t repetitions) {
  const Result& r = *entry.result;
  double iterations = 0;
  for (const Round& round : r.rounds) {
    if (!round.turns_only) iterations += static_cast<double>(round.iterations);
  }
  const double time = r.timing->time_ns;
  const double host = r.timing->breakdown.host_ns.value_or(time);
  std::string row = fmt::format(
      R"({{"name": {0}, "run_name": {0}, "run_type": "iteration", "repetitions": {1}, )"
      R"("repetition_index": {2}, "threads": {3}, "iterations": {4:.0f}, "real_time": {5}, )"
      R"("cpu_time": {6}, "time_unit": "ns")",
      json_string(entry.name), repetitions, repetition, threads_of(r), std::max(iterations, 1.0),
      time, std::isfinite(host) ? host : time);
  for (const auto& [counter, amount] : {std::pair{"bytes", r.bytes}, std::pair{"flops", r.flops}}) {
    const double rate = time > 0 ? 1e9 * amount / time : 0;
    if (std::isnormal(rate)) row += fmt::format(R"(, "{}_per_second": {})", counter, rate);
  }
  if (r.allocations) row += fmt::format(R"(, "allocs_per_iter": {})", *r.allocations);
  if (r.scratch_bytes) row += fmt::format(R"(, "max_bytes_used": {})", *r.scratch_bytes);
  return row + fmt::format(R"(, "label": {}}})", json_string(backend_with_marks(r)));
}

}  // namespace

/// A repetition is a sweep, not a round: one sweep's rounds share the machine's state, so a U test
/// on them finds a difference between any two sweeps.
void write_gbench(std::ostream& out, const Results& results) {
  const std::vector<NamedEntry> entries = named_entries(results);
  std::map<std::string_view, std::size_t> repetitions;
  for (const auto& [r, name] : entries) repetitions[name] += has_finite_time(*r) ? 1 : 0;

  std::map<std::string_view, std::size_t> written;
  std::vector<std::string> rows;
  // Google's own error rows have a time of 0, which its readers take for the greatest of gains.
  std::vector<std::string> untimed;
  for (const NamedEntry& entry : entries) {
    const Result& r = *entry.result;
    if (has_finite_time(r)) {
      rows.push_back(row_of(entry, written[entry.name]++, repetitions[entry.name]));
    } else {
      untimed.push_back(fmt::format(R"({{"name": {}, "status": "{}", "reason": {}}})",
                                    json_string(entry.name), name_of(r.status),
                                    json_string(printable(r.reason))));
    }
  }
  out << "{\"context\": {"
      << context_members(results.contexts.empty() ? Context{} : results.contexts.front());
  write_json_list(out << "},\n\"benchmarks\": ", rows, std::identity());
  write_json_list(out << ",\n\"untimed\": ", untimed, std::identity());
  write_json_list(out << ",\n\"findings\": ", results.findings, [](const Finding& one) {
    return dump(to_json(Finding{one.kind, printable(one.id), printable(one.backend),
                                printable(one.message), printable(one.machine)}));
  });
  out << "}\n";
}

}  // namespace opbench::engine

#include "engine/import/custom.hpp"

#include "engine/import/translate.hpp"

namespace opbench::engine::traces {
namespace {

bool has_library(const Call& call) { return call.name().find("::") != std::string_view::npos; }

}  // namespace

std::vector<bool> wrappers_of(const Trace& trace, const Ops& ops) {
  std::vector<double> lead(trace.calls.size());  // Of its own time over that of the calls within.
  for (Index i = 0; i < trace.events.size(); ++i) {
    const Call& call = trace.call_of(i);
    if (!call.aten_name().empty()) continue;
    double& own = lead[trace.events[i].call];
    own += trace.time_of(i);
    for (const Index child : trace.children_of(i)) {
      // A library's operator may mark its own steps, as c10d's do.
      if (has_library(trace.call_of(child)) || !has_library(call)) own -= 2 * trace.time_of(child);
    }
  }
  std::vector<bool> wraps(trace.calls.size());
  for (std::size_t i = 0; i < wraps.size(); ++i) {
    const Call& call = trace.calls[i];
    if (!call.aten_name().empty() || ops.contains(custom_name(call))) continue;
    // On the host, the own time of an event with no library is Python's, or a whole compiled
    // graph's.
    wraps[i] = lead[i] <= 0 || (!has_library(call) && !trace.on_gpu);
  }
  return wraps;
}

}  // namespace opbench::engine::traces

#include "engine/compare/predecessors.hpp"

#include <utility>

namespace opbench::engine {

Ratio inverse_of(const Ratio& ratio, std::string to) {
  Ratio inverse{std::move(to), 1 / ratio.value, {}, ratio.verdict};
  if (ratio.interval) inverse.interval = {1 / ratio.interval->high, 1 / ratio.interval->low};
  if (ratio.verdict == Verdict::faster) inverse.verdict = Verdict::slower;
  if (ratio.verdict == Verdict::slower) inverse.verdict = Verdict::faster;
  return inverse;
}

void note_predecessors(Results& sweep) {
  for (const CaseResults entries : by_case(sweep)) {
    const auto first = static_cast<std::size_t>(entries.data() - sweep.results.data());
    for (const Result& older : entries) {
      Result* own = successor_of(older, std::span(sweep.results).subspan(first, entries.size()));
      if (own == nullptr || !own->predecessor) continue;
      Predecessor& noted = *own->predecessor;
      noted.status = older.status;
      noted.reason = older.reason;
      noted.time_ns = older.timing ? older.timing->time_ns : 0;
      noted.only_moved = older.flags.contains(flag::moved);
      noted.ratio.reset();
      if (older.ratio && own->timing) noted.ratio = inverse_of(*older.ratio, older.backend);
    }
  }
}

std::vector<Result> take_predecessors(Results& sweep) {
  note_predecessors(sweep);
  const auto taken =
      std::ranges::stable_partition(sweep.results, [](auto& r) { return r.successor.empty(); });
  std::vector<Result> older(std::make_move_iterator(taken.begin()),
                            std::make_move_iterator(taken.end()));
  sweep.results.erase(taken.begin(), taken.end());
  for (Result& entry : older) entry.backend = std::exchange(entry.successor, {});
  return older;
}

}  // namespace opbench::engine

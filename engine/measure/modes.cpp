#include "engine/measure/modes.hpp"

#include <algorithm>
#include <cmath>

#include "engine/measure/ratios.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

constexpr double least_factor = 1.25;
/// Where a process's code and stack happen to lie can cost a call this much.
constexpr double least_gap_ns = 10;

/// Whether a busier core accounts for one round being slower than another.
bool is_crowding(const Round& slow, const Round& fast) {
  return fast.crowding > 0 && slow.crowding > fast.crowding &&
         !are_two_speeds(usual_time_of(slow), usual_time_of(fast) * slow.crowding / fast.crowding);
}

/// Whether the last round is apart from the fastest of those before it.
bool ends_apart(std::span<const Round> rounds) {
  const Round& now = rounds.back();
  const Round* fastest = nullptr;
  for (const Round& round : rounds.first(rounds.size() - 1)) {
    if (round.turns_only) continue;
    if (fastest == nullptr || usual_time_of(round) < usual_time_of(*fastest)) fastest = &round;
  }
  return fastest != nullptr && !now.turns_only &&
         are_two_speeds(usual_time_of(now), usual_time_of(*fastest)) &&
         !is_crowding(now, *fastest) && !is_crowding(*fastest, now);
}

}  // namespace

bool are_two_speeds(double a_ns, double b_ns) {
  const auto [fast, slow] = std::minmax(a_ns, b_ns);
  return slow > least_factor * fast && slow > fast + least_gap_ns;
}

/// A twin is often of the same mode, so the first suspicions get several. If those were wrong, the
/// machine is noisy or the other mode is rare, and one twin serves.
int twins_to_try(std::span<const Round> rounds) {
  constexpr std::size_t enough_proofs = 3;
  constexpr int thorough = 3;
  if (!ends_apart(rounds) || twins_differed(rounds) >= enough_proofs) return 0;
  int suspicions = 0;
  for (std::size_t count = 2; count < rounds.size(); ++count) {
    if (ends_apart(rounds.first(count))) ++suspicions;
  }
  return suspicions < 2 || twins_differed(rounds) > 0 ? thorough : 1;
}

std::size_t twins_differed(std::span<const Round> rounds) {
  return static_cast<std::size_t>(
      std::ranges::count_if(rounds, [](const Round& round) { return round.twin_ratio > 0; }));
}

std::vector<bool> slow_rounds(std::span<const Round> runs) {
  // One unlucky preparation in many is no mode.
  if (twins_differed(runs) < (runs.size() <= first_look ? 1 : 2)) return {};
  std::vector<double> factors;
  double fastest = INFINITY;
  for (const Round& run : runs) {
    if (run.twin_ratio > 0) factors.push_back(std::max(run.twin_ratio, 1 / run.twin_ratio));
    fastest = std::min(fastest, usual_time_of(run));
  }
  // Noise only ever adds, so the border lies nearer to the slow mode.
  const double border = fastest * std::pow(quantile(factors, 0.5), 0.75);
  std::vector<bool> slow;
  for (const Round& run : runs) slow.push_back(usual_time_of(run) > border);
  return std::ranges::count(slow, true) > 0 ? slow : std::vector<bool>();
}

}  // namespace opbench::engine

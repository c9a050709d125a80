#include "cli/verdict.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <iostream>

#include "engine/core/text.hpp"
#include "engine/report/verdict.hpp"

namespace opbench::cli {

using namespace engine;

Delivered deliver(const Results& judged, Results& shown, GatePolicy policy, const Outputs& outputs,
                  Print print) {
  // Each pass leaves out the files that have failed, so it ends.
  std::set<std::string> failed;
  const auto save = [&] {
    for (bool again = true; again;) {
      shown.findings = findings_of(judged, policy);
      const std::vector<std::string> causes = outputs.save(shown, failed);
      policy.unwritten.insert(policy.unwritten.end(), causes.begin(), causes.end());
      again = !causes.empty();
    }
  };
  save();
  const bool prints = print == Print::always || outputs.wants_print();
  if (prints) outputs.print(shown);
  const bool kept = policy.unwritten.empty() && (std::cout || outputs.has_files());
  if (!std::cout) {
    policy.unwritten.emplace_back("standard output could not be written");
    std::cout.clear();
    save();
  }
  return {exit_status_of(shown.findings, prints && outputs.prints_table()), kept};
}

Delivered deliver(Results& results, GatePolicy policy, const Outputs& outputs, Print print) {
  return deliver(results, results, std::move(policy), outputs, print);
}

Exit exit_status_of(std::span<const Finding> findings, bool shown) {
  constexpr std::size_t most_logged = 20;
  if (!shown || isatty(STDOUT_FILENO) == 0 || isatty(STDERR_FILENO) == 0) {
    for (const Finding& one : findings.first(std::min(findings.size(), most_logged))) {
      spdlog::error("{}: {}", name_of(one.kind), printable(one.message));
    }
    if (findings.size() > most_logged) spdlog::error("and {} more", findings.size() - most_logged);
    for (const Finding* one : first_of_each_range(findings)) {
      spdlog::info("{} {}", printable(range_text(*one)), printable(one->bisect));
    }
  }
  if (std::ranges::any_of(findings, is_from_history)) {
    spdlog::info(
        "`opbench history check` says what changed then, and `accept` takes in what is intended");
  }
  return findings.empty() ? all_well : trouble;
}

}  // namespace opbench::cli

// Each back end's ratios as one figure.
#include <algorithm>
#include <cmath>

#include "engine/core/text.hpp"
#include "engine/report/cells.hpp"
#include "engine/report/sections.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

using enum Align;

struct Tally {
  double log_sum = 0;
  std::size_t unpaired = 0;
  std::multiset<Verdict> verdicts{};

  double mean() const { return std::exp(log_sum / static_cast<double>(verdicts.size())); }
};

std::string verdicts_text(const Tally& tally) {
  Counts counts;
  for (const Verdict v : {Verdict::faster, Verdict::same, Verdict::slower, Verdict::inconclusive}) {
    counts.emplace_back(name_of(v), tally.verdicts.count(v));
  }
  counts.emplace_back("not compared", tally.unpaired);
  return counts_text(counts);
}

}  // namespace

void add_geometric_means(Document& document, std::span<const CaseResults> cases) {
  std::map<std::pair<std::string, std::string>, Tally> tallies;
  for (const CaseResults results : cases) {
    for (const Result& r : results.subspan(1)) {
      if (!ran(r) && !ran(results[0])) continue;
      const std::string to = r.ratio ? r.ratio->to : results[0].backend;
      Tally& tally = tallies[{r.pass == Pass::compile ? to + ", compile" : to, r.backend}];
      if (r.ratio && std::isfinite(std::log(r.ratio->value))) {
        tally.log_sum += std::log(r.ratio->value);
        tally.verdicts.insert(r.ratio->verdict);
      } else {
        ++tally.unpaired;
      }
    }
  }
  std::vector<std::pair<std::pair<std::string, std::string>, Tally>> ranked;
  for (const auto& entry : tallies) {
    if (!entry.second.verdicts.empty()) ranked.emplace_back(entry);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    return std::pair(entry.first.first, entry.second.mean());
  });

  Table table{{{"time ratio"}, {"geometric mean", right}, {"speed", right, 1}, {"cases"}}};
  for (const auto& [names, tally] : ranked) {
    const double mean = tally.mean();
    table.rows.push_back({{names.second + " / " + names.first},
                          {factor_text(mean), Tone::strong},
                          {with_digits(1 / mean, mean > 1 ? 2 : 3) + "×"},
                          {verdicts_text(tally)}});
  }
  add_table(document, std::move(table));
}

}  // namespace opbench::engine

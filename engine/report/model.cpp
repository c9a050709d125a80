// The part of a report that weights cases by their `calls`.
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "engine/core/quantity.hpp"
#include "engine/core/text.hpp"
#include "engine/report/footnotes.hpp"
#include "engine/report/sections.hpp"
#include "engine/result/json.hpp"
#include "engine/result/totals.hpp"

namespace opbench::engine {
namespace {

using enum Align;

constexpr std::size_t most_ops = 8;
constexpr std::size_t most_backends_by_op = 4;

Paragraph title_of(const ModelTotal& model, const Results& results, bool several_sweeps) {
  std::vector<std::size_t> numbers = model.contexts;
  for (std::size_t& number : numbers) ++number;
  std::string text = fmt::format(" of {} on {}", fmt::join(model.specs, " + "), model.variant);
  if (several_sweeps) {
    text += fmt::format(" (sweep {}, {})", fmt::join(numbers, " + "),
                        results.contexts.at(model.contexts[0]).machine);
  }
  text += fmt::format(": {:.0f} call{} in {}", model.calls, model.calls == 1 ? "" : "s",
                      counted(model.cases, "case"));
  const char* name = model.hot_weights > 0 ? "Total of the hot cases"
                     : model.is_selection  ? "Total of the selected cases"
                                           : "Model total";
  Paragraph title{{{name, Tone::strong}, {text}}};
  if (model.missing_shards > 0) {
    title.spans.push_back({"; lacks " + counted(model.missing_shards, "shard"), Tone::warning});
  }
  return title;
}

/// The time of the same op in another total, if it is of the same cases.
Span rival_cell(const BackendTotal& rival, const OpTotal& op) {
  const auto found = std::ranges::find_if(
      rival.ops, [&](const OpTotal& other) { return other.op == op.op && other.pass == op.pass; });
  if (found == rival.ops.end() || found->cases != op.cases) return {"-", Tone::faint};
  return {time_text(found->time_ns)};
}

Table ops_table(const ModelTotal& model) {
  const BackendTotal& first = model.backends[0];
  const auto rivals = std::span(model.backends)
                          .first(std::min(model.backends.size(), most_backends_by_op))
                          .subspan(1);
  Table table{{{"op"}, {"calls", right, 1}, {"share", right}, {first.backend, right}}};
  for (const BackendTotal& rival : rivals) table.columns.push_back({rival.backend, right, 2});
  table.columns.push_back({""});
  const auto add_row = [&](const OpTotal& op, bool is_rest) {
    Row& row = table.rows.emplace_back(Row{{op.pass == Pass::backward ? op.op + " backward" : op.op,
                                            is_rest ? Tone::faint : Tone::plain},
                                           {fmt::format("{:.0f}", op.calls)},
                                           {share_text(op.time_ns / first.time_ns)},
                                           {time_text(op.time_ns)}});
    for (const BackendTotal& rival : rivals)
      row.push_back(is_rest ? Span{} : rival_cell(rival, op));
    if (op.unchecked) row.push_back({is_rest ? "some unchecked" : flag::unchecked, Tone::warning});
  };
  const std::size_t shown = first.ops.size() > most_ops + 1 ? most_ops : first.ops.size();
  for (const OpTotal& op : std::span(first.ops).first(shown)) add_row(op, false);
  OpTotal rest{counted(first.ops.size() - shown, "other op")};
  for (const OpTotal& op : std::span(first.ops).subspan(shown)) {
    rest.calls += op.calls;
    rest.time_ns += op.time_ns;
    rest.unchecked = rest.unchecked || op.unchecked;
  }
  if (shown < first.ops.size()) add_row(rest, true);
  return table;
}

Span makeup_cell(const BackendTotal& total) {
  std::vector<std::string> parts{std::to_string(total.own)};
  for (const auto& [name, count] : total.borrowed)
    parts[0] += fmt::format(" + {} on {}", count, name);
  for (const auto& [status, count] : total.lacking) {
    parts.push_back(fmt::format("lacks {} ({})", count, name_of(status)));
  }
  if (total.lacking_share > 0) {
    parts.back() += ", with " + share_text(total.lacking_share) + " of the traced time";
  }
  if (total.unchecked_ns > 0) {
    parts.push_back(share_text(total.unchecked_ns / total.time_ns) + " of the time is unchecked");
  }
  return {joined(parts, "; "), parts.size() > 1 ? Tone::warning : Tone::plain};
}

Table totals_table(const ModelTotal& model) {
  Table table{{{"back end"}, {"operator time", right}, {"interval", right, 1}, {"cases"}}};
  for (const BackendTotal& total : model.backends) {
    Row& row = table.rows.emplace_back(Row{{total.backend}, {}, {}, makeup_cell(total)});
    if (total.ops.empty()) continue;
    row[1] = {(total.lacking.empty() ? "" : "> ") + time_text(total.time_ns), Tone::strong};
    if (const auto& range = total.interval_ns) {
      row[2] = {time_text(range->low) + " – " + time_text(range->high)};
    }
  }
  return table;
}

/// The gain in speed, or the loss in time, so that halving and doubling both read 100%.
std::string gain_or_loss(double ratio, bool as_speed) {
  const double percent = 100 * ((as_speed ? 1 / ratio : ratio) - 1);
  return fmt::format("{:.{}f}%", percent, std::fabs(percent) < 1 ? 2 : 1);
}

/// Why a ratio to this back end is not the model's; "" if it is.
std::string why_not_the_models(const WeightedRatio& ratio) {
  const std::string to = without_knobs(ratio.to);
  if (ratio.traced_share > 0 && (to == "eigen" || to == "cuda")) {
    return fmt::format(
        "The traced model ran PyTorch's kernels, and not {}'s. For its gain, put "
        "torch first in --backend.",
        to);
  }
  if (to != "torch") return "";
  if (ratio.stand_ins.empty() && ratio.over_trace > 0) {
    return fmt::format(
        "Some of them take torch {:.1f} times as long as in the trace, so they do not run as the "
        "model did. Record on this machine, and give --threads if the model had several. If it "
        "finds its weights in the cache, since it reuses them or has just made them, lower the "
        "spec's weight_bytes.",
        ratio.over_trace);
  }
  if (ratio.stand_ins.empty()) return "";
  return fmt::format(
      "The traced model ran {}, and not what torch runs for {}. For its gain, pair with a plugin "
      "that calls the same.",
      joined(ratio.stand_ins), ratio.stand_ins.size() == 1 ? "it" : "them");
}

/// What a ratio is of.
std::string subject_of(const ModelTotal& model, const WeightedRatio& ratio, bool paired) {
  // Views and allocations take a few percent of any trace, and no case has them.
  constexpr double nearly_all = 0.9;
  if (model.hot_weights > 0) return "the hot cases";
  if (paired && !why_not_the_models(ratio).empty()) return "these cases";
  if (ratio.of_trace) return "the model";
  const double share = std::max(ratio.traced_share, model.covered);
  const bool traced_more = !model.is_selection && share > 0 && share < nearly_all;
  const std::string all = model.is_selection ? "the selection" : "the model";
  return ratio.cases < model.cases || model.missing_shards > 0 || traced_more ? "part of " + all
                                                                              : all;
}

/// "In operator time, mine makes the model 4.1% faster than torch (3.6% to 4.7%)."
Paragraph comparison(const ModelTotal& model, const BackendTotal& total, const WeightedRatio& ratio,
                     bool paired) {
  const bool whole = ratio.cases == model.cases && model.missing_shards == 0;
  const std::string what = subject_of(model, ratio, paired);
  const std::string opening = paired ? "In operator time, " + total.backend + " makes "
                                     : "In operator time on " + total.backend + ", ";
  Paragraph sentence;
  if (ratio.verdict == Verdict::inconclusive) {
    const auto& range = ratio.interval;
    sentence.spans = {
        {paired ? opening : opening + "there is "},
        {"no clear change", Tone::strong},
        {fmt::format(" to {} against {} ({})", what, ratio.to,
                     range ? fmt::format("{:.3f} to {:.3f} of the time", range->low, range->high)
                           : "too few rounds to tell")}};
  } else {
    const bool faster = ratio.verdict == Verdict::faster;
    const auto [low, high] = *ratio.interval;
    sentence.spans = {{opening + what +
                       (paired                ? " "
                        : what.ends_with('s') ? " are "
                                              : " is ")},
                      {gain_or_loss(ratio.value, faster) + ' ' + name_of(ratio.verdict),
                       faster ? Tone::good : Tone::bad},
                      {fmt::format(" than {}{} ({} to {})", paired ? "" : "in ", ratio.to,
                                   gain_or_loss(faster ? high : low, faster),
                                   gain_or_loss(faster ? low : high, faster))}};
  }
  if (ratio.cases < model.cases) {
    sentence.spans.push_back(
        {fmt::format("; only {} of {} cases could be compared{}", ratio.cases, model.cases,
                     ratio.of_trace ? ", and the rest count as unchanged" : ""),
         Tone::warning});
  }
  if (ratio.unchecked > 0) {
    sentence.spans.push_back({"; " + share_text(ratio.unchecked) + " is unchecked", Tone::warning});
  }
  const double quotient = total.time_ns / model.backends[0].time_ns;
  if (paired && whole && !ratio.of_trace && ratio.verdict != Verdict::inconclusive &&
      is_at_odds({ratio.to, ratio.value, ratio.interval, ratio.verdict}, quotient)) {
    sentence.spans.push_back(
        {"; this is from turns taken side by side, which say more than the totals"});
  }
  sentence.spans.push_back({"."});
  return sentence;
}

/// What becomes of the traced step, in which the time outside these cases stays as it is.
std::optional<Paragraph> effect_on_step(const ModelTotal& model, const WeightedRatio& ratio) {
  if (model.hot_weights > 0) return {};
  if (const std::string why = why_not_the_models(ratio); !why.empty()) {
    return Paragraph{{{why, Tone::warning}}};
  }
  const double share = model.operator_share;
  if (!ratio.of_trace || share == 0 || ratio.verdict == Verdict::inconclusive) return {};
  const Span change{
      gain_or_loss(1 + (share * (ratio.value - 1)), ratio.verdict == Verdict::faster) + ' ' +
          name_of(ratio.verdict),
      Tone::strong};
  if (model.device != cpu) {  // A GPU that waits for its host gains nothing.
    return Paragraph{{{"The traced step would be at most "},
                      change,
                      {fmt::format(", since kernels took {} of it.", share_text(share))}}};
  }
  return Paragraph{
      {{"A whole step would be about "},
       change,
       {fmt::format(", since operators took {} of the traced one.", share_text(share))}}};
}

std::vector<Paragraph> comparisons(const ModelTotal& model, bool with_pairs) {
  std::vector<Paragraph> sentences;
  for (const BackendTotal& total : model.backends) {
    if (total.ratio && with_pairs) {
      sentences.push_back(comparison(model, total, *total.ratio, true));
      if (auto effect = effect_on_step(model, *total.ratio))
        sentences.push_back(*std::move(effect));
    }
    if (total.baseline) sentences.push_back(comparison(model, total, *total.baseline, false));
    if (total.failures > 0 && (!with_pairs || &total != model.backends.data())) {
      sentences.push_back({{{fmt::format("{} fails in {}, so its total is not compared.",
                                         total.backend, counted(total.failures, "case")),
                             Tone::bad}}});
    }
  }
  return sentences;
}

void add_models(Document& document, const Results& results, bool in_full) {
  const std::vector<ModelTotal> models = model_totals(results);
  const bool several_sweeps = std::ranges::any_of(
      models, [&](const ModelTotal& model) { return model.contexts != models[0].contexts; });
  for (const ModelTotal& model : models) {
    std::vector<Paragraph> sentences = comparisons(model, in_full);
    if (!in_full && sentences.empty()) continue;
    const auto goes_by_trace = [](const BackendTotal& t) { return t.ratio && t.ratio->of_trace; };
    if (in_full && std::ranges::any_of(model.backends, goes_by_trace)) {
      sentences.push_back(
          {{{"This counts the traced time that the totals lack, such as that of "
             "views and of code that has left the caches.",
             Tone::faint}}});
    }
    if (model.hot_weights > 0) {
      const std::string why = fmt::format(
          "This is not the model's time. Each case found its weights in the cache, whose {} cannot "
          "hold the model's {}. Run it with --cache weights.",
          format_bytes(model.cache_bytes), format_bytes(model.hot_weights));
      sentences.insert(sentences.begin(), {{{why, Tone::warning}}});
    }
    document.emplace_back(title_of(model, results, several_sweeps));
    if (in_full && model.backends[0].time_ns > 0) document.emplace_back(ops_table(model));
    if (in_full) document.emplace_back(totals_table(model));
    add_lines(document, sentences);
  }
}

}  // namespace

void add_model_totals(Document& document, const Results& results) {
  add_models(document, results, true);
}

void add_model_changes(Document& document, const Results& results) {
  add_models(document, results, false);
}

}  // namespace opbench::engine

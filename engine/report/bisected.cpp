#include "engine/report/bisected.hpp"

#include <nlohmann/json.hpp>
#include <ostream>

#include "engine/core/text.hpp"
#include "engine/report/cells.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

std::string kind_of_symptom(const Result& entry) {
  if (entry.timing) return "slower";
  return is_failure(entry) ? name_of(entry.status) : "missing";
}

std::string effect_of(const Result& entry) {
  const Change& change = entry.baseline.value();
  if (!change.ratio) return kind_of_symptom(entry);
  return change_text(*change.ratio) +
         (change.interval ? " (" + factors_text(*change.interval) + ")" : "");
}

bool has_only_moved(const Result& entry) {
  return entry.predecessor && entry.predecessor->only_moved;
}

Table symptoms_table(const Bisection& found) {
  Table table{{{"case"}, {"back end"}, {"against its parent"}, {"over the whole range"}}};
  for (const auto& [at_end, step] : found.symptoms) {
    const char* note = step && has_only_moved(*step)
                           ? "Its instructions are the same, and have only moved; try "
                             "-falign-functions=4096 -falign-loops=64."
                           : "";
    table.rows.push_back({{at_end.id},
                          {at_end.backend},
                          step ? Span{effect_of(*step) + table.cite(note), Tone::bad}
                               : Span{"no clear step", Tone::faint},
                          {effect_of(at_end)}});
  }
  return table;
}

}  // namespace

Document document_of(const BisectionReport& report) {
  const Bisection& found = report.found;
  const auto titled = [&](const std::string& commit) {
    return short_commit(commit) + ' ' + report.subjects.at(commit);
  };
  Document document;
  const auto say = [&](std::string text, Tone tone = Tone::plain) {
    document.emplace_back(Paragraph{{{std::move(text), tone}}});
  };
  if (found.symptoms.empty()) {
    say(
        fmt::format("No case is slower or broken at {}, against {}, so there is nothing to find. A "
                    "finer --max-slowdown may show more.",
                    short_commit(report.bad), short_commit(report.good)));
    return document;
  }
  if (report.is_decided()) {
    say("The first bad commit is " + titled(found.commit), Tone::strong);
    if (!found.merge.empty()) say("Its branch was merged by " + titled(found.merge));
  } else if (found.is_confirmed()) {
    say("The first bad commit is one of these. All but the last could not be built or tested:",
        Tone::warning);
    Verbatim list;
    for (const std::string& commit : found.untested) list.lines.push_back(titled(commit));
    list.lines.push_back(titled(found.commit));
    document.emplace_back(std::move(list));
  } else {
    say(fmt::format(
            "No one commit is to blame. The search ended at {}, which is not clearly worse than "
            "its parent: the slowdown came in several small steps, or the machine is too noisy.",
            titled(found.commit)),
        Tone::warning);
  }
  add_table(document, symptoms_table(found));
  for (const auto& [at_end, step] : found.symptoms) {
    if (!step || step->timing) continue;
    say(failure_message(*step));
    break;
  }
  if (found.is_confirmed() && found.has_several_steps()) {
    say(fmt::format("The change came in several steps, and this is the first. For the next, bisect "
                    "again with --good {}",
                    short_commit(found.merge.empty() ? found.commit : found.merge)),
        Tone::warning);
  }
  return document;
}

void write_json(std::ostream& out, const BisectionReport& report) {
  const Bisection& found = report.found;
  Json cases = Json::array();
  Json others = Json::array();
  for (const auto& [at_end, step] : found.symptoms) {
    const Json own = to_json(step ? step->baseline.value() : Change());
    (step ? cases : others)
        .push_back({{"id", at_end.id},
                    {"backend", at_end.backend},
                    {"kind", kind_of_symptom(step.value_or(at_end))},
                    {"ratio", own["value"]},
                    {"interval", own["interval"]},
                    {"total_ratio", to_json(at_end.baseline.value())["value"]},
                    {"only_moved", step && has_only_moved(*step)},
                    {"reason", text_or_null(step.value_or(at_end).reason)}});
  }
  const bool named = found.is_confirmed();
  out << dump({{"commit", text_or_null(named ? found.commit : "")},
               {"subject", named ? Json(report.subjects.at(found.commit)) : Json()},
               {"cases", cases},
               {"other_cases", others},
               {"parent", text_or_null(named ? found.parent : "")},
               {"untested", found.untested},
               {"merge", text_or_null(found.merge)},
               {"several_steps", found.has_several_steps()},
               {"builds", report.builds}})
      << '\n';
}

}  // namespace opbench::engine

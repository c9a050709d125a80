#include "engine/result/result.hpp"

#include "engine/core/names.hpp"

namespace opbench::engine {

bool is_on_backend(const Result& result, const std::string& name) {
  const std::string label = lower(result.backend);
  return lower(name) == label || lower(name) == without_knobs(label);
}

std::string failure_message(const Result& r) {
  return r.id + " on " + r.backend + (r.reason.empty() ? "" : ": ") + r.reason;
}

std::vector<CaseResults> by_case(const Results& results) {
  std::vector<CaseResults> cases;
  for (const Result& r : results.results) {
    if (cases.empty() || r.id != cases.back()[0].id || r.context != cases.back()[0].context) {
      cases.emplace_back(&r, 1);
    } else {
      cases.back() = {cases.back().data(), cases.back().size() + 1};
    }
  }
  return cases;
}

}  // namespace opbench::engine

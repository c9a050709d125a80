// What `opbench check` tried of each kernel.
#include <fmt/format.h>

#include "engine/core/names.hpp"
#include "engine/report/cells.hpp"
#include "engine/report/sections.hpp"

namespace opbench::engine {
namespace {

struct Tried {
  const Result* first = nullptr;
  const Result* failure = nullptr;
  const Result* least_exact = nullptr;
  std::size_t cases = 0;
  std::size_t skipped = 0;
  std::int64_t patterns = 0;
  std::set<std::string> flags;

  void add(const Result& r) {
    if (first == nullptr) first = &r;
    ++(ran(r) ? cases : skipped);
    if (is_failure(r) && failure == nullptr) failure = &r;
    if (r.status != Status::ok || !r.check) return;
    patterns += r.check->patterns;
    flags.insert(r.flags.begin(), r.flags.end());
    if (least_exact == nullptr || r.check->max_error > least_exact->check->max_error)
      least_exact = &r;
  }

  Row row() const {
    Result summary = *(failure != nullptr ? failure : least_exact != nullptr ? least_exact : first);
    if (failure == nullptr) summary.flags = flags;
    const auto count = [](auto number) { return Span{number > 0 ? std::to_string(number) : ""}; };
    return {{fmt::format("{}/{}/{}{}", first->op, name_of(first->dtype), name_of(first->device),
                         first->pass == Pass::forward ? "" : "/" + name_of(first->pass))},
            {first->backend},
            {std::to_string(cases)},
            count(skipped),
            count(patterns),
            error_cell(summary),
            outcome_cell(summary)};
  }
};

}  // namespace

void add_kernel_table(Document& document, const Results& results) {
  std::map<std::tuple<std::string_view, Pass, DType, Device, std::string_view>, Tried> kernels;
  for (const Result& r : results.results) {
    if (!results.contexts.at(r.context).timed)
      kernels[{r.op, r.pass, r.dtype, r.device, r.backend}].add(r);
  }
  using enum Align;
  Table table{{{"kernel"},
               {"back end"},
               {"cases", right},
               {"skipped", right},
               {"hard calls", right, 2},
               {"error", right, 1},
               {"status"}}};
  for (const auto& [key, tried] : kernels) {
    if (tried.cases > 0) table.rows.push_back(tried.row());
  }
  add_table(document, std::move(table));
}

}  // namespace opbench::engine

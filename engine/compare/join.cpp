#include "engine/compare/join.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace opbench::engine {

bool is_same_machine(const Context& a, const Context& b) {
  const auto adds_a_gpu = [](const Context& with, const Context& without) {
    return !with.gpu.empty() && without.gpu.empty() &&
           with.machine.starts_with(without.machine + "-");
  };
  return a.machine == b.machine || adds_a_gpu(a, b) || adds_a_gpu(b, a);
}

Join::Join(const Results& base, const Results& now, bool any_machine)
    : base_(&base), now_(&now), any_machine_(any_machine) {
  for (std::size_t i = 0; i < base.results.size(); ++i) {
    by_case_.insert({{base.results[i].id, base.results[i].backend}, i});
  }
  for (const Result& entry : now.results) {
    if (entry.predecessor) paired_.try_emplace(entry.predecessor->build, entry.context);
  }
}

std::vector<std::size_t> Join::matches(const Result& entry) const {
  const Context& context = now_->contexts.at(entry.context);
  const auto is_own = [&](std::size_t i) {
    return is_same_machine(base_->contexts.at(base_->results[i].context), context);
  };
  std::vector<std::size_t> found;
  for (auto [at, end] = by_case_.equal_range({entry.id, entry.backend}); at != end; ++at) {
    const Result& was = base_->results[at->second];
    const bool is_paired = entry.predecessor && entry.predecessor->build ==
                                                    build_of(was, base_->contexts.at(was.context));
    if (any_machine_ || is_paired || is_own(at->second)) found.push_back(at->second);
  }
  std::ranges::stable_sort(found, std::greater{}, [&](std::size_t i) {
    return std::pair(base_->results[i].timing.has_value(), is_own(i));
  });
  return found;
}

const Result* Join::timed_match(const Result& entry) const {
  const std::vector<std::size_t> all = matches(entry);
  return all.empty() || !base_->results[all[0]].timing ? nullptr : &base_->results[all[0]];
}

std::optional<std::size_t> Join::context_for(const Context& base) const {
  for (std::size_t i = 0; i < now_->contexts.size(); ++i) {
    if (any_machine_ || is_same_machine(base, now_->contexts[i])) return i;
  }
  for (const auto& [name, details] : base.backends) {
    const auto build = details.find(kept_build);
    if (build != details.end() && paired_.contains(build->second)) return paired_.at(build->second);
  }
  return {};
}

std::string machines_of(const Results& results) {
  std::set<std::string_view> labels;
  for (const Context& context : results.contexts) labels.insert(context.machine);
  return fmt::format("{}", fmt::join(labels, ", "));
}

}  // namespace opbench::engine

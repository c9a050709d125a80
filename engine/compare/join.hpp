// Finds the same case, back end and machine in two results.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine {

/// A default label names the GPU only if the sweep used one, and the machine is still the same.
bool is_same_machine(const Context& a, const Context& b);

class Join {
 public:
  /// Both must outlive it, and keep their entries in place.
  Join(const Results& base, const Results& now, bool any_machine);

  /// The baseline's entries for this one, also on other machines if it ran beside their build. A
  /// timed one of its own machine comes first.
  std::vector<std::size_t> matches(const Result& entry) const;
  /// The first of them, if it has a time; or null.
  const Result* timed_match(const Result& entry) const;

  /// The sweep's first context that may be compared with this one of the baseline.
  std::optional<std::size_t> context_for(const Context& base) const;

 private:
  const Results* base_;
  const Results* now_;
  bool any_machine_;
  std::multimap<std::pair<std::string_view, std::string_view>, std::size_t> by_case_;
  std::map<Value, std::size_t>
      paired_;  ///< The builds that the sweep ran too, and in which context.
};

/// Its machines' labels, for a message.
std::string machines_of(const Results& results);

}  // namespace opbench::engine

// Binds each case to its back ends.
#pragma once

#include "engine/registry/catalogue.hpp"
#include "engine/result/result.hpp"
#include "engine/run/crew.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine {

struct Lineup {
  std::vector<Case> cases;
  /// Case i has the entries from `firsts[i]` up to `firsts[i + 1]`.
  std::vector<std::size_t> firsts{0};
  std::vector<Result> results;     ///< By entry. What can run is flagged `unfinished`.
  std::vector<const Side*> sides;  ///< By entry.
  std::map<std::string, Side> sides_by_label;
  std::map<std::string, Values> backends;  ///< For the context.
  std::vector<std::string> named;          ///< The labels that `--backend` gave.
  std::size_t comparisons = 0;
  std::optional<Gpu> gpu;  ///< If a case needs one, and it is there.
  /// The entries' own names under which some back end has a kernel.
  std::set<std::string> kernel_names;

  std::span<Result> results_of(std::size_t i) {
    return std::span(results).subspan(firsts[i], firsts[i + 1] - firsts[i]);
  }
};

/// A case's result before it has a back end.
Result entry_of(const Case& c);

/// What a spec may know of a back end, or of a name that is none here.
KnownBackend known_backend(const BackendInfo* backend, const std::string& name);

/// Each kernel's op, on its default inputs.
std::vector<AdHoc> requests_for_kernels(Catalogue& catalogue,
                                        std::span<const std::string> backends);

/// The first back end that serves this foreign op's namespace, or else one that would if it were
/// built, or else null.
const BackendInfo* server_of(const std::string& op, Catalogue& catalogue);

/// A case runs on the `named` back ends; with none, on its spec's or its device's own, and on every
/// plugin. Throws InputError for an unknown back end.
Lineup bind_backends(std::vector<Case> cases, Catalogue& catalogue,
                     std::span<const std::string> named);

}  // namespace opbench::engine

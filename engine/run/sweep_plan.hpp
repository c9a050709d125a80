// Binds each case to its back ends.
#pragma once

#include <algorithm>

#include "engine/registry/catalogue.hpp"
#include "engine/result/result.hpp"
#include "engine/run/worker_pool.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine {

/// One of a case's back ends.
struct Binding {
  const BoundBackend* backend = nullptr;
  std::string obstacle{};     ///< Why the case cannot run on it, or "".
  std::string kernel_name{};  ///< The case's own name, if it has a kernel under that.
  ModuleFile evaluator{};     ///< The module that has the op, if that is only a function.
  bool untimed = false;
};

struct PlannedCase {
  Case c;
  std::vector<Binding> bindings;
};

/// What a sweep is to do. Measuring does not change it.
struct SweepPlan {
  std::vector<PlannedCase> cases;
  std::map<std::pair<std::string, ModuleFile>, BoundBackend> backends;  ///< By label and file.
  std::map<std::string, Values> modules;  ///< By name, as a context describes them.
  std::vector<std::string> named;         ///< The labels that `--backend` gave.
  std::size_t comparisons = 0;
  std::optional<Gpu> gpu;  ///< If a case needs one, and it is there.

  bool has_pairs() const {
    return std::ranges::any_of(cases, [](const auto& one) { return one.bindings.size() > 1; });
  }
};

/// A result for each binding, before any kernel has run. What can run is flagged `unfinished`.
std::vector<Result> blank_results(const PlannedCase& planned);
Results blank_results(const SweepPlan& plan, Context context);

/// What a spec may know of a back end, or of a name that is none here.
KnownBackend known_backend(const BackendInfo* backend, const std::string& name);

/// Each kernel's op, on its default inputs; or the ops of a Python file that has no kernels.
std::vector<AdHoc> requests_for_kernels(Catalogue& catalogue,
                                        std::span<const std::string> backends);

/// The first back end that serves this foreign op's namespace, or else one that would if it were
/// built, or else null.
const BackendInfo* server_of(const std::string& op, Catalogue& catalogue);

/// A case runs on the `named` back ends; with none, on its spec's or its device's own, and on every
/// plugin. Throws InputError for an unknown back end.
SweepPlan bind_backends(std::vector<Case> cases, Catalogue& catalogue,
                        std::span<const std::string> named);

/// The older build of an entry's back end, or null.
using FindPredecessor = std::function<const BackendInfo*(Result& entry, const BackendInfo& own)>;

/// Gives the plan and its blank results an entry for each older build, after the case's own.
void bind_predecessors(SweepPlan& plan, Results& blank, Catalogue& catalogue,
                       const FindPredecessor& find);

}  // namespace opbench::engine

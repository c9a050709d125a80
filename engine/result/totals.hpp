// What a model costs: the times of the cases that have `calls`, weighted by them.
#pragma once

#include "engine/result/weigher.hpp"

namespace opbench::engine {

/// One op in one pass.
struct OpTotal {
  std::string op;
  Pass pass = Pass::forward;
  double calls = 0;
  double time_ns = 0;
  std::size_t cases = 0;
  bool unchecked = false;
};

/// A case that this back end skips takes the time of the first one that timed it.
struct BackendTotal {
  std::string backend;
  double time_ns = 0;
  std::optional<Interval> interval_ns{};
  double unchecked_ns = 0;
  std::size_t own = 0;                            ///< The cases that it timed itself.
  std::map<std::string, std::size_t> borrowed{};  ///< The cases that others timed, by back end.
  std::map<Status, std::size_t> lacking{};        ///< The cases that the total leaves out.
  double lacking_share = 0;                       ///< Theirs, of a trace's operator time.
  std::vector<OpTotal> ops{};                     ///< The costliest first.
  std::optional<WeightedRatio> ratio{};           ///< To the model's first back end.
  std::optional<WeightedRatio> baseline{};

  /// The cases in which its own kernel failed. With any, it has neither ratio.
  std::size_t failures = 0;
};

/// Cases that one run of a model goes through. Other machines, sweeps, devices, thread counts,
/// cache states and an entry's other dtypes are alternatives, and make another ModelTotal.
struct ModelTotal {
  std::vector<std::string> specs;
  std::vector<std::size_t> contexts;  ///< Several, if they are shards of one sweep.
  std::string variant;                ///< As ids end: "cpu/threads=2", or "bf16/cuda".
  std::size_t cases = 0;
  double calls = 0;
  std::size_t missing_shards = 0;
  bool is_selection = false;
  Device device = cpu;
  double operator_share = 0;  ///< Of a traced step; 0 if unknown.
  double covered = 0;         ///< The cases' share of a trace from another device; 0 if unknown.
  /// Not 0 if the cases' weights were timed in a cache that cannot hold them all: their bytes.
  double hot_weights = 0;
  double cache_bytes = 0;
  std::vector<BackendTotal> backends;  ///< Never empty.
};

/// Leaves out the compile pass, which a model pays for once.
std::vector<ModelTotal> model_totals(const Results& results);

}  // namespace opbench::engine

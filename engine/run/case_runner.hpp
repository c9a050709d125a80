// One case on its back ends, for one round: fresh buffers, kernels prepared on them, and what
// becomes of a back end that fails. `checks.hpp` and `round.hpp` have the work that is done on it.
#pragma once

#include "engine/run/prepared_kernel.hpp"
#include "engine/run/sweep_plan.hpp"

namespace opbench::engine {

/// One set of shared buffers, and each back end's kernel prepared on them.
struct Fixture {
  Fixture(const Work& work, const Job& job, const WorkerPool& pool, std::uint64_t seed,
          std::size_t round);

  std::vector<int> cpus;
  std::unique_ptr<SharedMemory> memory;
  Buffers buffers;
  Checker checker;
  std::vector<std::unique_ptr<PreparedKernel>> kernels;
};

/// An entry has spoilt its worker or the buffers, in a way that is not held against it.
struct Spoilt {
  std::size_t entry;
};

/// How far a wrong answer is looked into.
struct Diagnosis {
  bool wanted = true;  ///< The call is dumped, and a tolerance is sought that admits it.
  /// What a tolerance must admit, from this case or another. Infinite, if none would.
  Shortfall shortfall{};
};

/// The most that any of a case's entries has.
std::size_t rounds_of(std::span<const Result> results);

/// An entry is the case on one back end. One that fails gets its status and reason, and the others
/// go on without it.
class CaseRunner {
 public:
  using KernelStep = std::function<void(Fixture&, PreparedKernel&, Result&)>;

  /// `results` has one for each binding. Those that are unfinished or timed start open.
  CaseRunner(const PlannedCase& planned, std::span<Result> results, WorkerPool& pool,
             const Settings& settings, Diagnosis diagnosis = {});

  /// Repeats the step on a new fixture, without whoever failed, until it succeeds or nobody is
  /// left.
  void with_fixture(const std::function<void(Fixture&)>& step);
  /// The same, until the step has succeeded once for each kernel.
  void for_each_kernel(const KernelStep& step);
  /// The same, on untimed buffers of their own.
  void for_each_kernel_on(Placement placement, const KernelStep& step);
  /// In a second worker. Null if that cannot be.
  std::unique_ptr<PreparedKernel> prepare_twin(std::size_t entry);
  /// Reads each entry's kernel time and device memory from the GPU's records, where that can be.
  void trace();
  /// From now on, calls rotate through many inputs.
  void rotate_inputs();
  /// Replaces the workers in which memory kept from earlier cases would hide what this one needs.
  void refresh_workers();
  void release();

  void close(std::size_t entry);
  /// Closes the entries that are only to be checked.
  void close_untimed();
  void fail_all(const Fault& fault);
  /// Keeps what a check found.
  void record(Result& result, const Check& check) const;

  bool is_open(std::size_t entry) const { return open_[entry]; }
  bool any_open() const { return std::ranges::count(open_, true) > 0; }
  /// Shared buffers were damaged, so they are inspected after every turn to find by whom.
  bool is_damaged() const { return damaged_; }
  const Case& planned_case() const { return planned_->c; }
  const BoundBackend& backend(std::size_t entry) const {
    return *planned_->bindings[entry].backend;
  }
  const Work& work() const { return work_; }
  const Method& method() const { return method_; }
  const Settings& settings() const { return *settings_; }
  std::span<Result> results() const { return results_; }
  /// How many rounds the case had before this one.
  std::size_t round() const { return round_; }
  Random& random() { return random_; }
  /// Every one makes the same values, so a back end that is rerun alone fails in the same way.
  Checker full_checker() const {
    return {work_, fixture_->buffers, mix(seed_, 4), settings_->strict};
  }
  const Diagnosis& diagnosis() const { return diagnosis_; }

 private:
  void start_workers();
  void learn_function();
  Derivation derivation_from(const ModuleFile& file);
  void place_buffers();
  void require_room() const;
  void build_fixture();
  Job job_for(std::size_t entry) const;
  std::unique_ptr<PreparedKernel> prepare(std::size_t entry, Worker& worker);
  Fault diagnosed(std::size_t entry, Fault fault);
  void fail(std::size_t entry, const Fault& fault);

  const PlannedCase* planned_;
  Work work_;
  std::span<Result> results_;
  std::vector<bool> open_;
  WorkerPool* pool_;
  const Settings* settings_;
  Method method_;
  std::size_t round_;
  std::uint64_t seed_;
  Random random_;
  Diagnosis diagnosis_;
  Job job_{};  ///< Without what is particular to a back end.
  std::unique_ptr<Fixture> fixture_;
  bool damaged_ = false;
};

}  // namespace opbench::engine

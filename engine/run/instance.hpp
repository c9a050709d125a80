// A kernel prepared in this process: the timed loop.
#pragma once

#include "engine/verify/caller.hpp"
#include "engine/verify/placement.hpp"

namespace opbench::engine {

/// What a worker needs to prepare a case.
struct Job {
  Signature signature;
  Placement placement;
  Values knobs;
  std::uint64_t seed = 0;
};

/// The least time between two readings of the clock, in nanoseconds.
double clock_cost();

class Instance final : public Caller {
 public:
  /// Prepares the module's first kernel that takes the job. Throws Fault.
  Instance(const opbench_module& module, const Job& job, std::byte* memory);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() override;

  const std::string& note() const { return note_; }
  double prepare_ns() const { return prepare_ns_; }

  double setup() override;
  std::vector<double> call(const Calls& calls) override;

 private:
  struct Set {
    std::byte* base = nullptr;
    void* state = nullptr;
  };

  void prepare(const opbench_kernel& kernel);
  void require(opbench_status status) const;
  void aim(const Set& set);
  void teardown();
  void restore();
  void evict() const;
  void swap_in(Poke& poke);
  void beat() const;
  double time_lap(std::size_t calls);
  double time_batch(std::int64_t calls);

  Placement placement_;
  std::byte* memory_;
  AbiProblem problem_;
  std::vector<opbench_tensor> tensors_;
  opbench_kernel kernel_{};
  opbench_call call_{};
  opbench_message message_{};
  std::vector<Set> ring_;  ///< In the order of use.
  std::size_t set_up_ = 0;
  std::size_t next_ = 0;
  std::size_t used_ = 0;  ///< How many sets before the next one may need restoring.
  std::string note_;
  double prepare_ns_ = 0;
  double clock_ns_ = clock_cost();
};

}  // namespace opbench::engine

// What a visit works on: one set of shared buffers, and each back end's kernel prepared on them.
#pragma once

#include <fmt/format.h>

#include <list>

#include "engine/measure/turns.hpp"
#include "engine/run/visit.hpp"

namespace opbench::engine {

/// A fault that is known to be one entry's.
struct Blame {
  std::size_t entry;
  Fault fault;
};

/// An entry has spoilt its worker or the buffers, in a way that is not held against it.
struct Spoilt {
  std::size_t entry;
};

enum class Timed : std::uint8_t { calls, preparations, unchecked_preparations };

/// One back end's kernel on the bench.
class Visit::Player final : public Subject {
 public:
  Player(std::size_t index, Worker& worker, Buffers& buffers, Checker& checker, Timed timed)
      : entry(index), worker_(&worker), buffers_(&buffers), checker_(&checker), timed_(timed) {}

  /// Runs a step in which this kernel alone touches the buffers.
  template <class Step>
  auto alone(Step step) {
    try {
      return step(*worker_);
    } catch (const Fault& fault) {
      throw Blame{entry, fault};
    }
  }

  std::vector<double> time(const Batches& batches, bool verify) override {
    try {
      std::vector<double> elapsed =
          timed_ == Timed::calls ? make_calls(batches, verify) : make_preparations(batches, verify);
      if (watched) buffers_->require_intact();
      return elapsed;
    } catch (const Fault& fault) {
      // Another kernel's damage would make this one look wrong, or crash it.
      if (shares && !watched) buffers_->require_intact();
      throw Blame{entry, fault};
    }
  }

  Seconds now() override { return wall_time(); }
  Breakdown breakdown() const override { return breakdown_; }
  bool on_gpu() const override { return timed_ == Timed::calls && worker_->mirrored(); }

  std::size_t entry;
  bool shares = false;
  bool watched = false;
  double prepare_ns = 0;

 private:
  std::vector<double> make_calls(const Batches& batches, bool verify) {
    if (!verify) return buffers_->call(*worker_, {.batches = batches});
    Batches with_single = batches;
    if (batches.back() != 1) with_single.push_back(1);
    std::vector<double> elapsed = checker_->spot(*worker_, std::move(with_single));
    elapsed.resize(batches.size());
    breakdown_ = worker_->breakdown();
    return elapsed;
  }

  /// The kernel that is spot-checked is the last of those that were timed.
  std::vector<double> make_preparations(const Batches& batches, bool verify) {
    std::vector<double> elapsed = worker_->compile(batches);
    breakdown_ = worker_->breakdown();
    if (verify && timed_ != Timed::unchecked_preparations) {
      buffers_->setup(*worker_);
      checker_->spot(*worker_, {1});
    }
    return elapsed;
  }

  Worker* worker_;
  Buffers* buffers_;
  Checker* checker_;
  Timed timed_;
  Breakdown breakdown_;
};

struct Visit::Bench {
  Bench(const Work& work, const Job& job, const Crew& crew, std::uint64_t seed)
      : memory(crew.fresh_memory(job.placement.bytes(), !job.checking)),
        buffers(work, job.placement, memory->data(), mix(seed, 0)),
        checker(work, buffers, mix(seed, 1)) {}

  std::unique_ptr<SharedMemory> memory;
  Buffers buffers;
  Checker checker;
  std::list<Player> players;
};

/// Repeats the step on a new bench, without whoever failed, until it succeeds or nobody is left.
template <class Step>
void Visit::with_bench(Step step) {
  while (std::ranges::any_of(results_, is_open)) {
    try {
      if (!bench_) build_bench();
      if (!bench_->players.empty()) step(*bench_);
      return;
    } catch (const Blame& blame) {
      convict(blame.entry, blame.fault);
      damaged_ = false;
    } catch (const Spoilt& spoilt) {
      crew_->dismiss(*sides_[spoilt.entry]);
    } catch (const Fault& damage) {
      if (damaged_) fail_all(damage);
      damaged_ = true;
      crew_->dismiss_all();
    } catch (const std::bad_alloc&) {
      fail_all({Status::failed, "opbench ran out of memory while checking it"});
    } catch (const std::system_error& error) {
      fail_all({Status::failed, fmt::format("opbench could not set it up: {}", error.what())});
    }
    bench_.reset();
  }
}

}  // namespace opbench::engine

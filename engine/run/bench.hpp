// What a visit works on: one set of shared buffers, and each back end's kernel prepared on them.
#pragma once

#include <fmt/format.h>

#include <ranges>

#include "engine/run/player.hpp"
#include "engine/run/visit.hpp"

namespace opbench::engine {

/// An entry has spoilt its worker or the buffers, in a way that is not held against it.
struct Spoilt {
  std::size_t entry;
};

struct Visit::Bench {
  Bench(const Work& work, const Job& job, const Crew& crew, std::uint64_t seed, std::size_t turn)
      : cpus(take_cpus(work.signature.threads, turn)),
        memory(crew.fresh_memory(job)),
        buffers(work, job.placement, memory->data(), mix(seed, 0)),
        checker(work, buffers, mix(seed, 1)) {}

  auto players() const {
    return seated | std::views::transform([](const auto& player) -> Player& { return *player; });
  }

  std::vector<int> cpus;
  std::unique_ptr<SharedMemory> memory;
  Buffers buffers;
  Checker checker;
  std::vector<std::unique_ptr<Player>> seated;
};

/// Repeats the step on a new bench, without whoever failed, until it succeeds or nobody is left.
template <class Step>
void Visit::with_bench(Step step) {
  while (any_open()) {
    try {
      if (!bench_) build_bench();
      if (!bench_->seated.empty()) step(*bench_);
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

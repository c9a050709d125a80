// Independent work on every CPU, with its results taken in order.
#pragma once

#include <deque>
#include <future>

#include "engine/machine/topology.hpp"

namespace opbench::engine {

/// `take(i, make(i))` for each i below `count`. Only `make` runs on other threads; what it throws
/// is thrown in its turn.
template <class Make, class Take>
void make_in_order(std::size_t count, Make make, Take take) {
  constexpr std::size_t most_threads = 8;  // Each holds a result in memory.
  const std::size_t ahead = std::min(allowed_cpus().size(), most_threads);
  std::deque<std::future<decltype(make(count))>> begun;
  for (std::size_t next = 0, taken = 0; taken < count; ++taken) {
    for (; next < count && begun.size() < ahead; ++next) {
      begun.push_back(
          std::async(count == 1 ? std::launch::deferred : std::launch::async, make, next));
    }
    take(taken, begun.front().get());
    begun.pop_front();
  }
}

}  // namespace opbench::engine

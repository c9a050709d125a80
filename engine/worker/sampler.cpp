#include "engine/worker/sampler.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/time.h>
#include <unwind.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <map>
#include <set>

namespace opbench::engine {
namespace {

using Stack = std::array<void*, 48>;

constexpr std::size_t most_stacks = 256;
constexpr std::size_t fewest_stacks = 32;

std::array<Stack, most_stacks> stacks;
std::atomic<std::size_t> stacks_taken = 0;

void take_stack(int /*signal*/) {
  const std::size_t index = stacks_taken++;
  if (index >= most_stacks) return;
  stacks[index] = {};
  backtrace(stacks[index].data(), std::tuple_size_v<Stack>);
}

class Alarms {
 public:
  Alarms() {
    take_stack(0);  // The first call loads the unwinder, which a handler must not do.
    stacks_taken = 0;
    struct sigaction action{};
    action.sa_handler = take_stack;
    action.sa_flags = SA_RESTART;
    sigaction(SIGALRM, &action, nullptr);
    constexpr timeval period{.tv_sec = 0, .tv_usec = 211};
    const itimerval often{period, period};
    setitimer(ITIMER_REAL, &often, nullptr);
  }
  Alarms(const Alarms&) = delete;
  Alarms& operator=(const Alarms&) = delete;
  ~Alarms() {
    const itimerval never{};
    setitimer(ITIMER_REAL, &never, nullptr);
  }
};

/// The unwinder's tables know each function's extent, even in a stripped file. It takes an address
/// for one of return, which lies just past the instruction.
char* function_before(void* address) {
  return static_cast<char*>(_Unwind_FindEnclosingFunction(address));
}

}  // namespace

std::vector<SampledFunction> sample_functions(const std::function<void()>& work) {
  {
    const Alarms alarms;
    work();
  }
  const std::size_t count = std::min<std::size_t>(stacks_taken, most_stacks);
  if (count < fewest_stacks) return {};
  std::map<char*, double> shares;
  for (std::size_t i = 0; i < count; ++i) {
    std::set<char*> seen;
    for (void* address : stacks[i]) {
      if (address != nullptr) seen.insert(function_before(address));
    }
    for (char* function : seen) shares[function] += 1.0 / static_cast<double>(count);
  }
  std::vector<SampledFunction> functions;
  for (const auto& [function, share] : shares) {
    Dl_info symbol{};
    link_map* library = nullptr;
    if (function == nullptr ||
        dladdr1(function, &symbol, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0 ||
        *library->l_name == '\0') {
      continue;
    }
    std::size_t size = 1;
    while (function_before(function + size + 1) == function) ++size;
    const std::uint64_t begin = reinterpret_cast<std::uintptr_t>(function) - library->l_addr;
    functions.push_back({std::filesystem::absolute(library->l_name), begin, begin + size, share});
  }
  return functions;
}

}  // namespace opbench::engine

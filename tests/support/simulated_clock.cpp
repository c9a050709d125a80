// Preloaded, this gives opbench and its workers one steady clock, kept in the file that
// SIMULATED_CLOCK names. It moves only when opbench sleeps or a kernel works, so a busy or slow
// machine changes no time, no count of rounds and no timeout.
//
// A test's kernel says what it costs. Others, such as the built-in ones and the probes, cannot, and
// are charged the CPU time that they use: a test may rely on no more than its rough size.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

using Counter = std::atomic<std::int64_t>;

constexpr std::int64_t second_ns = 1'000'000'000;
/// What a reading costs, on the reader's clock alone. No two readings are then alike.
constexpr std::int64_t reading_ns = 25;
/// A sleep may be a wait for another process, which needs real time.
constexpr std::int64_t longest_real_sleep_ns = 1'000'000;

std::int64_t ns_of(const timespec& time) { return (time.tv_sec * second_ns) + time.tv_nsec; }
timespec timespec_of(std::int64_t ns) { return {ns / second_ns, ns % second_ns}; }

bool is_opbench() { return std::string_view(program_invocation_short_name).starts_with("opbench"); }
bool is_worker() { return std::string_view(program_invocation_short_name) == "opbench-worker"; }

Counter& shared_ns() {
  static Counter* const counter = [] {
    const char* name = std::getenv("SIMULATED_CLOCK");
    const int file = name == nullptr ? -1 : open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void* page = mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (page == MAP_FAILED || ftruncate(file, sizeof(Counter)) != 0) {
      std::perror("SIMULATED_CLOCK");
      std::abort();
    }
    close(file);
    return static_cast<Counter*>(page);
  }();
  return *counter;
}

std::atomic<bool> states_its_costs;
Counter charged_ns;
Counter readings;

void charge_for_cpu_time() {
  timespec used{};
  syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &used);
  shared_ns() += ns_of(used) - charged_ns.exchange(ns_of(used));
}

}  // namespace

extern "C" void simulated_clock_spend(std::int64_t ns) {
  states_its_costs = true;
  shared_ns() += ns;
}

// The thread's clock keeps up with the steady one, so no time seems to be stolen from a kernel.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  if (!is_opbench() || (clock != CLOCK_MONOTONIC && clock != CLOCK_THREAD_CPUTIME_ID)) {
    return static_cast<int>(syscall(SYS_clock_gettime, clock, now));
  }
  if (!states_its_costs && is_worker()) charge_for_cpu_time();
  *now = timespec_of(shared_ns() + (reading_ns * ++readings));
  return 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int nanosleep(const timespec* time, timespec* left) {
  if (!is_opbench()) return static_cast<int>(syscall(SYS_nanosleep, time, left));
  shared_ns() += ns_of(*time);
  const timespec real = timespec_of(std::min(ns_of(*time), longest_real_sleep_ns));
  syscall(SYS_nanosleep, &real, nullptr);
  return 0;
}

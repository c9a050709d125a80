#include "engine/machine/system.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "engine/machine/topology.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

// Advice for madvise, by Linux's numbers: an older glibc has no names for these.
constexpr int populate_read = 22;   // MADV_POPULATE_READ
constexpr int populate_write = 23;  // MADV_POPULATE_WRITE
constexpr int collapse = 25;        // MADV_COLLAPSE

std::size_t whole_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

void* mapped(void* address) {
  if (address == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return address;
}

/// Linux before 5.14 lacks the advice, and a page that is first touched in a run would be timed.
void populate(std::byte* data, std::size_t bytes) {
  if (madvise(data, bytes, populate_write) == 0) return;
  for (std::size_t at = 0; at < bytes; at += 4096) {
    volatile std::byte& first = data[at];
    const std::byte held = first;
    first = held;
  }
}

double reading_of(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (1e9 * static_cast<double>(now.tv_sec)) + static_cast<double>(now.tv_nsec);
}

}  // namespace

SharedMemory::SharedMemory(int descriptor, std::size_t bytes, bool timed)
    : reserved_bytes_(whole_pages(bytes) + (3 * huge_page)),
      reserved_(mapped(mmap(nullptr, reserved_bytes_, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  const auto start = reinterpret_cast<std::uintptr_t>(reserved_);
  data_ = static_cast<std::byte*>(reserved_) + (whole_pages(start) - start) + huge_page;
  mapped(mmap(data_, size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0));
  if (!timed && bytes < huge_page) {
    populate(data_, bytes);
    return;
  }
  bytes = size();
  // Small pages land in the caches' sets by chance, and so change a case's time from round to
  // round. A kernel before Linux 6.1 refuses this, and the pages stay small.
  for (std::size_t at = 0; at < bytes; at += huge_page) {
    madvise(data_ + at, 1, populate_read);
  }
  madvise(data_, bytes, collapse);
  populate(data_, bytes);
}

std::size_t SharedMemory::size() const { return reserved_bytes_ - (3 * huge_page); }

SharedMemory::~SharedMemory() { munmap(reserved_, reserved_bytes_); }

void SharedMemory::renew(int descriptor, std::size_t bytes, std::size_t fresh) {
  checked(fresh >= bytes ? ftruncate(descriptor, 0)
                         : fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                                     static_cast<off_t>(whole_pages(fresh))),
          "freeing shared memory");
  checked(ftruncate(descriptor, static_cast<off_t>(whole_pages(bytes))), "ftruncate");
}

TheftWatch::Reading::Reading()
    : off_cpu_ns(reading_of(CLOCK_MONOTONIC) - reading_of(CLOCK_THREAD_CPUTIME_ID)) {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  sleeps = usage.ru_nvcsw;
}

double TheftWatch::stolen_ns() const {
  const Reading now;
  return now.sleeps == start_.sleeps ? std::max(now.off_cpu_ns - start_.off_cpu_ns, 0.0) : 0;
}

void pin(pid_t process, std::span<const int> cpus) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  std::error_code gone;
  for (std::filesystem::directory_iterator task("/proc/" + std::to_string(process) + "/task", gone);
       task != std::filesystem::directory_iterator(); task.increment(gone)) {
    sched_setaffinity(std::stoi(task->path().filename()), sizeof mask, &mask);
  }
}

std::vector<int> take_cpus(int count, std::size_t round) {
  std::vector<int> cpus = topology().pool_for(count);
  pin(getpid(), {&cpus[round % cpus.size()], 1});
  // On waking, the scheduler leaves a process where it is unless another CPU is idler.
  pin(getpid(), cpus);
  std::this_thread::sleep_for(std::chrono::microseconds(20));
  std::ranges::rotate(cpus, std::ranges::find(cpus, sched_getcpu()));
  cpus.resize(std::min(cpus.size(), static_cast<std::size_t>(count)));
  pin(getpid(), {cpus.data(), 1});
  return cpus;
}

}  // namespace opbench::engine

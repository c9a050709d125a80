// Thin wrappers over system calls.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace opbench::engine {

/// Throws if a system call's result says that it failed.
template <class T>
T checked(T result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

/// Memory mapped from a descriptor that other processes map too, between inaccessible pages.
class SharedMemory {
 public:
  /// Memory that is `timed` gets huge pages.
  SharedMemory(int descriptor, std::size_t bytes, bool timed = true);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  /// Gives the descriptor pages enough for `bytes`. The first `fresh` are not those that it held.
  static void renew(int descriptor, std::size_t bytes, std::size_t fresh);

  std::byte* data() const { return data_; }
  /// Of the mapping, which is more than was asked for.
  std::size_t size() const;

 private:
  std::size_t reserved_bytes_;
  void* reserved_;
  std::byte* data_;
};

/// Tells for how long, since it was made, this thread has been kept off its CPU.
class TheftWatch {
 public:
  /// Zero if the thread has slept, since that may be most of it.
  double stolen_ns() const;

 private:
  struct Reading {
    Reading();

    long sleeps = 0;
    double off_cpu_ns = 0;
  };

  Reading start_;
};

/// Confines every thread of a process to these CPUs.
void pin(pid_t process, std::span<const int> cpus);

/// `count` of the allowed CPUs, starting from an idle one of the home CPUs. They change with
/// `round`, so that a core with a busy neighbour spoils only some rounds. Moves this process to the
/// first.
std::vector<int> take_cpus(int count, std::size_t round);

}  // namespace opbench::engine

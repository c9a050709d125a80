// The CPUs that this process may use, and which of them are alike.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace opbench::engine {

/// Data caches, in bytes.
struct Caches {
  std::size_t l1 = std::size_t{32} << 10;
  std::size_t l2 = std::size_t{1} << 20;
  std::size_t last = std::size_t{32} << 20;
};

class Topology {
 public:
  /// The home CPUs are the fastest class's that share a last-level cache: that of `near`, if it is
  /// of that class. Tests give a `root` of their own.
  Topology(std::span<const int> allowed, int near, const std::filesystem::path& root = "/");

  /// Separate cores come before their second threads; among either, the home CPUs come first.
  const std::vector<int>& cpus() const { return cpus_; }
  /// What a case of so many threads chooses from. Any such choice is as fast as another.
  std::vector<int> pool_for(int threads) const;
  /// A core's own caches, and the sum of the last-level caches of such a case. The defaults stand
  /// for levels that the system does not describe.
  Caches caches(int threads = 1) const;
  /// "0,1,2,3; 4 of 16 cores", or "" if every core is a home core.
  std::string home() const;

 private:
  struct Cpu {
    int number = 0;
    int thread = 0;  ///< Within its core.
    double speed = 1;
    Caches caches{};
    std::string domain{};  ///< The CPUs that share its last-level cache.
    std::string package{};
  };

  static Cpu read(int number, const std::filesystem::path& root);

  std::vector<Cpu> ordered_;
  std::vector<int> cpus_;
  std::vector<int> home_;
  std::size_t home_cores_ = 0;
};

/// As this process found it when it was first asked.
const Topology& topology();

inline const std::vector<int>& allowed_cpus() { return topology().cpus(); }
inline Caches caches(int threads = 1) { return topology().caches(threads); }

}  // namespace opbench::engine

// A case's tensors in shared memory, with a private record of all that a kernel must leave alone:
// a copy or, of large inputs, a fingerprint.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "engine/data/tensor_file.hpp"
#include "engine/verify/caller.hpp"
#include "engine/verify/fingerprint.hpp"
#include "engine/verify/patterns.hpp"
#include "engine/verify/placement.hpp"

namespace opbench::engine {

/// Its methods act on the current set: the one that the next call uses, unless a method says
/// otherwise. A caller with a mirror of the memory is sent whatever has changed before it is used,
/// and what it wrote is fetched when that is judged.
class Buffers {
 public:
  enum class Which : std::uint8_t { all, but_indices };

  /// Writes the guard zones, and fills every set.
  Buffers(const Work& work, Placement placement, std::byte* memory, std::uint64_t seed);

  /// The bytes of shared and of private memory.
  static double memory_needed(const Work& work, const Placement& placement);

  /// Brings the caller's mirror up to date, and makes it the one that is judged.
  void switch_to(Caller& caller);
  /// Its mirror is gone.
  void forget(const Caller& caller) { stale_.erase(&caller); }
  double setup(Caller& caller);
  /// Makes the calls, starting on the current set.
  std::vector<double> call(Caller& caller, Calls calls);
  /// Makes the last call's set current again, with its input restored.
  void rewind();
  std::uint64_t calls() const { return calls_; }
  std::size_t sets() const { return placement_.sets; }

  void poison();
  /// These poison the outputs as well.
  void fill(std::uint64_t seed);
  void fill(const Pattern& pattern, bool held_too = true);
  /// Leaves held inputs alone, so no kernel needs its `setup` again.
  void refill(std::uint64_t seed);
  /// Floating inputs become ±1, and the summed ones are zero outside one of `parts` shares.
  void fill_signs(std::uint64_t seed, std::uint64_t part, std::uint64_t parts);
  /// Input 0 becomes zero but for its ends and a few other elements. The last is the largest.
  void fill_spikes(std::uint64_t seed, double size);

  /// Pokes that give one element of each changeable input a new value, in the set of that call.
  /// The private copy changes at once.
  void change_inputs(std::uint64_t call, std::int64_t index, std::uint64_t seed,
                     std::vector<Poke>& pokes, Which which = Which::all);
  /// Pokes that poison one element of each output in the set of that call.
  void poison_outputs(std::uint64_t call, std::int64_t index, std::vector<Poke>& pokes) const;

  /// The inputs of the call to come.
  const opbench_problem& next_call() { return describe(calls_); }
  /// The last call: its outputs, and its inputs as they should have been.
  const opbench_problem& last_call();
  /// The same, for reading only these indices, modulo each output's size.
  const opbench_problem& last_call(std::span<const std::int64_t> indices);

  /// Throws Fault if any set's inputs or guard zones have changed.
  void require_intact();
  /// Throws Fault if the last call wrote between the elements of a strided in-place tensor.
  void require_gaps_intact();

 private:
  const Geometry& geometry(std::size_t tensor) const;
  Extent range(std::size_t tensor) const;
  std::vector<Extent> outside(bool keep_copied_inputs) const;
  bool is_copied(std::size_t input) const;
  std::byte* original(std::size_t set, std::size_t input) const;
  std::size_t place_of(std::size_t tensor, std::int64_t index) const;
  void fill_set(std::size_t set, std::uint64_t seed, bool held_too = true);
  void copy_weights(std::uint64_t seed);
  void publish(std::size_t set, std::size_t input);
  void poison_set(std::size_t set);
  void changed(std::size_t begin, std::size_t bytes, const Caller* except = nullptr);
  void fetch_outputs();
  bool is_restored(std::size_t tensor) const;
  const opbench_problem& describe(std::uint64_t call);
  [[noreturn]] void report_damage(std::size_t set, std::size_t at) const;

  const Work* work_;
  Placement placement_;
  std::byte* shared_;
  std::unique_ptr<std::byte[]> private_;
  std::map<std::pair<std::size_t, std::size_t>, Fingerprint> fingerprints_;  ///< By set and input.
  std::vector<TensorFile::Bytes> files_;  ///< Kept, so that each is read once.
  AbiProblem problem_;
  std::size_t inputs_;
  std::uint64_t calls_ = 0;
  std::map<const Caller*, std::set<Extent>> stale_;  ///< What each mirror lacks.
  Caller* mirror_ = nullptr;                         ///< The last caller, if it has one.
  bool fetched_ = false;  ///< The shared memory holds its last call's outputs.
};

}  // namespace opbench::engine

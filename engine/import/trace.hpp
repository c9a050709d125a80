// A PyTorch profiler trace, reduced to its operator events.
#pragma once

#include <deque>
#include <filesystem>
#include <string_view>
#include <unordered_map>

#include "engine/core/geometry.hpp"

namespace opbench::engine::traces {

/// The limits that docs/models.md states.
namespace limit {
inline constexpr std::size_t events = 20'000'000;
inline constexpr std::size_t call_bytes = std::size_t{256} << 20;
inline constexpr std::size_t value_bytes = std::size_t{16} << 20;
inline constexpr std::size_t nesting = 200;
inline constexpr std::size_t threads = 65'535;
inline constexpr std::size_t cases = 5000;
inline constexpr std::size_t spec_bytes = std::size_t{1} << 20;
}  // namespace limit

using Index = std::uint32_t;

/// One argument of a call, as far as a trace keeps it.
struct Argument {
  /// Text, a device and an absent tensor all look like `none`. A `foreign` one fits in no spec.
  enum class Is : std::uint8_t { none, value, tensor, list, foreign };

  Is is = Is::none;
  std::string text{};  ///< A value as PyTorch prints it, or what makes this one foreign.
  Value value{};       ///< A list with fractions is text, as a spec would have it.
  /// A list's dtype is not recorded, nor are the tensors of a long one.
  std::vector<Geometry> tensors{};
};
using Arguments = std::vector<Argument>;

/// An operator's name and arguments. Many events share one, and a trace may hold very many, so they
/// stay packed: a line each for the name, shapes, strides, types and values. In a line, ';' ends an
/// argument, '|' a tensor of a list, and ',' a number.
class Call {
 public:
  explicit Call(std::string_view packed)
      : name_(packed.substr(0, packed.find('\n'))), rest_(packed.substr(name_.size() + 1)) {}

  std::string_view name() const { return name_; }
  /// Without "aten::"; empty for any other operator.
  std::string_view aten_name() const;
  /// As signatures.cpp lists it: ATen's without "aten::", and any other whole.
  std::string_view listed_name() const { return aten_name().empty() ? name_ : aten_name(); }
  bool same_shapes(const Call& other) const;
  bool has_list() const { return rest_.find("TensorList;") != rest_.npos; }
  Arguments arguments() const;

 private:
  std::string_view name_;
  std::string_view rest_;
};

struct Event {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  Index call = 0;
  Index after = 0;  ///< The first event that is not nested in this one.
  std::uint32_t external_id = 0;
  std::int32_t sequence = -1;  ///< Autograd's number for the node that this makes or runs.
  float gpu_ns = 0;            ///< With that of the events nested in it.
  std::uint16_t thread = 0;
  std::uint16_t forward_thread = 0;  ///< In PyTorch's own numbering, which `thread` is not.
};

/// A step of an inference server in which every request is new.
struct Prefill {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::int64_t prompts = 0;
};

struct Trace {
  Trace() = default;
  // A copy's calls would point into the original.
  Trace(Trace&&) = default;  // NOLINT(performance-noexcept-move-constructor): a deque's allocates.

  /// By thread, then by time, each before those nested in it. A vector would double as it grew.
  std::deque<Event> events;
  std::vector<Call> calls;
  std::unordered_map<std::string, Index> packed_calls;

  std::size_t steps = 0;  ///< The profiler's steps in which an operator ran.
  double steps_ns = 0;    ///< Their wall time, or else that from the first operator to the last.
  std::vector<Prefill> prefills;  ///< By their start.
  bool has_strides = false;
  bool has_python_frames = false;
  bool has_launches = false;
  bool on_gpu = false;
  double transfer_ns = 0;           ///< Of copies between the host and a GPU.
  double stray_ns = 0;              ///< Of GPU kernels that no operator launched.
  std::size_t unreadable = 0;       ///< Events that are not JSON.
  std::size_t unreadable_work = 0;  ///< Those of them that may have been operators or kernels.
  std::size_t overruns = 0;         ///< Kernels that were said to outlast the next on their stream.
  double overrun_ns = 0;            ///< What was taken off those.

  const Call& call_of(Index event) const { return calls[events[event].call]; }
  /// On a GPU, that of its kernels.
  double time_of(Index event) const {
    const Event& e = events[event];
    return on_gpu ? e.gpu_ns : static_cast<double>(e.end_ns - e.start_ns);
  }
  /// How many prompts the event works on, or 0 if it is not known to be part of a Prefill.
  std::int64_t prompts_of(Index event) const;
  /// The events directly within this one.
  std::vector<Index> children_of(Index event) const;
};

/// Reads plain or gzipped JSON in one pass. Throws InputError.
Trace read_trace(const std::filesystem::path& file);

}  // namespace opbench::engine::traces

// A case: one piece of work to check and time, with nothing left to expand.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <opbench/dtype.hpp>
#include <opbench/geometry.hpp>
#include <opbench/value.hpp>
#include <optional>
#include <string>
#include <vector>

namespace opbench::engine {

class Op;
class TensorFile;

using Values = std::map<std::string, Value>;

struct Fill {
  /// Only a spec gives `values` and `file`, and only an op `ramp` and `structured`.
  enum class Kind : std::uint8_t {
    uniform = OPBENCH_FILL_UNIFORM,
    normal,
    randint,
    values,
    ramp,
    file,
    structured
  };
  /// All of a tensor's elements, from a seed.
  using Generator = std::function<std::vector<double>(std::uint64_t)>;

  Kind kind = Kind::uniform;
  /// [low, high) for uniform and randint; mean and deviation; values to repeat in order; or a
  /// ramp's first value and step.
  std::vector<double> numbers{-1, 1};
  std::shared_ptr<const TensorFile> file{};
  std::shared_ptr<const Generator> generator{};

  bool operator==(const Fill&) const = default;
};

struct Input {
  std::vector<Shape> shapes;  ///< None if the input is absent; several only in a list.
  bool is_list = false;
  DType dtype = f32;
  Layout layout = Layout::contiguous;
  Shape strides{};             ///< With Layout::strided.
  std::optional<Fill> fill{};  ///< Unset: the op chooses.
  bool grad = true;
  bool constant = false;
  /// Only in a refused case, in place of `shapes`: the count, then the sizes, such as "10/3".
  std::vector<std::string> unresolved{};

  bool operator==(const Input&) const = default;
};

/// Both ends are included.
struct Range {
  double low = 0;
  double high = 0;

  bool operator==(const Range&) const = default;
};

/// A spec's own tolerance. An element passes if it is within the op's bound or within
/// `abs + rel * |expected|`, or within `ulp`.
struct Tolerance {
  double abs = 0;
  double rel = 0;
  double ulp = 0;
  std::optional<Range> domain{};  ///< Hard values stay inside it.

  bool operator==(const Tolerance&) const = default;
};

/// A back end at one point of its knob grid.
struct BackendChoice {
  std::string name;
  Values knobs{};  ///< Only those that the spec sets.

  bool operator==(const BackendChoice&) const = default;
};

/// Where a call finds its tensors. With `weights`, only those come from memory.
enum class Cache : std::uint8_t { hot, cold, weights };

inline std::string name_of(Cache cache) {
  return cache == Cache::hot ? "hot" : cache == Cache::cold ? "cold" : "weights";
}

/// What a profiler's trace says of a case, and of the model that it belongs to. 0 is unknown.
struct Traced {
  double share = 0;           ///< The case's, of the model's operator time.
  double operator_share = 0;  ///< That of all operators, of a whole step.
  double weight_bytes = 0;    ///< The most that the model's weights take.
  double operator_ns = 0;     ///< The time that the shares are of.
  double covered = 0;         ///< All cases' share, where each one's is not known.

  bool operator==(const Traced&) const = default;
};

/// Among a case's params: the library's operator that the model ran, where no back end does.
inline constexpr const char* traced_as = "traced_as";

struct Case {
  std::string id;
  const Op* op = nullptr;
  std::string name;  ///< The op's, unless the spec gave the entry its own.
  std::vector<Input> inputs;
  Values args;  ///< Every attribute of the op, of its declared kind; dimensions are not negative.
  DType dtype = f32;
  Device device = cpu;
  Pass pass = Pass::forward;
  int threads = 1;
  Cache cache = Cache::hot;
  bool graph = false;

  // The rest does not change the work, or the id.
  Values params;  ///< The axes' values.
  std::vector<std::string> tags;
  std::optional<std::int64_t> calls;
  std::optional<Traced> traced;
  std::optional<Tolerance> tolerance;
  std::vector<BackendChoice> backends;  ///< Empty: the device's own.
  std::string source;                   ///< "file:line"
  std::string refusal;                  ///< Why the op cannot take this case, if it cannot.
};

}  // namespace opbench::engine

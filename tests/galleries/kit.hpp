// What both galleries stand on: a table of named kernels, and tensors copied to and from row-major
// vectors, so that one loop serves every layout and several dtypes.
#pragma once

#include <functional>
#include <limits>
#include <opbench/views.hpp>

namespace galleries {

using enum opbench::DType;
using opbench::Problem;
using opbench::Tensor;
using Index = std::int64_t;
using Floats = std::vector<float>;
using Ints = std::vector<Index>;
using Row = std::span<const float>;
using Out = std::span<float>;
using Shape = std::span<const Index>;

inline constexpr float infinity = std::numeric_limits<float>::infinity();
/// The dtypes that are computed in f32.
inline constexpr opbench::DTypes singles = f16 | bf16 | f32;

inline void require(bool holds, const char* what) {
  if (!holds) throw opbench::Unsupported(std::string("takes only ") + what);
}

inline float to_f16(float x) { return static_cast<float>(opbench::Half(x)); }
inline float to_bf16(float x) { return static_cast<float>(opbench::BFloat16(x)); }

/// Calls `f` with the tensor's data. Floats are staged as f32, whole numbers as i64, and f64 as is.
template <class T, class F>
void with_data(Tensor tensor, F f) {
  if constexpr (std::is_same_v<T, double>) {
    f(tensor.data<double>());
  } else if constexpr (std::is_same_v<T, float>) {
    switch (tensor.dtype()) {
      case f16: return f(tensor.data<opbench::Half>());
      case bf16: return f(tensor.data<opbench::BFloat16>());
      default: return f(tensor.data<float>());
    }
  } else {
    switch (tensor.dtype()) {
      case boolean: return f(tensor.data<bool>());
      case i8: return f(tensor.data<std::int8_t>());
      case u8: return f(tensor.data<std::uint8_t>());
      case i32: return f(tensor.data<std::int32_t>());
      default: return f(tensor.data<Index>());
    }
  }
}

template <class T = float>
[[gnu::noinline]] std::vector<T> read(Tensor tensor) {
  std::vector<T> values(tensor.elements());
  with_data<T>(tensor, [&](const auto* data) {
    for (Index i = 0; i < tensor.elements(); ++i)
      values[i] = static_cast<T>(data[tensor.offset(i)]);
  });
  return values;
}

template <class T>
[[gnu::noinline]] void write(Tensor tensor, const std::vector<T>& values) {
  with_data<T>(tensor, [&]<class Stored>(Stored* data) {
    for (Index i = 0; i < tensor.elements(); ++i)
      data[tensor.offset(i)] = static_cast<Stored>(values[i]);
  });
}

/// Reads a tensor as broadcast to `shape`.
template <class T = float>
[[gnu::noinline]] std::vector<T> spread(Tensor tensor, Shape shape) {
  std::vector<T> own = read<T>(tensor);
  if (std::ranges::equal(tensor.shape(), shape)) return own;
  Index count = 1;
  for (const Index size : shape) count *= size;
  std::vector<T> values(count);
  for (Index i = 0; i < count; ++i) {
    Index rest = i, from = 0, stride = 1;
    for (std::size_t back = 1; back <= tensor.rank(); ++back) {
      const Index size = tensor.shape()[tensor.rank() - back], full = shape[shape.size() - back];
      from += rest % full % size * stride;
      stride *= size;
      rest /= full;
    }
    values[i] = own[from];
  }
  return values;
}

/// One call, and what the forward pass saved for it.
struct Io {
  const opbench::Call& call;
  Row saved{};

  bool has(std::size_t i) const {
    return i < call.input_count() && !call.input_tensor(i).absent() &&
           !call.input_tensor(i).is_gradient();
  }
  template <class T = float>
  std::vector<T> in(std::size_t i) const {
    return read<T>(call.input_tensor(i));
  }
  /// An optional input, or `count` of `absent`.
  Floats in_or(std::size_t i, Index count, float absent) const {
    return has(i) ? in(i) : Floats(count, absent);
  }
  Floats upstream() const { return in(call.input_count() - 1); }
  Tensor output(std::size_t i = 0) const { return call.output_tensor(i); }
  template <class T>
  void out(const std::vector<T>& values, std::size_t i = 0) const {
    write(output(i), values);
  }
  /// Writes an input's gradient, if it is wanted.
  void gradient(std::size_t input, const Floats& values) const {
    for (std::size_t i = 0; i < call.output_count(); ++i) {
      if (output(i).argument() == input) out(values, i);
    }
  }
};

struct Kernel {
  std::function<void(const Io&)> run;
  std::function<Floats(const Io&)> save{};

  Floats setup(const opbench::Call& call) const { return save ? save({call}) : Floats(); }
  void operator()(const opbench::Call& call, const Floats& saved) const { run({call, saved}); }
};

using Prepare = std::function<Kernel(const Problem&)>;

struct Gallery {
  struct Entry {
    const char* op;
    const char* name;
    opbench::DTypes dtypes;
    opbench::Pass pass;
    Prepare prepare;
  };
  std::vector<Entry> entries;

  [[gnu::noinline]] void forward(const char* op, const char* name, opbench::DTypes dtypes,
                                 const Prepare& prepare) {
    entries.push_back({op, name, dtypes, opbench::Pass::forward, prepare});
  }
  [[gnu::noinline]] void backward(const char* op, const char* name, opbench::DTypes dtypes,
                                  const Prepare& prepare) {
    entries.push_back({op, name, dtypes, opbench::Pass::backward, prepare});
  }

  /// The kernel that the knob `kernel` names.
  Kernel choose(const Problem& problem) const {
    for (std::size_t i = 0; i < problem.input_count(); ++i) {
      require(problem.input(i).absent() || problem.input(i).elements() > 0, "inputs with elements");
    }
    for (std::size_t i = 0; i < problem.output_count(); ++i) {
      require(problem.output(i).elements() > 0, "outputs with elements");
    }
    const auto name = problem.knob<std::string>("kernel");
    for (const Entry& entry : entries) {
      if (entry.op == problem.op() && entry.name == name && entry.pass == problem.pass() &&
          entry.dtypes.contains(problem.dtype())) {
        return entry.prepare(problem);
      }
    }
    throw opbench::Unsupported("no such kernel for this op, pass and dtype");
  }

  /// Registers each op and pass once. The gallery must outlive the back end's use.
  void publish(auto& backend) const {
    backend.knob({"kernel", std::string("none")});
    for (const Entry& entry : entries) {
      const Entry* first = nullptr;
      opbench::DTypes dtypes;
      for (const Entry& other : entries) {
        if (std::string_view(other.op) != entry.op || other.pass != entry.pass) continue;
        if (first == nullptr) first = &other;
        dtypes = dtypes | other.dtypes;
      }
      if (first != &entry) continue;
      backend.add(
          entry.op, opbench::cpu, dtypes,
          [this](const Problem& problem) { return choose(problem); }, entry.pass);
    }
  }
};

/// For a kernel that needs no preparation.
inline Prepare always(void (*run)(const Io&)) {
  return [=](const Problem&) { return Kernel{run}; };
}

/// Declines a case unless a numeric attribute has this value.
inline Prepare only(const char* attribute, double value, const Prepare& prepare) {
  return [=](const Problem& problem) {
    require(problem.attribute<double>(attribute) == value, "one value of an attribute");
    return prepare(problem);
  };
}

/// Declines a case unless a text attribute has this value.
inline Prepare only_text(const char* attribute, const char* value, const Prepare& prepare) {
  return [=](const Problem& problem) {
    require(problem.attribute<std::string>(attribute) == value, value);
    return prepare(problem);
  };
}

/// SplitMix64.
struct Random {
  std::uint64_t state;

  std::uint64_t next() {
    std::uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  /// In [0, 1).
  float uniform() { return static_cast<float>(next() >> 40) * 0x1p-24F; }
};

// Each gallery defines these, a file each.
void add_elementwise(Gallery& gallery);
void add_reductions(Gallery& gallery);
void add_norms(Gallery& gallery);
void add_products(Gallery& gallery);
void add_indexing(Gallery& gallery);
void add_sequences(Gallery& gallery);
void add_random(Gallery& gallery);

}  // namespace galleries

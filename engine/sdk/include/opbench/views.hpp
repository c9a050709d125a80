// Typed views of the ABI's tensors, problems and calls.
#pragma once

#include <opbench/abi.h>

#include <algorithm>
#include <opbench/dtype.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opbench {

/// Thrown to decline a case, which is then skipped with this reason. Other exceptions fail it.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Tensor {
 public:
  explicit Tensor(const opbench_tensor& raw) : raw_(&raw) {}

  DType dtype() const { return static_cast<DType>(raw_->dtype); }
  std::size_t rank() const { return static_cast<std::size_t>(raw_->dl.ndim); }
  std::span<const std::int64_t> shape() const { return {raw_->dl.shape, rank()}; }
  /// In elements, not bytes.
  std::span<const std::int64_t> strides() const { return {raw_->dl.strides, rank()}; }
  std::int64_t elements() const { return raw_->elements; }
  bool contiguous() const { return (raw_->flags & OPBENCH_TENSOR_CONTIGUOUS) != 0; }
  bool absent() const { return (raw_->flags & OPBENCH_TENSOR_ABSENT) != 0; }
  bool constant() const { return (raw_->flags & OPBENCH_TENSOR_CONSTANT) != 0; }
  bool in_list() const { return (raw_->flags & OPBENCH_TENSOR_IN_LIST) != 0; }
  bool is_gradient() const { return (raw_->flags & OPBENCH_TENSOR_GRADIENT) != 0; }
  /// See `opbench_tensor`.
  std::size_t argument() const { return static_cast<std::size_t>(raw_->argument); }
  const opbench_tensor& raw() const { return *raw_; }

  /// In an op's `plan`, only a structured input that the spec fills has data.
  bool has_data() const { return raw_->dl.data != nullptr; }

  /// Pairs of four-bit values are read as `std::uint8_t`.
  template <class T>
  T* data() const {
    constexpr DType wanted = dtype_of<std::remove_const_t<T>>;
    if (dtype() != wanted && !(wanted == u8 && nibble_pairs.contains(dtype()))) [[unlikely]] {
      misuse("a tensor was read as a type other than its dtype");
    }
    return static_cast<T*>(raw_->dl.data);
  }

  template <class T>
  std::span<T> span() const {
    if (!contiguous()) [[unlikely]] {
      misuse("a strided tensor was read as a span: use data() and strides()");
    }
    return {data<T>(), static_cast<std::size_t>(elements())};
  }

  /// Where the element with this row-major index lies, in elements from `data()`.
  std::int64_t offset(std::int64_t index) const {
    if (contiguous()) return index;
    std::int64_t offset = 0;
    for (std::size_t d = rank(); d-- > 0;) {
      offset += index % shape()[d] * strides()[d];
      index /= shape()[d];
    }
    return offset;
  }

  /// The element with this row-major index, whatever the dtype and layout. For references.
  long double at(std::int64_t index) const {
    if (dtype() == boolean) {  // A bad kernel may leave any byte here.
      return static_cast<const std::uint8_t*>(raw_->dl.data)[offset(index)];
    }
    return with_any_type(dtype(), [&]<class T>(T) {
      return widen(static_cast<const T*>(raw_->dl.data)[offset(index)]);
    });
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void misuse(const char* what) {
    throw std::logic_error(what);
  }

  const opbench_tensor* raw_;
};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void no_such_tensor(std::size_t index,
                                                                  std::size_t count) {
  throw std::out_of_range("tensor " + std::to_string(index) + " was asked for, of " +
                          std::to_string(count));
}

inline Tensor pick(const opbench_tensor* tensors, std::size_t count, std::size_t index) {
  if (index >= count) [[unlikely]] {
    no_such_tensor(index, count);
  }
  return Tensor(tensors[index]);
}

template <class T>
std::optional<T> find(std::span<const opbench_value> values, std::string_view name) {
  for (const opbench_value& value : values) {
    if (name != value.name) continue;
    if (value.kind == OPBENCH_VALUE_NONE) return std::nullopt;
    if constexpr (std::is_arithmetic_v<T>) {
      if (value.kind == OPBENCH_VALUE_REAL) return static_cast<T>(value.real);
      if (value.kind <= OPBENCH_VALUE_INTEGER) return static_cast<T>(value.integer);
    } else if constexpr (std::is_same_v<T, std::string>) {
      if (value.kind == OPBENCH_VALUE_TEXT) return value.text;
    } else if (value.kind == OPBENCH_VALUE_INTEGERS) {
      return T(value.integers, value.integers + value.integer_count);
    }
    throw std::logic_error("'" + std::string(name) + "' was read as the wrong type");
  }
  throw std::logic_error("no attribute or knob is named '" + std::string(name) + "'");
}

template <class T>
T require(std::span<const opbench_value> values, std::string_view name) {
  if (auto value = find<T>(values, name)) return *std::move(value);
  throw Unsupported("'" + std::string(name) + "' has no value");
}

}  // namespace detail

/// A case's shapes, attributes and settings. Values are read as a number type, `bool`,
/// `std::string` or `std::vector<std::int64_t>`.
class Problem {
 public:
  Problem(const opbench_problem& raw, opbench_message* message) : raw_(&raw), message_(message) {}

  std::string_view op() const { return raw_->op; }
  DType dtype() const { return static_cast<DType>(raw_->dtype); }
  Device device() const { return static_cast<Device>(raw_->device); }
  Pass pass() const { return static_cast<Pass>(raw_->pass); }
  int threads() const { return raw_->threads; }
  std::uint64_t seed() const { return raw_->seed; }
  /// See `opbench_problem`.
  bool arbitrary_values() const { return raw_->arbitrary_values != 0; }
  std::size_t input_count() const { return raw_->input_count; }
  std::size_t output_count() const { return raw_->output_count; }
  Tensor input(std::size_t i) const { return detail::pick(raw_->inputs, input_count(), i); }
  Tensor output(std::size_t i) const { return detail::pick(raw_->outputs, output_count(), i); }
  const opbench_problem& raw() const { return *raw_; }

  /// The inputs that the forward pass has. In the backward pass, upstream gradients follow them.
  std::size_t forward_input_count() const {
    const std::span inputs(raw_->inputs, input_count());
    const auto forward = [](const opbench_tensor& tensor) { return !Tensor(tensor).is_gradient(); };
    return static_cast<std::size_t>(std::ranges::partition_point(inputs, forward) - inputs.begin());
  }
  /// In the backward pass: the gradient of the forward pass's `i`th floating output.
  Tensor upstream(std::size_t i = 0) const { return input(forward_input_count() + i); }
  /// In the backward pass: which output is this input's gradient, if it is wanted.
  std::optional<std::size_t> gradient_of(std::size_t input) const {
    const std::span outputs(raw_->outputs, output_count());
    const auto wanted = static_cast<std::int32_t>(input);
    const auto found = std::ranges::lower_bound(outputs, wanted, {}, &opbench_tensor::argument);
    if (found == outputs.end() || found->argument != wanted) return std::nullopt;
    return static_cast<std::size_t>(found - outputs.begin());
  }

  template <class T>
  T attribute(std::string_view name) const {
    return detail::require<T>({raw_->attributes, raw_->attribute_count}, name);
  }
  template <class T>
  std::optional<T> optional_attribute(std::string_view name) const {
    return detail::find<T>({raw_->attributes, raw_->attribute_count}, name);
  }
  template <class T>
  T knob(std::string_view name) const {
    return detail::require<T>({raw_->knobs, raw_->knob_count}, name);
  }

  /// While preparing: names the algorithm chosen, for the result file.
  void note(std::string_view text) const {
    message_->text[text.copy(message_->text, sizeof message_->text - 1)] = '\0';
  }

  /// While preparing: the time since the last such call, or since the start, was this phase's.
  void end_phase(const char* phase) const {
    if (raw_->end_phase != nullptr) raw_->end_phase(raw_, phase);
  }

 private:
  const opbench_problem* raw_;
  opbench_message* message_;
};

/// The tensors of one call.
class Call {
 public:
  explicit Call(const opbench_call& raw) : raw_(&raw) {}

  template <class T>
  std::span<const T> input(std::size_t i) const {
    return input_tensor(i).span<const T>();
  }
  template <class T>
  std::span<T> output(std::size_t i) const {
    return output_tensor(i).span<T>();
  }
  std::size_t input_count() const { return raw_->input_count; }
  std::size_t output_count() const { return raw_->output_count; }
  Tensor input_tensor(std::size_t i) const { return detail::pick(raw_->inputs, input_count(), i); }
  Tensor output_tensor(std::size_t i) const {
    return detail::pick(raw_->outputs, output_count(), i);
  }
  void* stream() const { return raw_->stream; }
  const opbench_call& raw() const { return *raw_; }

 private:
  const opbench_call* raw_;
};

}  // namespace opbench

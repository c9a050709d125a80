// Looking up opbench's built-in ops from a module, and calling their definitions.
#pragma once

#include <opbench/host.h>

#include <opbench/from_abi.hpp>
#include <opbench/op.hpp>
#include <opbench/spelling.hpp>

namespace opbench {
namespace detail {

[[gnu::visibility("hidden")]] inline const opbench_host* host = nullptr;

}  // namespace detail

inline std::span<const opbench_op* const> built_in_ops() {
  if (detail::host == nullptr) throw Unsupported("this opbench is too old to offer its ops");
  return {detail::host->ops, detail::host->op_count};
}

/// Null if no built-in op has this name.
inline const opbench_op* find_op(std::string_view name) {
  const auto ops = built_in_ops();
  const auto found = std::ranges::find(ops, name, &opbench_op::name);
  return found == ops.end() ? nullptr : *found;
}

/// Turns the answer of a function in the ABI back into the exception that it stands for.
inline void require_ok(opbench_status status, const opbench_message& message) {
  if (status == OPBENCH_UNSUPPORTED) throw Unsupported(message.text);
  if (status == OPBENCH_OK) return;
  constexpr std::string_view added = "threw: ";  // As it will be again.
  const bool has_it = std::string_view(message.text).starts_with(added);
  throw std::runtime_error(message.text + (has_it ? added.size() : 0));
}

/// A built-in op's definition. Its functions take a problem of any op, provided that the tensors
/// suit this one and that all of this one's attributes are there.
class BuiltInOp {
 public:
  /// Throws Unsupported if there is no such op.
  explicit BuiltInOp(std::string_view name) : raw_(find_op(name)) {
    if (raw_ != nullptr) return;
    std::vector<std::string> names;
    for (const opbench_op* op : built_in_ops()) names.emplace_back(op->name);
    throw Unsupported(unknown("op", name, names));
  }

  DTypes dtypes() const { return DTypes(raw_->dtypes); }
  std::vector<Parameter> attributes() const {
    return from_abi({raw_->attributes, raw_->attribute_count});
  }
  const opbench_op& raw() const { return *raw_; }

  void plan(const Problem& problem, Plan& plan) const { call(raw_->plan, problem, &plan.raw()); }

  /// The problem's inputs must have data, in the host's memory.
  void reference(const Problem& problem, std::size_t output, std::span<const std::int64_t> indices,
                 std::span<Expected> expected) const {
    if (raw_->reference == nullptr) {
      throw Unsupported(std::string(raw_->name) + " has no one right answer");
    }
    call(raw_->reference, problem, output, indices.data(), indices.size(), expected.data());
  }

 private:
  template <class Function, class... Arguments>
  void call(Function function, const Problem& problem, Arguments... arguments) const {
    opbench_problem own = read_sized(problem.raw());
    own.struct_size = sizeof own;
    own.op = own.name = raw_->name;
    opbench_message message{};
    require_ok(function(raw_->user, &own, arguments..., &message), message);
  }

  const opbench_op* raw_;
};

}  // namespace opbench

// Nothing in the module calls it, so the compiler must be told to keep it.
extern "C" [[gnu::used]] inline void opbench_module_attach(const opbench_host* host) {
  opbench::detail::host = host;
}

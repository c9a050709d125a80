// A block: one entry of `benchmarks`, or one of its `configs`, read and checked but not expanded.
#pragma once

#include "engine/spec/inputs.hpp"
#include "engine/spec/options.hpp"
#include "engine/spec/space.hpp"

namespace opbench::engine::spec {

/// Where one attribute gets its value: an axis, arithmetic over axes, or else a constant.
struct Argument {
  const Parameter* attribute = nullptr;
  Value constant{};
  std::string axis{};
  std::vector<Expression> terms{};  ///< One for each item of a list.
  const Node* node = nullptr;       ///< Where `args` gives it.
};

/// One of a block's ops.
struct Subject {
  const Op* op = nullptr;
  std::string name;
  const Node* own_args = nullptr;
  std::shared_ptr<const Tensors> inputs{};
  std::vector<Argument> arguments{};
  AxisUses uses{};
  Point defaults{};  ///< For the axes that it uses and the spec leaves out.
  std::shared_ptr<const Tensors> default_inputs{};
  /// A foreign op's, which `arguments` point into.
  std::shared_ptr<std::deque<Parameter>> attributes{};

  /// Indices and masks have the dtype that the op's default inputs state, unless a spec gives one.
  std::optional<DType> index_dtype(std::size_t input) const;
};

struct Block {
  const Node* node = nullptr;
  Space space;
  std::vector<Subject> subjects{};
  std::optional<Tensors> outputs{};
  std::vector<DType> dtypes{};  ///< None means each op's default.
  std::vector<Device> devices{cpu};
  std::vector<Pass> passes{Pass::forward};
  std::vector<int> threads{1};
  std::vector<Cache> cache{Cache::hot};
  /// What all of its cases share: tags, calls, tolerance, back ends, params, graph and source.
  Case shared{};
};

class BlockReader {
 public:
  using Visit = std::function<void(const Block&)>;

  explicit BlockReader(const SpecContext& context);

  void read_spec(const Node& root, const Visit& visit);
  void read_entry(const Node& entry, const Visit& visit);
  /// Refuses a `--set` that nothing read so far has used.
  void check_overrides() const;

 private:
  struct Defaults {
    Document inputs_document;
    Document axes_document;
    std::shared_ptr<const Tensors> inputs{};
    Point axes{};
  };
  class Keys;
  class Doubts;

  const Defaults& defaults_of(const Op& op);
  std::vector<Subject> read_ops(const Node& ops) const;
  Block read_block(const Keys& keys, const std::vector<Subject>& subjects, Doubts& doubts);
  void bind(Subject& subject, const Block& block, const Node* args);
  void bind_foreign(Subject& subject, const Block& block, const Node* args);
  Argument bind_attribute(const Parameter& attribute, Subject& subject, const Block& block,
                          const Node* args);

  const SpecContext* context_;
  Overrides overrides_;
  const Node* model_ = nullptr;  ///< The `model` of the spec that is being read.
  std::map<const Op*, Defaults> defaults_;
  std::set<std::string> settable_;  ///< The axes and attributes that have been used.
};

}  // namespace opbench::engine::spec

#include "engine/spec/block.hpp"

#include <algorithm>
#include <array>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/spec/foreign.hpp"
#include "engine/spec/limits.hpp"

namespace opbench::engine::spec {
namespace {

/// A config may have all but the first two.
constexpr std::array<std::string_view, 22> entry_keys{
    "ops",    "configs", "inputs",   "outputs",   "args",    "rows",  "grid",  "exclude",
    "sample", "dtypes",  "devices",  "passes",    "threads", "cache", "graph", "tags",
    "calls",  "params",  "backends", "tolerance", "share",   "model"};

/// Refuses an attribute that none of these ops has.
void check_args(const Node* args, std::span<const Subject> subjects) {
  if (args == nullptr) return;
  std::set<std::string> names;
  for (const Subject& subject : subjects) {
    if (is_foreign(subject.op)) return;
    for (const Parameter& attribute : subject.op->attributes) names.insert(attribute.name);
  }
  for (const Field& field : args->fields("attributes and their values, as in {dim: -1}")) {
    if (!names.contains(field.key.text)) {
      field.key.refuse("{}", unknown("attribute", field.key.text,
                                     std::vector<std::string>(names.begin(), names.end())));
    }
  }
}

Argument read_argument(const Node& node, const Parameter& attribute, const Space& space,
                       AxisUses& uses) {
  Argument argument{.attribute = &attribute, .node = &node};
  const auto is_formula = [](const Node* item) {
    return item->is_scalar() && kind_of(read_value(*item)) == Kind::text && !parse_real(item->text);
  };
  const bool numeric = attribute.kind == Kind::integer || attribute.kind == Kind::real ||
                       attribute.kind == Kind::integer_list;
  // Text in quotes is itself, even if an axis has that name.
  const bool linked = numeric ? is_formula(&node) && is_name(node.text)
                              : node.is_scalar() && space.find(node.text) != nullptr &&
                                    !(node.quoted && attribute.kind == Kind::text);
  if (linked) {
    argument.axis = node.text;
    uses.emplace(node.text, &node);
  } else if (numeric && is_formula(&node)) {
    argument.terms.emplace_back(node, "an attribute", INT64_MIN, uses);
  } else if (attribute.kind == Kind::integer_list && node.is_list() &&
             std::ranges::any_of(node.children, is_formula)) {
    check_length(node);
    for (const Node* item : node.children) {
      argument.terms.emplace_back(*item, "an attribute", INT64_MIN, uses);
    }
  } else if (attribute.kind == Kind::none) {
    argument.constant = read_foreign_value(node);
  } else {
    argument.constant = convert({read_value(node), &node}, attribute);
  }
  return argument;
}

/// For an axis that nothing uses: what it may have been meant to be.
std::string unused_axis(const Axis& axis, const Block& block) {
  std::vector<std::string> open;
  for (const Subject& subject : block.subjects) {
    for (const auto& binding : subject.defaults) open.emplace_back(binding.first);
    for (const Parameter& attribute : subject.op->attributes) open.push_back(attribute.name);
  }
  std::erase_if(open, [&](const std::string& name) { return block.space.find(name) != nullptr; });
  return fmt::format(
      "nothing uses the axis '{}'; {}name it in `inputs` or `args`, or remove it", axis.name(),
      open.empty() ? "" : fmt::format("did you mean '{}'? If not, ", nearest(axis.name(), open)));
}

}  // namespace

std::optional<DType> Subject::index_dtype(std::size_t input) const {
  if (!default_inputs || input >= default_inputs->patterns.size()) return std::nullopt;
  const std::optional<DType> dtype = default_inputs->patterns[input].dtype();
  return dtype && !floats.contains(*dtype) ? dtype : std::nullopt;
}

/// A config's keys over its entry's.
class BlockReader::Keys {
 public:
  Keys(const Node& entry, const Node& config) : entry_(&entry), config_(&config) {}

  const Node& node() const { return *config_; }

  const Node* operator[](std::string_view key) const {
    const Node* inherited = entry_->find(key);
    const Node* own = config_->find(key);
    if (own == nullptr || own == inherited) return inherited;
    return own->is_null() && inherited != nullptr ? nullptr : own;
  }

 private:
  const Node* entry_;
  const Node* config_;
};

/// Configs share their entry's axes and rules, so a name is a mistake only if it fits none of them.
class BlockReader::Doubts {
 public:
  template <class Explain>
  void raise(const Node& key, Explain explain) {
    if (!dismissed_.contains(&key) && raised_.insert(&key).second) {
      doubts_.emplace_back(&key, explain());
    }
  }
  void dismiss(const Node& key) { dismissed_.insert(&key); }

  void refuse_remaining() const {
    for (const auto& [key, cause] : doubts_) {
      if (!dismissed_.contains(key)) key->refuse("{}", cause);
    }
  }

 private:
  std::vector<std::pair<const Node*, std::string>> doubts_;
  std::set<const Node*> raised_;
  std::set<const Node*> dismissed_;
};

namespace {

template <class Keys>
void read_variants(const Keys& keys, int usable_cpus, Block& block) {
  if (const Node* n = keys["dtypes"]) block.dtypes = read_distinct(*n, "a dtype", read_dtype);
  if (const Node* n = keys["devices"]) block.devices = read_distinct(*n, "a device", read_device);
  if (const Node* n = keys["passes"]) block.passes = read_distinct(*n, "a pass", read_pass);
  if (const Node* n = keys["threads"]) block.threads = read_threads(*n, usable_cpus);
  if (const Node* n = keys["cache"]) block.cache = read_cache(*n);
}

template <class Keys>
Case read_shared(const Keys& keys, const Node* spec_model, const SpecContext& context) {
  Case shared;
  const Place& place = keys.node().place;
  shared.source = printable(*place.file) + (place.line > 0 ? fmt::format(":{}", place.line) : "");
  if (const Node* n = keys["graph"]) shared.graph = read_flag(*n);
  shared.graph = shared.graph || context.graph;
  if (const Node* n = keys["tags"]) shared.tags = read_tags(*n);
  if (const Node* n = keys["calls"]) shared.calls = read_whole(*n, "`calls`", 1, limit::calls);
  if (const Node* n = keys["model"] != nullptr ? keys["model"] : spec_model) {
    shared.traced = read_model(*n);
  }
  if (const Node* n = keys["share"]) {
    if (!shared.traced) shared.traced.emplace();
    shared.traced->share = read_share(*n);
  }
  if (const Node* n = keys["tolerance"]) shared.tolerance = read_tolerance(*n);
  if (const Node* n = keys["backends"]) shared.backends = read_backends(*n, context);
  if (const Node* n = keys["params"]) {
    for (const auto& [key, value] : n->fields("labels and their values, as in {layer: 3}")) {
      if (!is_name(key.text)) key.expected("a name of letters, digits and '_'");
      shared.params[key.text] = read_value(value);
    }
  }
  return shared;
}

}  // namespace

BlockReader::BlockReader(const SpecContext& context) : context_(&context), overrides_(context) {}

void BlockReader::read_spec(const Node& root, const Visit& visit) {
  for (const auto& [key, value] : root.fields("a spec, as in `benchmarks: [{ops: [exp]}]`")) {
    if (key.text == "version") {
      if (read_whole(value, "`version`", 1) != 1) {
        value.refuse("this opbench reads specs of version 1, not {}; upgrade it", value.text);
      }
    } else if (key.text == "model") {
      read_model(value);
    } else if (std::ranges::find(entry_keys, key.text) != entry_keys.end()) {
      key.refuse("{} belongs in an entry; indent it under `benchmarks:`", key.shown());
    } else if (key.text != "benchmarks" && !key.text.starts_with("x-")) {
      const std::vector<std::string> valid{"benchmarks", "version", "model"};
      key.refuse("{}, and keys that start with x-", unknown("key", key.text, valid));
    }
  }
  model_ = root.find("model");
  for (const Node* entry : root.require("benchmarks", "[{ops: [exp]}]").items("an entry")) {
    read_entry(*entry, visit);
  }
  model_ = nullptr;
}

void BlockReader::read_entry(const Node& entry, const Visit& visit) {
  entry.allow_keys("an entry, as in `- ops: [exp]`", entry_keys);
  const std::vector<Subject> subjects = read_ops(entry.require("ops", "[exp]"));
  Doubts doubts;
  const Node* configs = entry.find("configs");
  if (configs == nullptr) {
    const Block block = read_block({entry, entry}, subjects, doubts);
    doubts.refuse_remaining();
    visit(block);
    return;
  }
  for (const Node* config : configs->items("a config")) {
    for (const Field& field : config->fields("a config, as in `- tags: [short]`")) {
      if (field.key.text == "ops" || field.key.text == "configs") {
        field.key.refuse("a config cannot have {}; start another entry", field.key.shown());
      }
    }
    config->allow_keys("a config", std::span(entry_keys).subspan(2));
    visit(read_block({entry, *config}, subjects, doubts));
  }
  doubts.refuse_remaining();
}

std::vector<Subject> BlockReader::read_ops(const Node& ops) const {
  std::vector<Subject> subjects;
  std::set<std::string> plain;
  for (const Node* item : ops.items("an op")) {
    if (item->is_map()) item->allow_keys("an op", {"name", "op", "args"});
    const Node& word = item->is_map() ? item->require("op", "fused") : *item;
    // A plugin may define an operator of another library, under that operator's name.
    const bool foreign = !namespace_of(word.word("an op's name")).empty() &&
                         !context_->ops->contains(lower(word.text));
    const Op& op = foreign ? foreign_op() : read_op(word, *context_->ops);
    const std::string op_name = foreign ? read_foreign_name(word) : op.name;
    if (!item->is_map() && !plain.insert(op_name).second) continue;
    Subject& subject = subjects.emplace_back(Subject{&op, op_name, item->find("args")});
    check_args(subject.own_args, {&subject, 1});
    if (const Node* name = item->find("name")) {
      if (foreign) name->refuse("{} is run by its own name, and takes no other", op_name);
      subject.name = lower(name->word("a name"));
      if (name->text.empty() || !is_name('_' + subject.name)) {
        name->refuse("{} cannot be part of an id; use letters, digits and '_'", name->shown());
      }
    }
  }
  return subjects;
}

Block BlockReader::read_block(const Keys& keys, const std::vector<Subject>& subjects,
                              Doubts& doubts) {
  Block block{&keys.node(), Space(keys["rows"], keys["grid"]), subjects};
  read_variants(keys, context_->usable_cpus, block);
  if (!overrides_.threads.empty()) block.threads = overrides_.threads;
  if (!overrides_.cache.empty()) block.cache = overrides_.cache;
  block.shared = read_shared(keys, model_, *context_);
  if (overrides_.tolerance) block.shared.tolerance = overrides_.tolerance;

  if (const Node* rules = keys["exclude"]) {
    for (const Node* rule : rules->items("the values to exclude")) {
      const std::vector<const Node*> strangers = block.space.exclude(*rule);
      if (strangers.empty()) {
        doubts.dismiss(*rule);
        for (const Node* child : rule->children) doubts.dismiss(*child);
      } else {
        const Node& key = *strangers[0];
        doubts.raise(key, [&] { return unknown("axis", key.text, block.space.names()); });
      }
    }
  }
  if (const Node* sample = keys["sample"]) block.space.sample(*sample);

  std::shared_ptr<const Tensors> inputs;
  if (const Node* n = keys["inputs"])
    inputs = std::make_shared<Tensors>(read_tensors(*n, "inputs"));
  if (const Node* n = keys["outputs"]) block.outputs = read_tensors(*n, "outputs");
  check_args(keys["args"], block.subjects);
  for (Subject& subject : block.subjects) {
    subject.default_inputs = defaults_of(*subject.op).inputs;
    subject.inputs = inputs ? inputs : subject.default_inputs;
    if (is_foreign(subject.op) && !inputs) subject.inputs = std::make_shared<Tensors>();
    bind(subject, block, keys["args"]);
  }

  const auto used = [&](const Axis& axis) {
    return std::ranges::any_of(block.subjects,
                               [&](const Subject& s) { return s.uses.contains(axis.name()); });
  };
  for (const Axis& axis : block.space.axes()) {
    if (used(axis)) {
      doubts.dismiss(*axis.key);
    } else {
      doubts.raise(*axis.key, [&] { return unused_axis(axis, block); });
    }
  }
  for (const Axis& axis : overrides_.axes) {
    if (used(axis)) block.space.set(axis);
  }
  return block;
}

const BlockReader::Defaults& BlockReader::defaults_of(const Op& op) {
  if (const auto found = defaults_.find(&op); found != defaults_.end()) return found->second;
  Defaults defaults{parse_yaml(op.default_inputs, "the default inputs of " + op.name, false),
                    parse_yaml(op.default_axes, "the default axes of " + op.name, false)};
  if (const Node& inputs = *defaults.inputs_document.root(); !inputs.is_null()) {
    defaults.inputs = std::make_shared<Tensors>(read_tensors(inputs, "inputs"));
  }
  if (const Node& axes = *defaults.axes_document.root(); !axes.is_null()) {
    for (const auto& [key, value] : axes.fields("a value for each axis, as in {M: 512}")) {
      defaults.axes.emplace_back(key.text, Setting{read_value(value), &value});
    }
  }
  return defaults_.emplace(&op, std::move(defaults)).first->second;
}

void BlockReader::bind(Subject& subject, const Block& block, const Node* args) {
  if (!subject.inputs) {
    block.node->refuse("{} has no default inputs; give `inputs`", subject.op->name);
  }
  if (block.outputs && subject.op->is_function()) {
    block.node->refuse("the outputs of {} are known only once it runs; remove `outputs`",
                       subject.name);
  }
  subject.uses = subject.inputs->uses;
  if (block.outputs) subject.uses.insert(block.outputs->uses.begin(), block.outputs->uses.end());
  for (const Parameter& attribute : subject.op->attributes) {
    subject.arguments.push_back(bind_attribute(attribute, subject, block, args));
    settable_.insert(attribute.name);
  }
  if (is_foreign(subject.op)) bind_foreign(subject, block, args);
  for (const auto& [name, user] : subject.uses) {
    settable_.insert(name);
    if (block.space.find(name) != nullptr || overrides_.find(name) != nullptr) continue;
    const Point& defaults = defaults_of(*subject.op).axes;
    const auto found = std::ranges::find(defaults, name, &Point::value_type::first);
    if (found == defaults.end()) {
      std::vector<std::string> spare = block.space.names();
      std::erase_if(spare, [&](const std::string& axis) { return subject.uses.contains(axis); });
      const std::string near = nearest(name, spare);
      user->refuse("undefined axis '{}'; {}give it values in `grid` or `rows`{}", name,
                   near.empty() ? "" : fmt::format("did you mean '{}'? If not, ", near),
                   lower(name) == "none" ? ", or write null for no value" : "");
    }
    subject.defaults.push_back(*found);
  }
}

void BlockReader::bind_foreign(Subject& subject, const Block& block, const Node* args) {
  subject.attributes = std::make_shared<std::deque<Parameter>>();
  const auto add = [&](Parameter attribute) {
    const Parameter& kept = subject.attributes->emplace_back(std::move(attribute));
    subject.arguments.push_back(bind_attribute(kept, subject, block, args));
    settable_.insert(kept.name);
  };
  std::ranges::for_each(foreign_attributes(subject.own_args, args, block.space), add);
  const auto add_if_spare = [&](const Axis& axis) {
    if (!subject.uses.contains(axis.name())) add({.name = axis.name(), .initial = {}});
  };
  std::ranges::for_each(block.space.axes(), add_if_spare);
  // With a spec, a `--set` may be meant for another entry.
  if (block.node->place.line == 0) std::ranges::for_each(overrides_.axes, add_if_spare);
}

Argument BlockReader::bind_attribute(const Parameter& attribute, Subject& subject,
                                     const Block& block, const Node* args) {
  const std::string& name = attribute.name;
  const bool free_name = !subject.inputs->uses.contains(name);
  const Axis* axis = free_name ? block.space.find(name) : nullptr;
  const Node* own = subject.own_args == nullptr ? nullptr : subject.own_args->find(name);
  const Node* given = own != nullptr || args == nullptr ? own : args->find(name);
  const auto from_axis = [&] {
    subject.uses.emplace(name, block.node);
    return Argument{.attribute = &attribute, .axis = name};
  };

  if (given != nullptr) {
    Argument argument = read_argument(*given, attribute, block.space, subject.uses);
    if (free_name && overrides_.find(name) != nullptr) return from_axis();
    if (own == nullptr && axis != nullptr && !subject.uses.contains(name)) {
      given->refuse("'{}' is set both here and by the axis on line {}; keep one", name,
                    axis->key->place.line);
    }
    return argument;
  }
  if (axis != nullptr || (free_name && overrides_.find(name) != nullptr)) return from_axis();
  // An op's default axes go with its default inputs: its `k` may not fit other shapes.
  const auto defaults = defaults_.find(subject.op);
  if (free_name && defaults != defaults_.end() && subject.inputs == defaults->second.inputs &&
      find_axis(defaults->second.axes, name) != nullptr) {
    return from_axis();
  }
  return {&attribute, attribute.initial};
}

void BlockReader::check_overrides() const {
  for (const Axis& axis : overrides_.axes) {
    if (settable_.contains(axis.name())) continue;
    axis.key->refuse("{}", unknown("axis or attribute", axis.name(),
                                   std::vector<std::string>(settable_.begin(), settable_.end())));
  }
}

}  // namespace opbench::engine::spec

#include "kernels/fusion/graph.hpp"

#include <opbench/host.hpp>
#include <opbench/names.hpp>

#include "kernels/fusion/syntax.hpp"

namespace opbench::fusion {
namespace {

constexpr std::size_t most_dimensions = 8;
constexpr double most_elements = 0x1p56;

// ---- What a call means, whatever its tensors ----

/// Why an expression cannot call this op, or null.
const char* obstacle(const opbench_op& op) {
  if ((op.flags & OPBENCH_OP_IN_PLACE) != 0) return " works in place, and an expression cannot";
  if (op.reference == nullptr) return " has no one right answer to build a reference from";
  if (op.generate != nullptr) return " needs a structured input, which an expression cannot give";
  return std::string_view(op.family) == "fusion" ? " cannot be part of an expression" : nullptr;
}

const opbench_op& callee(const Term& call) {
  if (const opbench_op* op = find_op(call.name)) {
    if (const char* why = obstacle(*op)) refuse(call.offset, call.name + why);
    return *op;
  }
  std::vector<std::string> names{"min", "max"};
  for (const opbench_op* op : built_in_ops()) {
    if (obstacle(*op) == nullptr) names.emplace_back(op->name);
  }
  refuse(call.offset, unknown("op", call.name, names));
}

Value converted(const Term::Keyword& keyword, Kind wanted) {
  constexpr const char* kinds[] = {"null",     "true or false",           "a whole number",
                                   "a number", "a list of whole numbers", "a word"};
  const Kind given = kind_of(keyword.value);
  if (given == wanted || given == Kind::none) return keyword.value;
  if (const auto* whole = std::get_if<std::int64_t>(&keyword.value)) {
    if (wanted == Kind::real) return static_cast<double>(*whole);
    if (wanted == Kind::integer_list) return Shape{*whole};
  }
  refuse(keyword.offset, "'" + keyword.name + "' takes " + kinds[static_cast<int>(wanted)]);
}

Step resolve(const Term& call) {
  Step step{&callee(call), {}};
  const std::span declared(step.op->attributes, step.op->attribute_count);
  std::vector<std::string> names;
  for (const opbench_parameter& attribute : declared) {
    names.emplace_back(attribute.initial.name);
    step.attributes.emplace_back(names.back(), from_abi(attribute.initial));
  }
  for (const Term::Keyword& keyword : call.keywords) {
    const std::size_t i = std::ranges::find(names, keyword.name) - names.begin();
    if (i == names.size()) refuse(keyword.offset, unknown("attribute", keyword.name, names));
    step.attributes[i].second = converted(keyword, static_cast<Kind>(declared[i].kind));
  }
  return step;
}

/// The items in an op's default inputs, which are a YAML list.
std::size_t usual_arguments(const opbench_op& op) {
  std::size_t count = 1;
  int depth = 0;
  for (const char c : std::string_view(op.default_inputs)) {
    depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
    if (c == ',' && depth == 1) ++count;
  }
  return count;
}

// ---- Planning ----

/// Ops see dimensions counted from the front, and sets in ascending order.
void make_canonical(Step& step) {
  for (std::size_t i = 0; i < step.attributes.size(); ++i) {
    auto& [name, value] = step.attributes[i];
    const std::uint32_t flags = step.op->attributes[i].flags;
    std::span<std::int64_t> numbers;
    if (auto* one = std::get_if<std::int64_t>(&value)) numbers = {one, 1};
    if (auto* list = std::get_if<Shape>(&value)) numbers = *list;
    const std::int64_t rank = std::max<std::int64_t>(
        1, std::ssize(step.inputs[0].geometry.shape) + ((flags & OPBENCH_PARAMETER_INSERTED) != 0));
    for (std::int64_t& dimension : numbers) {
      if ((flags & OPBENCH_PARAMETER_DIMENSION) == 0) break;
      if (dimension < -rank || dimension >= rank) {
        throw Unsupported("'" + name + "' names a dimension that the input lacks");
      }
      dimension = (dimension + rank) % rank;
    }
    if ((flags & OPBENCH_PARAMETER_UNORDERED) != 0) std::ranges::sort(numbers);
  }
}

void complete(Geometry& output) {
  double elements = 1;
  for (const std::int64_t size : output.shape) elements *= std::max<double>(1, size);
  if (elements > most_elements || output.shape.size() > most_dimensions) {
    throw Unsupported("a value would have more than 2^56 elements, or more than 8 dimensions");
  }
  if (output.strides.empty()) output.strides = strides_for(output.shape, Layout::contiguous);
}

/// Returns the op's refusal, or nothing once the step has its outputs and figures.
std::optional<std::string> plan(Step& step, const Problem& parent) {
  if (!DTypes(step.op->dtypes).contains(step.dtype)) {
    return std::string(step.name()) + " does not take " + name_of(step.dtype);
  }
  step.outputs.clear();
  opbench_plan& raw = step.figures = {};
  raw.struct_size = sizeof raw;
  raw.engine = &step;
  raw.add_output = [](opbench_plan* to, std::int32_t dtype, const std::int64_t* shape,
                      const std::int64_t* strides, std::size_t rank) {
    Geometry geometry{static_cast<DType>(dtype), Shape(shape, shape + rank), {}};
    if (strides != nullptr) geometry.strides.assign(strides, strides + rank);
    auto& outputs = static_cast<Step*>(to->engine)->outputs;
    outputs.push_back({0, std::move(geometry), outputs.size()});
  };
  raw.set_fill = [](opbench_plan* to, std::size_t input, std::int32_t kind, double a, double b) {
    auto& inputs = static_cast<Step*>(to->engine)->inputs;
    if (input < inputs.size()) inputs[input].fill = {kind, a, b};
  };
  raw.set_no_grad = [](opbench_plan*, std::size_t) {};
  raw.set_domain = [](opbench_plan* to, std::size_t input, const opbench_domain* domain) {
    auto& inputs = static_cast<Step*>(to->engine)->inputs;
    if (input < inputs.size()) inputs[input].domain = *domain;
  };
  Subproblem problem = step.subproblem(parent);
  opbench_message message{};
  if (step.op->plan(step.op->user, &problem.problem().raw(), &raw, &message) != OPBENCH_OK) {
    return message.text;
  }
  for (Port& output : step.outputs) complete(output.geometry);
  return std::nullopt;
}

class Planner {
 public:
  Planner(Graph& graph, const Problem& problem) : graph_(&graph), problem_(problem) {}

  void build(const Syntax& syntax) {
    // A misspelling comes to light even in a case that will be skipped for its shapes.
    for (const Term& term : syntax.terms) check(term);
    for (std::size_t i = 0; i < problem_.input_count(); ++i) add_input(i);
    for (const Term& term : syntax.terms) nodes_.push_back(add_term(term));
    for (const std::size_t result : syntax.results) {
      std::size_t node = nodes_[result];
      if (type_of(node) != Node::Type::result || std::ranges::count(graph_->outputs, node) > 0) {
        node = add_helper("clone", {node});
      }
      graph_->outputs.push_back(node);
    }
  }

 private:
  Node::Type type_of(std::size_t node) const { return graph_->nodes[node].type; }

  void check(const Term& term) const {
    if (term.type == Term::Type::call) resolve(term);
    if (term.type == Term::Type::input && term.input >= problem_.input_count()) {
      refuse(term.offset, "there is no input '" + term.name + "', as `inputs` gives " +
                              std::to_string(problem_.input_count()) + "; add its shape there");
    }
  }

  std::size_t add(Node node) {
    graph_->nodes.push_back(std::move(node));
    return graph_->nodes.size() - 1;
  }

  /// Input i is node i.
  void add_input(std::size_t i) {
    const Tensor x = problem_.input(i);
    add({x.absent() ? Node::Type::absent : Node::Type::input, geometry_of(x), i});
  }

  std::size_t add_number(double number, DType dtype = f64) {
    return add({Node::Type::number, {dtype, {}, {}}, 0, number});
  }

  std::size_t add_term(const Term& term) {
    switch (term.type) {
      case Term::Type::input: return term.input;
      case Term::Type::number: return add_number(term.number);
      case Term::Type::absent: return add({Node::Type::absent, {problem_.dtype(), {0}, {1}}});
      case Term::Type::call: break;
    }
    std::vector<Term::Operand> operands = term.operands;
    for (Term::Operand& operand : operands) operand.term = nodes_[operand.term];
    return add_call(term, operands);
  }

  std::size_t add_helper(const char* op, std::initializer_list<std::size_t> nodes) {
    std::vector<Term::Operand> operands;
    for (const std::size_t node : nodes) operands.push_back({node, operands.size()});
    return add_call({Term::Type::call, 0, op}, operands);
  }

  /// That of the first floating tensor, else of the first that holds integers, else the case's.
  DType dtype_for(std::span<const Term::Operand> operands) const {
    for (const DTypes kind : {floats, integers}) {
      for (const Term::Operand& operand : operands) {
        const Node& node = graph_->nodes[operand.term];
        const bool tensor = node.type == Node::Type::input || node.type == Node::Type::result;
        if (tensor && kind.contains(node.geometry.dtype)) return node.geometry.dtype;
      }
    }
    return problem_.dtype();
  }

  /// A number takes its step's dtype, so each use gets a node of its own.
  Port port_for(const Term::Operand& operand, DType dtype) {
    std::size_t node = operand.term;
    std::uint32_t flags = operand.in_list ? OPBENCH_TENSOR_IN_LIST : 0;
    if (type_of(node) == Node::Type::number) {
      const double number = graph_->nodes[node].number;
      const double end = std::ldexp(1, (8 * static_cast<int>(size_of(dtype))) - int{dtype != u8});
      if (integers.contains(dtype) &&
          (number != std::trunc(number) || number >= end || number < (dtype == u8 ? 0 : -end))) {
        throw Unsupported("a number in the expression is not an " + name_of(dtype));
      }
      node = add_number(number, dtype);
    } else if (type_of(node) == Node::Type::absent) {
      flags |= OPBENCH_TENSOR_ABSENT;
    } else if (type_of(node) == Node::Type::input) {
      flags |= problem_.input(node).raw().flags & OPBENCH_TENSOR_CONSTANT;
    }
    return {node, graph_->nodes[node].geometry, operand.argument, flags};
  }

  /// As in PyTorch, a truth value counts as 0 or 1 where an op wants a number. The op itself says
  /// where: this tries none, then all but the first input, and then all.
  std::size_t add_call(const Term& term, std::span<const Term::Operand> operands) {
    Step step = resolve(term);
    step.dtype = dtype_for(operands);
    for (const Term::Operand& operand : operands) {
      step.inputs.push_back(port_for(operand, step.dtype));
    }
    make_canonical(step);
    const auto is_truth = [](const Port& port) { return port.geometry.dtype == boolean; };
    if (std::ranges::all_of(step.inputs, is_truth) &&
        (step.name().starts_with("logical_") || step.name() == "eq" || step.name() == "ne")) {
      Step logical = step;
      logical.dtype = boolean;
      if (!plan(logical, problem_)) return add_step(std::move(logical));
    }
    std::optional<std::string> refusal = plan(step, problem_);
    for (const std::size_t first : {1, 0}) {
      const auto rest = std::span(step.inputs).subspan(first);
      if (!refusal || std::ranges::none_of(rest, is_truth)) continue;
      for (Port& port : rest) {
        if (is_truth(port)) promote(port, step.dtype);
      }
      refusal = plan(step, problem_);
    }
    if (!refusal) return add_step(std::move(step));
    const std::size_t given = operands.back().argument + 1;
    const std::size_t usual = usual_arguments(*step.op);
    if (given > usual || (given < usual && step.pointwise())) {
      refuse(term.offset, *refusal + (step.attributes.empty() || given < usual
                                          ? ""
                                          : "; attributes go by name, as in `" +
                                                step.attributes[0].first + "=...`"));
    }
    throw Unsupported(*refusal + " (at character " + std::to_string(term.offset + 1) +
                      " of the expression)");
  }

  void promote(Port& port, DType dtype) {
    Step where = resolve({Term::Type::call, 0, "where"});
    where.dtype = dtype;
    where.inputs = {{port.node, port.geometry},
                    port_for({add_number(1), 1}, dtype),
                    port_for({add_number(0), 2}, dtype)};
    if (const auto refusal = plan(where, problem_)) throw Unsupported(*refusal);
    port.node = add_step(std::move(where));
    port.geometry = graph_->nodes[port.node].geometry;
    port.flags &= OPBENCH_TENSOR_IN_LIST;
  }

  std::size_t add_step(Step step) {
    for (Port& output : step.outputs) {
      output.node = add({Node::Type::result, output.geometry, graph_->steps.size()});
    }
    graph_->steps.push_back(std::move(step));
    return graph_->steps.back().outputs.at(0).node;
  }

  Graph* graph_;
  Problem problem_;
  std::vector<std::size_t> nodes_;  ///< Of each term.
};

}  // namespace

bool Step::pointwise() const {
  const auto single = [](const Port& port) {
    return (port.flags & (OPBENCH_TENSOR_IN_LIST | OPBENCH_TENSOR_ABSENT)) == 0;
  };
  // A weighted sum's inputs come in pairs, of which the second is one number.
  return (op->flags & OPBENCH_OP_ELEMENTWISE) != 0 && name() != "weighted_sum" &&
         std::ranges::all_of(inputs, single);
}

Subproblem Step::subproblem(const Problem& parent) const {
  opbench_problem raw = parent.raw();
  raw.dtype = static_cast<std::int32_t>(dtype);
  raw.name = op->name;
  Subproblem problem({raw, nullptr}, op->name);
  for (const Port& port : inputs) problem.add_input(port.tensor(parent.device()));
  for (const Port& port : outputs) problem.add_output(port.tensor(parent.device()));
  for (const auto& [attribute, value] : attributes) problem.set(attribute, value);
  return problem;
}

Graph::Graph(const Problem& problem) {
  Planner(*this, problem).build(parse(problem.attribute<std::string>("expr")));
}

}  // namespace opbench::fusion

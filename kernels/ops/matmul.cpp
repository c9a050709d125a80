// Matrix products, by PyTorch's rules for vectors and batches: y = alpha * a b + beta * c.
#include <array>

#include "kernels/ops/families.hpp"
#include "kernels/ops/products.hpp"
#include "kernels/ops/projection.hpp"

namespace opbench::ops {
namespace {

enum Role : std::uint8_t { left, right, addend, result };

/// One index of the product, as in Einstein's notation. A tensor that lacks it has no stride.
struct Index {
  std::int64_t size;
  std::array<std::optional<std::int64_t>, 4> strides{};
};

/// Which inputs are a, b and c, and the indices that join them.
struct Product {
  explicit Product(const Problem& problem) {
    if (problem.op() == "addmm") {
      inputs = {1, 2, 0};
      alpha = problem.attribute<double>("alpha");
      beta = problem.attribute<double>("beta");
    }
    const Tensor a = problem.input(inputs[left]);
    const Tensor b = problem.input(inputs[right]);
    require(a.rank() > 0 && b.rank() > 0, problem, "inputs with at least one dimension");
    const bool b_transposed = problem.op() == "linear";
    const std::size_t b_inner = b.rank() - (b.rank() == 1 || b_transposed ? 1 : 2);
    terms = a.shape().back();
    if (terms != b.shape()[b_inner]) {
      require(false, problem, "inner sizes that agree, but those of ", text_of(a.shape()), " and ",
              text_of(b.shape()), " are ", std::to_string(terms), " and ",
              std::to_string(b.shape()[b_inner]));
    }
    const auto batch_of = [](const Tensor& x) {
      return x.shape().first(std::max<std::size_t>(x.rank(), 2) - 2);
    };
    for (const std::int64_t size : broadcast(batch_of(a), batch_of(b))) indices.push_back({size});
    align(left, batch_of(a), a.strides());
    align(right, batch_of(b), b.strides());
    if (a.rank() > 1)
      join(indices.emplace_back(Index{a.shape()[a.rank() - 2]}), left, a, a.rank() - 2);
    if (b.rank() > 1) {
      const std::size_t outer = 2 * b.rank() - 3 - b_inner;
      join(indices.emplace_back(Index{b.shape()[outer]}), right, b, outer);
    }
    for (const Index& index : indices) shape.push_back(index.size);

    has_addend = given(problem, bias_input).has_value();
    if (has_addend) {
      const Tensor c = problem.input(inputs[addend]);
      if (broadcast(c.shape(), shape) != shape) {
        require(false, problem, "an addend that broadcasts to ", text_of(shape), ", not ",
                text_of(c.shape()));
      }
      align(addend, c.shape(), c.strides());
    }
    if (problem.input_count() > problem.forward_input_count()) {
      align(result, shape, problem.upstream().strides());
    }
    Index& inner = indices.emplace_back(Index{terms});
    join(inner, left, a, a.rank() - 1);
    join(inner, right, b, b_inner);
  }

  static void join(Index& index, Role role, const Tensor& x, std::size_t d) {
    index.strides[role] = x.strides()[d];
  }

  /// Lines dimensions up with the last indices so far, as broadcasting does.
  void align(Role role, Sizes sizes, Sizes strides) {
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      Index& index = indices[indices.size() - sizes.size() + d];
      if (sizes[d] == index.size) index.strides[role] = strides[d];
    }
  }

  /// The indices that an element of this role's gradient, or of the result, sums over.
  std::vector<Index> summed(Role role) const {
    if (role == result) return {indices.back()};
    std::vector<Index> absent;
    for (const Index& index : std::span(indices).first(shape.size())) {
      if (!index.strides[role]) absent.push_back(index);
    }
    return absent;
  }

  /// The others, in the order of that tensor's dimensions.
  std::vector<Index> kept(Role role, const Problem& problem) const {
    if (role == result) return {indices.begin(), indices.end() - 1};
    std::vector<Index> present;
    for (const Index& index : indices) {
      if (index.strides[role]) present.push_back(index);
    }
    if (role == right && present.size() > 1 && problem.op() != "linear") {
      std::swap(present.back(), present[present.size() - 2]);
    }
    return present;
  }

  double terms_of(Role role) const {
    double count = 1;
    for (const Index& index : summed(role)) count *= static_cast<double>(index.size);
    return count;
  }

  /// PyTorch takes a product for each matrix of a batch, and then sums those that were broadcast.
  bool sums_batches(Role role, const Problem& problem) const {
    if (role > right || problem.op() != "matmul") return false;
    const std::size_t own = (problem.input(0).rank() > 1) + (problem.input(1).rank() > 1);
    return std::ranges::any_of(std::span(indices).first(shape.size() - own),
                               [&](const Index& i) { return !i.strides[role] && i.size > 1; });
  }

  ProductBound bound(const Problem& problem) const {
    const bool more_steps =
        problem.pass() == Pass::backward
            ? beta != 1 || sums_batches(left, problem) || sums_batches(right, problem)
            : has_addend;
    return {problem, alpha != 1 || more_steps};
  }

  std::array<std::size_t, 3> inputs{0, 1, 2};
  double alpha = 1;
  double beta = 1;
  bool has_addend;
  std::int64_t terms;
  Shape shape;
  std::vector<Index> indices;  ///< The result's, and then the inner one.
};

void plan_product(const Problem& problem, Plan& plan) {
  const Product product(problem);
  plan.output(problem.dtype(), product.shape);
  const double outputs = count_of(product.shape);
  const double products = outputs * static_cast<double>(product.terms);
  double flops = 2 * products + (product.has_addend ? outputs : 0);
  double terms = product.terms_of(result);
  if (problem.pass() == Pass::backward) {
    flops = terms = 0;
    for (const Role role : {left, right, addend}) {
      if (!wants_gradient(problem, product.inputs[role])) continue;
      flops += role == addend ? outputs : 2 * products;
      terms = std::max(terms, product.terms_of(role));
    }
  }
  plan.flops(flops);
  // Other scales would make sums of ±1 inexact.
  const auto is_unit = [](double scale) { return scale == 0 || std::abs(scale) == 1; };
  if (is_unit(product.alpha) && is_unit(product.beta)) {
    plan.sum_terms(static_cast<std::int64_t>(std::min(terms, 0x1p62)));
  }
  set_domains(problem, plan, values_for(problem, 2));
  plan.summed_input(product.inputs[left]);
  // A batch of right factors is some layer's result, and so is an addend that is not a bias.
  const Sizes first = problem.input(product.inputs[left]).shape();
  const Sizes second = problem.input(product.inputs[right]).shape();
  if (second.size() == 2) plan.weight(product.inputs[right]);
  // In W x, a matrix meets a few columns from the left.
  constexpr std::int64_t few = 16;
  if (first.size() == 2 && first[0] > few && (second.size() == 1 || second.back() <= few)) {
    plan.weight(product.inputs[left]);
  }
  if (product.has_addend && problem.input(product.inputs[addend]).rank() == 1) {
    plan.weight(product.inputs[addend]);
  }
  plan.bound(product.bound(problem).ulps());
}

void multiply(const Problem& problem, std::size_t output, Sizes indices,
              std::span<Expected> expected) {
  const Product product(problem);
  Role role = result;
  if (problem.pass() == Pass::backward) {
    role = static_cast<Role>(std::ranges::find(product.inputs, problem.output(output).argument()) -
                             product.inputs.begin());
  }
  const auto tensor_of = [&](Role of) {
    return of == result ? problem.upstream() : problem.input(product.inputs[of]);
  };
  // The gradient of one factor is the product of the upstream gradient and the other.
  const Role first = role == result ? left : result;
  const Role second = role == right ? left : right;
  const double scale = role == addend ? product.beta : product.alpha;

  std::vector<Summation> loops;
  for (const Index& index : product.summed(role)) {
    loops.push_back(
        {index.size, index.strides[first].value_or(0), index.strides[second].value_or(0)});
  }
  const bool batches = product.sums_batches(role, problem);
  if (batches && tensor_of(second).rank() == 1) loops.push_back({1, 0, 0});  // One term a matrix.
  const std::vector<Index> kept = product.kept(role, problem);
  const ProductBound bound = product.bound(problem);
  const double terms = product.terms_of(role);

  for (std::size_t i = 0; i < indices.size(); ++i) {
    std::array<std::int64_t, 4> at{};
    std::int64_t rest = indices[i];
    for (std::size_t d = kept.size(); d-- > 0; rest /= kept[d].size) {
      const std::int64_t position = rest % kept[d].size;
      for (std::size_t of = 0; of < at.size(); ++of) {
        at[of] += position * kept[d].strides[of].value_or(0);
      }
    }
    ProductSum sum =
        sum_products({tensor_of(first), at[first]},
                     role == addend ? Factor{} : Factor{tensor_of(second), at[second]}, loops);
    const bool overflowed =
        problem.pass() == Pass::backward && scale != 1 && overflows(problem, sum.value);
    sum.value *= scale;
    sum.size *= std::abs(scale);
    double rounded = batches ? sum.pieces : static_cast<double>(std::abs(sum.value));
    // Autograd rounds each of the addend's terms as it scales them.
    if (role == addend)
      rounded +=
          2 * sum.size * SumModel(problem).coherence(terms) / std::sqrt(std::max(terms, 1.0));
    // With a beta of 0, PyTorch ignores even a NaN in c.
    if (role == result && product.has_addend && product.beta != 0) {
      const ProductSum c = sum_products({tensor_of(addend), at[addend]}, {}, {});
      sum.value += product.beta * c.value;
      sum.size += std::abs(product.beta) * c.size;
      rounded += std::abs(product.beta) * c.size;
    }
    expected[i] = overflowed ? left_out(sum.value) : bound.expect(sum, terms, rounded);
  }
}

/// The result is folded along its columns, and a factor's gradient along the inner index.
Shape screen_product(const Problem& problem, std::size_t output) {
  const Product product(problem);
  const std::size_t a = product.inputs[left];
  const std::size_t b = product.inputs[right];
  const std::size_t c = product.inputs[addend];
  const std::size_t a_rank = problem.input(a).rank();
  const std::size_t b_rank = problem.input(b).rank();
  const std::size_t b_inner = b_rank - (b_rank == 1 || problem.op() == "linear" ? 1 : 2);
  const Tensor y = problem.output(output);
  std::array<std::optional<Fold>, 3> folds;
  if (product.terms == 0 || y.rank() == 0) return {};
  if (problem.pass() == Pass::backward) {
    if (y.argument() == c) return {};
    folds[a] = {a_rank - 1};
    folds[b] = {b_inner};
    return suspects_by_projection(problem, output, *folds[y.argument()], folds, multiply);
  }
  if (b_rank > 1) {
    folds[b] = {(2 * b_rank) - 3 - b_inner};
  } else {
    folds[a] = {a_rank - 2};
  }
  if (product.has_addend && from_end(problem.input(c), 1) > 1)
    folds[c] = {problem.input(c).rank() - 1};
  return suspects_by_projection(problem, output, {y.rank() - 1}, folds, multiply);
}

void require_matmul(const Problem& problem) { require_inputs(problem, 2); }

void require_bmm(const Problem& problem) {
  require_inputs(problem, 2);
  const Sizes a = problem.input(0).shape();
  const Sizes b = problem.input(1).shape();
  require(a.size() == 3 && b.size() == 3 && a[0] == b[0], problem,
          "two batches of equally many matrices, not ", text_of(a), " and ", text_of(b));
}

void require_addmm(const Problem& problem) {
  require_inputs(problem, 3);
  require(problem.input(1).rank() == 2 && problem.input(2).rank() == 2, problem,
          "an addend, and then two matrices");
}

void require_linear(const Problem& problem) {
  require_layer_inputs(problem);
  const Sizes weight = problem.input(1).shape();
  require(weight.size() == 2, problem, "a weight of shape [outputs, inputs], not ",
          text_of(weight));
  if (const auto bias = given(problem, bias_input)) {
    require(bias->rank() == 1 && bias->shape()[0] == weight[0], problem, "a bias of shape ",
            text_of(weight.first(1)), ", not ", text_of(bias->shape()));
  }
}

}  // namespace

void define_matmul(Backend& backend) {
  const auto define = [&](const char* name, const char* summary, const char* inputs,
                          const char* axes, void (*check)(const Problem&),
                          std::vector<Parameter> attributes = {}) {
    attributes.push_back(ProductBound::attribute());
    backend.define({.name = name,
                    .family = "matmul",
                    .summary = summary,
                    .default_inputs = inputs,
                    .default_axes = axes,
                    .bound_summary = ProductBound::summary(),
                    .flags = OPBENCH_OP_BACKWARD,
                    .attributes = std::move(attributes),
                    .plan =
                        [check](const Problem& problem, Plan& plan) {
                          check(problem);
                          plan_product(problem, plan);
                        },
                    .reference = multiply,
                    .screen = screen_product});
  };
  define("matmul", "matrix product; vectors and broadcast batches too", "[[M, K], [K, N]]",
         "{M: 256, N: 256, K: 256}", require_matmul);
  define("bmm", "a product for each matrix of a batch", "[[B, M, K], [B, K, N]]",
         "{B: 4, M: 128, N: 128, K: 64}", require_bmm);
  define("addmm", "beta * c + alpha * a b, of inputs c, a and b; c broadcasts",
         "[[M, N], [M, K], [K, N]]", "{M: 128, N: 128, K: 256}", require_addmm,
         {{"beta", 1.0, "scales c; with 0, c is not read"}, {"alpha", 1.0, "scales the product"}});
  define("linear", "x times the transposed weight, plus an optional bias", "[[M, K], [N, K], [N]]",
         "{M: 128, N: 128, K: 256}", require_linear);
}

}  // namespace opbench::ops

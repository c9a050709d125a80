// Scaled dot-product attention. The rows of all the query heads that share a key head follow each
// other in row-major order, so the reference takes them as one matrix.
#include "kernels/ops/attention.hpp"

#include "kernels/ops/dense.hpp"
#include "kernels/ops/domains.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/remembered.hpp"
#include "kernels/ops/summation.hpp"

namespace opbench::ops {
namespace {

/// The scales below are root sums of squares of all that is rounded, and a rounding's deviation is
/// at most 0.58 half ulps. So this is seven deviations or more.
constexpr double bound = 4;
constexpr std::int64_t block_rows = 64;
constexpr double most_masking = 0x1p14;
constexpr double exponential_cost = 50;  // In operations.

/// Of hard values. With its mask, a score stays within f16; and f32 still tells it from the next.
double most_score(const Problem& problem) {
  if (problem.pass() == Pass::backward) return 0x1p12;
  return problem.dtype() == f16 ? 0x1p15 : 0x1p20;
}

bool has_mask(const Problem& problem) { return given(problem, 3).has_value(); }

Shape with_last(Sizes shape, std::int64_t size) {
  Shape changed(shape.begin(), shape.end());
  changed.back() = size;
  return changed;
}

void require_heads(const Problem& problem) {
  const Sizes q = problem.input(0).shape();
  const Sizes k = problem.input(1).shape();
  const Sizes v = problem.input(2).shape();
  const std::string shapes = ", not " + text_of(q) + ", " + text_of(k) + " and " + text_of(v);
  const std::size_t batch = q.size() - std::min<std::size_t>(q.size(), 3);
  require(q.size() >= 2 && k.size() == q.size() && v.size() == q.size() && q.back() == k.back() &&
              q.back() > 0 && with_last(k, 0) == with_last(v, 0) &&
              std::ranges::equal(q.first(batch), k.first(batch)),
          problem, "shapes [..., L, E], [..., S, E] and [..., S, Ev], with E above 0", shapes);
  const std::int64_t heads = from_end(problem.input(0), 3);
  const std::int64_t shared = from_end(problem.input(1), 3);
  if (problem.attribute<bool>("enable_gqa")) {
    require(q.size() > 2 && heads > 0 && shared > 0 && heads % shared == 0, problem,
            "query heads that are a multiple of the key heads", shapes);
  } else {
    require(heads == shared, problem, "as many key heads as query heads, or `enable_gqa`", shapes);
  }
}

void plan_mask(const Problem& problem, const Shape& scores, Plan& plan) {
  const Tensor mask = problem.input(3);
  require(!problem.attribute<bool>("is_causal"), problem, "a mask or `is_causal`, not both");
  require(mask.dtype() == boolean || mask.dtype() == problem.dtype(), problem,
          "a mask of bool, or of the case's dtype");
  require(mask.rank() >= 2 && broadcast(scores, mask.shape()) == scores, problem,
          "a mask of two or more dimensions that broadcasts to ", text_of(scores), ", not ",
          text_of(mask.shape()));
  plan.no_grad(3);
  plan.domain(3, with_masks(up_to({}, most_masking), mask.rank() - 1));
}

void plan_attention(const Problem& problem, Plan& plan) {
  require(problem.input_count() == 3 || problem.input_count() == 4, problem,
          "a query, a key, a value and perhaps a mask");
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor input = problem.input(i);
    require(!input.in_list(), problem, "single tensors, not a list");
    require(i == 3 || (!input.absent() && input.dtype() == problem.dtype()), problem,
            "a query, a key and a value in the case's dtype");
  }
  require_heads(problem);
  const Tensor q = problem.input(0);
  const Tensor v = problem.input(2);
  const Shape scores = with_last(q.shape(), from_end(v, 2));
  if (has_mask(problem)) plan_mask(problem, scores, plan);
  if (from_end(q, 2) < from_end(v, 2)) {  // The keys and values are then a cache of earlier steps'.
    plan.weight(1);
    plan.weight(2);
  }
  plan.output(problem.dtype(), with_last(q.shape(), from_end(v, 1)));
  plan_attention_values(problem, plan);

  const auto keys = static_cast<double>(scores.back());
  const auto widths = static_cast<double>(from_end(q, 1)) + static_cast<double>(from_end(v, 1));
  double pairs = count_of(scores);
  if (problem.attribute<bool>("is_causal")) {
    const double side = std::min(static_cast<double>(from_end(q, 2)), keys);
    pairs -= count_of(q.shape().first(q.rank() - 2)) * side * (keys - (side + 1) / 2);
  }
  const bool backward = problem.pass() == Pass::backward;
  plan.flops((backward ? 4 : 2) * pairs * widths);
  if (backward) {
    require_memorable(problem, count_of(problem.input(0).shape()) +
                                   count_of(problem.input(1).shape()) +
                                   count_of(problem.input(2).shape()));
  }
  plan.least_reference(backward ? count_of(scores) * (11 * widths + exponential_cost)
                                : attention_row_cost(keys, widths));
}

/// A weight's error is no less than an ulp of this. In f16 it may be a denormal; otherwise, kernels
/// take it for 0 well before it would be one.
double underflow_of(DType dtype) {
  if (dtype == f16) return 0x1p-14;
  return std::ldexp(dtype == f64 ? 0x1p-1000 : 0x1p-110, digits_of(dtype));
}

/// Of queries, for each key head.
std::int64_t rows_of(const Problem& problem) {
  const Tensor q = problem.input(0);
  return from_end(q, 2) * from_end(q, 3) / std::max<std::int64_t>(from_end(problem.input(1), 3), 1);
}

KeyHead key_head(const Problem& problem, std::int64_t which) {
  KeyHead head{Shape(from_end(problem.input(1), 2))};
  std::iota(head.keys.begin(), head.keys.end(), which * std::ssize(head.keys));
  if (problem.attribute<bool>("is_causal")) {
    head.seen = [queries = from_end(problem.input(0), 2)](std::int64_t row) {
      return row % queries + 1;
    };
  }
  return head;
}

/// One head of keys and values.
template <class Wide>
class Head {
 public:
  using Matrix = Dense<Wide>;

  /// The softmax of some queries' scores, and how far rounding may move each weight.
  struct Weights {
    Matrix p;
    Matrix noise;
  };

  Head(const Problem& problem, KeyHead head)
      : problem_(&problem),
        head_(std::move(head)),
        keys_(std::ssize(head_.keys)),
        k_(problem.input(1), head_.keys),
        v_(problem.input(2), head_.keys),
        k_transposed_(k_.transposed()),
        v_squared_(v_.squared()),
        scale_(problem.optional_attribute<double>("scale").value_or(
            1 / std::sqrt(static_cast<double>(k_.columns)))),
        fineness_(std::ldexp(1.0, std::min(digits_of(problem.dtype()) - 24, 0))),
        model_(problem),
        drift_(fineness_ * 2 *
               model_.drift(keys_ + (problem.pass() == Pass::backward ? rows_of(problem) : 0))),
        floor_(underflow_of(problem.dtype())) {
    if (fineness_ < 1) k_transposed_squared_ = k_transposed_.squared();
    for (std::int64_t j = 0; j < keys_; ++j) key_norms_.push_back(std::sqrt(k_.sum_of_squares(j)));
  }

  /// The outputs of these rows, which count through the whole query.
  std::vector<Expected> forward(Sizes rows) const {
    const auto [p, noise] = weights(Matrix(problem_->input(0), rows), rows);
    std::vector<Expected> y;
    append(p * v_, noise.squared() * v_squared_, 1, 1, y);
    return y;
  }

  /// Appends this head's part of each gradient.
  void backward(std::int64_t first_row, Answers& gradients) const {
    const std::int64_t row_count = rows_of(*problem_);
    const Matrix k_squared = k_.squared();
    const Matrix v_transposed = v_.transposed();
    Matrix dk(keys_, k_.columns);
    Matrix dv(keys_, v_.columns);
    Matrix dk_variance = dk;
    Matrix dv_variance = dv;
    std::vector<Wide> value_squares(keys_);
    for (std::int64_t j = 0; j < keys_; ++j) value_squares[j] = v_.sum_of_squares(j);

    for (std::int64_t top = 0; top < row_count; top += block_rows) {
      Shape rows(std::min(block_rows, row_count - top));
      std::iota(rows.begin(), rows.end(), first_row + top);
      const Matrix q(problem_->input(0), rows[0], std::ssize(rows));
      const Matrix dy(problem_->upstream(), rows[0], std::ssize(rows));
      const auto [p, noise] = weights(q, rows);
      const Matrix p_variance = noise.squared();
      const Matrix y = p * v_;
      const Matrix y_variance = p_variance * v_squared_;
      Matrix ds = dy * v_transposed;
      Matrix ds_variance(ds.rows, keys_);
      Matrix shift_variance = (p * k_).squared();
      for (std::int64_t i = 0; i < ds.rows; ++i) {
        // A kernel may take this mean from the rounded output, and its error moves every score.
        Wide mean = 0;
        Wide mean_variance = 0;
        for (std::int64_t c = 0; c < y.columns; ++c) {
          mean += dy[i][c] * y[i][c];
          mean_variance += dy[i][c] * dy[i][c] * (y_variance[i][c] + y[i][c] * y[i][c]);
        }
        // The product dy v' is a sum too, whose terms may all round alike.
        const Wide along =
            fineness_ * (problem_->arbitrary_values() ? model_.drift(v_.columns) : 1);
        const Wide summing = along * along * dy.sum_of_squares(i);
        for (std::int64_t j = 0; j < keys_; ++j) {
          const Wide gap = ds[i][j] - mean;
          ds[i][j] = p[i][j] * gap;
          ds_variance[i][j] = p_variance[i][j] * gap * gap +
                              p[i][j] * p[i][j] * (summing * value_squares[j] + mean_variance) +
                              floor_ * floor_;
        }
        for (std::int64_t c = 0; c < k_.columns; ++c) shift_variance[i][c] *= mean_variance;
      }
      Matrix dq_variance = std::move(shift_variance);
      add_product(ds_variance, k_squared, dq_variance);
      append(ds * k_, dq_variance, scale_, blockwise(keys_, 512), gradients[0]);
      add_product(ds.transposed(), q, dk);
      add_product(ds_variance.transposed(), q.squared(), dk_variance);
      add_product(p.transposed(), dy, dv);
      add_product(p_variance.transposed(), dy.squared(), dv_variance);
    }
    append(dk, dk_variance, scale_, blockwise(row_count, 32) * model_.coherence(keys_),
           gradients[1]);
    append(dv, dv_variance, 1, blockwise(row_count, 32), gradients[2]);
  }

 private:
  /// PyTorch rounds a gradient to the case's dtype after each block of its terms.
  double blockwise(std::int64_t terms, double block) const {
    const double blocks = is_narrow(problem_->dtype()) ? 1 + static_cast<double>(terms) / block : 1;
    return std::sqrt(blocks) * model_.coherence(terms);
  }

  void append(const Matrix& values, const Matrix& variances, Wide factor, double widening,
              std::vector<Expected>& to) const {
    for (std::size_t i = 0; i < values.values.size(); ++i) {
      const Wide size = std::sqrt(variances.values[i]) + drift_ * std::abs(values.values[i]);
      const double scale = static_cast<double>(std::abs(factor) * size) * widening;
      to.push_back(unless_unbounded(factor * values.values[i], scale));
    }
  }

  /// What the mask adds to one row's scores.
  std::vector<Wide> mask_of(std::int64_t row) const {
    constexpr Wide hidden = -std::numeric_limits<Wide>::infinity();
    std::vector<Wide> added(keys_);
    const Tensor q = problem_->input(0);
    if (head_.seen) {
      std::fill(added.begin() + std::min(keys_, head_.seen(row)), added.end(), hidden);
    } else if (has_mask(*problem_) && keys_ > 0) {
      const Tensor mask = problem_->input(3);
      const auto first = source_index(row * keys_, with_last(q.shape(), keys_), mask.shape());
      read_elements<Wide>(mask, first, std::span(added).first(from_end(mask, 1)));
      if (from_end(mask, 1) == 1) std::ranges::fill(added, Wide{added[0]});
      if (mask.dtype() != boolean) return added;
      for (Wide& value : added) value = value == 0 ? hidden : 0;
    }
    return added;
  }

  Weights weights(const Matrix& q, Sizes rows) const {
    Weights all{q * k_transposed_, Matrix(q.rows, keys_)};
    // A kernel may scale the query first, and round it, so that each term of a score errs by
    // itself.
    if (fineness_ < 1) add_product(q.squared(), k_transposed_squared_, all.noise);
    for (std::int64_t i = 0; i < q.rows; ++i) {
      const std::span p(all.p[i], all.p[i + 1]);
      Wide* const size = all.noise[i];  // The terms' squares, and then each score's error.
      const std::vector<Wide> added = mask_of(rows[i]);
      const Wide reach = std::abs(scale_) * std::sqrt(q.sum_of_squares(i));
      Wide greatest = std::numeric_limits<Wide>::lowest();
      for (std::int64_t j = 0; j < keys_; ++j) {
        // A causal kernel need never score a later key, so not even a NaN there counts.
        p[j] = head_.seen && std::isinf(added[j]) ? added[j] : scale_ * p[j] + added[j];
        greatest = std::max(greatest, p[j]);
      }
      const std::vector<Wide> scores(p.begin(), p.end());
      Wide sum = 0;
      for (Wide& weight : p) {
        weight = std::isinf(weight) && weight < 0 ? 0 : std::exp(weight - greatest);
        sum += weight;
      }
      // A score's error, in ulps of 1: its terms are added in f32 at least, and in f16 and bf16 it
      // may be rounded as it is stored, scaled and masked.
      Wide mean_error = 0;
      for (std::int64_t j = 0; j < keys_; ++j) {
        p[j] = sum == 0 ? 0 : p[j] / sum;  // As in PyTorch, a row that sees no key gives zeros.
        const Wide product = scores[j] - added[j];
        const Wide stored =
            fineness_ < 1
                ? std::sqrt((product * product) + (scale_ * scale_ * size[j])) + std::abs(added[j])
                : 0;
        size[j] = std::isinf(added[j])
                      ? 0
                      : (fineness_ * ((reach * key_norms_[j]) + std::abs(added[j]))) + stored;
        mean_error += p[j] * size[j];
      }
      // Where that error nears 1, it is the weight that a key may come to have which counts.
      std::vector<Wide> most(p.begin(), p.end());
      for (std::int64_t j = 0; j < keys_; ++j) {
        size[j] += mean_error;
        const Wide moved = std::ldexp(bound * size[j], 1 - digits_of(problem_->dtype()));
        if (moved > 0.25) most[j] = std::min<Wide>(1, std::exp(scores[j] - greatest + moved) / sum);
      }
      // It needs other keys to take weight from, unless the sum is one that the forward pass saved.
      // The weight itself may be rounded to the case's dtype too.
      const Wide total = std::reduce(most.begin(), most.end());
      for (std::int64_t j = 0; j < keys_; ++j) {
        const Wide others =
            problem_->pass() == Pass::backward ? 1 : std::min<Wide>(1, 2 * (total - most[j]));
        size[j] = most[j] * (1 + (others * size[j]) + (4 * fineness_) + drift_);
        if (std::isfinite(added[j])) size[j] += floor_;
      }
    }
    return all;
  }

  const Problem* problem_;
  KeyHead head_;
  std::int64_t keys_;
  Matrix k_;
  Matrix v_;
  Matrix k_transposed_;
  Matrix k_transposed_squared_;  // Only in f16 and bf16.
  Matrix v_squared_;
  std::vector<Wide> key_norms_;
  Wide scale_;
  Wide fineness_;  // An ulp of the accumulator, in ulps of the dtype.
  SumModel model_;
  Wide drift_;  // A long sum's error, relative to its terms.
  Wide floor_;
};

template <class Wide>
void attend_in(const Problem& problem, const KeyHeads& heads, Sizes indices,
               std::span<Expected> expected) {
  const std::int64_t width = from_end(problem.input(2), 1);
  std::map<std::int64_t, std::vector<std::size_t>> by_head;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    by_head[heads.of_row(indices[i] / width)].push_back(i);
  }
  for (const auto& [which, wanted] : by_head) {
    const Head<Wide> head(problem, heads.describe(which));
    for (std::size_t next = 0; next < wanted.size();) {
      Shape rows;
      Shape places;
      for (const std::size_t i : std::span(wanted).subspan(next)) {
        if (rows.empty() || rows.back() != indices[i] / width) {
          if (std::ssize(rows) == block_rows) break;
          rows.push_back(indices[i] / width);
        }
        places.push_back((std::ssize(rows) - 1) * width + indices[i] % width);
      }
      const std::vector<Expected> y = head.forward(rows);
      for (const std::int64_t place : places) expected[wanted[next++]] = y[place];
    }
  }
}

template <class Wide>
Answers differentiate(const Problem& problem) {
  const Tensor k = problem.input(1);
  const auto heads = static_cast<std::int64_t>(count_of(k.shape().first(k.rank() - 2)));
  Answers gradients(3);
  for (std::size_t i = 0; i < 3; ++i) gradients[i].reserve(problem.input(i).elements());
  for (std::int64_t head = 0; head < heads; ++head) {
    Head<Wide>(problem, key_head(problem, head)).backward(head * rows_of(problem), gradients);
  }
  return gradients;
}

void reference(const Problem& problem, std::size_t output, Sizes indices,
               std::span<Expected> expected) {
  if (problem.pass() == Pass::backward) {
    const bool wide = problem.dtype() == f64;
    look_up(problem, wide ? differentiate<long double> : differentiate<double>, output, indices,
            expected);
  } else {
    attend(problem,
           {[rows = rows_of(problem)](std::int64_t row) { return row / rows; },
            [&](std::int64_t which) { return key_head(problem, which); }},
           indices, expected);
  }
}

}  // namespace

void plan_attention_values(const Problem& problem, Plan& plan) {
  require(std::isfinite(problem.optional_attribute<double>("scale").value_or(1)), problem,
          "a finite `scale`");
  // Scores then spread by 1.3, so that the weights are neither level nor all on one key.
  plan.uniform(0, -2, 2);
  plan.uniform(1, -2, 2);
  plan.bound(bound);
  const auto width = static_cast<double>(from_end(problem.input(0), 1));
  const double scale = problem.optional_attribute<double>("scale").value_or(1 / std::sqrt(width));
  Domain values = values_for(problem, 4);
  const double reach = std::sqrt(most_score(problem) / width / std::max(std::abs(scale), 0x1p-6));
  plan.domain(0, up_to(values, reach));
  values.flags = 0;  // Whether a hidden key's NaN shows depends on the kernel's blocks.
  plan.domain(1, up_to(values, reach));
  // A gradient's steps, such as dy v', may be kept in f16.
  plan.domain(
      2, up_to(values, problem.dtype() == f16 && problem.pass() == Pass::backward ? 4 : HUGE_VAL));
}

double attention_row_cost(double keys, double widths) {
  return keys * (3 * widths + exponential_cost);
}

void attend(const Problem& problem, const KeyHeads& heads, Sizes indices,
            std::span<Expected> expected) {
  (problem.dtype() == f64 ? attend_in<long double> : attend_in<double>)(problem, heads, indices,
                                                                        expected);
}

void define_attention(Backend& backend) {
  backend.define(
      {.name = "scaled_dot_product_attention",
       .family = "nn",
       .summary = "softmax(scale * query key' + mask) value; the optional mask is added, or if it "
                  "is bool, true where a key is seen",
       .default_inputs = "[[B, H, L, E], [B, H, S, E], [B, H, S, E]]",
       .default_axes = "{B: 1, H: 2, L: 128, S: 128, E: 64}",
       .bound_summary = attention_bound_summary,
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"is_causal", false, "query i sees keys 0 to i only"},
                      {"scale", {}, "of the scores; by default, 1 / sqrt(E)", Kind::real},
                      {"enable_gqa", false, "neighbouring query heads may share a key head"}},
       .plan = plan_attention,
       .reference = reference,
       .drawn_args = "{scale: [0.05, 0.3, 1]}"});
}

}  // namespace opbench::ops

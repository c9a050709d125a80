// Resampling, scatters and linear algebra: their typical faults, and their refusals.
#include "tests/kernels/evaluation.hpp"
#include "tests/kernels/verdict.hpp"

namespace opbench::test {
namespace {

using Pick = std::function<int(int)>;

using PlainKernel = std::function<void(const Call&)>;

PlainKernel picking(const Pick& pick) {
  return [=](const Call& call) {
    for (int i = 0; float& y : call.output<float>(0)) y = call.input<float>(0)[pick(i++)];
  };
}

/// Adds each element of an input where it belongs in output 0.
PlainKernel spreading(const Pick& pick) {
  return [=](const Call& call) {
    std::ranges::fill(call.output<float>(0), 0.0F);
    for (int i = 0; const float dy : call.input<float>(1)) call.output<float>(0)[pick(i++)] += dy;
  };
}

TEST_CASE("nearest interpolation may round a coordinate in f32, and may not shift it") {
  const Pick exact = [](int i) { return i * 14 / 46; };
  const Pick single = [](int i) { return static_cast<int>(static_cast<float>(i) * (14.0F / 46)); };
  const Pick centred = [](int i) { return ((2 * i) + 1) * 14 / 92; };
  REQUIRE(exact(23) != single(23));
  const std::string entry = "ops: interpolate, inputs: [[1, 1, 14]], args: {size: 46}";
  for (const auto& [pass, kernel] : {std::pair{"forward", &picking}, {"backward", &spreading}}) {
    INFO(pass);
    CHECK(verdict_on(entry + ", passes: " + pass, kernel(exact)) == Status::ok);
    CHECK(verdict_on(entry + ", passes: " + pass, kernel(single)) == Status::ok);
    CHECK(verdict_on(entry + ", passes: " + pass, kernel(centred)) == Status::wrong);
  }
  const std::string thirds = "ops: interpolate, inputs: [[1, 1, 30]], args: {size: 10}";
  CHECK(verdict_on(thirds, picking([](int i) { return std::max(0, (3 * i) - 1); })) ==
        Status::wrong);
}

TEST_CASE("linear interpolation may have f32 coordinates, and no coarser weights") {
  const auto verdict = [](float centre, float (*round)(float)) {
    return verdict_on("ops: interpolate, inputs: [[1, 1, 3000]], args: {size: 7001, mode: linear}",
                      [=](const Call& call) {
                        const auto x = call.input<float>(0);
                        for (int i = 0; float& y : call.output<float>(0)) {
                          const float place = static_cast<float>(i++) + centre;
                          const float at = std::max((place * (3000.0F / 7001)) - centre, 0.0F);
                          const int left = static_cast<int>(at);
                          const float t = round(at - static_cast<float>(left));
                          y = ((1 - t) * x[left]) + (t * x[std::min(left + 1, 2999)]);
                        }
                      });
  };
  CHECK(verdict(0.5, [](float t) { return t; }) == Status::ok);
  CHECK(verdict(0, [](float t) { return t; }) == Status::wrong);
  CHECK(verdict(0.5, [](float t) { return static_cast<float>(Half(t)); }) == Status::wrong);
}

TEST_CASE("a reflection that repeats the edge is caught, and a gradient that only crops") {
  const std::string entry = "ops: pad, inputs: [[1, 9]], args: {pad: [3, 0], mode: reflect}";
  CHECK(verdict_on(entry, picking([](int i) { return std::abs(i - 3); })) == Status::ok);
  CHECK(verdict_on(entry, picking([](int i) { return i < 3 ? 2 - i : i - 3; })) == Status::wrong);
  CHECK(verdict_on(entry + ", passes: backward", [](const Call& call) {
          std::ranges::copy(call.input<float>(1).subspan(3), call.output<float>(0).begin());
        }) == Status::wrong);
}

TEST_CASE("a scatter that loses all but one of the terms for a place is caught") {
  for (const std::string op : {"index_add_", "scatter_add"}) {
    for (const bool loses : {false, true}) {
      const Status verdict =
          verdict_on("ops: " + op + ", inputs: [[9999], [8], [8]]", [=](const Call& call) {
            const std::vector x(call.input<float>(0).begin(), call.input<float>(0).end());
            const auto y = call.output<float>(0);
            std::ranges::copy(x, y.begin());
            for (int k = 0; const std::int64_t i : call.input<std::int64_t>(1)) {
              y[i] = (loses ? x[i] : y[i]) + call.input<float>(2)[k++];
            }
          });
      CHECK(verdict == (loses ? Status::wrong : Status::ok));
    }
  }
}

enum class SolverFlaw : std::uint8_t { none, no_pivots, skips_only_zeros, signed_pivots, tf32 };

/// As a tensor core reads a factor.
float as_read(SolverFlaw flaw, float x) {
  if (flaw != SolverFlaw::tf32) return x;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000) & ~0x1fffU);
}

/// Gaussian elimination on one matrix. With no right-hand side, it inverts.
void eliminate(SolverFlaw flaw, const Call& call) {
  const std::int64_t n = call.input_tensor(0).shape()[0];
  const std::int64_t k = call.output_tensor(0).shape()[1];
  std::vector rows(n, std::vector<float>(n + k));
  for (std::int64_t i = 0; i < n; ++i) {
    std::copy_n(&call.input<float>(0)[i * n], n, rows[i].begin());
    if (call.input_count() == 1) {
      rows[i][n + i] = 1;
    } else {
      std::copy_n(&call.input<float>(1)[i * k], k, rows[i].begin() + n);
    }
  }
  for (std::int64_t j = 0; j < n; ++j) {
    const auto merit = [&](const std::vector<float>& row) -> float {
      if (flaw == SolverFlaw::no_pivots) return 0;
      if (flaw == SolverFlaw::skips_only_zeros) return row[j] != 0 ? 1 : 0;
      return flaw == SolverFlaw::signed_pivots ? row[j] : std::abs(row[j]);
    };
    rows[j].swap(*std::ranges::max_element(rows.begin() + j, rows.end(), {}, merit));
    for (std::int64_t i = j + 1; i < n; ++i) {
      const float factor = rows[i][j] / rows[j][j];
      const float read = as_read(flaw, factor);
      for (std::int64_t c = j; c < n; ++c) rows[i][c] -= read * as_read(flaw, rows[j][c]);
      for (std::int64_t c = n; c < n + k; ++c) rows[i][c] -= factor * rows[j][c];
    }
  }
  const auto x = call.output<float>(0);
  for (std::int64_t i = n; i-- > 0;) {
    for (std::int64_t c = 0; c < k; ++c) {
      float rest = rows[i][n + c];
      for (std::int64_t j = i + 1; j < n; ++j) rest -= rows[i][j] * x[(j * k) + c];
      x[(i * k) + c] = rest / rows[i][i];
    }
  }
}

TEST_CASE("a solver must choose its pivots, and keep its precision") {
  for (const char* entry :
       {"ops: solve, inputs: [[7, 7], [7, 2]]", "ops: solve, inputs: [[100, 100], [100, 1]]",
        "ops: inverse, inputs: [[33, 33]]"}) {
    for (const SolverFlaw flaw :
         {SolverFlaw::none, SolverFlaw::no_pivots, SolverFlaw::skips_only_zeros,
          SolverFlaw::signed_pivots, SolverFlaw::tf32}) {
      INFO(entry << ", flaw " << static_cast<int>(flaw));
      const auto kernel = [=](const Call& call) { eliminate(flaw, call); };
      CHECK(verdict_on(entry, kernel) == (flaw == SolverFlaw::none ? Status::ok : Status::wrong));
    }
    // The timed values need pivots too.
    CHECK(verdict_on(
              entry, [](const Call& call) { eliminate(SolverFlaw::no_pivots, call); }, false) ==
          Status::wrong);
  }
}

/// Elimination in f64 on [A | b], or on [A^T A | A^T b].
void solve_one(bool by_normal_equations, const Call& call) {
  const auto a = call.input<double>(0);
  const auto b = call.input<double>(1);
  const std::size_t n = b.size();
  const auto at = [&](std::size_t i, std::size_t j) { return j < n ? a[(i * n) + j] : b[i]; };
  std::vector rows(n, std::vector<double>(n + 1));
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= n; ++j) {
      if (!by_normal_equations) rows[i][j] = at(i, j);
      for (std::size_t k = 0; by_normal_equations && k < n; ++k) rows[i][j] += at(k, i) * at(k, j);
    }
  }
  for (std::size_t j = 0; j < n; ++j) {
    const auto rest = std::span(rows).subspan(j);
    rows[j].swap(*std::ranges::max_element(rest, {}, [&](auto& row) { return std::abs(row[j]); }));
    for (std::size_t i = 0; i < n; ++i) {
      const double factor = i == j ? 0 : rows[i][j] / rows[j][j];
      for (std::size_t c = j; c <= n; ++c) rows[i][c] -= factor * rows[j][c];
    }
  }
  for (std::size_t i = 0; i < n; ++i) call.output<double>(0)[i] = rows[i][n] / rows[i][i];
}

TEST_CASE("a solver may not square the condition number") {
  for (const int n : {2, 7, 100}) {
    const std::string entry =
        fmt::format("ops: solve, dtypes: f64, inputs: [[{0}, {0}], [{0}]]", n);
    CHECK(verdict_on(entry, std::bind_front(solve_one, false)) == Status::ok);
    CHECK(verdict_on(entry, std::bind_front(solve_one, true)) == Status::wrong);
  }
}

void factor(SolverFlaw flaw, const Call& call) {
  const std::int64_t n = call.input_tensor(0).shape()[0];
  const auto l = call.output<float>(0);
  std::ranges::fill(l, 0.0F);
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j <= i; ++j) {
      float rest = call.input<float>(0)[(i * n) + j];
      for (std::int64_t k = 0; k < j; ++k)
        rest -= as_read(flaw, l[(i * n) + k]) * as_read(flaw, l[(j * n) + k]);
      l[(i * n) + j] = i == j ? std::sqrt(rest) : rest / l[(j * n) + j];
    }
  }
}

TEST_CASE("a large factorisation may not use TF32 in its updates") {
  for (const auto& [entry, method] : {std::pair{"ops: cholesky, inputs: [[400, 400]]", &factor},
                                      {"ops: solve, inputs: [[400, 400], [400, 1]]", &eliminate}}) {
    INFO(entry);
    CHECK(verdict_on(entry, std::bind_front(method, SolverFlaw::none), false) == Status::ok);
    CHECK(verdict_on(entry, std::bind_front(method, SolverFlaw::tf32), false) == Status::wrong);
  }
}

TEST_CASE("a Cholesky factor must have zeros in its other triangle") {
  Evaluation evaluation(cases_of("ops: cholesky, inputs: [[5, 5]]").at(0));
  REQUIRE(evaluation.run().accepted());
  put(evaluation.output(), 1, 1e-20);
  CHECK_FALSE(evaluation.accepted());
}

TEST_CASE("resampling, scatters and linear algebra say why they cannot take a case") {
  const auto of = [](const std::string& op, const std::string& values) {
    return "ops: " + op + ", inputs: [{shape: [2, 2, 2], fill: {values: [2, 1, 1, 2, " + values +
           "]}}]";
  };
  check_refusals({
      {"ops: interpolate, inputs: [[4, 4]]", "[N, C, H, W]"},
      {"ops: interpolate, args: {mode: trilinear}", "bicubic or bilinear"},
      {"ops: interpolate, args: {size: 3, scale_factor: 2}", "not both"},
      {"ops: interpolate, args: {align_corners: true}", "nearest modes"},
      {"ops: interpolate, args: {scale_factor: 0.001}", "output sizes from 1"},
      {"ops: interpolate, args: {scale_factor: 1.01}", "only some of PyTorch's kernels"},
      {"ops: pad, args: {pad: [1, 2, 3]}", "two numbers for each"},
      {"ops: pad, inputs: [[2, 3]], args: {pad: [3, 0], mode: reflect}", "below the size"},
      {"ops: pad, inputs: [[2, 3]], args: {pad: [0, 4], mode: circular}", "at most the size"},
      {"ops: pad, inputs: [[2, 3]], args: {pad: [-2, -2]}", "cuts no more"},
      {"ops: pad, args: {value: -1}, dtypes: u8", "that its dtype holds"},
      {"ops: index_add_, inputs: [[2, 3], [4], [4, 2]]", "[4, 3], not [4, 2]"},
      {"ops: scatter_add, inputs: [[2], [4], [3]]", "no larger than the source"},
      {"ops: inverse, inputs: [[2, 3]]", "square matrices"},
      {"ops: solve, inputs: [[2, 3, 3], [3, 1]]", "right-hand sides of shape [2, 3]"},
      {of("inverse", "1, 2, 2, 4"), "matrix 1 is singular"},
      {of("inverse", "1, 1, 1, 1.000001"), "matrix 1 is too near a singular one"},
      {of("cholesky", "1, 2, 2, 1"), "not positive definite, from its leading block of order 2"},
      {of("cholesky", "2, 1, 0, 2"), "not symmetric"},
      {of("cholesky", "1, 1, 1, 1.000001"), "too near a singular one"},
  });
}

}  // namespace
}  // namespace opbench::test

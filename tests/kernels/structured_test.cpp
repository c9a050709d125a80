// The ops with structured inputs: what is generated, what is refused, and which faults are caught.
#include <opbench/kernel.hpp>
#include <set>

#include "tests/kernels/evaluation.hpp"
#include "tests/kernels/verdict.hpp"

namespace opbench::test {
namespace {

/// Two sequences of up to three pages of four tokens, in a pool of six.
std::string paged(const std::string& table, const std::string& lengths, int queries = 1) {
  return fmt::format(
      "ops: paged_attention, inputs: [[2, {}, 4, 8], [6, 4, 2, 8], [6, 4, 2, 8], "
      "{{shape: [2, 3]{}}}, {{shape: [2]{}}}]",
      queries, table, lengths);
}

std::string grouped(const std::string& offsets) {
  return fmt::format("ops: grouped_mm, inputs: [[10, 3], [4, 3, 5], {{shape: [4]{}}}]", offsets);
}

std::string values(const char* list) { return fmt::format(", fill: {{values: [{}]}}", list); }

Work work_of(const std::string& entry) {
  const Case c = cases_of(entry).at(0);
  return c.op->plan(c);
}

TEST_CASE("bad block tables, lengths and offsets are refused with the cause") {
  check_refusals({
      {paged("", values("5, 13")),
       "to 12 (all that a row of the block table holds), but sequence 1 has 13"},
      {paged("", values("2, 5"), 3), "lengths from 3 (the query's own tokens)"},
      {paged(values("0, 1, 2, 3, 6, 5"), ""), "pages from 0 to 5, but entry 1 of sequence 1"},
      {paged(values("0, 1, -1"), ""), "or fill the lengths too"},
      {paged(values("0, 1, -1"), values("8, 9")), "entry 2 of sequence 1 in the block table is -1"},
      {paged(", fill: {randint: [6, 9]}", ""), "pages from 0 to 5"},
      {paged(", dtype: i64", ""), "in i32"},
      {paged("", "", 13), "3 pages of 4 cannot hold 13"},
      {paged(", strides: [0, 1]", ""), "cannot overlap"},
      {grouped(values("4, 3, 2, 1")), "offset 1 is 3 after 4; each is where its group ends"},
      {grouped(values("-1, 3, 5, 10")), "offset 0 is -1 after 0"},
      {grouped(values("1, 3, 5, 9")), "not at 9; later rows would have no result"},
      {grouped(values("1, 3, 5, 11")), "end at the 10 rows of a, not at 11"},
  });
}

TEST_CASE("bytes and flops count only what the lengths and offsets use") {
  const Work apart = work_of(paged(values("0, 1, -1, 2, -1, -1"), values("7, 2"), 2));
  CHECK(apart.flops == (6 + 7 + 1 + 2) * 4 * 4 * 8);
  CHECK(apart.bytes == 4 * (2 * 128 + 9 * 2 * 16 + 3 + 2));
  const Work sharing = work_of(paged(values("0, 1, -1, 0, -1, -1"), values("7, 2"), 2));
  CHECK(apart.bytes - sharing.bytes == 4 * 2 * 2 * 16);
  CHECK(work_of(grouped(values("0, 4, 4, 10"))).bytes == 4 * (30 + 2 * 15 + 4 + 50));
}

TEST_CASE("a spec's own lengths do not widen the bound") {
  const Case c = cases_of(paged("", values("7, 2"))).at(0);
  const Work work = c.op->plan(c);
  const Placement placement = place_apart(work.signature, work.flags);
  Memory memory(placement.bytes());
  Buffers buffers(work, placement, memory.data(), 1);
  CHECK(buffers.next_call().arbitrary_values == 0);
}

TEST_CASE("usual structures are uneven, change with the seed, and cost the same") {
  const Work attention =
      work_of("ops: paged_attention, grid: {B: 8, L: 1, G: 1, R: 1, T: 9, D: 1}");
  const Work experts = work_of("ops: grouped_mm, grid: {E: 16, M: 500}");
  std::set<std::vector<double>> seen;
  std::set<std::vector<double>> group_sizes;
  for (const std::uint64_t seed : {1, 2, 3}) {
    const auto table = (*attention.fills[3].generator)(seed);
    const auto lengths = (*attention.fills[4].generator)(seed);
    auto ends = (*experts.fills[2].generator)(seed);
    seen.insert({table, lengths, ends});
    CHECK(std::set(table.begin(), table.end()).size() == table.size());
    CHECK(std::ranges::max(lengths) > 1.5 * std::ranges::min(lengths));
    CHECK(4 * std::reduce(lengths.begin(), lengths.end()) == attention.flops);
    std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
    CHECK(std::erase(ends, 0) > 0);
    CHECK(std::ranges::max(ends) > 4 * std::ranges::min(ends));
    group_sizes.insert(ends);
  }
  CHECK(seen.size() >= 8);  // Two seeds may leave the same expert idle.
  CHECK(group_sizes.size() == 1);
}

enum class Slip : std::uint8_t {
  none,
  rounds_the_scaled_query,  ///< No fault.
  late_page,  ///< One page is its neighbour, too far in for a short sequence to show it.
  table_ignored,
  length_ignored,
  whole_pages,
  key_too_many,
  key_too_few,
  new_page_dropped,  ///< Only when it holds a single token.
  heads_in_turn,
  not_causal
};

/// The plain loops, in f32, with one slip.
void attend(const Call& call, Slip slip) {
  const auto q = call.input<BFloat16>(0);
  const auto k = call.input<BFloat16>(1);
  const auto v = call.input<BFloat16>(2);
  const auto query = call.input_tensor(0).shape();
  const auto cache = call.input_tensor(1).shape();
  const std::int64_t entries = call.input_tensor(3).shape()[1];
  const std::int64_t size = cache[1];
  const std::int64_t width = cache[3];
  const float scale = 1 / std::sqrt(static_cast<float>(width));
  const auto scaled = [&](std::int64_t i) {
    const float exact = static_cast<float>(q[i]) * scale;
    return slip == Slip::rounds_the_scaled_query ? static_cast<float>(BFloat16(exact)) : exact;
  };
  for (std::int64_t row = 0; row < std::ssize(q) / width; ++row) {
    const std::int64_t sequence = row / query[2] / query[1];
    const std::int64_t head =
        slip == Slip::heads_in_turn ? row % cache[2] : row % query[2] / (query[2] / cache[2]);
    std::int64_t length = call.input<std::int32_t>(4)[sequence];
    if (slip != Slip::not_causal) length -= query[1] - 1 - row / query[2] % query[1];
    if (slip == Slip::length_ignored) length = entries * size;
    if (slip == Slip::whole_pages) length = (length + size - 1) / size * size;
    if (slip == Slip::key_too_many) length = std::min(length + 1, entries * size);
    const bool drops =
        slip == Slip::key_too_few || (slip == Slip::new_page_dropped && length % size == 1);
    if (drops && length > 1) --length;

    std::vector<std::int64_t> starts(length);
    std::vector<float> scores(length);
    for (std::int64_t j = 0; j < length; ++j) {
      const std::int64_t entry = sequence * entries + j / size +
                                 (slip == Slip::late_page && j / size == entries / 3 ? 1 : 0);
      const std::int64_t page =
          slip == Slip::table_ignored ? entry : call.input<std::int32_t>(3)[entry];
      starts[j] = ((page * size + j % size) * cache[2] + head) * width;
      for (std::int64_t d = 0; d < width; ++d) {
        scores[j] += scaled(row * width + d) * static_cast<float>(k[starts[j] + d]);
      }
    }
    const float peak = std::ranges::max(scores);
    std::vector<float> sums(width);
    float total = 0;
    for (std::int64_t j = 0; j < length; ++j) {
      const float weight = std::exp(scores[j] - peak);
      total += weight;
      for (std::int64_t d = 0; d < width; ++d)
        sums[d] += weight * static_cast<float>(v[starts[j] + d]);
    }
    for (std::int64_t d = 0; d < width; ++d)
      call.output<BFloat16>(0)[row * width + d] = BFloat16(sums[d] / total);
  }
}

Status verdict(Slip slip, const char* axes) {
  return verdict_on(fmt::format("ops: paged_attention, dtypes: bf16, grid: {{{}}}", axes),
                    [=](const Call& call) { attend(call, slip); });
}

TEST_CASE("slips in paged attention are caught in bf16, on short sequences and on long ones") {
  using enum Slip;
  for (const char* axes :
       {"B: 3, L: 1, G: 2, R: 2, T: 4, D: 32", "B: 2, L: 1, G: 2, R: 2, T: 256, D: 128"}) {
    INFO(axes);
    CHECK(verdict(none, axes) == Status::ok);
    CHECK(verdict(rounds_the_scaled_query, axes) == Status::ok);
    for (const Slip slip : {late_page, table_ignored, length_ignored, whole_pages, key_too_many,
                            key_too_few, new_page_dropped, heads_in_turn}) {
      INFO("slip " << static_cast<int>(slip));
      CHECK(verdict(slip, axes) == Status::wrong);
    }
  }
  const char* const prefill = "B: 2, L: 2, G: 1, R: 2, T: 64, D: 64";
  CHECK(verdict(none, prefill) == Status::ok);
  CHECK(verdict(not_causal, prefill) == Status::wrong);
  // With few keys, a score that cancels may be the greatest.
  CHECK(verdict(rounds_the_scaled_query, "B: 16, L: 1, G: 2, R: 4, T: 1, P: 4, D: 128") ==
        Status::ok);
}

TEST_CASE(
    "a row that goes to the next expert is caught in a product too large to compare in full") {
  const Case c =
      cases_of("ops: grouped_mm, dtypes: bf16, grid: {E: 8, M: 2048, K: 512, N: 512}").at(0);
  Evaluation evaluation(c);
  const auto is_accepted = [&] {
    try {
      compare_outputs(evaluation.work(), evaluation.problem(), 1,
                      {.budget = 1 << 12, .screened = true});
      return true;
    } catch (const Fault&) {
      return false;
    }
  };
  evaluation.run();
  CHECK(is_accepted());
  const Tensor ends = evaluation.input(2);
  std::int64_t expert = 3;
  while (ends.at(expert) == ends.at(expert - 1)) ++expert;
  put(ends, expert, ends.at(expert) - 1);
  CHECK_FALSE(is_accepted());
}

TEST_CASE("an expert with no rows must get a gradient of exactly zero") {
  Evaluation evaluation(cases_of(grouped(values("0, 4, 4, 10")) + ", passes: backward").at(0));
  REQUIRE(evaluation.run().accepted());
  put(evaluation.output(1), 2 * 15, 1e-6);
  CHECK_FALSE(evaluation.accepted());
}

}  // namespace
}  // namespace opbench::test

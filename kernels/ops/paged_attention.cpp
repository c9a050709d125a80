// Causal attention over a cache of keys and values that lies in pages.
#include <unordered_map>

#include "kernels/common/paged_shape.hpp"
#include "kernels/ops/attention.hpp"
#include "kernels/ops/domains.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/structure.hpp"

namespace opbench::ops {
namespace {

using enum PagedShape::Input;
using std::to_string;

std::int64_t pool_of(const Problem& problem) { return problem.input(key).shape()[0]; }

void require_shapes(const Problem& problem) {
  require_structured(problem, 3, 2, "query, key cache and value cache", "block table and lengths");
  const Sizes q = problem.input(query).shape();
  const Sizes k = problem.input(key).shape();
  const Sizes v = problem.input(value).shape();
  const Sizes entries = problem.input(table).shape();
  require(q.size() == 4 && k.size() == 4 && std::ranges::equal(k, v) && q[3] == k[3] && q[3] > 0,
          problem,
          "a query [sequences, tokens, heads, D] and two caches [pages, page size, key heads, D], "
          "with D above 0, not ",
          text_of(q), ", ", text_of(k), " and ", text_of(v));
  require(q[2] > 0 && k[2] > 0 && q[2] % k[2] == 0, problem,
          "query heads that are a multiple of the key heads, not ", to_string(q[2]), " and ",
          to_string(k[2]));
  require(entries.size() == 2 && entries[0] == q[0] &&
              std::ranges::equal(problem.input(lengths).shape(), q.first(1)),
          problem, "a row of the block table and a length for each of ", to_string(q[0]),
          " sequences, not shapes ", text_of(entries), " and ",
          text_of(problem.input(lengths).shape()));
  const double capacity = static_cast<double>(entries[1]) * static_cast<double>(k[1]);
  require(capacity < 0x1p31 && k[0] <= 1 << 26 && count_of(entries) <= 0x1p26, problem,
          "at most 2^26 pages and entries of the block table, and sequences under 2^31 tokens");
  require(q[1] > 0 && capacity >= static_cast<double>(q[1]), problem,
          "at least one query token, and room for their own keys: ", to_string(entries[1]),
          " pages of ", to_string(k[1]), " cannot hold ", to_string(q[1]));
  require(k[0] > 0 || q[0] == 0, problem, "at least one page in the caches");
}

/// From half the capacity to all but a part of the last page. Their order is fixed, since a kernel
/// may divide the sequences among its threads.
Shape usual_lengths(const PagedShape& shape) {
  const std::int64_t longest = std::max(shape.queries, shape.capacity - (shape.page_size - 1) / 2);
  const std::int64_t shortest = std::max(shape.queries, shape.capacity / 2);
  Shape all(shape.sequences);
  for (std::int64_t i = 0; i < shape.sequences; ++i) {
    all[i] =
        longest - static_cast<std::int64_t>(scattered(i) * static_cast<double>(longest - shortest));
  }
  return all;
}

/// Numbers the usual table's entries, column by column. They wrap round in a pool that is smaller.
std::int64_t usual_place(const Problem& problem, std::int64_t sequence, std::int64_t entry) {
  return (entry * problem.input(table).shape()[0] + sequence) % pool_of(problem);
}

Shape checked_lengths(const Problem& problem, const PagedShape& shape) {
  Shape stated = whole_numbers_in(problem.input(lengths));
  for (std::size_t i = 0; i < stated.size(); ++i) {
    require(stated[i] >= shape.queries && stated[i] <= shape.capacity, problem, "lengths from ",
            to_string(shape.queries), " (the query's own tokens) to ", to_string(shape.capacity),
            " (all that a row of the block table holds), but sequence ", to_string(i), " has ",
            to_string(stated[i]), "; change their `fill`");
  }
  return stated;
}

/// Real tables hold junk past a sequence's end. That is safe only beside the spec's own lengths.
Shape checked_table(const Problem& problem, const PagedShape& shape, Sizes all_lengths) {
  Shape stated = whole_numbers_in(problem.input(table));
  const std::int64_t entries = problem.input(table).shape()[1];
  const bool known = problem.input(lengths).has_data();
  for (std::int64_t i = 0; i < std::ssize(stated); ++i) {
    if (stated[i] >= 0 && stated[i] < pool_of(problem)) continue;
    require(known && i % entries * shape.page_size >= all_lengths[i / entries], problem,
            "pages from 0 to ", to_string(pool_of(problem) - 1), ", but entry ",
            to_string(i % entries), " of sequence ", to_string(i / entries),
            " in the block table is ", to_string(stated[i]), "; change its `fill`",
            known ? "" : ", or fill the lengths too if they end before that entry");
  }
  return stated;
}

void plan_paged(const Problem& problem, Plan& plan) {
  require_shapes(problem);
  const PagedShape shape(problem);
  const Tensor q = problem.input(query);
  plan.output(problem.dtype(), q.shape());
  plan_attention_values(problem, plan);
  // Decoding hides no key within a length, so a NaN must show there and not from an unused slot.
  if (shape.queries == 1) plan.domain(value, values_for(problem, 4));
  plan.weight(key);
  plan.weight(value);
  plan.structured(table);
  plan.structured(lengths);

  const Shape all_lengths =
      problem.input(lengths).has_data() ? checked_lengths(problem, shape) : usual_lengths(shape);
  const Shape stated =
      problem.input(table).has_data() ? checked_table(problem, shape, all_lengths) : Shape();
  const std::int64_t entries = problem.input(table).shape()[1];
  const auto queries = static_cast<double>(shape.queries);
  std::unordered_map<std::int64_t, std::int64_t> tokens_read;  // A shared page counts once.
  double tokens = 0;
  double indices = 0;
  double pairs = 0;
  for (std::int64_t i = 0; i < shape.sequences; ++i) {
    pairs += queries * (static_cast<double>(all_lengths[i]) - (queries - 1) / 2);
    ++indices;
    for (std::int64_t entry = 0; entry * shape.page_size < all_lengths[i]; ++entry, ++indices) {
      std::int64_t& read = tokens_read[stated.empty() ? usual_place(problem, i, entry)
                                                      : stated[i * entries + entry]];
      const std::int64_t used = std::min(shape.page_size, all_lengths[i] - entry * shape.page_size);
      tokens += static_cast<double>(std::max<std::int64_t>(used - read, 0));
      read = std::max(read, used);
    }
  }
  const double widths = 2 * static_cast<double>(shape.width);
  plan.flops(2 * pairs * static_cast<double>(q.shape()[2]) * widths);
  plan.bytes(2 * bytes_in(q) +
             bytes_in(problem, tokens * static_cast<double>(shape.heads) * widths) +
             indices * static_cast<double>(size_of(i32)));
  plan.least_reference(attention_row_cost(static_cast<double>(shape.capacity), widths));
}

/// In a short sequence one key too many or too few is far outside the bound, so half are short.
std::int64_t awkward_length(const PagedShape& shape, Dice& dice) {
  const std::int64_t first_edge = (shape.queries - 1) / shape.page_size + 1;
  const std::int64_t edges = shape.capacity / shape.page_size;
  switch (dice.below(8)) {
    case 0: return shape.queries;
    case 1: return shape.queries + 1 + dice.below(3);
    case 2: return first_edge * shape.page_size;
    case 3: return first_edge * shape.page_size + 1;
    case 4: return shape.capacity;
    case 5: return dice.below(shape.capacity + 1);
    default: return (1 + dice.below(edges)) * shape.page_size + dice.below(3) - 1;
  }
}

void generate_lengths(const Problem& problem, Dice& dice, std::span<double> values) {
  const PagedShape shape(problem);
  Shape all = usual_lengths(shape);
  if (problem.arbitrary_values()) {
    for (std::int64_t& length : all) {
      length = std::clamp(awkward_length(shape, dice), shape.queries, shape.capacity);
    }
  } else {
    // A few tokens change hands, so that the lengths of one call are not those of the next.
    for (std::size_t i = 0; i + 1 < all.size(); i += 2) {
      const std::int64_t moved =
          std::min({dice.below(4), all[i] - shape.queries, shape.capacity - all[i + 1]});
      all[i] -= moved;
      all[i + 1] += moved;
    }
  }
  std::ranges::copy(all, values.begin());
}

/// Every entry names a page, since the table must suit any lengths.
void generate_table(const Problem& problem, Dice& dice, std::span<double> values) {
  const std::int64_t pool = pool_of(problem);
  const std::int64_t entries = problem.input(table).shape()[1];
  const Shape pages = dice.distinct(std::min(pool, std::ssize(values)), pool);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = static_cast<double>(pages[usual_place(problem, i / entries, i % entries)]);
  }
  if (!problem.arbitrary_values()) return;
  // The pool's ends, and sequences that begin with the pages of an earlier one.
  for (const std::int64_t page : {std::int64_t{0}, pool - 1}) {
    values[dice.below(1 + dice.below(std::ssize(values)))] = static_cast<double>(page);
  }
  for (std::int64_t i = 1; i * entries < std::ssize(values); ++i) {
    if (dice.below(2) == 0) continue;
    const auto earlier = values.begin() + dice.below(i) * entries;
    std::copy_n(earlier, 1 + dice.below(entries), values.begin() + i * entries);
  }
}

void generate(const Problem& problem, std::size_t input, std::span<double> values) {
  Dice dice(problem.seed());
  (input == table ? generate_table : generate_lengths)(problem, dice, values);
}

void reference(const Problem& problem, std::size_t /*output*/, Sizes indices,
               std::span<Expected> expected) {
  const PagedShape shape(problem);
  const PageTable pages(problem.input(table), problem.input(lengths));
  const std::int64_t query_heads = shape.heads * shape.group;
  const auto of_row = [&](std::int64_t row) {
    return row / query_heads / shape.queries * shape.heads + row % query_heads / shape.group;
  };
  const auto describe = [&](std::int64_t number) {
    const std::int64_t sequence = number / shape.heads;
    const std::int64_t length = pages.length(sequence);
    KeyHead head{Shape(length), [&, length](std::int64_t row) {
                   const std::int64_t later = shape.queries - 1 - row / query_heads % shape.queries;
                   return length - later;
                 }};
    for (std::int64_t j = 0; j < length; ++j) {
      const std::int64_t slot =
          pages.page(sequence, j / shape.page_size) * shape.page_size + j % shape.page_size;
      head.keys[j] = slot * shape.heads + number % shape.heads;
    }
    return head;
  };
  attend(problem, {of_row, describe}, indices, expected);
}

}  // namespace

void define_paged_attention(Backend& backend) {
  backend.define(
      {.name = "paged_attention",
       .family = "llm",
       .summary =
           "causal attention of each sequence's last L tokens; the inputs are the query, the "
           "key and value caches in pages of P tokens, each sequence's pages, and its length",
       .default_inputs = "[[B, L, G*R, D], [B*T, P, G, D], [B*T, P, G, D], "
                         "{shape: [B, T], dtype: i32}, {shape: [B], dtype: i32}]",
       .default_axes = "{B: 3, L: 3, G: 2, R: 4, T: 6, P: 16, D: 64}",
       .bound_summary = attention_bound_summary,
       .dtypes = f16 | bf16 | f32,
       .attributes = {{"scale", {}, "of the scores; by default, 1 / sqrt(D)", Kind::real}},
       .plan = plan_paged,
       .reference = reference,
       .drawn_args = "{scale: [0.05, 0.3, 1]}",
       .generate = generate});
}

}  // namespace opbench::ops

// The sizes of a paged_attention case, and where its keys lie.
#pragma once

#include <cmath>

#include "kernels/common/tensors.hpp"

namespace opbench {

struct PagedShape {
  enum Input : std::size_t { query, key, value, table, lengths };

  explicit PagedShape(const Problem& problem)
      : sequences(problem.input(query).shape()[0]),
        queries(problem.input(query).shape()[1]),
        heads(problem.input(key).shape()[2]),
        group(problem.input(query).shape()[2] / heads),
        width(problem.input(key).shape()[3]),
        page_size(problem.input(key).shape()[1]),
        capacity(problem.input(table).shape()[1] * page_size),
        scale(problem.optional_attribute<double>("scale").value_or(
            1 / std::sqrt(static_cast<double>(width)))) {}

  /// Of queries, for one key head of one sequence. Those of a token follow each other.
  constexpr std::int64_t rows() const { return queries * group; }

  /// The keys that such a row sees. The queries are the sequence's last tokens.
  constexpr std::int64_t seen(std::int64_t length, std::int64_t row) const {
    return length - queries + row / group + 1;
  }

  std::int64_t sequences;
  std::int64_t queries;  ///< Tokens, in each sequence.
  std::int64_t heads;    ///< Of keys and values.
  std::int64_t group;    ///< The query heads that share one of those.
  std::int64_t width;
  std::int64_t page_size;
  std::int64_t capacity;  ///< The longest sequence that a row of the table has room for.
  double scale;
};

/// The block table and the lengths of one call.
class PageTable {
 public:
  PageTable(const Tensor& table, const Tensor& lengths)
      : pages_(table.data<const std::int32_t>()),
        lengths_(lengths.data<const std::int32_t>()),
        row_stride_(table.strides()[0]),
        entry_stride_(table.strides()[1]),
        length_stride_(lengths.strides()[0]) {}
  explicit PageTable(const Call& call)
      : PageTable(call.input_tensor(PagedShape::table), call.input_tensor(PagedShape::lengths)) {}

  constexpr std::int64_t length(std::int64_t sequence) const {
    return lengths_[sequence * length_stride_];
  }
  /// An entry past the sequence's length may hold anything.
  constexpr std::int64_t page(std::int64_t sequence, std::int64_t entry) const {
    return pages_[sequence * row_stride_ + entry * entry_stride_];
  }

 private:
  const std::int32_t* pages_;
  const std::int32_t* lengths_;
  std::int64_t row_stride_;
  std::int64_t entry_stride_;
  std::int64_t length_stride_;
};

}  // namespace opbench

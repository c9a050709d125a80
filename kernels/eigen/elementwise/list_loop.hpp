// One pass of a unary op over each of a problem's tensors.
#pragma once

#include <optional>

#include "kernels/eigen/elementwise/unary_table.hpp"

namespace opbench::eigen {

class ListLoop {
 public:
  /// `batched`: threads divide the whole list, and tiny tensors share packets.
  ListLoop(const UnaryRow& row, const Problem& problem, bool batched);

  Saved setup(const Call& call) const;
  void operator()(const Call& call, Saved& saved) const;

 private:
  struct Entry {
    std::int64_t start;  ///< Of its share of the list's work.
    std::int64_t count;
    std::size_t line;                   ///< Where its result is saved.
    std::optional<std::uint32_t> loop;  ///< None if it is packed.
  };
  class Pack;

  Loop::Bases bases_of(std::size_t tensor, const Call& call, Saved& saved) const;
  void run(const Call& call, Saved& saved, std::int64_t begin, std::int64_t end) const;

  Problem problem_;
  bool backward_;
  bool batched_;
  Body body_;
  std::optional<Body> forward_;  ///< If its results are to be saved.
  std::vector<Entry> entries_;
  std::vector<Loop> loops_;
  std::optional<Loop> packed_;
  std::int64_t work_ = 0;
  std::size_t lines_ = 0;
};

}  // namespace opbench::eigen

// Choosing among cases.
#pragma once

#include <span>

#include "engine/result/result.hpp"

namespace opbench::engine {

/// The selection options as typed. An empty list selects everything.
struct Selection {
  std::vector<std::string> ops{};  ///< globs
  std::vector<std::string> tags{};
  std::vector<std::string> dtypes{};
  std::vector<std::string> devices{};
  std::vector<std::string> passes{};
  std::vector<std::string> cases{};     ///< globs over ids
  std::vector<std::string> excludes{};  ///< globs over ids
  std::string shard{};                  ///< "I/N"
};

/// What a selection sees of a case or of a stored result.
struct Selectable {
  std::string_view id;
  std::string_view op;
  DType dtype;
  Device device;
  Pass pass;
  std::span<const std::string> tags;
};

/// The ascending indices of the chosen items. Throws InputError, naming the filter and near
/// matches, if a filter is malformed or leaves nothing; only a shard may come out empty.
std::vector<std::size_t> select(std::span<const Selectable> items, const Selection& selection);

/// A mark for each item that the selection takes, even if that is none.
std::vector<bool> matching(std::span<const Selectable> items, const Selection& selection);

std::vector<Case> select(std::vector<Case> cases, const Selection& selection);

// ---- Among stored results. `backends` is `--backend`, and takes all if it is empty. ----

std::vector<Selectable> selectable(std::span<const Result> entries);

bool is_on_any(const Result& entry, std::span<const std::string> backends);
/// Throws InputError for a back end that none of these has.
void require_backends(std::span<const std::string> backends,
                      std::initializer_list<const Results*> all);

/// Records that the selection may have left out some of a model's cases.
void mark_if_narrowed(Results& results, const Selection& selection);

/// Throws InputError if that leaves nothing of something.
void keep_selected(Results& results, const Selection& selection);

}  // namespace opbench::engine

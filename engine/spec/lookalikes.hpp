// The characters that web pages and word processors put in place of ASCII. They are right in a
// comment or a tag, so they are blamed only once a spec has been refused.
#pragma once

#include <optional>
#include <string>

namespace opbench::engine::spec {

struct Lookalike {
  std::size_t offset;
  std::string advice;  ///< "found a no-break space (U+00A0); type a plain space"
};

/// The first one, but for an apostrophe or a dash within a word.
std::optional<Lookalike> find_lookalike(std::string_view text);

}  // namespace opbench::engine::spec

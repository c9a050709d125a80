#include "engine/spec/lookalikes.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/locale/utf.hpp>
#include <cctype>

namespace opbench::engine::spec {
namespace {

struct LookalikeKind {
  std::u32string_view characters;
  const char* name;
  const char* remedy;
  bool joins_words = false;
};

constexpr std::array<LookalikeKind, 6> lookalike_kinds{{
    {U"\u00a0\u2007\u202f", "a no-break space", "type a plain space"},
    {U"\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u205f\u3000",
     "a typographic space", "type a plain space"},
    {U"\u00ad\u200b\u200c\u200d\u200e\u200f\u2028\u2029\u2060\ufeff", "an invisible character",
     "delete it"},
    {U"‘’‚“”„", "a curly quote", "type a straight one", true},
    {U"‐‑‒–—−", "a typographic dash", "type a hyphen", true},
    {U"，：［］｛｝", "a full-width mark", "type the ASCII one"},
}};

}  // namespace

std::optional<Lookalike> find_lookalike(std::string_view text) {
  const auto is_letter = [&](std::size_t i) {
    return i < text.size() && std::isalpha(static_cast<unsigned char>(text[i])) != 0;
  };
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    auto end = text.begin() + offset;
    const char32_t point = boost::locale::utf::utf_traits<char>::decode(end, text.end());
    for (const LookalikeKind& kind : lookalike_kinds) {
      if (kind.characters.find(point) == kind.characters.npos) continue;
      if (kind.joins_words && is_letter(offset - 1) && is_letter(end - text.begin())) continue;
      return Lookalike{offset, fmt::format("found {} (U+{:04X}); {}", kind.name,
                                           std::uint32_t{point}, kind.remedy)};
    }
  }
  return std::nullopt;
}

}  // namespace opbench::engine::spec

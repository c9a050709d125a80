#include "engine/import/growth.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/import/spec_text.hpp"
#include "engine/import/translate.hpp"

namespace opbench::engine::traces {
namespace {

struct Member {
  std::int64_t length;
  Entry* entry;
};

/// The sizes of its inputs, and the whole numbers that a foreign op takes.
std::vector<std::int64_t*> lengths_in(Case& c) {
  std::vector<std::int64_t*> all;
  const auto add = [&](Shape& shape) {
    for (std::int64_t& size : shape) all.push_back(&size);
  };
  for (Input& input : c.inputs) std::ranges::for_each(input.shapes, add);
  if (c.op != nullptr) return all;
  for (auto& [name, value] : c.args) {
    if (auto* whole = std::get_if<std::int64_t>(&value)) all.push_back(whole);
    if (auto* list = std::get_if<Shape>(&value)) add(*list);
  }
  return all;
}

/// A product with weights may want another kernel for each few rows, as an expert's tokens do.
bool may_grow(const Case& c) {
  if (c.op == nullptr || c.name.ends_with("attention")) return true;
  return plan_of(c).value().weights.empty();
}

/// By the text of a case with some of its equal numbers blanked out. Not all of those need be the
/// length: it may pass the width of a head.
std::vector<std::vector<Member>> families_of(std::vector<Entry>& entries) {
  constexpr std::size_t most_numbers = 32;
  constexpr std::size_t most_places = 6;
  std::unordered_map<std::string, std::size_t> outlines;
  std::map<std::pair<std::size_t, Shape>, std::vector<Member>> families;
  for (Entry& entry : entries) {
    Case outline = entry.c;
    const std::vector<std::int64_t*> places = lengths_in(outline);
    if (places.size() > most_numbers || !may_grow(entry.c)) continue;
    Shape numbers;
    std::map<std::int64_t, std::vector<std::size_t>> equal;
    for (std::int64_t* place : places) {
      if (*place > 1 && *place <= INT32_MAX) equal[*place].push_back(numbers.size());
      numbers.push_back(std::exchange(*place, 0));
    }
    for (Input& input : outline.inputs) {
      input.strides.clear();
      input.fill.reset();
    }
    const std::size_t kind =
        outlines.try_emplace(entry_text(outline), outlines.size()).first->second;
    for (const auto& [length, at] : equal) {
      if (at.size() > most_places) continue;
      for (unsigned chosen = 1; chosen < 1U << at.size(); ++chosen) {
        Shape blanked = numbers;
        for (std::size_t i = 0; i < at.size(); ++i) {
          if (((chosen >> i) & 1) != 0) blanked[at[i]] = INT64_MIN;
        }
        families[{kind, std::move(blanked)}].push_back({length, &entry});
      }
    }
  }
  std::vector<std::vector<Member>> all;
  for (auto& [key, members] : families) {
    if (members.size() > 1) all.push_back(std::move(members));
  }
  std::ranges::stable_sort(all, std::greater(), [](auto& family) { return family.size(); });
  return all;
}

/// Leaves the others with no calls.
void join(std::span<const Member> members) {
  Tally all;
  double tokens = 0;
  for (const auto [length, entry] : members) {
    tokens += static_cast<double>(length) * static_cast<double>(entry->tally.calls);
    all += std::exchange(entry->tally, {});
  }
  // A round length would flatter a kernel that is slow on its last few elements.
  const auto distance = [mean = tokens / static_cast<double>(all.calls)](const Member& member) {
    return std::abs(static_cast<double>(member.length) - mean) + (member.length % 4 == 0 ? 1.5 : 0);
  };
  Entry& kept = *std::ranges::min(members, {}, distance).entry;
  kept.tally = all;
  kept.lengths = {members.front().length, members.back().length};
}

}  // namespace

void join_growing_cases(std::vector<Entry>& entries, std::size_t steps) {
  const std::ptrdiff_t shortest_run = steps == 2 ? 2 : 3;
  for (std::vector<Member>& family : families_of(entries)) {
    std::erase_if(family, [](auto& m) { return m.entry->tally.calls == 0 || m.entry->lengths; });
    std::ranges::stable_sort(family, {}, &Member::length);
    for (auto first = family.begin(); first != family.end();) {
      const auto gap = std::adjacent_find(first, family.end(),
                                          [](auto& a, auto& b) { return b.length > a.length + 1; });
      const auto end = gap == family.end() ? gap : gap + 1;
      if (end[-1].length - first->length + 1 < shortest_run) first = end;
      while (first != end) {
        const auto doubled =
            std::ranges::lower_bound(first, end, 2 * first->length, {}, &Member::length);
        if (doubled - first > 1) join({first, doubled});
        first = doubled;
      }
    }
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.tally.calls == 0; });
}

}  // namespace opbench::engine::traces

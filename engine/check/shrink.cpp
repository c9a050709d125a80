#include "engine/check/shrink.hpp"

#include <set>
#include <utility>

#include "engine/check/choices.hpp"

namespace opbench::engine {
namespace {

/// Every member that is simpler in one way. Along an axis the smallest come first, since a fault in
/// a vector's tail is there at 17 and gone again at 32.
std::vector<Member> simpler_than(const Member& member, const Case& base) {
  std::vector<Member> all;
  const auto offer = [&](auto change) {
    Member other = member;
    change(other);
    if (other != member) all.push_back(std::move(other));
  };
  offer([](Member& m) { m.threads = 1; });
  offer([](Member& m) { m.threads = std::min(m.threads, 2); });
  offer([](Member& m) { m.stretch = 1; });
  for (const Parameter& attribute : base.op->attributes) {
    offer([&](Member& m) { m.args[attribute.name] = base.args.at(attribute.name); });
  }
  for (std::size_t i = 0; i < member.arrangements.size(); ++i) {
    offer([&](Member& m) { m.arrangements[i] = Arrangement::contiguous; });
    offer([&](Member& m) { m.grads[i] = m.grads[i] || base.inputs[i].grad; });
  }
  const std::size_t axes = member.sizes.size();
  for (std::size_t i = 0; i < axes; ++i) {
    const std::int64_t size = member.sizes[i];
    for (const std::int64_t less : telling_sizes) {
      if (less < size) offer([&](Member& m) { m.sizes[i] = less; });
    }
    for (std::int64_t step = size / 2; step > 0; step /= 2) {
      offer([&](Member& m) { m.sizes[i] = size - step; });
    }
  }
  // The fault may need a number of elements, whatever their shape.
  for (std::size_t i = 0; i + 1 < axes; ++i) {
    if (member.sizes[i] < 2) continue;
    offer([&](Member& m) { m.sizes.back() *= std::exchange(m.sizes[i], 1); });
  }
  return all;
}

}  // namespace

Member shrink(const Family& family, Member failing, const std::function<bool(const Case&)>& fails) {
  constexpr std::size_t most_questions = 400;
  std::set<std::string> asked;
  if (const auto c = family.build(failing)) asked.insert(c->id);
  for (bool smaller = true; std::exchange(smaller, false);) {
    for (Member& member : simpler_than(failing, family.base())) {
      const std::optional<Case> c = family.build(member);
      if (asked.size() == most_questions) return failing;
      if (!c || !asked.insert(c->id).second || !fails(*c)) continue;
      failing = std::move(member);
      smaller = true;
      break;
    }
  }
  return failing;
}

}  // namespace opbench::engine

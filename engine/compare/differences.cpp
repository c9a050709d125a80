#include "engine/compare/differences.hpp"

#include "engine/core/text.hpp"

namespace opbench::engine {
namespace {

void add(std::vector<Difference>& all, const std::string& prefix, const Values& was,
         const Values& now) {
  std::map<std::string, Difference> by_key;
  const auto text = [](const Value& value) { return value == Value() ? "" : value_text(value); };
  for (const auto& [key, value] : was) by_key[key].was = text(value);
  for (const auto& [key, value] : now) by_key[key].now = text(value);
  for (auto& [key, difference] : by_key) {
    difference.what = prefix + key;
    if (difference.was != difference.now && key != kept_build) all.push_back(std::move(difference));
  }
}

}  // namespace

std::vector<Difference> differences_of(const Context& was, const Context& now) {
  std::vector<Difference> all;
  add(all, "", {{"machine", was.machine}, {"opbench", was.opbench}},
      {{"machine", now.machine}, {"opbench", now.opbench}});
  for (const auto& [name, details] : now.backends) {
    const auto before = was.backends.find(name);
    if (before != was.backends.end()) add(all, "backends." + name + ".", before->second, details);
  }
  add(all, "build.", was.build, now.build);
  add(all, "cpu.", was.cpu, now.cpu);
  add(all, "gpu.", was.gpu, now.gpu);
  add(all, "settings.", was.settings, now.settings);
  return all;
}

}  // namespace opbench::engine

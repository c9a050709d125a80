#include "engine/run/moved_code.hpp"

#include <regex>

#include "engine/core/text.hpp"
#include "engine/machine/process.hpp"

namespace opbench::engine {
namespace {

/// Without what a move changes: addresses, and the padding that aligns loops. "" if it is unknown.
const std::string& instructions_of(const SampledFunction& function) {
  static const std::regex instruction(R"(\s*[0-9a-f]+:\t(.*))");
  static const std::regex padding(R"(\bnop[lw]?\b|xchg +%ax,%ax)");
  static const std::regex address(R"(-?0x[0-9a-f]+(?=\(%rip\))| +(# )?(0x)?[0-9a-f]+ <.*)");
  static std::map<std::tuple<std::string, std::uint64_t, std::filesystem::file_time_type>,
                  std::string>
      known;
  std::error_code gone;
  const auto [found, fresh] = known.try_emplace(
      {function.file, function.begin, std::filesystem::last_write_time(function.file, gone)});
  if (!fresh) return found->second;
  for (const std::string& line :
       split_lines(output_of({{"objdump", "--disassemble", "--no-show-raw-insn",
                               fmt::format("--start-address={}", function.begin),
                               fmt::format("--stop-address={}", function.end), function.file}}))) {
    constexpr std::size_t longest = 200;  // Only a symbol's name goes on, and the regex recurses.
    const std::string start = line.substr(0, longest);
    std::smatch parts;
    if (!std::regex_match(start, parts, instruction)) continue;
    const std::string plain = std::regex_replace(parts[1].str(), address, "");
    if (!std::regex_search(plain, padding)) found->second += plain + '\n';
  }
  return found->second;
}

bool only_moved(std::vector<SampledFunction> a, std::vector<SampledFunction> b) {
  // A function with less may well be missing from the other's samples.
  constexpr double least_share = 0.1;
  constexpr std::uint64_t page = 4096;
  const auto both = a;
  std::erase_if(a,
                [&](auto& f) { return std::ranges::count(b, f.file, &SampledFunction::file) > 0; });
  std::erase_if(
      b, [&](auto& f) { return std::ranges::count(both, f.file, &SampledFunction::file) > 0; });
  bool moved = false;
  const auto is_in = [&](const auto& own, const auto& others) {
    return std::ranges::all_of(own, [&](const SampledFunction& function) {
      if (function.share < least_share) return true;
      const auto twin = std::ranges::find(others, instructions_of(function), instructions_of);
      if (twin == others.end() || instructions_of(function).empty()) return false;
      moved = moved || twin->begin % page != function.begin % page;
      return true;
    });
  };
  return is_in(a, b) && is_in(b, a) && moved;
}

}  // namespace

void find_moved_code(CaseRunner& runner) {
  std::set<std::string> wanted;
  for (const Result& r : runner.results()) {
    if (r.successor.empty() || !r.ratio || r.ratio->verdict != Verdict::faster) continue;
    wanted.insert({r.backend, r.successor});
  }
  if (wanted.empty()) return;
  std::map<std::string, std::vector<SampledFunction>> sampled;
  runner.for_each_kernel([&](Fixture&, PreparedKernel& kernel, Result& result) {
    if (!wanted.contains(result.backend) || runner.backend(kernel.entry()).file.is_python()) return;
    sampled[result.backend] = kernel.sample(result.timing.value().time_ns);
  });
  for (Result& r : runner.results()) {
    r.flags.erase(flag::moved);
    if (!r.successor.empty() && only_moved(sampled[r.backend], sampled[r.successor])) {
      r.flags.insert(flag::moved);
    }
  }
}

}  // namespace opbench::engine

#include "engine/result/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "engine/core/error.hpp"
#include "engine/result/break_even.hpp"
#include "engine/result/shards.hpp"

namespace opbench::engine {
namespace {

/// One context, with its entries.
struct Part {
  std::string file;
  Context context;
  std::vector<Result> entries{};

  const ShardRecord& shard() const { return context.shard.value(); }
};

std::vector<Part> parts_of(NamedResults& file) {
  std::vector<Part> parts;
  parts.reserve(file.results.contexts.size());
  for (const Context& context : file.results.contexts) parts.push_back({file.name, context});
  for (Result& entry : file.results.results) {
    if (is_unfinished(entry)) {
      throw InputError(file.name + ": this sweep was interrupted; finish it with --resume first");
    }
    parts.at(entry.context).entries.push_back(std::move(entry));
  }
  return parts;
}

bool differ(const Values& a, const Values& b, const char* key) {
  return a.contains(key) && b.contains(key) && a.at(key) != b.at(key);
}

/// A shard that met no baseline would be a hole in the gate.
double baseline_limit_of(const Part& part) {
  return part.context.baseline ? part.context.baseline->max_slowdown : -1;
}

void require_one_sweep(const Part& a, const Part& b) {
  const std::string both = a.file + " and " + b.file;
  if (a.shard().count != b.shard().count) {
    throw InputError(fmt::format(
        "{} are shards of different splits ({}/{} and {}/{}); give every shard the same N", both,
        a.shard().index, a.shard().count, b.shard().index, b.shard().count));
  }
  if (a.shard().sweep != b.shard().sweep || baseline_limit_of(a) != baseline_limit_of(b)) {
    throw InputError(fmt::format(
        "{} are shards of different sweeps: their specs, selection, back ends or gate differ{}; "
        "merge each sweep's shards alone, and then the outcomes",
        both,
        differ(a.context.cpu, b.context.cpu, "usable_cpus")
            ? ", as they do if `threads: all` meets different numbers of CPUs"
            : ""));
  }
  if (a.shard().index == b.shard().index) {
    throw InputError(fmt::format("{} overlap: both hold shard {}/{}; leave one out", both,
                                 a.shard().index, a.shard().count));
  }
}

/// Other machines may have builds of their own, but on one machine another build is another night.
void require_one_build(const Part& a, const Part& b) {
  const auto refuse = [&](const std::string& what) {
    throw InputError(
        fmt::format("{} and {} ran different builds of {} on {}; run the older shard again", a.file,
                    b.file, what, a.context.machine));
  };
  if (a.context.opbench != b.context.opbench) refuse("opbench");
  for (const auto& [name, details] : a.context.backends) {
    const auto other = b.context.backends.find(name);
    if (other != b.context.backends.end() && differ(details, other->second, "hash")) refuse(name);
  }
}

/// Puts them in order, too.
void require_siblings(std::vector<Part>& shards) {
  std::ranges::stable_sort(shards, {}, [](const Part& part) { return part.shard().index; });
  std::map<std::string, const Part*> by_machine;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const Part& part = shards[i];
    if (i > 0) require_one_sweep(shards[i - 1], part);
    require_one_build(*by_machine.try_emplace(part.context.machine, &part).first->second, part);
    if (std::ssize(part.entries) < part.shard().entries) {
      throw InputError(fmt::format(
          "{} has {} of the {} results of shard {}/{}; merge the file that `run` wrote", part.file,
          part.entries.size(), part.shard().entries, part.shard().index, part.shard().count));
    }
  }
}

void refuse_overlaps(std::span<const Part> parts) {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, const Part*> owners;
  for (const Part& part : parts) {
    for (const Result& entry : part.entries) {
      const auto [owner, is_new] =
          owners.try_emplace({entry.id, entry.backend, part.context.machine}, &part);
      if (is_new) continue;
      throw InputError(fmt::format(
          "{} and {} overlap: both have {} on {}, from {}; leave one out, or see them side by side "
          "with `opbench compare`",
          owner->second->file, part.file, entry.id, entry.backend, part.context.machine));
    }
  }
}

/// By place in the specs and then by id, with numbers by value, so that no split shows in it.
std::vector<Result> in_order(std::span<Part> parts) {
  std::vector<std::span<Result>> cases;
  for (Part& part : parts) {
    for (auto at = part.entries.begin(); at != part.entries.end();) {
      const auto end =
          std::find_if(at, part.entries.end(), [&](const Result& r) { return r.id != at->id; });
      cases.emplace_back(at, end);
      at = end;
    }
  }
  std::ranges::stable_sort(cases, [](std::span<Result> a, std::span<Result> b) {
    const int places = strverscmp(a[0].source.c_str(), b[0].source.c_str());
    return (places != 0 ? places : strverscmp(a[0].id.c_str(), b[0].id.c_str())) < 0;
  });
  std::vector<Result> ordered;
  for (const std::span<Result> entries : cases) {
    std::ranges::move(entries, std::back_inserter(ordered));
  }
  return ordered;
}

/// Sets or clears the marks of the contexts from `first` on, which are one sweep's.
void mark_gaps(Results& results, std::size_t first) {
  const std::span shards = std::span(results.contexts).subspan(first);
  const std::string missing = missing_shards(shards);
  for (Context& context : shards) context.shard.value().missing = missing;
  for (Result& entry : results.results) {
    if (entry.context < first) continue;
    entry.flags.erase(flag::incomplete);
    if (!missing.empty()) entry.flags.insert(flag::incomplete);
  }
}

}  // namespace

Results merge(std::vector<NamedResults> files) {
  std::vector<Part> parts;
  std::vector<Part> shards;
  for (NamedResults& file : files) {
    std::vector<Part> own = parts_of(file);
    auto next = own.begin();
    for (const std::span<const Context> sweep : sweeps_of(file.results.contexts)) {
      std::vector<Part>& kind = missing_shards(sweep).empty() ? parts : shards;
      for (std::size_t i = 0; i < sweep.size(); ++i) kind.push_back(std::move(*next++));
    }
  }
  require_siblings(shards);
  // Last, so that `sweeps_of` cannot take them for part of what follows.
  const std::size_t first_shard = parts.size();
  std::ranges::move(shards, std::back_inserter(parts));
  refuse_overlaps(parts);

  Results merged;
  for (const NamedResults& file : files) {
    std::ranges::copy(file.results.findings, std::back_inserter(merged.findings));
  }
  for (Part& part : parts) {
    for (Result& entry : part.entries) entry.context = merged.contexts.size();
    merged.contexts.push_back(std::move(part.context));
  }
  merged.results = in_order(parts);
  mark_gaps(merged, first_shard);
  add_break_evens(merged.results, merged.contexts);
  return merged;
}

}  // namespace opbench::engine

#include "engine/result/totals.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/core/names.hpp"
#include "engine/result/shards.hpp"

namespace opbench::engine {
namespace {

using Cases = std::vector<CaseResults>;

// ---- Which cases add up ----

std::string spec_of(const Result& r) { return r.source.substr(0, r.source.rfind(':')); }

/// An id, cut round its dtype.
struct IdParts {
  explicit IdParts(const Result& r) {
    const std::string dtype = '/' + name_of(r.dtype) + '/';
    const std::size_t at = r.id.rfind(dtype + name_of(r.device));
    work = r.id.substr(0, at);
    variant = at == std::string::npos ? name_of(r.device) : r.id.substr(at + dtype.size());
    // A training step has both passes.
    const std::string pass = '/' + name_of(r.pass);
    if (const auto found = variant.find(pass); found != std::string::npos) {
      variant.erase(found, pass.size());
      work += pass;
    }
  }

  std::string work;
  std::string variant;
};

/// The cases that have calls, by their context's peer.
std::map<std::size_t, Cases> by_peer(const Results& all, const std::vector<std::size_t>& peers) {
  std::map<std::size_t, Cases> sweeps;
  for (const CaseResults entries : by_case(all)) {
    const Result& r = entries.front();
    if (r.calls.value_or(0) > 0 && r.pass != Pass::compile) {
      sweeps[peers.at(r.context)].push_back(entries);
    }
  }
  return sweeps;
}

/// A model may mix dtypes, so they are alternatives only where one entry gives its work several.
std::map<std::string, Cases> by_dtype(const std::string& variant, const Cases& cases) {
  std::map<std::pair<std::string, std::string>, Cases> twins;
  for (const CaseResults c : cases) twins[{c[0].source, IdParts(c[0]).work}].push_back(c);
  std::map<std::string, Cases> alternatives;
  Cases common;
  for (const auto& [key, group] : twins) {
    for (const CaseResults c : group) {
      (group.size() > 1 ? alternatives[name_of(c[0].dtype) + '/' + variant] : common).push_back(c);
    }
  }
  if (alternatives.empty()) return {{variant, cases}};
  for (auto& [name, own] : alternatives) own.insert(own.end(), common.begin(), common.end());
  return alternatives;
}

// ---- Totals ----

bool has_failed(const Result& r) { return !r.timing && timed_status(r) != Status::skipped; }

/// The entry that speaks for this back end: its own, unless it skipped the case.
const Result& entry_for(CaseResults c, const std::string& backend) {
  const auto own = std::ranges::find(c, backend, &Result::backend);
  if (own != c.end() && own->status != Status::skipped) return *own;
  const auto timed = std::ranges::find_if(c, [](const Result& r) { return r.timing.has_value(); });
  const auto failed = std::ranges::find_if(c, has_failed);
  if (timed != c.end()) return *timed;
  return failed != c.end() ? *failed : c.front();
}

/// First the one that leads most cases, then those that ran beside another. One that only fills the
/// first one's gaps would repeat its total.
std::vector<std::string> backends_of(const Cases& cases) {
  std::vector<std::string> ran;
  std::set<std::string> rivals;
  std::map<std::string, std::size_t> leads;
  for (const CaseResults c : cases) {
    ++leads[c[0].backend];
    const bool contested =
        std::ranges::count(c, Status::skipped, &Result::status) + 1 < std::ssize(c);
    for (const Result& r : c) {
      if (r.status == Status::skipped) continue;
      if (std::ranges::count(ran, r.backend) == 0) ran.push_back(r.backend);
      if (contested) rivals.insert(r.backend);
    }
  }
  if (ran.empty()) return ran;
  const auto first = std::ranges::max_element(ran, {}, [&](auto& name) { return leads[name]; });
  std::rotate(ran.begin(), first, first + 1);
  ran.erase(std::remove_if(ran.begin() + 1, ran.end(),
                           [&](const std::string& name) { return !rivals.contains(name); }),
            ran.end());
  return ran;
}

/// What a trace's operators would take on this machine, or 0 if that is unknown. The cases that
/// take most time run in a model as they do here, so they set the scale: each one's time over its
/// share is an estimate, and this is their median, weighted by time.
double traced_time_of(const Cases& cases) {
  std::vector<std::pair<double, double>> estimates;
  double total = 0;
  double shares = 0;
  for (const CaseResults c : cases) {
    const Result& r = entry_for(c, "torch");
    if (share_of(r) == 0 && r.timing) return 0;
    shares += share_of(r);
    if (!r.timing || r.backend != "torch") continue;
    const double time_ns = static_cast<double>(*r.calls) * r.timing->time_ns;
    estimates.emplace_back(time_ns / share_of(r), time_ns);
    total += time_ns;
  }
  constexpr double rounding = 1.01;
  if (shares > rounding) return 0;  // They are of several traces, or of a spec that was edited.
  std::ranges::sort(estimates);
  double passed = 0;
  for (const auto& [estimate, time_ns] : estimates) {
    passed += time_ns;
    if (2 * passed >= total) return estimate;
  }
  return 0;
}

BackendTotal total_of(const Cases& cases, const std::string& backend, const std::string& first,
                      double precision, double traced_ns) {
  BackendTotal total{.backend = backend, .interval_ns = Interval{}};
  std::map<std::pair<std::string, Pass>, OpTotal> ops;
  Weigher paired(traced_ns);
  Weigher changed;
  std::string baseline;
  for (const CaseResults c : cases) {
    const Result& r = entry_for(c, backend);
    if (!r.timing) {
      ++total.lacking[timed_status(r)];
      total.lacking_share += share_of(r);
      total.failures += has_failed(r) && r.backend == backend ? 1 : 0;
      continue;
    }
    ++(r.backend == backend ? total.own : total.borrowed[r.backend]);
    const auto calls = static_cast<double>(*c[0].calls);
    const double time_ns = calls * r.timing->time_ns;
    total.time_ns += time_ns;
    total.unchecked_ns += is_unchecked(r) ? time_ns : 0;
    if (!r.timing->interval_ns) total.interval_ns.reset();
    if (total.interval_ns) {
      total.interval_ns->low += calls * r.timing->interval_ns->low;
      total.interval_ns->high += calls * r.timing->interval_ns->high;
    }
    OpTotal& op = ops.try_emplace({r.op, r.pass}, OpTotal{r.op, r.pass}).first->second;
    op.calls += calls;
    op.time_ns += time_ns;
    ++op.cases;
    op.unchecked = op.unchecked || is_unchecked(r);

    if (const Result& to = entry_for(c, first); to.timing) paired.add_paired(c, r, to);
    if (const auto& change = r.baseline; change && change->ratio && change->was_ns) {
      baseline = change->to;
      changed.add(r, *change->was_ns, *change->ratio, change->interval, true, is_unchecked(r));
    }
  }
  for (auto& [key, op] : ops) total.ops.push_back(std::move(op));
  std::ranges::stable_sort(total.ops, std::greater{}, &OpTotal::time_ns);
  if (total.failures > 0) return total;
  total.ratio = paired.finish(first, precision);
  total.baseline = changed.finish(baseline, precision);
  return total;
}

/// What the model reads of weights between two uses of one, if these cases found theirs cached.
double hot_weights_of(const Cases& cases) {
  double bytes = 0;
  double stated = 0;
  for (const CaseResults c : cases) {
    const std::string variant = IdParts(c[0]).variant + '/';
    if (variant.find("/weights/") != variant.npos || variant.find("/cold/") != variant.npos)
      return 0;
    double own = 0;
    // Older files don't say which of a case's bytes are weights.
    for (const Result& r : c) own = std::max(own, r.weight_bytes.value_or(r.bytes));
    bytes += own * static_cast<double>(*c[0].calls);
    if (own > 0 && c[0].traced) stated = std::max(stated, c[0].traced->weight_bytes);
  }
  return stated > 0 ? stated : bytes;
}

ModelTotal model_of(const Cases& cases, const Context& context, std::size_t missing_shards) {
  const auto setting = context.settings.find("precision");
  const double* stated =
      setting == context.settings.end() ? nullptr : std::get_if<double>(&setting->second);
  const double precision = stated == nullptr ? HUGE_VAL : *stated;
  ModelTotal model;
  model.is_selection = context.narrowed;
  std::set<std::string> specs;
  for (const CaseResults c : cases) {
    specs.insert(spec_of(c[0]));
    model.calls += static_cast<double>(*c[0].calls);
  }
  model.specs.assign(specs.begin(), specs.end());
  model.cases = cases.size();
  const Result& any = cases[0][0];
  model.device = any.device;
  if (specs.size() == 1 && any.traced) {
    model.operator_share = any.traced->operator_share;
    model.covered = any.traced->covered;
  }
  const auto cache = any.device == cpu ? integer_in(context.cpu, "last_level_bytes")
                                       : integer_in(context.gpu, "cache_bytes");
  model.cache_bytes = static_cast<double>(cache.value_or(0));
  if (const double hot = hot_weights_of(cases); model.cache_bytes > 0 && hot > model.cache_bytes) {
    model.hot_weights = hot;
  }
  const std::vector<std::string> names = backends_of(cases);
  model.missing_shards = missing_shards;
  const bool is_traced_model = !names.empty() && names[0] == "torch" && specs.size() == 1 &&
                               !model.is_selection && missing_shards == 0 && model.hot_weights == 0;
  const double traced_ns = is_traced_model ? traced_time_of(cases) : 0;
  for (const std::string& name : names) {
    model.backends.push_back(total_of(cases, name, names[0], precision, traced_ns));
  }
  return model;
}

}  // namespace

std::vector<ModelTotal> model_totals(const Results& results) {
  std::vector<ModelTotal> models;
  const std::vector<std::size_t> peers = peers_of(results.contexts);
  for (const auto& [peer, sweep] : by_peer(results, peers)) {
    std::vector<std::size_t> contexts;
    for (std::size_t i = 0; i < peers.size(); ++i) {
      if (peers[i] == peer) contexts.push_back(i);
    }
    // Shards that ran on another kind of machine are missing too.
    const std::int64_t shards = results.contexts[peer].shard.value_or(ShardRecord()).count;
    const std::int64_t missing = std::max<std::int64_t>(shards - std::ssize(contexts), 0);
    std::map<std::string, Cases> variants;
    for (const CaseResults c : sweep) variants[IdParts(c[0]).variant].push_back(c);
    for (const auto& [variant, all] : variants) {
      for (const auto& [name, cases] : by_dtype(variant, all)) {
        ModelTotal model =
            model_of(cases, results.contexts[peer], static_cast<std::size_t>(missing));
        model.contexts = contexts;
        model.variant = name;
        if (!model.backends.empty()) models.push_back(std::move(model));
      }
    }
  }
  return models;
}

}  // namespace opbench::engine

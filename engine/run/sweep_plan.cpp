#include "engine/run/sweep_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/registry/foreign.hpp"

namespace opbench::engine {
namespace {

std::string own_backend(const Case& c) {
  if (c.op->definer.is_python()) return "torch";
  return c.device == cpu ? "eigen" : "cuda";
}

/// A kernel for `lib::flip` serves each of its overloads.
std::string without_overload(const std::string& name) { return name.substr(0, name.find('.')); }

/// What kernels for the case are registered as.
std::string op_name(const Case& c) { return is_foreign(c.op) ? namespace_of(c.name) : c.op->name; }

bool has_kernel_named(const std::string& name, const BackendInfo& backend, const Case& c) {
  return std::ranges::any_of(backend.manifest.kernels, [&](const KernelInfo& kernel) {
    return kernel.serves(name, c.device, c.pass, c.dtype) ||
           (c.pass == Pass::compile && kernel.serves(name, c.device, Pass::forward, c.dtype));
  });
}

std::string why_no_kernel(const BackendInfo& backend, const Case& c) {
  const auto knows = [&](const std::string& name) {
    return std::ranges::count(backend.manifest.kernels, name, &KernelInfo::op) > 0;
  };
  if (is_foreign(c.op)) {
    const auto is_in_namespace = [&](auto& kernel) { return kernel.op.starts_with(op_name(c)); };
    if (std::ranges::none_of(backend.manifest.kernels, is_in_namespace)) {
      return fmt::format("this back end runs no {} ops", op_name(c));
    }
    if (!knows(op_name(c)) && !knows(c.name) && !knows(without_overload(c.name))) {
      return "no kernel for this op";
    }
  } else if (!knows(c.op->name) && !knows(c.name)) {
    return "no kernel for this op";
  }
  return fmt::format("no {} kernel for {} on the {}",
                     name_of(c.pass == Pass::compile ? Pass::forward : c.pass), name_of(c.dtype),
                     name_of(c.device));
}

Values knobs_of(const BackendInfo& backend, const BackendChoice& choice) {
  Values knobs = choice.knobs;
  for (const Parameter& knob : backend.manifest.knobs) knobs.emplace(knob.name, knob.initial);
  return knobs;
}

class Binder {
 public:
  Binder(Catalogue& catalogue, std::span<const std::string> named)
      : catalogue_(&catalogue), plugins_(catalogue.contender_names()) {
    const SpecContext context{.find_backend = [&](const std::string& name) {
      return known_backend(&catalogue.require(name), name);
    }};
    for (const std::string& word : named) {
      const std::string label = label_of(named_.emplace_back(choice_of(word, context)));
      if (std::ranges::count(plan.named, label) > 0) {
        throw InputError(fmt::format(
            "--backend names '{}' twice; to compare a plugin with itself, load it under two labels",
            label));
      }
      plan.named.push_back(label);
    }
  }

  void add(Case c) {
    c.backends = choose(c);
    std::vector<Binding> bindings;
    std::size_t runnable = 0;
    for (const BackendChoice& choice : c.backends) {
      const BackendInfo& backend = catalogue_->serving(choice.name, *c.op);
      Binding& binding = bindings.emplace_back(
          Binding{&bound(backend, choice), obstacle(c, backend), own_kernel(backend, c)});
      binding.untimed = backend.manifest.untimed;
      if (binding.obstacle.empty() && c.op->is_function()) find_evaluator(c, backend, binding);
      if (binding.obstacle.empty() && !binding.untimed && runnable++ > 0) ++plan.comparisons;
    }
    plan.cases.push_back({std::move(c), std::move(bindings)});
  }

  /// The older build runs with its own defaults, since to change one is to change the kernel.
  void add_older(PlannedCase& planned, std::size_t entry, const BackendInfo& own,
                 const BackendInfo& older) {
    const Case& c = planned.c;
    const BackendChoice choice{older.name, c.backends.at(entry).knobs};
    Binding binding{&bound(older, choice), obstacle(c, older), own_kernel(older, c)};
    for (const auto& [knob, value] : choice.knobs) {
      if (binding.obstacle.empty() &&
          std::ranges::count(older.manifest.knobs, knob, &Parameter::name) == 0) {
        binding.obstacle = fmt::format("it has no knob '{}'", knob);
      }
    }
    binding.untimed = older.manifest.untimed;
    if (binding.obstacle.empty() && c.op->is_function()) find_evaluator(c, own, binding);
    if (binding.obstacle.empty()) ++plan.comparisons;
    planned.bindings.push_back(std::move(binding));
  }

  SweepPlan plan;

 private:
  /// The case's own name, if the back end has a kernel under that. An entry may borrow another op's
  /// name, and that op's kernels do other work.
  std::string own_kernel(const BackendInfo& backend, const Case& c) const {
    if (catalogue_->ops().contains(c.name)) return "";
    for (const std::string& name : {c.name, without_overload(c.name)}) {
      if (has_kernel_named(name, backend, c)) return name;
    }
    return "";
  }

  bool has_kernel(const BackendInfo& backend, const Case& c) const {
    return !own_kernel(backend, c).empty() || has_kernel_named(op_name(c), backend, c);
  }

  /// A kernel for one op of a library is judged by the back end that serves them all.
  void find_evaluator(const Case& c, const BackendInfo& backend, Binding& binding) {
    const BackendInfo* owner = &backend;
    if (!is_foreign(c.op)) {
      owner = &catalogue_->definer_of(*c.op);
    } else if (!has_kernel_named(op_name(c), backend, c)) {
      owner = server_of(c.name, *catalogue_);
    }
    if (owner == nullptr) {
      binding.obstacle =
          fmt::format("no back end says what {} ops mean; define it with @opbench.op(name=\"{}\")",
                      op_name(c), c.name);
    } else if (const std::string& why = catalogue_->ready(owner->name).manifest.unavailable;
               !why.empty()) {
      binding.obstacle = fmt::format("its reference needs the back end {}: {}", owner->name, why);
    } else {
      binding.evaluator = owner->file;
      record(*owner);
    }
  }

  /// Why there is no GPU, or "". Only a sweep that has a case for one looks for it.
  std::string find_gpu() {
    const Manifest& manifest = catalogue_->require("cuda").manifest;
    if (!manifest.unavailable.empty()) return manifest.unavailable;
    if (manifest.gpus.empty()) return "the cuda back end has no device table";
    if (!plan.gpu) plan.gpu = manifest.gpus.front();
    return "";
  }

  /// Why the case cannot run on this back end, or "".
  std::string obstacle(const Case& c, const BackendInfo& backend) {
    if (!c.refusal.empty()) return c.refusal;
    const bool ready = backend.manifest.unavailable.empty() && has_kernel(backend, c);
    std::string absent = c.device == cpu ? "" : find_gpu();
    // Compiling needs no device.
    if (ready && (absent.empty() || c.pass == Pass::compile)) return "";
    if (!absent.empty()) return absent;
    if (!backend.manifest.unavailable.empty()) return backend.manifest.unavailable;
    return why_no_kernel(backend, c);
  }

  std::vector<BackendChoice> choose(const Case& c) {
    std::vector<BackendChoice> chosen;
    const auto add_points = [&](const std::string& name) {
      if (std::ranges::count(chosen, name, &BackendChoice::name) > 0) return;
      const std::size_t before = chosen.size();
      for (const BackendChoice& choice : c.backends) {
        if (lower(choice.name) == lower(name)) chosen.push_back({name, choice.knobs});
      }
      if (chosen.size() == before) chosen.push_back({name});
    };
    if (!named_.empty()) {
      for (const BackendChoice& choice : named_) {
        // Where `--backend` gives a back end's knobs, it gives all of that back end's points.
        const bool alone = std::ranges::count(named_, choice.name, &BackendChoice::name) == 1;
        if (alone && choice.knobs.empty()) {
          add_points(choice.name);
        } else {
          chosen.push_back(choice);
        }
      }
      return chosen;
    }
    for (const BackendChoice& choice : c.backends) {
      chosen.push_back({catalogue_->require(choice.name).name, choice.knobs});
    }
    const auto serves = [&](const std::string& name) {
      return has_kernel(catalogue_->serving(name, *c.op), c);
    };
    const BackendInfo* server =
        chosen.empty() && is_foreign(c.op) ? server_of(c.name, *catalogue_) : nullptr;
    if (server != nullptr) chosen.push_back({server->name});
    // Only a gain on the kernels that a model ran is a gain in the model.
    if (chosen.empty() && c.traced && catalogue_->find("torch") != nullptr && serves("torch")) {
      chosen.push_back({"torch"});
    }
    // A plugin's own op has no built-in kernel to miss.
    if (chosen.empty() && (serves(own_backend(c)) || std::ranges::none_of(plugins_, serves))) {
      chosen.push_back({own_backend(c)});
    }
    std::ranges::for_each(plugins_, add_points);
    return chosen;
  }

  /// Puts it among the modules that a context describes, and returns its hash.
  std::string record(const BackendInfo& backend) {
    const bool is_eager = backend.file != catalogue_->require(backend.name).file;
    Values& details = plan.modules[is_eager ? backend.name + " in Python" : backend.name];
    if (details.empty()) {
      details = backend.manifest.details;
      details["version"] = backend.manifest.version;
      details["hash"] = hash_of_file(backend.file.path);
      details.erase("plugin");
      if (backend.plugin && backend.torch_python.empty()) {
        details["plugin"] = backend.file.path.string();
      }
    }
    return std::get<std::string>(details["hash"]);
  }

  const BoundBackend& bound(const BackendInfo& backend, const BackendChoice& choice) {
    const auto [found, fresh] = plan.backends.try_emplace({label_of(choice), backend.file});
    BoundBackend& made = found->second;
    if (!fresh) return made;
    made = {label_of(choice), backend.file, knobs_of(backend, choice), {}, {}};
    if (!std::filesystem::exists(backend.file.path)) return made;
    made.hash = record(backend);
    made.written = std::filesystem::last_write_time(backend.file.path);
    return made;
  }

  Catalogue* catalogue_;
  std::vector<std::string> plugins_;
  std::vector<BackendChoice> named_;
};

}  // namespace

std::vector<Result> blank_results(const PlannedCase& planned) {
  const Case& c = planned.c;
  Result entry;
  entry.id = c.id;
  entry.op = c.name;
  entry.dtype = c.dtype;
  entry.device = c.device;
  entry.pass = c.pass;
  entry.params = c.params;
  entry.tags = c.tags;
  entry.calls = c.calls;
  entry.traced = c.traced;
  entry.spec_entry = spec_entry(c);
  entry.source = c.source;
  std::vector<Result> results;
  for (const Binding& binding : planned.bindings) {
    Result& result = results.emplace_back(entry);
    result.backend = binding.backend->label;
    result.reason = binding.obstacle;
    if (!result.reason.empty()) continue;
    result.reason = "the sweep stopped before reaching it";
    result.flags.insert(flag::unfinished);
  }
  return results;
}

Results blank_results(const SweepPlan& plan, Context context) {
  Results all{{std::move(context)}, {}};
  for (const PlannedCase& planned : plan.cases) {
    std::ranges::move(blank_results(planned), std::back_inserter(all.results));
  }
  return all;
}

KnownBackend known_backend(const BackendInfo* backend, const std::string& name) {
  if (backend == nullptr) return {name};
  const bool loaded = backend->manifest.unavailable.empty();
  return {backend->name, loaded ? &backend->manifest.knobs : nullptr};
}

std::vector<AdHoc> requests_for_kernels(Catalogue& catalogue,
                                        std::span<const std::string> backends) {
  std::vector<AdHoc> requests;
  for (const std::string& label : backends) {
    const Manifest& manifest = catalogue.ready(without_knobs(label)).manifest;
    for (const OpInfo& op : manifest.kernels.empty() ? manifest.functions : std::vector<OpInfo>()) {
      requests.push_back({{op.name}, "", names_of(op.dtypes.contains(f32) ? f32 : op.dtypes)});
    }
    for (const KernelInfo& kernel : manifest.kernels) {
      const auto op = catalogue.ops().find(kernel.op);
      if (op == catalogue.ops().end()) continue;
      DTypes dtypes(kernel.dtypes.bits & op->second.dtypes.bits);
      if (kernel.pass == Pass::backward) dtypes.bits &= floats.bits;
      if (dtypes.bits == 0) continue;
      requests.push_back(
          {{kernel.op}, "", names_of(dtypes), {name_of(kernel.device)}, {name_of(kernel.pass)}});
    }
  }
  return requests;
}

const BackendInfo* server_of(const std::string& op, Catalogue& catalogue) {
  const std::string space = namespace_of(op);
  const BackendInfo* not_built = nullptr;
  for (const std::string& name : catalogue.backend_names()) {
    const BackendInfo& backend = catalogue.require(name);
    if (std::ranges::count(backend.manifest.kernels, space, &KernelInfo::op) > 0) return &backend;
    if (std::ranges::count(backend.manifest.ops, space) > 0) not_built = &backend;
  }
  return not_built;
}

SweepPlan bind_backends(std::vector<Case> cases, Catalogue& catalogue,
                        std::span<const std::string> named) {
  Binder binder(catalogue, named);
  for (Case& c : cases) binder.add(std::move(c));
  return std::move(binder.plan);
}

void bind_predecessors(SweepPlan& plan, Results& blank, Catalogue& catalogue,
                       const FindPredecessor& find) {
  Binder binder(catalogue, {});
  binder.plan = std::move(plan);
  std::vector<Result> entries;
  auto next = blank.results.begin();
  for (PlannedCase& planned : binder.plan.cases) {
    const std::size_t first = entries.size();
    const std::size_t count = planned.bindings.size();
    for (std::size_t i = 0; i < count; ++i) entries.push_back(std::move(*next++));
    for (std::size_t i = 0; i < count; ++i) {
      const BackendInfo& own = catalogue.require(planned.c.backends.at(i).name);
      if (planned.bindings[i].backend->file != own.file) continue;  // PyTorch, on an op in Python.
      const BackendInfo* older = find(entries[first + i], own);
      if (older == nullptr) continue;
      binder.add_older(planned, i, own, *older);
      entries.push_back(blank_results(planned).back());
      entries.back().successor = entries[first + i].backend;
    }
  }
  plan = std::move(binder.plan);
  blank.results = std::move(entries);
}

}  // namespace opbench::engine

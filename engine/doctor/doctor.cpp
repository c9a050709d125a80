#include "engine/doctor/doctor.hpp"

#include <fmt/format.h>

#include <fstream>
#include <thread>

#include "engine/core/names.hpp"
#include "engine/core/quantity.hpp"
#include "engine/core/text.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/run/limits.hpp"

namespace opbench::engine {
namespace {

using Loop = Probe::Loop;

std::string size(std::size_t bytes) { return format_bytes(static_cast<double>(bytes)); }

void add_line(Document& document, std::string text, Joint joint = Joint::next_line) {
  document.emplace_back(Paragraph{{{std::move(text)}}, joint});
}

void add_title(Document& document, std::string text) {
  document.emplace_back(Paragraph{{{std::move(text), Tone::strong}}});
}

void add_machine(Document& document, const Values& cpu, const std::string& gpu) {
  const auto text = [&](const char* key) {
    return kind_of(cpu.at(key)) == Kind::text ? std::get<std::string>(cpu.at(key)) : "unknown";
  };
  add_title(document, "Machine " + machine_label(cpu, gpu));
  add_line(document, fmt::format("{}, {} usable; {}", text("model"), counted(usable_cpus(), "CPU"),
                                 text("instruction_sets")));
  add_line(document,
           fmt::format("Caches: L1 {}, L2 {}, last level {}. Memory: {} free.", size(caches().l1),
                       size(caches().l2), size(caches().last), format_bytes(free_memory())));
  if (const std::string home = topology().home(); !home.empty()) {
    add_line(document, "The CPUs are not all alike or near, so cases stay on " + home + ".");
  }
  add_line(document, fmt::format("Clock: {}, {:.0f} ns a reading. Governor: {}.",
                                 text("clock_source"), clock_cost(), text("governor")));
}

double best_of(WorkerPool& pool, const Probe& probe, std::size_t rounds) {
  double best = 0;
  for (std::size_t round = 0; round < rounds; ++round)
    best = std::max(best, run_probe(pool, probe, round));
  return best;
}

void add_limits(Document& document, WorkerPool& pool) {
  const Caches sizes = caches();
  const std::set<int> thread_counts{1, usable_cpus()};
  Table table{{{"bandwidth, GB/s"},
               {"working set", Align::right},
               {"threads", Align::right},
               {"read", Align::right},
               {"write", Align::right},
               {"copy", Align::right},
               {"update", Align::right}}};
  const std::array<std::pair<const char*, std::size_t>, 4> levels{{{"L1", sizes.l1 / 2},
                                                                   {"L2", sizes.l2 / 2},
                                                                   {"last level", sizes.last / 4},
                                                                   {"memory", sizes.last * 4}}};
  for (const auto& [level, bytes] : levels) {
    for (const int threads : thread_counts) {
      const bool shared = bytes > sizes.l2;
      if (threads > 1 && !shared) continue;
      Row row{{level}, {size(bytes)}, {std::to_string(threads)}};
      for (const Loop loop : {Loop::read, Loop::fill, Loop::copy, Loop::update}) {
        const double rate = best_of(pool, {loop, bytes, threads}, bytes > sizes.last ? 1 : 3);
        row.push_back({with_digits(rate, 3)});
      }
      table.rows.push_back(std::move(row));
    }
  }
  document.emplace_back(std::move(table));
  Joint joint = Joint::apart;
  for (const int threads : thread_counts) {
    add_line(document,
             fmt::format("Peak f32 arithmetic on {}: {} GFLOP/s.", counted(threads, "thread"),
                         with_digits(best_of(pool, {Loop::arithmetic, 0, threads}, 4), 3)),
             std::exchange(joint, Joint::next_line));
  }
}

void add_gpu(Document& document, WorkerPool& pool) {
  const Gpu& gpu = pool.config().gpu.value();
  add_title(document, fmt::format("GPU {}: {}", gpu.ordinal, gpu.name));
  std::string facts =
      fmt::format("Memory: {}. L2: {}", size(gpu.memory_bytes), size(gpu.cache_bytes));
  for (const auto& [name, value] : gpu.details)
    facts += fmt::format("; {} {}", name, value_text(value));
  add_line(document, facts + ".");
  Table table{{{"GPU limit"}, {"rate"}}};
  const auto add = [&](const std::string& name, const Probe& probe, const char* unit) {
    try {
      table.rows.push_back({{name}, {with_digits(best_of(pool, probe, 3), 3) + unit}});
    } catch (const Fault& fault) {
      table.rows.push_back({{name}, {fault.what(), Tone::warning}});
      pool.dismiss_all();
    }
  };
  for (const std::size_t bytes : {gpu.cache_bytes / 4, gpu.cache_bytes * 4}) {
    add("copy, working set " + size(bytes), {Loop::copy, bytes, 1, false, cuda}, " GB/s");
  }
  for (const DType dtype : {f64, f32, f16, bf16}) {
    add(name_of(dtype) + " arithmetic", {Loop::arithmetic, 0, 1, false, cuda, dtype}, " GFLOP/s");
  }
  document.emplace_back(std::move(table));
}

/// Returns how much slower than its best the typical round of the noisier loop was.
double add_noise(Document& document, WorkerPool& pool) {
  constexpr std::size_t rounds = 40;
  const std::array<std::pair<const char*, Probe>, 2> probes{
      {{"arithmetic", {Loop::arithmetic}},
       {"copying in the last level", {Loop::copy, caches().l2 * 4}}}};
  std::array<std::vector<double>, 2> times;
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < probes.size(); ++i) {
      times[i].push_back(1 / run_probe(pool, probes[i].second, round));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(35));
  }
  Table table{{{fmt::format("noise: {} rounds, over the best", rounds)},
               {"median", Align::right},
               {"90th percentile", Align::right}}};
  double worst = 0;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const auto excess = [&](double share) {
      return (quantile(times[i], share) / quantile(times[i], 0)) - 1;
    };
    table.rows.push_back({{probes[i].first},
                          {fmt::format("+{:.1f}%", 100 * excess(0.5))},
                          {fmt::format("+{:.1f}%", 100 * excess(0.9))}});
    worst = std::max(worst, excess(0.5));
  }
  document.emplace_back(std::move(table));
  return worst;
}

void add_backends(Document& document, Catalogue& catalogue) {
  Table table{{{"back end"}, {"state"}}};
  for (const std::string& name : catalogue.backend_names()) {
    const Manifest& manifest = catalogue.find(name)->manifest;
    table.rows.push_back({{name},
                          manifest.unavailable.empty()
                              ? Span{"ready, with " + counted(manifest.kernels.size(), "kernel")}
                              : Span{manifest.unavailable, Tone::faint}});
  }
  document.emplace_back(std::move(table));
}

void add_advice(Document& document, const Values& cpu, double load, double noise) {
  add_title(document, noise > 0.01 ? "This machine is noisy now. To quieten it:"
                                   : "This machine is quiet now. To keep it so:");
  const auto advise = [&](bool applies, const std::string& text) {
    if (applies) add_line(document, "- " + text, Joint::indented);
  };
  const auto is = [&](const char* key, const Value& value) { return cpu.at(key) == value; };
  advise(true, load > 0.5 ? fmt::format("Stop other work: the load average is {:.1f}.", load)
                          : "Run nothing else during a sweep.");
  advise(!is("governor", Value()) && !is("governor", std::string("performance")),
         "Fix the clock rate: `cpupower frequency-set -g performance`.");
  advise(is("boost", true), "Turn off turbo boost, so that the clock does not follow the heat.");
  advise(is("smt", true), "Leave each core's second thread idle, or turn SMT off.");
  advise(clock_cost() > 200, "Use the CPU's own counter as the clock source: this one is slow.");
  advise(is("virtual", true),
         "Prefer a whole host: in a virtual machine, unseen neighbours share "
         "the caches and the memory.");
  advise(true,
         "Compare kernels in one paired sweep (`--backend A,B`), where noise falls on both. For "
         "steadier times, raise `--spread` and `--rounds`.");
}

}  // namespace

Document examine_machine(Catalogue& catalogue, WorkerConfig& config) {
  double load = 0;
  std::ifstream("/proc/loadavg") >> load;
  for (const Gpu& gpu : catalogue.require("cuda").manifest.gpus) config.gpu = gpu;
  WorkerPool pool(config);
  const Values cpu = describe_cpu();
  Document document;
  add_machine(document, cpu, config.gpu ? config.gpu->name : "");
  add_limits(document, pool);
  const double noise = add_noise(document, pool);
  if (config.gpu) add_gpu(document, pool);
  add_backends(document, catalogue);
  add_advice(document, cpu, load, noise);
  return document;
}

}  // namespace opbench::engine

// Whatever an op accepts, its kernel must get right. The environment may name another module to
// test in OPBENCH_MODULE, and in OPBENCH_DTYPES and OPBENCH_PASSES what it must not decline.
// OPBENCH_MAY_DECLINE lists ops of which it may still decline a case with channels last.
// Tests tagged [extremes] hold a kernel to more than PyTorch keeps to.
#include <fmt/ranges.h>

#include <cfloat>
#include <set>

#include "engine/core/names.hpp"
#include "engine/core/random.hpp"
#include "engine/spec/values.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/kernels/draw.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/in_process.hpp"

namespace opbench::test {
namespace {

using namespace engine;
using Texts = std::vector<std::string>;

constexpr std::array every_dtype{f32, f64, f16, bf16, i8, u8, i32, i64, boolean, f8e4m3, f8e5m2};

const opbench_module& subject() {
  const char* file = std::getenv("OPBENCH_MODULE");
  static const opbench_module module = file == nullptr ? eigen() : load_backend(file);
  return module;
}

bool must_take(const Case& c) {
  const auto lists = [](const char* variable, const std::string& name) {
    const char* names = std::getenv(variable);
    return names == nullptr || std::ranges::count(spec::split(names, ','), name) > 0;
  };
  const char* excused = std::getenv("OPBENCH_MAY_DECLINE");
  if (excused != nullptr && lists("OPBENCH_MAY_DECLINE", c.op->name) &&
      c.inputs.at(0).layout == Layout::channels_last) {
    return false;
  }
  return lists("OPBENCH_DTYPES", name_of(c.dtype)) && lists("OPBENCH_PASSES", name_of(c.pass));
}

/// A sanitizer's build is many times slower, so it leaves most hard values, and half of the
/// drawn cases, to the release build.
#ifdef __SANITIZE_ADDRESS__
constexpr std::uint64_t cases_per_hard_one = 24;
constexpr std::size_t draws_each = 3;
#else
constexpr std::uint64_t cases_per_hard_one = 1;
constexpr std::size_t draws_each = 6;
#endif

void check_all(const std::vector<Case>& cases, bool thorough = false) {
  for (const Case& c : cases) {
    const std::string entry = spec_entry(c);
    INFO(entry);
    const std::uint64_t seed = fixed_hash(entry);
    const Outcome outcome =
        check_in_process(c, subject(), seed, thorough, {}, seed % cases_per_hard_one == 0);
    if (outcome.status == Status::skipped && !must_take(c)) continue;
    INFO(outcome.reason);
    CHECK(outcome.status == Status::ok);
  }
}

/// Calls `use` with drawn cases of every op, in each pass and in those dtypes that it has.
template <class Use>
void with_drawn(std::span<const DType> dtypes, Drawing draw, const Use& use) {
  for (const Op* op : chosen_ops()) {
    for (const Pass pass : passes_of(*op)) {
      for (const DType dtype : dtypes) {
        if (!op->dtypes.contains(dtype)) continue;
        if (pass == Pass::backward && !floats.contains(dtype)) continue;
        draw.pass = pass;
        draw.dtype = dtype;
        std::vector<Case> cases = draw_cases(*op, draw);
        INFO(op->name << ' ' << name_of(pass) << " accepts few random cases in " << name_of(dtype));
        CHECK(cases.size() == draw.count);
        use(cases);
      }
    }
  }
}

/// The cases that some op accepts, of every op on each of these inputs. The dtypes rotate.
std::vector<Case> offer(const Texts& inputs,
                        const std::string& keys = "passes: [forward, backward]") {
  Texts names;
  for (const Op* op : chosen_ops()) names.push_back(op->name);
  Texts configs;
  for (const std::string& input : inputs) {
    configs.push_back(fmt::format("{{inputs: [{}], dtypes: {}}}", input,
                                  name_of(every_dtype[configs.size() % 4])));
  }
  std::vector<Case> cases = cases_of(fmt::format(
      "ops: [{}], {}, configs: [{}]", fmt::join(names, ","), keys, fmt::join(configs, ",")));
  std::erase_if(cases, [](const Case& c) { return !c.refusal.empty(); });
  return cases;
}

/// The forward pass on each of these inputs in each floating dtype, of ops that have a flag.
std::vector<Case> offer_to(std::uint32_t flag, const Texts& inputs, int threads = 1) {
  Texts each;
  for (const std::string& input : inputs) each.insert(each.end(), 4, input);
  std::vector<Case> cases = offer(each, fmt::format("threads: {}", threads));
  std::erase_if(cases, [&](const Case& c) {
    // A sum of extreme values overflows or not by its order.
    return !c.op->has(flag) || c.op->has(OPBENCH_OP_IGNORES_INPUT) || c.op->plan(c).sum_terms > 0 ||
           c.op->family == "random" || c.op->family == "fusion";
  });
  return cases;
}

std::vector<double> special_values() {
  std::vector<double> values{NAN};
  for (const double size : {0.0,    0.5,        1.0,       1.5,
                            2.0,    2.5,        3.0,       4.0,
                            7.5,    0.99999994, 20.0,      88.5,
                            100.0,  710.0,      65504.0,   0x1p23 - .5,
                            0x1p31, 0x1p63,     1e20,      double{FLT_MAX},
                            1e300,  1e-7,       1e-20,     1e-40,
                            1e-310, DBL_MAX,    1 - 1e-15, double{INFINITY}}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

/// Both signs, and sizes spread evenly over the exponents.
std::vector<double> values_of_every_size(std::size_t count, int reach) {
  Random random(count);
  std::vector<double> values(count);
  for (double& value : values) {
    const double significand = 1 + static_cast<double>(random.below(1ULL << 52)) * 0x1p-52;
    value = std::ldexp(random.below(2) == 0 ? significand : -significand,
                       static_cast<int>(random.below(2 * reach)) - reach);
  }
  return values;
}

/// Later inputs repeat fewer of the values, so that many pairs meet.
std::vector<Case> filled_with(std::vector<Case> cases, const std::vector<double>& values) {
  for (Case& c : cases) {
    for (std::size_t i = 0; i < c.inputs.size(); ++i) {
      if (!floats.contains(c.inputs[i].dtype)) continue;
      c.inputs[i].fill = repeating({values.begin(), values.end() - (values.size() > i ? i : 0)});
    }
  }
  return cases;
}

std::vector<Case> chosen_cases_in(const std::filesystem::path& folder) {
  const std::vector<const Op*> chosen = chosen_ops();
  std::vector<Case> cases = load_cases({&folder, 1}, {.ops = &ops()});
  std::erase_if(cases, [&](const Case& c) { return std::ranges::count(chosen, c.op) == 0; });
  return cases;
}

TEST_CASE("every op runs on its default inputs", "[conformance][large]") {
  for (const Op* op : chosen_ops()) {
    check_all(
        cases_of(fmt::format("ops: {}, passes: {}", op->name, name_of(passes_of(*op).back()))));
  }
}

TEST_CASE("every op takes random shapes, attributes and layouts", "[conformance]") {
  with_drawn(every_dtype, {.count = draws_each}, [](const auto& cases) { check_all(cases); });
}

TEST_CASE("every op takes the cases written for it", "[conformance]") {
  check_all(chosen_cases_in(OPBENCH_SOURCE_DIR "/tests/kernels/cases"));
}

TEST_CASE("ops of one or two tensors take awkward sizes", "[conformance]") {
  const auto cases = offer({"[]",
                            "[0]",
                            "[3, 0, 5]",
                            "[1]",
                            "[17]",
                            "[1, 67, 1]",
                            "[3, 347]",
                            "[], []",
                            "[0], [0]",
                            "[3, 0], [0, 5]",
                            "[0, 3], [3]",
                            "[1], [1]",
                            "[131], [131]",
                            "[7, 13], [13]",
                            "[13], [13, 7]",
                            "[13], [2, 13, 7]",
                            "[37, 37], [37, 37]",
                            "[7, 1], [1, 331]",
                            "[5, 1, 64], [1, 3, 1]",
                            "[3, 300], []",
                            "[2, 1, 5, 7], [3, 7, 11]",
                            "[3, 1031], [1031, 2]",
                            "[521, 3], [3, 523]"});
  check_all(cases);
}

TEST_CASE("ops of one or two tensors take any layout", "[conformance]") {
  const auto cases = offer({
      "{shape: [13, 29], layout: transposed}",
      "{shape: [2, 3, 5, 7], layout: channels_last}",
      "{shape: [67], strides: [3]}",
      "{shape: [3, 263], strides: [300, 1]}",
      "{shape: [2, 3, 64], strides: [500, 70, 1]}",
      "{shape: [5, 40], strides: [1, 0]}",
      "{shape: [32, 24], strides: [1, 33]}",
      "{shape: [64, 64], layout: transposed}, [64, 64]",
      "[19, 19], {shape: [19, 19], layout: transposed}",
      "{shape: [3, 19, 19], layout: transposed}, {shape: [19, 19], layout: transposed}",
      "{shape: [9, 9], strides: [40, 3]}, {shape: [9, 9], strides: [0, 1]}",
      "{shape: [9, 9], strides: [1, 1]}, {shape: [9], strides: [2]}",
      "{shape: [9], strides: [2]}, {shape: [9, 9], strides: [12, 1]}",
  });
  check_all(cases);
}

TEST_CASE("every op divides its work among threads", "[conformance][large]") {
  int drawn = 0;
  with_drawn(std::array{f32}, {.least_work = 1.4e5, .most_work = 4e5}, [&](auto& cases) {
    for (Case& c : cases) c.threads = 2 + (drawn++ % 3 / 2);
    check_all(cases);
  });
}

TEST_CASE("every op passes the checks that follow timing", "[conformance]") {
  with_drawn(std::array{f32, bf16}, {.least_work = 500, .most_work = 5e3},
             [](const auto& cases) { check_all(cases, true); });
}

TEST_CASE("elementwise ops and sorts take special values", "[conformance][extremes]") {
  constexpr std::uint32_t either = OPBENCH_OP_ELEMENTWISE | OPBENCH_OP_DATA_DEPENDENT;
  check_all(filled_with(offer_to(either, {"[131]", "[3251], [3251]"}), special_values()));
}

TEST_CASE("elementwise ops keep their bounds far outside their usual range",
          "[conformance][extremes]") {
  const auto cases = offer_to(OPBENCH_OP_ELEMENTWISE, {"[2003]", "[2003], [2003]"});
  check_all(filled_with(cases, values_of_every_size(2003, 150)));
  check_all(filled_with(cases, values_of_every_size(2003, 12)));
}

TEST_CASE("ops whose speed depends on the data take ties and near ties", "[conformance][large]") {
  const auto cases = offer_to(OPBENCH_OP_DATA_DEPENDENT, {"[3, 700]", "[66067]"}, 2);
  for (const auto& values : std::vector<std::vector<double>>{
           {1},
           {NAN, 2, -0.0, NAN, 0},
           {1 + 3e-7, 1 + 4e-16, 1, 1 + 1e-7, 1 + 2e-16, -1, -1 - 1e-7}}) {
    check_all(filled_with(cases, values));
  }
}

TEST_CASE("the bundled specs run every op in each pass, and hold no case that an op refuses") {
  std::map<std::pair<const Op*, Pass>, std::set<std::string>> tags;
  for (const Case& c : chosen_cases_in(OPBENCH_SOURCE_DIR "/specs")) {
    if (!c.refusal.empty()) FAIL_CHECK(c.id << ": " << c.refusal);
    tags[{c.op, c.pass}].insert(c.tags.begin(), c.tags.end());
  }
  for (const Op* op : chosen_ops()) {
    INFO(op->name);
    const auto& forward = tags[{op, Pass::forward}];
    CHECK((forward.contains("short") && forward.contains("long")));
    CHECK(tags[{op, Pass::backward}].empty() != op->has(OPBENCH_OP_BACKWARD));
  }
}

}  // namespace
}  // namespace opbench::test

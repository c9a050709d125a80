// What a sweep finds. `schemas/result.schema.json` describes the stored form.
#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "engine/core/case.hpp"

namespace opbench::engine {

enum class Status : std::uint8_t { ok, wrong, failed, crashed, timeout, skipped };
inline constexpr std::array all_statuses{Status::ok,      Status::wrong,   Status::failed,
                                         Status::crashed, Status::timeout, Status::skipped};
/// Only a Change has the last three.
enum class Verdict : std::uint8_t { same, faster, slower, inconclusive, missing, added, broken };

std::string name_of(Status status);
std::string name_of(Verdict verdict);

/// The words in `Result::flags`. They are text so that a later release's flags are still shown.
namespace flag {
inline constexpr const char* noisy = "noisy";                // a rerun may differ
inline constexpr const char* relaxed = "relaxed";            // the spec set its own tolerance
inline constexpr const char* beyond_limit = "beyond-limit";  // faster than the machine allows
inline constexpr const char* few_calls = "few-calls";        // too slow to call often
inline constexpr const char* periodic = "periodic";  // slow calls recur, so whole runs count
inline constexpr const char* rotated = "rotated";    // repeated input was faster, so inputs rotate
inline constexpr const char* unfinished = "unfinished";  // the sweep stopped before its last check
inline constexpr const char* unchecked = "unchecked";    // it has no reference, or no device
inline constexpr const char* unheld = "unheld";  // the GPU's time includes waiting for the host
inline constexpr const char* throttled = "throttled";      // the GPU's clock fell in some rounds
inline constexpr const char* profiled = "profiled";        // one first call, for a profiler
inline constexpr const char* finite_only = "finite-only";  // wrong on NaN, inf or denormals
inline constexpr const char* limited_range = "limited-range";  // wrong at extreme magnitudes
inline constexpr const char* weak = "weak";                    // the bound admits gross errors
inline constexpr const char* bimodal = "bimodal";  // preparations give the kernel two speeds
inline constexpr const char* untimed = "untimed";  // checked in an interpreter, so it has no time
inline constexpr const char* quick = "quick";      // a rough time, which no gate accepts
inline constexpr const char* moved = "moved";  // an older build, with its successor's instructions
inline constexpr const char* incomplete = "incomplete";  // merged while shards were missing
}  // namespace flag

struct Interval {
  double low = 0;
  double high = 0;

  bool operator==(const Interval&) const = default;
};

/// How one round's turns compared with those of the first back end.
struct Pairing {
  std::string to;
  double median_ratio = 1;
  double summed_ratio = 1;
  bool same_worker = false;  ///< One of the two had also made the round before.

  bool operator==(const Pairing&) const = default;
};

/// A part of a kernel's preparation.
struct Phase {
  std::string name;
  double time_ns = 0;

  bool operator==(const Phase&) const = default;
};

/// Whatever the named phases leave.
inline constexpr const char* other_phase = "other";

/// What is known of a call besides its time.
struct Breakdown {
  std::optional<double> host_ns{};  ///< On a GPU: what queueing it cost the host.
  bool unheld = false;              ///< On a GPU: the stream could not be held meanwhile.
  std::vector<Phase> phases{};      ///< In the compile pass.
  double clock_mhz = 0;             ///< On a GPU: what its multiprocessors ran at; 0 if unknown.
  bool throttled = false;

  bool operator==(const Breakdown&) const = default;
};

/// The last run of one round.
struct Round {
  std::int64_t iterations = 0;
  double elapsed_ns = 0;
  std::vector<float> batches_ns{};  ///< Time per call through the run, in at most 32 parts.
  double best_ns = 0;               ///< Per call, in the least disturbed stretch.
  double median_ns = 0;             ///< Per call, in the median batch.
  double spike_share = 0;           ///< The share of the run lost to batches far above the median.
  double at_s = 0;                  ///< When, from the start of the sweep.
  double pace_ns = 0;               ///< These two are its CPU's Pace just after it; 0 if unknown.
  double crowding = 0;
  std::optional<Pairing> pairing{};
  /// The figures are of its turns, and count towards no time.
  bool turns_only = false;
  Breakdown breakdown{};
  double cycle_ns = 0;  ///< Per call, over whole periods of its slow calls; 0 if it has none.
  /// Its time over that of another preparation, if they took turns and differed; else 0.
  double twin_ratio = 0;

  bool operator==(const Round&) const = default;
};

/// The first element found wrong.
struct BadElement {
  std::string tensor;  ///< "output 0", "input 1"
  std::int64_t index = 0;
  double expected = 0;  ///< These two may be infinite or NaN.
  double actual = 0;
  /// The elements in its place, by their tensors' names, of the inputs that have its shape.
  std::vector<std::pair<std::string, double>> inputs{};
};

struct Check {
  double max_error = 0;  ///< May be infinite.
  double bound = 0;
  /// "ulp"; "derived" for an ulp that jitter has widened; "ks" for a distribution's distance;
  /// "valid" for a validity test.
  std::string unit;
  std::int64_t elements = 0;
  std::uint64_t seed = 0;  ///< Below 2^53.
  std::optional<BadElement> first_bad{};
  std::string pattern{};  ///< The hard values on which it was wrong.
  /// Of a kernel that is only less accurate than the bound: the `--tolerance` that admits it.
  std::string admitted_by{};
  std::string dump{};  ///< The file that holds the wrong call's tensors.

  std::int64_t patterns = 0;  ///< The calls on hard values.
  std::int64_t repeats = 0;   ///< The calls that were watched for a fault that comes and goes.
  /// What earned it `finite-only` and `limited-range`, by flag.
  std::map<std::string, std::string> caveats{};
  std::optional<Range> range{};  ///< With `limited-range`: the magnitudes at which it was right.
};

/// One of a bimodal kernel's speeds.
struct Mode {
  double time_ns = 0;
  double share = 0;  ///< Of the rounds.
};

struct Timing {
  double time_ns = 0;
  std::optional<Interval> interval_ns{};  ///< Unknown from one round.
  bool significant = false;
  double mean_ns = 0;
  double median_ns = 0;
  Breakdown breakdown{};               ///< Its phases add up to `time_ns`.
  std::vector<Mode> modes{};           ///< None, or the fast one and the slow one.
  std::int64_t consecutive_calls = 0;  ///< In the longest run; 0 if unknown.
};

struct Ratio {
  std::string to;
  double value = 1;
  std::optional<Interval> interval{};
  Verdict verdict = Verdict::inconclusive;
};

/// A ratio nearer to 1 than this is never `faster` or `slower`, for one case or a whole model.
inline double least_difference(double precision) { return std::min(0.005, precision / 2); }

/// How an entry stands to the same case and back end in a baseline.
struct Change {
  std::string to;  ///< The baseline's name.
  Verdict verdict = Verdict::inconclusive;
  std::optional<double> ratio{};  ///< The time over the baseline's, less the machine's part.
  std::optional<Interval> interval{};
  std::optional<double> was_ns{};  ///< The baseline's time.
  bool trips = false;              ///< It fails the gate.
  /// The sweep had no such entry: this one was added to its results, as `skipped` and `missing`.
  bool baseline_only = false;
  /// Only if the ratio is from turns with the baseline's own build: the limit that it was held to.
  std::optional<double> paired_limit{};
  std::string commit{};  ///< The one at which the baseline's entry was measured, if known.
};

/// What came of running an older build of an entry's back end beside it.
struct Predecessor {
  std::string build;  ///< A commit, or the name of a kept build.
  Status status = Status::skipped;
  std::string reason{};          ///< Why there is no ratio.
  std::optional<Ratio> ratio{};  ///< The entry's time over the older build's.
  double time_ns = 0;            ///< The older build's, in this sweep.
  bool only_moved = false;       ///< The two ran the same instructions, at other addresses.
  bool shares_change = false;    ///< A library that both load has changed since it was kept.
  /// For a history's line: the machine on which it began, and the older build's time there.
  std::string origin{};
  double origin_ns = 0;
};

/// One case on one back end. A case's results are adjacent, in the order of its back ends.
struct Result {
  std::string id;
  std::string op;
  std::string backend;  ///< With its knobs: "mine:tile=64".
  DType dtype = f32;
  Device device = cpu;
  Pass pass = Pass::forward;
  Values params;
  std::vector<std::string> tags;
  std::optional<std::int64_t> calls;
  std::optional<Traced> traced;
  std::size_t context = 0;
  std::string spec_entry;  ///< JSON text; stored as the object `case`.
  std::string source;

  Status status = Status::skipped;
  std::string reason;  ///< Empty, stored as null, when the status is ok.
  std::string output;  ///< On failure, the end of what the kernel printed.
  std::string note;    ///< The algorithm or overload that the kernel says it chose.
  std::set<std::string> flags;
  std::string unchecked_because;  ///< With `unchecked`: why the op has no reference.
  std::optional<Timing> timing;   ///< Only when the status is ok, and the sweep was timed.
  double setup_ns = 0;
  std::vector<Round> rounds;
  double bytes = 0;
  double flops = 0;
  std::optional<double> weight_bytes;  ///< Of a case that has `calls`: the part that is weights.
  std::optional<double> fraction_of_limit;
  std::optional<Check> check;
  std::optional<Ratio> ratio;
  std::optional<Change> baseline;
  std::optional<Predecessor> predecessor;
  /// Only while a sweep runs, in an older build's entry: the back end that it is paired with.
  std::string successor;
  std::optional<double> break_even_calls;  ///< In the compile pass. May be infinite.
  std::optional<std::int64_t> scratch_bytes;
  std::optional<double> kernel_time_ns;  ///< On a GPU: a call's, without the gaps between launches.
  std::optional<std::int64_t> allocations;
};

inline bool is_unfinished(const Result& result) { return result.flags.contains(flag::unfinished); }

inline bool ran(const Result& result) { return result.status != Status::skipped; }

/// For what keeps only times, an entry that was checked but not timed was skipped.
inline Status timed_status(const Result& result) {
  return result.flags.contains(flag::untimed) ? Status::skipped : result.status;
}

inline bool is_baseline_only(const Result& result) {
  return result.baseline && result.baseline->baseline_only;
}

inline bool is_failure(const Result& result) { return ran(result) && result.status != Status::ok; }

/// Among one case's entries; null if `older` is no older build.
template <class Entry>
Entry* successor_of(const Result& older, std::span<Entry> entries) {
  const auto found = std::ranges::find(entries, older.successor, &Result::backend);
  return found == entries.end() ? nullptr : &*found;
}

/// The case, its back end and the reason.
std::string failure_message(const Result& result);

/// Whether `--backend` takes it by this name, which may leave out its knobs.
bool is_on_backend(const Result& result, const std::string& name);

/// "mine" of "mine:tile=64".
inline std::string without_knobs(const std::string& backend) {
  return backend.substr(0, backend.find(':'));
}

/// What one back end's cases share in their times over the baseline's.
struct Shift {
  std::string backend;
  std::size_t cases = 0;
  double median = 1;
  std::optional<double> pace{};  ///< The same ratio for a loop that no build can change.
  double removed = 1;            ///< The part that is the machine's, and is left out of ratios.
};

struct Difference {
  std::string what;  ///< "cpu.kernel", "backends.eigen.flags"
  std::string was;
  std::string now;
};

/// What a sweep keeps of the baseline that it was compared with.
struct BaselineSummary {
  std::string name;
  std::string started;
  double max_slowdown = 0;
  std::vector<Shift> shifts{};
  std::vector<Difference> differences{};
};

/// The words of a command line that chose a sweep's cases, by option; `specs` for its arguments.
using Scope = std::map<std::string, std::vector<std::string>>;

/// The part of the gate's policy that concerns a sweep as a whole, which a shard stores for
/// `merge`.
struct Requirements {
  std::vector<std::string> backends{};  ///< Each of these must time something.
  std::vector<std::string> devices{};
  std::optional<double> max_slowdown{};  ///< Of a back end against the first.
  bool something = true;                 ///< Whether it is a failure to time nothing at all.
};

/// What a shard says of the sweep that it is a part of.
struct ShardRecord {
  std::int64_t index = 1;  ///< From 1.
  std::int64_t count = 1;
  std::string sweep;         ///< A hash that all of its shards share.
  std::int64_t entries = 0;  ///< In this shard.
  Requirements required{};
  std::string missing{};  ///< The shards that a merge lacked, as Slurm lists them: "2,5-7".
};

/// The git commit that was checked out.
struct Revision {
  std::string commit;
  bool dirty = false;  ///< Tracked files differed from it.
  std::string url{};   ///< Its repository's web page, "https://HOST/PATH"; or "".

  bool operator==(const Revision&) const = default;
};

/// As people quote a hash. Any other name stays whole.
inline std::string short_commit(const std::string& commit) {
  const bool is_hash =
      commit.size() >= 40 && commit.find_first_not_of("0123456789abcdef") == commit.npos;
  return is_hash ? commit.substr(0, 10) : commit;
}

/// Where and how a sweep ran.
struct Context {
  std::string machine;
  std::string started;  ///< ISO 8601, UTC
  std::string opbench;
  Values cpu;
  Values gpu;
  Values build;  ///< opbench's own compiler, flags and libraries.
  std::map<std::string, Values> backends;
  Values settings;  ///< How the cases were checked and measured.
  std::optional<BaselineSummary> baseline;
  bool timed = true;  ///< False for `opbench check`.
  std::optional<Scope> scope{};
  std::optional<ShardRecord> shard{};
  std::optional<double> paired_limit{};  ///< The most that a back end may be slower than the first.
  bool narrowed = false;  ///< The selection may have left out cases that have `calls`.
  std::optional<Revision> revision{};
};

/// For `--commit`, which overrules what git said. "" changes nothing.
inline void name_commit(Context& context, const std::string& commit) {
  if (commit.empty() || (context.revision && context.revision->commit.starts_with(commit))) return;
  context.revision = {commit, false, context.revision ? context.revision->url : ""};
}

/// One of a context's values, if it is there and is whole.
inline std::optional<std::int64_t> integer_in(const Values& values, const char* key) {
  const auto found = values.find(key);
  const auto* number = found == values.end() ? nullptr : std::get_if<std::int64_t>(&found->second);
  return number == nullptr ? std::nullopt : std::optional(*number);
}

/// Among a back end's details in a context: the name of its build, for a later sweep to pair with.
inline constexpr const char* kept_build = "kept";

/// The one that made this entry; "" if none was kept.
std::string build_of(const Result& entry, const Context& context);

/// Whether a history follows the entry by its ratio, and not by its time.
inline bool is_anchored(const Result& entry) {
  return entry.predecessor && !entry.predecessor->origin.empty();
}

/// The machine under which a history keeps the entry.
inline const std::string& home_of(const Result& entry, const Context& context) {
  return is_anchored(entry) ? entry.predecessor.value().origin : context.machine;
}

/// The time that the entry would have there; 0 if it has none.
double time_at_home(const Result& entry);

/// In the order of their names, which is how reports count them.
enum class FindingKind : std::uint8_t {
  crashed,
  failed,
  idle,        ///< Something that was named timed nothing.
  incomplete,  ///< A part of the sweep never ran.
  missing,     ///< The baseline or the first back end has a time, and it has none.
  regression,  ///< Open in the history.
  shared,      ///< The same, for many cases at once.
  slower,      ///< Beyond the limit of a pair or a baseline.
  timeout,
  undecided,  ///< A gate could not judge.
  unwritten,  ///< An output could not be written.
  wrong
};

std::string name_of(FindingKind kind);
std::optional<FindingKind> parse_finding_kind(std::string_view word);

/// One reason why a command fails.
struct Finding {
  FindingKind kind;
  std::string id{};  ///< These two are empty where it is about more than one.
  std::string backend{};
  std::string message{};
  std::string machine{};  ///< Only where the results are of several.
  std::string commits{};  ///< "GOOD..BAD", if it came with one of those.
  std::string bisect{};   ///< The command that finds which.

  auto operator<=>(const Finding&) const = default;
};

struct Results {
  std::vector<Context> contexts;
  std::vector<Result> results;
  std::vector<Finding> findings{};
};

/// Adds the contexts, entries and findings of `more` after those of `all`.
void append(Results& all, Results more);

/// One case on each of its back ends.
using CaseResults = std::span<const Result>;

std::vector<CaseResults> by_case(const Results& results);

}  // namespace opbench::engine

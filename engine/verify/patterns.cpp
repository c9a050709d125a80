#include "engine/verify/patterns.hpp"

#include <fmt/format.h>

#include <array>
#include <ranges>
#include <utility>

#include "engine/verify/codes.hpp"
#include "engine/verify/value_source.hpp"

namespace opbench::engine {

/// Gives some inputs their values. The others keep their usual ones.
struct Patterns::Recipe {
  enum class Inputs : std::uint8_t { data, subject, masks, indices, upstream, every, structured };
  enum Flags : std::uint8_t {
    /// Has far more to show than a small tensor holds.
    varied = 1,
    /// Shows nothing new where each element stands alone.
    for_groups = 2,
    /// Its values are independent draws, whose rounding errors cancel as the usual ones' do.
    independent = 4,
    masked = 8,
    /// Its inputs draw the same random numbers, and it needs two of them.
    in_step = 16,
    mostly_one_value = 32,
    /// Shows nothing new unless two inputs hold data.
    for_pairs = 64,
    /// Shows its fault only with some of the values that an op generates.
    by_chance = 128
  };

  const char* name;
  Inputs inputs;
  std::optional<Fill> (*make)(ValueSource&, double largest_answer);
  unsigned flags = 0;
};

namespace {

using Recipe = Patterns::Recipe;
using Inputs = Recipe::Inputs;
using Made = std::optional<Fill>;

bool is_elementwise(const Work& work) {
  return work.has(OPBENCH_OP_ELEMENTWISE) && work.least_reference <= 1;
}

/// About how many elements of an input meet in one of the output.
double group_size(const Work& work, const ValueSource& source) {
  if (is_elementwise(work)) return 1;
  const double stated = std::max(static_cast<double>(work.sum_terms), work.least_reference);
  return stated > 1 ? stated : std::sqrt(static_cast<double>(source.elements));
}

Made repeating(std::vector<double> values) { return Fill{Fill::Kind::values, std::move(values)}; }

template <class Items>
auto one_of(const Items& items, Random& random) {
  return items[random.below(std::size(items))];
}

// ---- Finite values ----

Made own_fill(ValueSource& s, double /*largest*/) {
  return s.work->stated_fills ? Made(*s.usual) : std::nullopt;
}

Made usual_cycle(ValueSource& s, double /*largest*/) { return repeating(s.usual_values()); }

Made every_magnitude(ValueSource& s, double /*largest*/) {
  return s.cycle([&] { return s.any_magnitude(); });
}

/// Where functions jump and formulas change: at round numbers, attributes and the domain's ends.
Made landmarks(ValueSource& s, double /*largest*/) {
  std::vector<double> marks{0, 0, s.low, s.high};
  for (const auto& [name, value] : s.work->signature.attributes) {
    if (const auto* real = std::get_if<double>(&value)) marks.insert(marks.end(), {*real, -*real});
  }
  const auto near_a_power = [&] {
    const double size = s.any_magnitude();
    const double power = std::copysign(std::exp2(std::round(std::log2(std::abs(size)))), size);
    return power + one_of(std::array{0.0, 0.0, 0.0, 0.5, -0.5, 1.0, -1.0}, s.random);
  };
  return s.cycle([&] {
    const std::uint64_t kind = s.random.below(4);
    const double mark = kind == 0   ? one_of(marks, s.random)
                        : kind == 1 ? (static_cast<double>(s.random.below(33)) - 16) / 2
                                    : near_a_power();
    const auto step = one_of(std::array{0, 0, 1, -1}, s.random);
    return step == 0 ? mark : s.neighbour(s.admit(mark).value_or(mark), step);
  });
}

Made ties(ValueSource& s, double /*largest*/) {
  std::vector<double> few;
  for (const double value : {-3, -2, -1, 0, 0, 1, 2, 3}) {
    if (s.admit(value)) few.push_back(value);
  }
  if (few.size() < 4) {
    const std::vector<double> usual = s.usual_values();
    few.insert(few.end(), {usual.front(), usual.back()});
  }
  return s.cycle([&] { return one_of(few, s.random); });
}

/// The later inputs' values are the same, so the first stands to them as its factors say.
Made multiples(ValueSource& s, double /*largest*/) {
  std::vector<double> values(std::min<std::int64_t>(s.elements, 4093));
  for (double& value : values) {
    const double size = std::exp2(std::lerp(-4.0, 20.0, std::pow(s.random.unit(), 2)));
    const double base = s.admit(s.random.below(2) == 0 ? size : -size).value_or(s.high);
    const double multiple = base * one_of(std::array{1, 1, 1, -1, -1, 2, 3, 7, -5}, s.random);
    const int step = one_of(std::array{0, 0, 1, -1}, s.random);
    const double near = step == 0 ? multiple : s.neighbour(multiple, step);
    value = s.admit(s.input == 0 ? near : base).value_or(base);
  }
  if (!s.admit(s.high)) return {};
  return repeating(std::move(values));
}

Made one_value(ValueSource& s, double /*largest*/) {
  s.length = 1;
  return repeating(s.usual_values());
}

Made zeros(ValueSource& s, double /*largest*/) {
  return s.admit(0) ? repeating({0}) : std::nullopt;
}

Made whole_range(ValueSource& s, double /*largest*/) { return s.between(s.low, s.high); }

Made upper_half(ValueSource& s, double /*largest*/) { return s.between(s.high / 2, s.high); }

Made small_values(ValueSource& s, double /*largest*/) {
  return s.whole ? std::nullopt : s.between(-0x1p-10, 0x1p-10);
}

/// Products of the first input with the others are all far below 0.
Made opposed(ValueSource& s, double largest) {
  return s.input == 0 ? upper_half(s, largest) : s.between(s.low, s.low / 2);
}

/// A line's last element, or in the next line its first, towers over the rest.
Made peaks_at_ends(ValueSource& s, double /*largest*/) {
  const Shape& shape = s.work->signature.inputs[s.input].geometry.shape;
  const auto peak = s.admit(std::min(1000.0, s.high));
  if (shape.empty() || shape.back() > (1 << 21) || !peak) return {};
  s.length = std::min(2 * shape.back(), s.elements);
  std::vector<double> values = s.usual_values();
  values[shape.back() - 1] = *peak;
  if (std::ssize(values) > shape.back()) values[shape.back()] = *peak;
  return repeating(std::move(values));
}

/// Beside quantised inputs, one scale for all of the rows would leave nothing of every other one.
Made unequal_rows(ValueSource& s, double /*largest*/) {
  const std::vector<Operand>& inputs = s.work->signature.inputs;
  const Shape& shape = inputs[s.input].geometry.shape;
  if (!has_codes(s.work->signature) || !floats.contains(s.dtype) || shape.empty() ||
      shape.back() == s.elements) {
    return {};
  }
  s.length = 2 * shape.back();
  std::vector<double> values = s.usual_values();
  for (double& value : std::span(values).first(shape.back())) {
    value = s.admit(value * 0x1p-10).value_or(value);
  }
  return repeating(std::move(values));
}

/// The spread is as small as leaves a difference of squares no digit, if the dtype can hold it. The
/// mean has two bits, so adding it to a long sum rounds neither up nor down.
template <int sign>
Made far_mean(ValueSource& s, double /*largest*/) {
  const double end = sign > 0 ? s.high : -s.low;
  if (end < s.least) return {};
  const double mean = std::ldexp(0.75, std::ilogb(end));
  const int digits = format_of(s.dtype).digits;
  const double spread = std::ldexp(mean, s.whole       ? -2
                                         : digits < 24 ? 4 - digits
                                                       : 1 - (digits / 2));
  if (!s.admit(sign * (mean - spread))) return {};
  return Fill{Fill::Kind::uniform, {(sign * mean) - spread, (sign * mean) + spread}};
}

Made sorted_runs(ValueSource& s, double /*largest*/) {
  std::vector<double> values = s.usual_values();
  const auto peak = values.end() - (std::ssize(values) / 4);
  std::sort(values.begin(), peak);
  std::sort(peak, values.end(), std::greater());
  return repeating(std::move(values));
}

/// Puts `make(usual value)` in one place for each group of elements.
template <class Make>
Made sprinkle(ValueSource& s, std::vector<double> values, double group, Make make) {
  const std::vector<double> usual = s.usual_values();
  const double count = std::ceil(static_cast<double>(values.size()) / std::max(group, 4.0));
  for (std::size_t k = 0; static_cast<double>(k) < count; ++k) {
    values[s.random.below(values.size())] = make(usual[k % usual.size()]);
  }
  return repeating(std::move(values));
}

/// A cycle as long as a group, so that even a long one holds only a value or two.
Made few_among(ValueSource& s, double background, double group) {
  const auto held = s.admit(background);
  if (!held) return {};
  const auto length = static_cast<std::int64_t>(std::min(group, 0x1p22));
  const auto size = std::min(s.elements, std::max<std::int64_t>(length | 1, s.length));
  return sprinkle(s, std::vector(size, *held), group, std::identity());
}

Made few_unmasked(ValueSource& s, double /*largest*/) {
  return few_among(s, std::max(-1e4, 0.75 * s.low), group_size(*s.work, s));
}

Made under_masks(ValueSource& s, double /*largest*/) {
  if (s.has(OPBENCH_DOMAIN_INDICES))
    return repeating({std::floor(s.domain.high)});  // Never hidden.
  return s.dtype == boolean ? repeating({1}) : Made(*s.usual);
}

Made odd_indices(ValueSource& s, double /*largest*/) {
  const double last = std::floor(s.domain.high);
  const auto any = [&] { return std::floor(std::lerp(s.domain.low, last + 1, s.random.unit())); };
  if (s.has(OPBENCH_DOMAIN_OFFSETS)) {
    std::vector<double> offsets(s.elements, s.domain.low);
    for (std::size_t i = 1; i < offsets.size(); ++i) {
      offsets[i] = s.random.below(4) == 0 ? offsets[i - 1] : any();
    }
    std::ranges::sort(offsets);
    return repeating(std::move(offsets));
  }
  const std::array often{s.domain.low, last, static_cast<double>(s.domain.marker), any()};
  std::vector<double> indices(s.length);
  for (double& index : indices) index = s.random.below(2) == 0 ? one_of(often, s.random) : any();
  return repeating(std::move(indices));
}

/// A few drawn indices, such as one token's position, would seldom hold both ends of their range.
template <double opbench_domain::* end>
Made index_at(ValueSource& s, double /*largest*/) {
  if (s.has(OPBENCH_DOMAIN_OFFSETS) || s.elements > 64) return {};
  return repeating({std::floor(s.domain.*end)});
}

bool has_faint_gradients(const Work& work, double largest) {
  return work.signature.pass == Pass::backward && work.signature.dtype == f16 &&
         !is_elementwise(work) && largest > 0 && largest < 0x1p-8;
}

/// No bound can bite on gradients that are denormal, so these are as large as it takes.
Made large_upstream(ValueSource& s, double largest) {
  if (has_faint_gradients(*s.work, largest)) {
    s.high = std::clamp(1 / largest, s.high, 0x1p15);
    s.low = -s.high;
  }
  return s.cycle(
      [&] { return one_of(std::array{s.low, s.high}, s.random) * (1 + s.random.unit()) / 2; });
}

/// Faint gradients come of long sums, whose worst case hides all but the largest elements' errors.
Made large_on_both_sides(ValueSource& s, double largest) {
  if (!has_faint_gradients(*s.work, largest) || s.whole) return {};
  const bool upstream = s.work->signature.inputs[s.input].has(OPBENCH_TENSOR_GRADIENT);
  return upstream ? large_upstream(s, largest) : every_magnitude(s, largest);
}

/// With few terms to a sum, its bound is tight however its partial sums are kept.
Made sparse_upstream(ValueSource& s, double /*largest*/) {
  return few_among(s, 0, std::max(static_cast<double>(s.elements) / 64, 64.0));
}

// ---- Extreme magnitudes ----

/// In a group the largest element decides, so the others stay near it.
Made tiny_values(ValueSource& s, double largest) {
  if (s.whole) return {};
  if (!is_elementwise(*s.work)) {
    s.high = std::min(s.high, 256 * s.least);
    s.low = std::max(s.low, -256 * s.least);
  }
  return s.empty() ? std::nullopt : every_magnitude(s, largest);
}

Made huge_values(ValueSource& s, double /*largest*/) {
  return s.cycle([&] {
    return s.random.below(16) == 0 ? one_of(std::array{s.low, s.high}, s.random)
                                   : s.any_magnitude();
  });
}

// ---- Special values ----

template <class Make>
Made among_usual(ValueSource& s, Make make) {
  if (s.whole) return {};
  return sprinkle(s, s.usual_values(), group_size(*s.work, s), make);
}

Made with_nan(ValueSource& s, double /*largest*/) {
  if (!s.has(OPBENCH_DOMAIN_NON_FINITE)) return {};
  return among_usual(s, [](double) { return NAN; });
}

/// Where a table picks among weights, such as a cache's pages, those that it leaves may hold
/// anything. Only the last weight gets NaN, so that some answers stay finite.
Made nan_among_picked(ValueSource& s, double /*largest*/) {
  const Work& work = *s.work;
  const auto is_generated = [](const Fill& fill) { return fill.generator != nullptr; };
  if (work.weights.empty() || s.input != work.weights.back() || s.whole ||
      !s.has(OPBENCH_DOMAIN_NON_FINITE) || std::ranges::none_of(work.own_fills, is_generated)) {
    return {};
  }
  return sprinkle(s, s.usual_values(), 32, [](double) { return NAN; });
}

Made nan_against_zeros(ValueSource& s, double largest) {
  return s.input == 0 ? zeros(s, largest) : with_nan(s, largest);
}

Made with_infinities(ValueSource& s, double /*largest*/) {
  if (!s.has(OPBENCH_DOMAIN_NON_FINITE)) return {};
  const std::array ends{s.domain.low < 0 ? -HUGE_VAL : HUGE_VAL, HUGE_VAL};
  return among_usual(s, [&](double) { return one_of(ends, s.random); });
}

Made with_denormals(ValueSource& s, double /*largest*/) {
  const FloatFormat format = format_of(s.dtype);
  if (s.domain.least >= format.least() || !s.admit(0) || s.high <= 0) return {};
  return among_usual(s, [&](double) {
    const double size = s.random.below(8) == 0 ? 0 : format.least() * s.random.unit();
    return s.low < 0 && s.random.below(2) == 0 ? -size : size;
  });
}

namespace recipe {
using enum Recipe::Flags;
constexpr Recipe magnitudes{"values of every magnitude", Inputs::data, every_magnitude, varied};
constexpr Recipe above{"a mean far above the spread", Inputs::subject, far_mean<1>,
                       for_groups | independent};
constexpr Recipe below{"negative values far from 0", Inputs::subject, far_mean<-1>,
                       for_groups | independent};
constexpr Recipe masks{"masked blocks", Inputs::masks, under_masks, masked};
constexpr Recipe own{"the op's usual values", Inputs::every, own_fill, independent};
constexpr Recipe marks{"halves, powers of two and their neighbours", Inputs::data, landmarks,
                       varied};
constexpr Recipe tied{"small whole numbers, with many ties", Inputs::data, ties, varied};
constexpr Recipe related{"values that are equal, opposite or multiples of each other", Inputs::data,
                         multiples, in_step | varied};
constexpr Recipe large{"values over the whole range", Inputs::data, whole_range};
constexpr Recipe positive{"large values of one sign", Inputs::data, upper_half, for_groups};
constexpr Recipe small{"small values", Inputs::subject, small_values, for_groups};
constexpr Recipe all_small{"small values in every input", Inputs::data, small_values,
                           for_groups | for_pairs};
constexpr Recipe against{"large values of opposite signs", Inputs::data, opposed,
                         for_groups | for_pairs};
constexpr Recipe peaks{"a peak at either end of a line", Inputs::subject, peaks_at_ends,
                       for_groups};
constexpr Recipe zero{"zeros", Inputs::subject, zeros};
constexpr Recipe constant{"one value throughout", Inputs::every, one_value, for_groups};
constexpr Recipe sorted{"values in order", Inputs::subject, sorted_runs, for_groups};
constexpr Recipe few{"a few values among very negative ones", Inputs::masks, few_unmasked,
                     mostly_one_value};
constexpr Recipe indices{"repeated indices and uneven offsets", Inputs::indices, odd_indices};
constexpr Recipe first{"the first index", Inputs::indices, index_at<&opbench_domain::low>};
constexpr Recipe last{"the last index", Inputs::indices, index_at<&opbench_domain::high>};
constexpr Recipe awkward{"the op's own awkward values", Inputs::structured, nullptr, by_chance};
constexpr Recipe rows{"rows of very different sizes", Inputs::subject, unequal_rows,
                      for_groups | independent};
constexpr Recipe strong{"large upstream gradients", Inputs::upstream, large_upstream};
constexpr Recipe both{"large upstream gradients for values of every magnitude", Inputs::every,
                      large_on_both_sides};
constexpr Recipe sparse{"sparse upstream gradients", Inputs::upstream, sparse_upstream,
                        for_groups | mostly_one_value};

constexpr Recipe huge{"huge values", Inputs::data, huge_values, varied};
constexpr Recipe huge_above{"huge positive values", Inputs::subject, far_mean<1>, for_groups};
constexpr Recipe huge_below{"huge negative values", Inputs::subject, far_mean<-1>, for_groups};
constexpr Recipe tiny{"tiny values", Inputs::data, tiny_values, varied};

constexpr Recipe nan{"NaN", Inputs::data, with_nan};
constexpr Recipe lost{"zeros that meet NaN", Inputs::data, nan_against_zeros, for_pairs};
constexpr Recipe unused{"NaN where it may be unused", Inputs::data, nan_among_picked, by_chance};
constexpr Recipe infinities{"infinities", Inputs::data, with_infinities, varied};
constexpr Recipe denormals{"denormals and -0", Inputs::data, with_denormals};

constexpr Recipe cycled{"the usual values", Inputs::data, usual_cycle};
}  // namespace recipe

void narrow_to(opbench_domain& domain, double low, double high) {
  domain.low = std::max(domain.low, low);
  domain.high = std::min(domain.high, high);
}

bool holds_indices(const opbench_domain& domain) {
  return (domain.flags & (OPBENCH_DOMAIN_INDICES | OPBENCH_DOMAIN_OFFSETS)) != 0;
}

std::string describe(const Fill& fill, std::size_t input) {
  const auto range = domain_of(fill);
  if (!range || range->low >= range->high || fill.kind == Fill::Kind::normal) return "";
  return fmt::format(" (input {} from {:.7g} to {:.7g})", input, range->low, range->high);
}

}  // namespace

std::span<const Recipe* const> Patterns::core() {
  using namespace recipe;
  static constexpr std::array all{
      &own,      &magnitudes, &above,   &masks,   &below,   &marks,    &tied,  &indices, &zero,
      &constant, &strong,     &sparse,  &related, &large,   &positive, &small, &sorted,  &few,
      &both,     &all_small,  &against, &peaks,   &awkward, &rows,     &last,  &first};
  return all;
}

std::span<const Recipe* const> Patterns::huge() {
  static constexpr std::array all{&recipe::huge, &recipe::huge_above, &recipe::huge_below};
  return all;
}

std::span<const Recipe* const> Patterns::tiny() {
  static constexpr std::array all{&recipe::tiny};
  return all;
}

std::span<const Recipe* const> Patterns::special() {
  static constexpr std::array all{&recipe::nan, &recipe::infinities, &recipe::denormals,
                                  &recipe::lost, &recipe::unused};
  return all;
}

const Recipe& Patterns::cycled() { return recipe::cycled; }

Patterns::Patterns(const Work& work, double largest_answer)
    : work_(&work),
      usual_(work.own_fills),
      domains_(work.domains),
      largest_answer_(largest_answer) {
  const Tolerance tolerance = work.tolerance.value_or(Tolerance());
  const std::vector<Operand>& inputs = work.signature.inputs;
  for (std::size_t i = inputs.size(); i-- > 0;) {
    auto& domain = domains_[i];
    if (inputs[i].geometry.elements() == 0) domain.reset();
    if (!domain || holds_indices(*domain) || inputs[i].geometry.dtype == boolean) continue;
    subject_ = i;
    if (!tolerance.domain && tolerance.abs == 0) continue;
    // An absolute tolerance was chosen for the magnitudes that the case is timed on.
    usual_[i] = work.fills[i];
    stated_ = work.stated_fills;
    const auto timed = domain_of(work.fills[i]);
    if (!timed) {
      domain.reset();
    } else if (const auto& range = tolerance.domain) {
      narrow_to(*domain, range->low, range->high);
      domain->flags &= ~std::uint32_t{OPBENCH_DOMAIN_NON_FINITE};
      if (range->low > -HUGE_VAL) domain->flags &= ~std::uint32_t{OPBENCH_DOMAIN_MASKS};
    } else {
      narrow_to(*domain, timed->low, timed->high);
    }
  }
  if (work.summed_input < inputs.size() && work.summed_input > 0) subject_ = work.summed_input;
}

bool Patterns::admits(std::size_t input, double value) const {
  const auto& range = work_->tolerance ? work_->tolerance->domain : std::nullopt;
  // A function that sums may do much else, for which its inputs' own domains are meant.
  for (std::size_t i = 0; i < domains_.size() && work_->derived; ++i) {
    const Geometry& geometry = work_->signature.inputs[i].geometry;
    if (!is_floating(geometry.dtype) || geometry.elements() == 0) continue;
    const auto& domain = work_->domains[i];
    if (!domain || value < domain->low || value > domain->high + 0x1p-20) return false;
  }
  return !range || !domains_[input] || (value >= range->low && value <= range->high);
}

bool Patterns::applies(const Recipe& recipe, std::size_t input) const {
  const auto& domain = domains_[input];
  if (!domain) return false;
  const Operand& operand = work_->signature.inputs[input];
  const bool upstream = operand.has(OPBENCH_TENSOR_GRADIENT);
  const bool hides = operand.geometry.dtype == boolean && takes_masks(domain);
  const bool data = !upstream && !hides && !holds_indices(*domain);
  switch (recipe.inputs) {
    case Inputs::data: return data;
    case Inputs::subject:
      return data && operand.argument == work_->signature.inputs[subject_].argument;
    case Inputs::indices: return holds_indices(*domain);
    case Inputs::upstream: return upstream;
    case Inputs::every: return !hides && (domain->flags & OPBENCH_DOMAIN_OFFSETS) == 0;
    case Inputs::structured: return false;  // They have no domain, and their op gives the values.
    case Inputs::masks: break;
  }
  if ((recipe.flags & Recipe::masked) == 0) return takes_masks(domain) && !hides;
  return takes_masks(domain) ||
         (holds_indices(*domain) && std::ranges::any_of(domains_, takes_masks));
}

int Patterns::calls_of(const Recipe& recipe) const {
  constexpr std::int64_t wanted_elements = 512;
  constexpr std::int64_t most_calls = 8;
  if ((recipe.flags & Recipe::by_chance) != 0) return most_calls / 2;
  if ((recipe.flags & Recipe::for_groups) != 0 && is_elementwise(*work_)) return 0;
  const std::vector<Operand>& inputs = work_->signature.inputs;
  const bool paired =
      work_->has(OPBENCH_OP_ELEMENTWISE) && inputs.size() > 1 && inputs[1].argument == 1;
  if ((recipe.flags & Recipe::in_step) != 0 && !paired) return 0;
  if ((recipe.flags & Recipe::for_pairs) != 0) {
    const auto takes_it = [&](std::size_t input) { return applies(recipe, input); };
    if (std::ranges::count_if(std::views::iota(std::size_t{0}, inputs.size()), takes_it) < 2)
      return 0;
  }
  if ((recipe.flags & Recipe::varied) == 0 || inputs.empty()) return 1;
  const std::int64_t elements = inputs[subject_].geometry.elements();
  return static_cast<int>(
      std::clamp<std::int64_t>(wanted_elements / (elements + 1), 1, most_calls));
}

std::optional<Pattern> Patterns::make(const Recipe& recipe, std::uint64_t seed,
                                      Range magnitudes) const {
  Pattern pattern{.name = recipe.name, .fills = usual_, .seed = seed};
  pattern.masked = (recipe.flags & Recipe::masked) != 0;
  pattern.sparse = (recipe.flags & Recipe::mostly_one_value) != 0;
  bool changed = false;
  for (std::size_t i = 0; i < usual_.size(); ++i) {
    if (recipe.inputs == Inputs::structured && usual_[i].generator) changed = true;
    if (!applies(recipe, i)) continue;
    ValueSource source(*work_, i, *domains_[i], usual_[i], magnitudes,
                       mix(~seed, (recipe.flags & Recipe::in_step) != 0 ? 0 : i));
    if (source.empty() && !holds_indices(source.domain)) continue;
    Made fill = recipe.make(source, largest_answer_);
    if (!fill) continue;
    if (!std::exchange(changed, true) && !pattern.masked && !is_elementwise(*work_)) {
      pattern.name += describe(*fill, i);
    }
    pattern.fills[i] = *std::move(fill);
    // Few bits, or more terms than f32 can count, make the same roundings come again and again.
    pattern.arbitrary = (recipe.flags & Recipe::independent) == 0 || stated_ ||
                        (&recipe != &recipe::own &&
                         (size_of(source.dtype) < 4 || group_size(*work_, source) > 0x1p21));
  }
  if (!changed) return {};
  pattern.arbitrary |= recipe.inputs == Inputs::structured;
  return pattern;
}

}  // namespace opbench::engine

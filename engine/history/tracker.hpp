// One case's reference level and its open regressions, taken sweep by sweep. Nothing that it
// decides is revised by a later sweep. All times and ratios here are logarithms.
#pragma once

#include "engine/compare/clock.hpp"
#include "engine/history/analysis.hpp"
#include "engine/history/chance.hpp"
#include "engine/history/dating.hpp"

namespace opbench::engine {

class Tracker {
 public:
  explicit Tracker(double limit) : limit_(limit) {}

  /// Of a sweep that is about to be added. Nothing for the first.
  std::optional<Reading> reading_of(const Measurement& m) const;
  /// Takes a timed sweep, and closes the regressions from which its time has come back.
  void add(const Measurement& m, double unfollowed);

  double latest_deviation() const { return deviation(samples_.back()); }
  /// Says how far most cases lie from their levels in that sweep. It is noise to each one's proof,
  /// and stays in its ratio.
  void set_common(double shift) { samples_.back().common = shift; }

  /// Of the latest sweep over the level. A time that only the clock's change makes slower has none.
  double rise() const { return departure(1, 1); }
  /// How many of the latest sweeps prove a rise beyond the limit, if their chance is under
  /// `threshold`.
  std::size_t proof_of_rise(const Peers& peers, double threshold) const;
  /// Opens a regression for these latest sweeps, and finds where it began.
  void open(std::size_t count);
  /// The same, for a step that is known to have begun with them.
  void open_step(std::size_t count);
  /// For a sweep that opened nothing: it may prove a gain, or help to set a young level.
  void resolve(const Peers& peers, double threshold);

  void accept(const Acceptance& accepted);

  const std::optional<Outlier>& outlier() const { return outlier_; }
  Series series_of(const Record& record) const;

 private:
  /// The case in one sweep that timed it.
  struct Sample {
    const Measurement* measured;
    double time;
    double machine;     ///< The part of the time that the clock explains, since the first sweep.
    std::size_t level;  ///< In `levels_`.
    double common = 0;
    bool climbing = false;  ///< It lies on a drift, and tells nothing of the noise.

    double own() const { return time - machine; }
  };

  struct Level {
    std::vector<std::size_t> samples{};  ///< Those that set it.
    double time = 0;
    double own = 0;
    double machine = 0;
    std::optional<double> pace{};
    bool stands = false;
    std::vector<double> calm{};  ///< The times of the latest sweeps that lay on it.
  };

  /// All that decides when it closes is fixed as it opens, so that no slower sweep can close it.
  struct Open {
    std::size_t change;
    std::size_t from;   ///< The level to come back to.
    std::size_t first;  ///< These two are in `samples_`.
    std::size_t opened;
    double sigma;
    double most_excused;  ///< By the clock.
    double accepted = 0;  ///< A part of it.
  };

  double deviation(const Sample& sample) const { return sample.own() - levels_[sample.level].own; }
  std::vector<double> deviations_before(std::size_t end, double sign) const;
  /// With `apart`, of what the case does not have in common with the others.
  Noise noise(bool apart = false) const;
  double departure(std::size_t count, double sign) const;
  std::size_t proof(double sign, std::size_t fewest, const Peers& peers, double threshold) const;
  Rise date(std::size_t count, double sign) const;
  std::size_t first_of_present() const;
  double present() const;
  double size_of(std::size_t index) const;

  void measure(Level& level) const;
  void start_level(std::size_t first);
  std::size_t add_change(const Rise& found, double size, ChangePoint::State state);
  void begin_regression(const Rise& found, std::size_t count);
  bool is_back(const Open& open) const;
  void close_from(std::size_t index);
  void note_outlier();
  void raise(Open& open, double credit);

  double limit_;
  std::vector<Sample> samples_;
  std::vector<Level> levels_;
  std::size_t level_ = 0;
  std::size_t entered_ = 0;  ///< The first sweep since that level came into force.
  std::size_t fresh_ = 0;    ///< The first that may be part of a change from it.
  std::vector<ChangePoint> changes_;
  std::vector<Open> open_;  ///< Each began on top of the one before.
  std::optional<Outlier> outlier_;
};

}  // namespace opbench::engine

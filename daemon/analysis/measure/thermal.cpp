#include "daemon/analysis/measure/thermal.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "daemon/analysis/measure/line_fit.hpp"

namespace jetwatt {
namespace {

constexpr std::size_t kMostPoints = 256;
constexpr double kShortestTraceSeconds = 30;
// The die warms over its heat sink in seconds, which is not the time constant that matters.
constexpr double kDieSeconds = 10;
constexpr double kLongestBridgedSeconds = 60;  // In a longer gap, the board may have cooled.

constexpr double kPlateauSeconds = 180;
constexpr double kPlateauCelsiusPerMinute = 0.1;
constexpr double kPlateauRestCelsius = 1;
// How far apart the fits may end. A short phase can afford to wait until they agree closely, and a long one cannot.
constexpr double kPlateauSpreadCelsius = 1;
constexpr double kPlateauSpreadCelsiusPerHour = 2;
constexpr double kMostPlateauSpreadCelsius = 2.5;

constexpr double kShortestRangeSeconds = 120;
constexpr double kWidestRangeCelsius = 100;  // A wider one says nothing about a chip.
constexpr double kSkippedShare = 0.2;        // Of the trace, at its start.
constexpr double kSteadyPowerShare = 0.1;
constexpr double kIrregularResidualCelsius = 1;

// The longest time constant that is allowed for. It is never under a third of the trace's length.
constexpr double kEnclosureSeconds = 3600;
constexpr double kHeaviestEnclosureSeconds = 3 * 3600;  // For a verdict on a phase that has not settled.
constexpr double kWellCooledSeconds = 300;
// A time constant is heat capacity times thermal resistance, and a board with a low resistance rises little.
constexpr double kWellCooledRiseCelsius = 20;
constexpr double kWellCooledOverAmbientWithFanCelsius = 40;
// A fan inside a slow box can look well cooled for this long.
constexpr double kSlowEnclosureShowsSeconds = 2700;

// The air and the fan move the temperature in ways that no fit foresees, and the more so the further it has to go.
constexpr double kLeastWanderCelsius = 0.3;
constexpr double kWanderPerResidual = 2;
constexpr double kWanderShareOfRest = 0.1;

ThermalPoints between(ThermalPoints points, double from_seconds, double to_seconds) {
  const auto before = [](double seconds) { return [seconds](const auto& point) { return point.seconds < seconds; }; };
  return {std::partition_point(points.begin(), points.end(), before(from_seconds)),
          std::partition_point(points.begin(), points.end(), before(to_seconds))};
}

// When the die had warmed under the whole load. A program may draw less while it starts up, for a third of the trace.
double loaded_from_seconds(ThermalPoints points) {
  const double watts = watts_over(points.last(points.size() / 2)).mean;
  double start_up_seconds = 0;
  for (const auto& point : points.first(points.size() / 3)) {
    if (!point.watts || point.watts.mean >= watts * (1 - kSteadyPowerShare)) break;
    start_up_seconds = point.seconds;
  }
  return start_up_seconds + kDieSeconds;
}

bool power_changed(ThermalPoints points) {
  const double watts = watts_over(points).mean;
  const auto differs = [&](ThermalPoints part) {
    const Level level = watts_over(part);
    return level && std::abs(level.mean - watts) > kSteadyPowerShare * watts;
  };
  return differs(points.first(points.size() / 3)) || differs(points.last(points.size() / 3));
}

WarmingFit fit_up_to(double slowest_seconds, ThermalPoints points, ThermalPoints fitted) {
  return fit_warming(points, fitted, std::max(slowest_seconds, points.back().seconds / 3));
}

// The end of a trace, and its fit with masses as slow as an enclosure.
struct SteadyPart {
  ThermalPoints points;
  WarmingFit fit;
  std::optional<std::string> refusal;
};

// The last four fifths of the trace, or its last half if the power or the fan changed before that.
SteadyPart steady_part(ThermalPoints points) {
  constexpr std::size_t kLeastPoints = 15;
  if (points.back().seconds < kShortestRangeSeconds)
    return {.refusal = "the phase is shorter than 2 min: run it for longer"};
  const double loaded_seconds = loaded_from_seconds(points);
  std::string refusal = "too few temperatures were read: run it for longer";
  for (const double skipped_share : {kSkippedShare, 0.5}) {
    const auto part = between(points, std::max(loaded_seconds, skipped_share * points.back().seconds), HUGE_VAL);
    if (part.size() < kLeastPoints) break;
    if (power_changed(part)) {
      refusal = "the power changed by more than 10 %: keep the load steady, or run it for longer";
      continue;
    }
    WarmingFit fit = fit_up_to(kEnclosureSeconds, points, part);
    if (fit.residual_celsius <= kIrregularResidualCelsius) return {part, std::move(fit)};
    refusal = "the temperature moves irregularly: keep the load, the fan and the air steady, or run it for longer";
  }
  return {.refusal = refusal};
}

// A temperature that moves as fast as it did before shows no time constant. One that falls may rise again, when a hot
// heat sink has given its heat to a cold enclosure.
std::optional<std::string> doubt_about_trend(const SteadyPart& part) {
  constexpr double kLevellingRatio = 0.75;
  const double from_seconds = part.points.front().seconds;
  const double half_seconds = (part.points.back().seconds - from_seconds) / 2;
  const auto moved_from = [&](double seconds) {
    return part.fit.best.celsius_at(seconds + half_seconds) - part.fit.best.celsius_at(seconds);
  };
  const double early = moved_from(from_seconds);
  const double late = moved_from(from_seconds + half_seconds);
  const double level_celsius = kPlateauCelsiusPerMinute * half_seconds / 60;
  if (late < -std::max(level_celsius, kLeastWanderCelsius)) return "the board is still cooling: run it for longer";
  if (late > std::min(level_celsius, kLeastWanderCelsius) && late > kLevellingRatio * early)
    return "the temperature has not begun to level off: run it for longer";
  return std::nullopt;
}

// A fit without slow masses, if it is about as good as the one with them, and if the board would be well cooled even
// after another hour at its present slope. A board that began warm shows its whole rise only against the ambient.
std::optional<WarmingFit> well_cooled_fit(ThermalPoints points, const SteadyPart& part,
                                          std::optional<double> ambient_celsius, bool fan_turns) {
  constexpr double kWorseRatio = 1.5;
  constexpr double kWorseCelsius = 0.02;
  const WarmingFit fit = fit_up_to(kWellCooledSeconds, points, part.points);
  if (fit.residual_celsius > kWorseRatio * part.fit.residual_celsius + kWorseCelsius) return std::nullopt;
  const double now = fit.best.celsius_at(points.back().seconds);
  const double celsius_per_second = fit.best.celsius_at(points.back().seconds + 1) - now;
  Level celsius = Level::steady(now + kEnclosureSeconds * celsius_per_second, 1);
  for (const auto& point : points) celsius.merge(Level::steady(point.celsius.mean, 1));
  if (celsius.rise() >= kWellCooledRiseCelsius) return std::nullopt;
  const double most_over_ambient = fan_turns ? kWellCooledOverAmbientWithFanCelsius : kWellCooledRiseCelsius;
  if (ambient_celsius && celsius.max - *ambient_celsius >= most_over_ambient) return std::nullopt;
  return fit;
}

// A fan that regulates keeps the temperature level while a slow box warms up, until it is at its full speed.
bool fan_speeds_up(ThermalPoints points) {
  constexpr double kSteadyFanSharePerMinute = 0.002;
  LineFit trend;
  Level rpm;
  for (const auto& point : points) {
    if (point.fan_rpm) trend.add(point.seconds, point.fan_rpm.mean);
    rpm.merge(point.fan_rpm);
  }
  return trend.count() >= 3 && rpm.mean > 0 && trend.slope() * 60 > kSteadyFanSharePerMinute * rpm.mean;
}

// The highest reading that came after a lower one, and so was not left over from a hot start.
double highest_rise_of(ThermalPoints points) {
  constexpr double kLeastRiseCelsius = 2;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (const auto& point : points) {
    lowest = std::min(lowest, point.celsius.mean);
    if (point.celsius.max > lowest + kLeastRiseCelsius) highest = std::max(highest, point.celsius.max);
  }
  return highest;
}

// How far the zone went over the curve, as it does in each burst of power.
double swing_over(const WarmingCurve& curve, ThermalPoints points) {
  double celsius = 0;
  for (const auto& point : points) celsius = std::max(celsius, point.celsius.max - curve.celsius_at(point.seconds));
  return celsius;
}

// When the curve reaches a temperature, but not before `from_seconds`.
double seconds_to_reach(const WarmingCurve& curve, double celsius, double from_seconds) {
  constexpr double kLatestSeconds = 1e6;
  if (curve.celsius_at(from_seconds) >= celsius) return from_seconds;
  double early = from_seconds;
  double late = from_seconds + kLatestSeconds;
  while (late - early > 1) {
    const double middle = (early + late) / 2;
    (curve.celsius_at(middle) < celsius ? early : late) = middle;
  }
  return early;
}

// The time in which the temperature goes 63 % of the way to its final value. Empty if it hardly moves.
std::optional<double> time_constant_of(ThermalPoints points, const WarmingCurve& curve) {
  constexpr double kLeastMoveCelsius = 2;
  const double move = curve.final_celsius - points.front().celsius.mean;
  if (std::abs(move) < kLeastMoveCelsius) return std::nullopt;
  const double celsius = curve.final_celsius - move * std::exp(-1);
  // The time that was spent short of it, which noise and bursts change less than they do the first crossing.
  double seconds = 0;
  for (const auto& point : points) {
    if ((celsius - point.celsius.mean) * move > 0) seconds += point.celsius.seconds;
  }
  if (move > 0) seconds += seconds_to_reach(curve, celsius, points.back().seconds) - points.back().seconds;
  return seconds;
}

void add_margins(ThermalResult& thermal, double high_celsius, const Conditions& conditions,
                 std::optional<double> throttle_celsius) {
  if (!conditions.ambient_celsius || high_celsius <= *conditions.ambient_celsius) return;
  const double rise = high_celsius - *conditions.ambient_celsius;
  if (thermal.watts > 0) thermal.celsius_per_watt = rise / *thermal.watts;
  if (throttle_celsius) thermal.highest_ambient_celsius = *throttle_celsius - rise;
}

}  // namespace

void ThermalTrace::add(const Sample& sample) {
  const double begin_seconds = sample.end_seconds - sample.seconds;
  const double gap_seconds = std::max(begin_seconds - last_end_seconds_.value_or(begin_seconds), 0.0);
  last_end_seconds_ = sample.end_seconds;
  seconds_ += gap_seconds;
  if (gap_seconds > kLongestBridgedSeconds) {
    start_seconds_ += std::exchange(seconds_, 0);
    points_.clear();
    open_ = {};
    point_seconds_ = 1;
  }
  if (sample.thermally_throttled.max > 0 && !first_throttled_seconds_)
    first_throttled_seconds_ = start_seconds_ + seconds_;
  seconds_ += sample.seconds;
  const Level hottest = sample.hottest_zone();
  if (!hottest) return;
  last_zones_ = celsius_by_zone(sample.zone_celsius, &Level::known_mean);
  open_.celsius.merge(hottest);
  open_.watts.merge(sample.module_watts);
  open_.fan_rpm.merge(sample.fan_rpm);
  if (sample.fan_rpm) fan_turns_ = sample.fan_rpm.mean > 0;
  if (open_.celsius.seconds < 0.9 * point_seconds_) return;
  open_.seconds = seconds_ - open_.celsius.seconds / 2;
  points_.push_back(std::exchange(open_, {}));
  if (points_.size() < kMostPoints) return;

  for (std::size_t i = 0; i < kMostPoints / 2; ++i) {
    ThermalPoint pair = points_[2 * i];
    const ThermalPoint& later = points_[2 * i + 1];
    pair.celsius.merge(later.celsius);
    pair.watts.merge(later.watts);
    pair.fan_rpm.merge(later.fan_rpm);
    pair.seconds += (later.seconds - pair.seconds) * later.celsius.seconds / pair.celsius.seconds;
    points_[i] = pair;
  }
  points_.resize(kMostPoints / 2);
  point_seconds_ *= 2;
}

std::optional<ThermalResult> ThermalTrace::result(const Conditions& conditions) const {
  const auto end =
      between(points_, std::max(kDieSeconds, seconds_ - std::max(kPlateauSeconds, seconds_ / 5)), seconds_);
  if (seconds_ < kShortestTraceSeconds || end.size() < 3) return std::nullopt;
  ThermalResult thermal{.last_celsius = points_.back().celsius.mean, .seconds_to_throttle = first_throttled_seconds_};
  LineFit trend;
  for (const auto& point : end) trend.add(point.seconds, point.celsius.mean);
  thermal.celsius_per_minute = trend.slope() * 60;
  const bool flat = std::abs(*thermal.celsius_per_minute) < kPlateauCelsiusPerMinute;
  const bool level = flat && seconds_ >= kPlateauSeconds + kDieSeconds;
  if (first_throttled_seconds_) {
    thermal.plateau = level;
    thermal.refusal = "throttling, not the cooling, set the temperature: lower the power, or cool it better";
    return thermal;
  }
  const SteadyPart part = steady_part(points_);
  thermal.refusal = part.refusal ? part.refusal : doubt_about_trend(part);
  if (!thermal.refusal && flat && fan_speeds_up(end))
    thermal.refusal = "the fan is still speeding up: run it for longer";
  if (thermal.refusal) return thermal;

  const WarmingFit fit = well_cooled_fit(points_, part, conditions.ambient_celsius, fan_turns_).value_or(part.fit);
  const double now = fit.best.celsius_at(seconds_);
  const double lowest = fit.lowest.final_celsius;
  const double highest = std::max({fit.highest.final_celsius, fit.highest.celsius_at(seconds_), now});
  const double swing = swing_over(fit.best, part.points.last(part.points.size() / 2));
  const double wander = std::max(kLeastWanderCelsius, kWanderPerResidual * fit.residual_celsius);
  const double excess = std::max(swing, wander);
  const double low = lowest - kWanderShareOfRest * std::abs(lowest - now) - wander;
  const double high = std::max(highest + kWanderShareOfRest * (highest - now) + excess,
                               highest_rise_of(between(points_, kSkippedShare * seconds_, HUGE_VAL)));
  if (high - low > kWidestRangeCelsius) {
    thermal.refusal = "the readings do not show yet where the temperature will end: run it for longer";
    return thermal;
  }
  const double likeliest = std::clamp(fit.likeliest_celsius, low, high);
  const double most_spread =
      std::clamp(kPlateauSpreadCelsiusPerHour * seconds_ / 3600, kPlateauSpreadCelsius, kMostPlateauSpreadCelsius);
  // A large mass creeps too slowly for the slope to show it.
  thermal.plateau = level && std::abs(likeliest - now) < kPlateauRestCelsius && highest - lowest < most_spread;
  // With an ambient, the phase is a test of the cooling, so it must not end on a guess that the board is well cooled.
  if (conditions.ambient_celsius && seconds_ < kSlowEnclosureShowsSeconds &&
      part.fit.highest.final_celsius - highest > kPlateauSpreadCelsius)
    thermal.plateau = false;
  if (!thermal.plateau) {
    const double slowest = fit_up_to(kHeaviestEnclosureSeconds, points_, part.points).highest.final_celsius;
    thermal.slow_enclosure_celsius = high + std::max(slowest - highest, 0.0) * (1 + kWanderShareOfRest);
  }
  thermal.final_celsius = likeliest;
  thermal.final_low_celsius = low;
  thermal.final_high_celsius = high;
  thermal.watts = watts_over(part.points).known_mean();
  thermal.time_constant_seconds = time_constant_of(between(points_, loaded_from_seconds(points_), seconds_), fit.best);

  const auto throttle_celsius = hottest_at_throttle(conditions, last_zones_);
  if (throttle_celsius && high > *throttle_celsius) {
    // The high end lies beyond the hottest fit, so the trip is scaled back to that fit.
    const double on_curve = now + (*throttle_celsius - excess - now) / (1 + kWanderShareOfRest);
    thermal.seconds_to_throttle =
        start_seconds_ + (on_curve <= now ? seconds_ : seconds_to_reach(fit.highest, on_curve, seconds_));
  }
  add_margins(thermal, high, conditions, throttle_celsius);
  return thermal;
}

}  // namespace jetwatt

#include "daemon/analysis/wear/supply_trend.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "daemon/analysis/measure/sensor_review.hpp"

namespace jetwatt {
namespace {

// Copper gains a third from -20 to 50 C.
constexpr double kWornSupplyFactor = 1.4;
constexpr double kWornSupplyRiseOhms = 0.02;

constexpr double kInputVoltStep = 0.008;  // Of the INA3221.
constexpr double kLeastStepAmperes = 0.1;
constexpr double kLeastStepOverJitter = 12;  // About five standard deviations of the current's noise.
constexpr double kStepSlotSeconds = 300;
constexpr std::size_t kLeastStepsInPeriod = 12;
constexpr std::size_t kMostStepsInPeriod = 48;

constexpr double kSameSourceVoltsRatio = 0.1;
constexpr std::size_t kMostSupplySources = 5;
constexpr double kSourceInUseSeconds = 7 * 86400;

// The reference spans all but this share of the first periods at each end.
constexpr double kOutlyingPeriodsShare = 1.0 / 6;

// Keeps the saved text short.
double to_four_decimals(double value) {
  return std::round(value * 1e4) / 1e4;
}

void sort_three(std::array<double, 3>& values) {
  const double low = std::min(values[0], values[1]);
  const double high = std::max(values[0], values[1]);
  values = {std::min(low, values[2]), std::max(low, std::min(high, values[2])), std::max(high, values[2])};
}

// The least resistance that counts as worn.
double worn_ohms(double sound_ohms) {
  return std::max(sound_ohms * kWornSupplyFactor, sound_ohms + kWornSupplyRiseOhms);
}

struct PeriodOhms {
  double low = 0;
  double middle = 0;
  double high = 0;
};

// The quartiles leave out the steps that another load on the supply disturbed. Rounding to the voltage's step repeats
// at the same currents, so it does not average out.
PeriodOhms period_ohms(const SupplyTrend::Source& source) {
  const double rounding_ohms = kInputVoltStep / ranked_value(source.step_amperes, 0.5);
  return {to_four_decimals(ranked_value(source.step_ohms, 0.25) - rounding_ohms), ranked_value(source.step_ohms, 0.5),
          to_four_decimals(ranked_value(source.step_ohms, 0.75) + rounding_ohms)};
}

LastingChange::Comparison compare_supply_ohms(const SupplyTrend::Source& source, const PeriodOhms& now) {
  const double lowest = ranked_value(source.low_ohms, kOutlyingPeriodsShare);
  const double highest = ranked_value(source.high_ohms, 1 - kOutlyingPeriodsShare);
  if (now.low > worn_ohms(highest)) return LastingChange::kWorse;
  if (now.middle > (highest + worn_ohms(highest)) / 2) return LastingChange::kUnclear;
  return worn_ohms(now.high) < lowest ? LastingChange::kBetter : LastingChange::kNormal;
}

void end_supply_period(SupplyTrend::Source& source) {
  const PeriodOhms now = period_ohms(source);
  source.step_ohms.clear();
  source.step_amperes.clear();
  if (source.middle_ohms.size() < kWearLearningPeriods) {
    source.low_ohms.push_back(now.low);
    source.middle_ohms.push_back(now.middle);
    source.high_ohms.push_back(now.high);
    return;
  }
  source.change.add(compare_supply_ohms(source, now), now.middle);
  if (source.change.improved()) source = {.volts = source.volts, .used_at_seconds = source.used_at_seconds};
}

}  // namespace

void SupplyTrend::add(double volts, double amperes, double seconds) {
  if (!possible_volts(volts) || !std::isfinite(amperes) || amperes <= 0 || !freeze_.is_live(volts, seconds)) {
    filled_ = 0;
    last_block_.reset();
    return;
  }
  state.seconds += seconds;
  slot_.seconds += seconds;
  volts_[filled_] = volts;
  amperes_[filled_] = amperes;
  if (++filled_ < kBlockSamples) return;
  end_block();
  filled_ = 0;
  if (slot_.seconds >= kStepSlotSeconds) end_slot();
}

// A step is between the medians of two blocks, which one wrong reading does not move.
void SupplyTrend::end_block() {
  sort_three(volts_);
  sort_three(amperes_);
  ++slot_.blocks;
  slot_.jitter_amperes += std::min(amperes_[1] - amperes_[0], amperes_[2] - amperes_[1]);
  const Point now{volts_[1], amperes_[1]};
  const auto before = std::exchange(last_block_, now);
  if (!before || std::abs(now.amperes - before->amperes) <= slot_.heavy.amperes - slot_.light.amperes) return;
  const bool rose = now.amperes > before->amperes;
  slot_.light = rose ? *before : now;
  slot_.heavy = rose ? now : *before;
}

void SupplyTrend::end_slot() {
  const Slot slot = std::exchange(slot_, {});
  const double amperes = slot.heavy.amperes - slot.light.amperes;
  if (amperes < std::max(kLeastStepAmperes, kLeastStepOverJitter * slot.jitter_amperes / slot.blocks)) return;
  const double ohms = (slot.light.volts - slot.heavy.volts) / amperes;
  // A fault lowers the voltage under load too, which must not pass for another supply.
  const double unloaded_volts = slot.light.volts + ohms * slot.light.amperes;
  if (!possible_volts(unloaded_volts)) return;
  Source& source = source_at(unloaded_volts);
  source.used_at_seconds = state.seconds;
  if (source.step_ohms.empty()) source.period_start_seconds = state.seconds - slot.seconds;
  source.step_ohms.push_back(to_four_decimals(ohms));
  source.step_amperes.push_back(to_four_decimals(amperes));
  const bool long_enough = state.seconds - source.period_start_seconds >= kWearPeriodSeconds;
  const std::size_t steps = source.step_ohms.size();
  if (steps >= (long_enough ? kLeastStepsInPeriod : kMostStepsInPeriod)) end_supply_period(source);
}

SupplyTrend::Source& SupplyTrend::source_at(double volts) {
  auto& sources = state.sources;
  const auto distance = [&](const Source& source) { return std::abs(volts / source.volts - 1); };
  const auto nearest = std::ranges::min_element(sources, {}, distance);
  if (nearest != sources.end() && distance(*nearest) <= kSameSourceVoltsRatio) return *nearest;
  if (sources.size() == kMostSupplySources) {
    sources.erase(std::ranges::min_element(sources, {}, [](const Source& source) {
      return std::pair(source.middle_ohms.size(), source.used_at_seconds);
    }));
  }
  return sources.emplace_back(Source{.volts = to_four_decimals(volts)});
}

// A supply that was replaced by one of another voltage is no longer a finding.
bool SupplyTrend::worn_and_in_use(const Source& source) const {
  return source.change.worn && std::ranges::none_of(state.sources, [&](const Source& other) {
           return !other.middle_ohms.empty() && other.used_at_seconds - source.used_at_seconds > kSourceInUseSeconds;
         });
}

bool SupplyTrend::worn() const {
  return std::ranges::any_of(state.sources, [&](const Source& source) { return worn_and_in_use(source); });
}

// Of a worn source if one is in use, or else of the one that was used last.
std::optional<SupplyWear> SupplyTrend::finding() const {
  const auto found = std::ranges::max_element(state.sources, {}, [&](const Source& source) {
    return std::tuple(worn_and_in_use(source), !source.change.figures.empty(), source.used_at_seconds);
  });
  if (found == state.sources.end() || found->change.figures.empty()) return std::nullopt;
  return SupplyWear{found->volts, ranked_value(found->middle_ohms, 0.5), found->change.median_figure(), worn()};
}

bool SupplyTrend::State::valid() const {
  return sources.size() <= kMostSupplySources && std::ranges::all_of(sources, [](const Source& source) {
           const std::size_t periods = source.middle_ohms.size();
           return possible_volts(source.volts) && source.change.valid() &&
                  source.step_ohms.size() == source.step_amperes.size() && source.low_ohms.size() == periods &&
                  source.high_ohms.size() == periods && (periods > 0 || source.change.figures.empty());
         });
}

}  // namespace jetwatt

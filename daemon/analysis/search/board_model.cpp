#include "daemon/analysis/search/board_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace jetwatt::clock_search {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;

// A term is a product of powers of the clocks and the rate, each as a share of its highest.
struct Term {
  double usual_coefficient;
  double cpu = 0;
  double gpu = 0;
  double emc = 0;
  double rate = 0;
};

// An item waits for each of the three clocks, and for something that none of them speeds up. The CPU is first, since it
// can run ahead of the others.
constexpr Term kTimeTerms[] = {{0.3, -1, 0, 0}, {0.5, 0, -1, 0}, {0.25, 0, 0, -1}, {0.15}};

// The board draws some power at rest, more with each clock, and much more at the steps that raise the voltage. Each
// item then costs energy, which rises with the voltage too.
constexpr Term kPowerTerms[] = {
    {0.2},           {0.02, 1, 0, 0},    {0.03, 3, 0, 0},    {0.02, 0, 1, 0},    {0.03, 0, 4, 0},    {0.04, 0, 0, 1},
    {0.04, 0, 0, 4}, {0.15, 0, 0, 0, 1}, {0.03, 2, 0, 0, 1}, {0.06, 0, 2, 0, 1}, {0.06, 0, 4, 0, 1}, {0.02, 0, 0, 2, 1},
};

// How well the pace itself is known.
constexpr double kPaceDeviationRatio = 0.001;
// If an untried setting is 10 % faster than expected, it draws about 3 % more.
constexpr double kWattsPerRate = 0.3;
// Until a setting has lost the pace, the one with the lowest clocks is assumed to be able to do about this much more.
constexpr double kAssumedReserveRatio = 0.5;
// The dependence on a clock is the slope over this change of it.
constexpr double kSlopeStepRatio = 0.01;

Formula formula_of(std::span<const Term> terms, bool overlaps) {
  Formula formula{.overlaps = overlaps};
  for (const Term& term : terms) formula.usual_log_coefficients.push_back(std::log(term.usual_coefficient));
  return formula;
}

Inputs inputs_of(std::span<const Term> terms, const ArrayXXd& clocks, const ArrayXd& log_rates) {
  const ArrayXXd logs = clocks.log();
  ArrayXXd log_terms(clocks.rows(), std::ssize(terms));
  for (Index i = 0; i < log_terms.cols(); ++i) {
    const Term& term = terms[i];
    log_terms.col(i) = term.cpu * logs.col(0) + term.gpu * logs.col(1) + term.emc * logs.col(2) + term.rate * log_rates;
  }
  return {clocks, log_terms.exp(), log_terms};
}

// Everything but the inputs.
Readings readings_of(const std::vector<Setting>& settings, double SettingFigures::*mean, double Setting::*doubt) {
  const auto count = std::ssize(settings);
  Readings readings{.log_means = ArrayXd(count), .trials = ArrayXd(count), .doubt = ArrayXd(count)};
  for (Index i = 0; i < count; ++i) {
    readings.log_means[i] = std::log(settings[i].*mean);
    readings.trials[i] = settings[i].trials;
    readings.doubt[i] = settings[i].*doubt;
  }
  return readings;
}

// A setting that ties with the pace either keeps it or is a little too slow. Its own trials, and what the model says
// it could do without the pace, give the chance of each.
Estimate rate_at_pace(const Setting& setting, const Estimate& unpaced, double log_pace, double noise_ratio) {
  const double error = noise_ratio / std::sqrt(setting.trials);
  const double shortfall = log_pace - std::log(setting.per_second);
  const double reserve = std::max((unpaced.log_mean - log_pace) / unpaced.deviation, 0.0);
  const double keeps = normal_share_below(reserve) * normal_density(std::max(shortfall, 0.0) / error) / error;
  const double slow = normal_share_below(shortfall / error) * normal_density(reserve) / unpaced.deviation;
  const double chance_of_slow = slow / (keeps + slow + std::numeric_limits<double>::min());
  const double loss = std::max(shortfall, error);
  const double variance = chance_of_slow * (error * error + (1 - chance_of_slow) * loss * loss);
  return {log_pace - chance_of_slow * loss, std::sqrt(variance + kPaceDeviationRatio * kPaceDeviationRatio)};
}

}  // namespace

BoardModel::BoardModel(const ClockSteps& steps, const Measured& measured)
    : measured_(measured),
      top_(caps_near(steps, 1)),
      least_log_seconds_(measured.pace ? -std::log(measured.pace->per_second) : std::numeric_limits<double>::lowest()),
      time_(formula_of(kTimeTerms, true), time_readings()),
      top_log_seconds_(std::max(time_.at(time_inputs({top_})).log_means[0], least_log_seconds_)),
      power_(formula_of(kPowerTerms, false), power_readings()) {}

ArrayXXd BoardModel::shares_of(const std::vector<ClockCaps>& settings) const {
  ArrayXXd shares = ArrayXXd::Ones(std::ssize(settings), std::ssize(kClockTypes));
  for (Index column = 0; column < shares.cols(); ++column) {
    const auto cap = kClockTypes[column].cap;
    const double top_hertz = (top_.*cap).value_or(0);
    for (Index row = 0; row < shares.rows(); ++row) {
      const double hertz = (settings[row].*cap).value_or(0);
      if (hertz > 0 && top_hertz > 0) shares(row, column) = hertz / top_hertz;
    }
  }
  return shares;
}

Inputs BoardModel::time_inputs(const std::vector<ClockCaps>& settings) const {
  return inputs_of(kTimeTerms, shares_of(settings), ArrayXd::Zero(std::ssize(settings)));
}

Inputs BoardModel::power_inputs(const std::vector<ClockCaps>& settings, const ArrayXd& log_seconds) const {
  return inputs_of(kPowerTerms, shares_of(settings), top_log_seconds_ - log_seconds.max(least_log_seconds_));
}

// A setting at the pace only shows that its items take no longer than the pace allows.
Readings BoardModel::time_readings() const {
  std::vector<Setting> free_running;
  std::vector<Setting> paced;
  Scatter scatter = measured_.rate_scatter;
  for (const Setting& setting : measured_.settings) {
    if (setting.ordinary()) (setting.at_pace ? paced : free_running).push_back(setting);
    if (!setting.at_pace) continue;
    scatter.squares += setting.trials * std::pow(std::log(setting.per_second) + least_log_seconds_, 2);
    if (paced.size() > 1) ++scatter.degrees;
  }
  if (free_running.empty()) {
    const ArrayXd products = shares_of({paced.begin(), paced.end()}).rowwise().prod();
    Index lowest = 0;
    products.minCoeff(&lowest);
    free_running.push_back(paced[lowest]);
    free_running.back().per_second *= 1 + kAssumedReserveRatio;
    free_running.back().rate_doubt = kAssumedReserveRatio * kAssumedReserveRatio / 4;
  }
  Readings readings = readings_of(free_running, &Setting::per_second, &Setting::rate_doubt);
  readings.log_means *= -1;
  readings.inputs = time_inputs({free_running.begin(), free_running.end()});
  readings.scatter = scatter;
  readings.bounded = time_inputs({paced.begin(), paced.end()});
  readings.log_bound = least_log_seconds_;
  return readings;
}

Readings BoardModel::power_readings() const {
  std::vector<Setting> settings = measured_.settings;
  std::erase_if(settings, [](const Setting& setting) { return !setting.ordinary(); });
  const std::vector<ClockCaps> caps(settings.begin(), settings.end());
  Readings readings = readings_of(settings, &Setting::watts, &Setting::watts_doubt);
  readings.inputs = power_inputs(caps, time_.at(time_inputs(caps)).log_means);
  readings.scatter = measured_.watts_scatter;
  return readings;
}

std::vector<Prediction> BoardModel::predict(const std::vector<ClockCaps>& settings) const {
  const Estimates seconds = time_.at(time_inputs(settings));
  const Estimates watts = power_.at(power_inputs(settings, seconds.log_means));
  std::vector<Prediction> predictions;
  predictions.reserve(settings.size());
  for (Index i = 0; i < std::ssize(settings); ++i) {
    Prediction prediction{
        settings[i], {watts.log_means[i], watts.deviations[i]}, {-seconds.log_means[i], seconds.deviations[i]}};
    if (seconds.log_means[i] > least_log_seconds_) {
      prediction.watts.deviation = std::hypot(watts.deviations[i], kWattsPerRate * seconds.deviations[i]);
    }
    for (const Setting& setting : measured_.settings) {
      if (setting.pinned || settings[i] != setting) continue;
      prediction.setting = &setting;
      prediction.watts.deviation = watts.deviations[i];
      if (setting.at_pace) {
        prediction.rate = rate_at_pace(setting, prediction.rate, -least_log_seconds_, rate_noise_ratio());
      }
    }
    predictions.push_back(prediction);
  }
  return predictions;
}

ClockShares BoardModel::dependence_at(const ClockCaps& caps) const {
  // Only the settings that lost the pace show what the program depends on.
  const auto lost_pace = [](const Setting& setting) { return setting.ordinary() && !setting.at_pace; };
  const bool flat = measured_.pace && measured_.pace->certain && std::ranges::none_of(measured_.settings, lost_pace);
  ClockShares shares;
  for (const ClockType& clock : kClockTypes) {
    const auto differs = [&](const Setting& other) { return other.ordinary() && other.*clock.cap != caps.*clock.cap; };
    if (std::ranges::none_of(measured_.settings, differs)) continue;
    ClockCaps raised = caps;
    raised.*clock.cap = (caps.*clock.cap).value_or(0) * std::exp(kSlopeStepRatio);
    const ArrayXd log_seconds = time_.log_shape_at(time_inputs({caps, raised}));
    shares.*clock.share = flat ? 0 : (log_seconds[0] - log_seconds[1]) / kSlopeStepRatio;
  }
  return shares;
}

}  // namespace jetwatt::clock_search

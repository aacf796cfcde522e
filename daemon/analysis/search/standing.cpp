#include "daemon/analysis/search/standing.hpp"

#include <algorithm>
#include <cmath>

namespace jetwatt::clock_search {
namespace {

// A setting is safe if the model puts it this many standard deviations inside each limit, and more of them short of
// breaking it by a noticeable share. The mean of its own trials must be this many standard errors inside too.
constexpr double kSafeDeviations = 2;
constexpr double kNoticeableRatio = 0.01;
constexpr double kDeviationsFromNoticeable = 3;
constexpr double kSafeStandardErrors = 1;

// When the rate is to be the highest, 10 % less power is worth 0.3 % of it. That decides between settings that tie.
constexpr double kWeightOfPower = 0.03;
// Once the pace is kept within the budget, only the power is left to improve, and it counts for more.
constexpr double kWeightOfPowerAtPace = 0.15;
constexpr double kClearBudgetRatio = 0.02;
// A program that keeps its pace may be this far under the goal, as a camera's 29.97 frames a second are under 30.
// The margin for being safe takes up part of this, so a pace more than about 0.5 % under the goal does not pass.
constexpr double kPaceAllowanceRatio = 0.007;
// A pace this far above the goal can be told from it, and needs no allowance.
constexpr double kClearPaceRatio = 0.01;

// Whether the program is paced, and keeps its pace within the budget. Only the power is then left to improve.
bool pace_is_reached(const Search& search, const Measured& measured) {
  if (!measured.pace || !measured.pace->certain) return false;
  return std::ranges::any_of(measured.settings, [&](const Setting& setting) {
    return setting.at_pace && setting.watts * (1 + kClearBudgetRatio) <= search.goal.budget_watts.value_or(HUGE_VAL);
  });
}

// The rate that a setting has to keep. It is a little under the goal if that is the program's pace, but a measured
// setting gets this allowance only once another has tied with it.
double least_per_second(double goal, const std::optional<Pace>& pace, const Setting* setting) {
  if (!pace || pace->per_second > goal * (1 + kClearPaceRatio)) return goal;
  if (setting && (!setting->at_pace || pace->slack_clocks == 0)) return goal;
  return goal * (1 - kPaceAllowanceRatio);
}

}  // namespace

double safe_margin(double deviation) {
  return std::max(kSafeDeviations * deviation, kDeviationsFromNoticeable * deviation - kNoticeableRatio);
}

double Margin::needed(int trials) const {
  return by_allowance ? 0 : kSafeStandardErrors * std::sqrt(noise_ratio * noise_ratio / trials + doubt);
}

double Standing::measured_margin() const {
  double least = HUGE_VAL;
  for (const auto& margin : margins) {
    if (margin) least = std::min(least, margin->measured);
  }
  return least;
}

double Standing::sureness() const {
  double least = HUGE_VAL;
  for (const auto& margin : margins) {
    if (margin) least = std::min(least, margin->estimate.log_mean / margin->estimate.deviation);
  }
  return least;
}

bool Standing::safe() const {
  return trials() > 0 && std::ranges::all_of(margins, [&](const std::optional<Margin>& margin) {
           return !margin || (margin->estimate.log_mean >= safe_margin(margin->estimate.deviation) &&
                              margin->measured >= margin->needed(trials()));
         });
}

std::vector<Standing> standings_of(const Search& search, const Measured& measured, const BoardModel& model,
                                   const std::vector<ClockCaps>& settings) {
  const auto& budget_watts = search.goal.budget_watts;
  const double log_pace = measured.pace ? std::log(measured.pace->per_second) : HUGE_VAL;
  const double weight_of_power = pace_is_reached(search, measured) ? kWeightOfPowerAtPace : kWeightOfPower;
  std::vector<Standing> standings;
  standings.reserve(settings.size());
  for (const Prediction& prediction : model.predict(settings)) {
    Standing standing{prediction};
    const auto& [caps, watts, rate, setting] = prediction;
    if (budget_watts) {
      standing.margins[0] = {{std::log(*budget_watts) - watts.log_mean, watts.deviation},
                             setting ? std::log(*budget_watts / setting->watts) : 0,
                             model.watts_noise_ratio(),
                             setting ? setting->watts_doubt : 0};
    }
    if (search.goal.per_second) {
      const double per_second = least_per_second(*search.goal.per_second, measured.pace, setting);
      standing.margins[1] = {{rate.log_mean - std::log(per_second), rate.deviation},
                             setting ? std::log(setting->per_second / per_second) : 0,
                             model.rate_noise_ratio(),
                             setting ? setting->rate_doubt : 0,
                             per_second < *search.goal.per_second};
      standing.merit = {-watts.log_mean, watts.deviation};
      standing.merit_noise_ratio = model.watts_noise_ratio();
    } else {
      // The pace cuts off the upper part of the range that the rate may lie in.
      const double high = std::min(rate.log_mean + rate.deviation, log_pace);
      const double low = std::min(rate.log_mean - rate.deviation, log_pace);
      standing.merit = {(high + low) / 2 - weight_of_power * watts.log_mean,
                        std::hypot((high - low) / 2, weight_of_power * watts.deviation)};
      standing.merit_noise_ratio = model.rate_noise_ratio();
    }
    standings.push_back(standing);
  }
  return standings;
}

std::vector<Standing> contenders_of(const Search& search, const Measured& measured, const BoardModel& model) {
  std::vector<ClockCaps> caps;
  for (const Setting& setting : measured.settings) {
    if (setting.ordinary() && among_steps(setting, search.steps)) caps.push_back(setting);
  }
  if (caps.empty()) return {};
  return standings_of(search, measured, model, caps);
}

const Standing* best_of(const std::vector<Standing>& standings, bool (Standing::*test)() const) {
  const Standing* best = nullptr;
  for (const Standing& standing : standings) {
    if ((standing.*test)() && (!best || standing.merit.log_mean > best->merit.log_mean)) best = &standing;
  }
  return best;
}

}  // namespace jetwatt::clock_search

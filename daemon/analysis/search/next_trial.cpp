#include <algorithm>
#include <cmath>

#include "daemon/analysis/search/search.hpp"
#include "daemon/analysis/search/standing.hpp"

namespace jetwatt {
namespace clock_search {
namespace {

// Under a budget, each clock starts at this share of its highest step.
constexpr double kStartShare = 0.3;
// A trial is expected to draw at most this many times the budget.
constexpr double kMostTimesBudget = 1.1;
// It draws at most this many times the budget even if the model is too low by this many standard deviations.
constexpr double kWorstTimesBudget = 1.3;
constexpr double kCautionDeviations = 1.5;
// Pinned clocks may draw this many times the power of dynamic ones under a paced program.
constexpr double kPinnedTimesPower = 2;
// While every trial has throttled, the clocks fall to this share of the last.
constexpr double kRetreatShare = 0.6;
// The throttle may cut the power to under the board's limit, so that can be this far above any power seen so far.
constexpr double kThrottleReachRatio = 0.1;

// The last trials, this share of them, are for confirming the answer. Those before explore.
constexpr double kConfirmingShare = 0.4;
constexpr int kMostExploringTrials = 2;
constexpr double kExploringTimesDeviation = 1.7;
// With this chance the model is far more wrong about an untried setting, so a great gain is worth a trial.
constexpr double kSurpriseChance = 0.15;
constexpr double kSurpriseTimesDeviation = 3;
constexpr int kMostPlannedRepeats = 8;
constexpr double kLikelyChance = 0.5;
constexpr double kReliableChance = 0.9;
// It takes about this many trials to see that a setting will not be confirmed.
constexpr int kTrialsToFail = 4;
// The losses of merit from having to confirm another setting after that, and from ending with none confirmed.
constexpr double kFallbackLossRatio = 0.01;
constexpr double kUnconfirmedLoss = 1;
// A trial that is expected to gain less is not made.
constexpr double kLeastGainRatio = 0.002;
// Trials that are left over go to the answer, until it is this many standard deviations inside the limits.
constexpr double kSettledDeviations = 3.5;
// If nothing fits, a trial must promise to come this much nearer, with this chance of not throttling.
constexpr double kLeastApproachRatio = 0.02;
constexpr double kLeastApproachChance = 0.2;
// Neighbouring settings can differ by this much for no visible reason, so such a miss is checked on this many.
constexpr double kNarrowMissRatio = 0.25;
constexpr std::size_t kLeastSettingsAfterMiss = 5;

// With more settings than this, each clock is scanned in about this many strides.
constexpr std::size_t kMostSettingsScanned = 3000;
constexpr int kCoarseSteps = 7;

// How much of an estimate's deviation this many trials would resolve.
double resolved_deviation(double deviation, double noise_ratio, int trials) {
  return deviation * deviation / std::sqrt(deviation * deviation + noise_ratio * noise_ratio / trials);
}

// The chance that the setting is inside the limits by enough after `more` trials of it.
double chance_of_safe(const Standing& standing, int more) {
  double chance = 1;
  for (const auto& margin : standing.margins) {
    if (!margin) continue;
    const auto [mean, deviation] = margin->estimate;
    const double noise = margin->noise_ratio;
    const double resolved = resolved_deviation(deviation, noise, more);
    const double remaining = resolved * noise / std::sqrt(more) / deviation;
    const double by_model = (mean - safe_margin(remaining)) / resolved;
    const int trials = standing.trials() + more;
    const double needed_sum = margin->needed(trials) * trials;
    const double by_trials = (standing.trials() * margin->measured + more * mean - needed_sum) /
                             std::sqrt(more * more * deviation * deviation + more * noise * noise);
    chance *= normal_share_below(std::min(by_model, by_trials));
  }
  return chance;
}

double expected_gain(const Standing& standing, double merit_to_beat, int more) {
  const double deviation = resolved_deviation(standing.merit.deviation, standing.merit_noise_ratio, more);
  const double lead = (standing.merit.log_mean - merit_to_beat) / deviation;
  return deviation * (lead * normal_share_below(lead) + normal_density(lead));
}

// Every setting. Of very many, only some that are evenly spread, and all that are near `centre`.
std::vector<ClockCaps> settings_to_scan(const ClockSteps& steps, const ClockCaps& centre) {
  std::size_t count = 1;
  for (const ClockType& clock : kClockTypes) count *= std::max<std::size_t>((steps.*clock.steps).size(), 1);
  std::vector<ClockCaps> settings(1);
  for (const ClockType& clock : kClockTypes) {
    const std::vector<double>& hertz = steps.*clock.steps;
    if (hertz.empty()) continue;
    const auto last = std::ssize(hertz) - 1;
    const auto stride = count > kMostSettingsScanned ? last / kCoarseSteps + 1 : 1;
    const auto middle = std::ranges::lower_bound(hertz, (centre.*clock.cap).value_or(0)) - hertz.begin();
    std::vector<ClockCaps> longer;
    for (std::ptrdiff_t i = 0; i <= last; ++i) {
      if (i % stride != 0 && i != last && std::abs(i - middle) >= stride) continue;
      for (ClockCaps caps : settings) {
        caps.*clock.cap = hertz[i];
        longer.push_back(caps);
      }
    }
    settings = std::move(longer);
  }
  return settings;
}

// The board's own power limit lies between the most that it has carried and the least at which it has throttled.
class ThrottleLimit {
 public:
  ThrottleLimit(const Measured& measured, const BoardModel& model) : measured_(measured) {
    const auto predictions = model.predict({measured.settings.begin(), measured.settings.end()});
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      if (measured.settings[i].ordinary()) low_ = std::max(low_, predictions[i].watts.log_mean);
    }
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      const Setting& setting = measured.settings[i];
      if (!setting.throttled || setting.pinned) continue;
      high_ = std::min(
          {high_, predictions[i].watts.log_mean, std::max(std::log(setting.watts), low_) + kThrottleReachRatio});
    }
  }

  bool met() const { return std::isfinite(high_); }

  double chance_of_no_throttle(const Prediction& prediction) const {
    if (!met()) return 1;
    if (prediction.setting) return prediction.setting->throttled ? 0 : 1;
    for (const Setting& setting : measured_.settings) {
      if (setting.throttled && !setting.pinned && at_most(setting, prediction.caps)) return 0;
    }
    const double deviation = std::hypot((high_ - low_) / 3, prediction.watts.deviation);
    return normal_share_below(((low_ + high_) / 2 - prediction.watts.log_mean) / deviation);
  }

 private:
  const Measured& measured_;
  double low_ = -HUGE_VAL;
  double high_ = HUGE_VAL;
};

bool within_caution(const Search& search, const Estimate& watts, double times = 1) {
  const double times_budget = times * std::exp(watts.log_mean) / search.goal.budget_watts.value_or(HUGE_VAL);
  return times_budget <= kMostTimesBudget &&
         times_budget * std::exp(kCautionDeviations * watts.deviation) <= kWorstTimesBudget;
}

// The trial to make while there is nothing to fit a model to.
std::optional<NextTrial> opening_trial(const Search& search, const Measured& measured) {
  double share = search.goal.budget_watts ? kStartShare : 1;
  for (std::size_t i = 0; i < kMostClockSteps; ++i, share *= kRetreatShare) {
    const ClockCaps caps = caps_near(search.steps, share);
    const auto rules_out = [&](const Setting& tried) {
      return tried.throttled && !tried.pinned && at_most(tried, caps);
    };
    if (std::ranges::none_of(measured.settings, rules_out)) return NextTrial{caps};
  }
  return std::nullopt;
}

bool original_is_due(const Search& search, const std::vector<Trial>& trials, const Measured& measured,
                     const BoardModel& model) {
  const auto is_original = [&](const Trial& trial) {
    return trial.original || (!search.original_pinned && search.original == trial);
  };
  if (std::ranges::any_of(trials, is_original)) return false;
  const double times = search.original_pinned && measured.pace ? kPinnedTimesPower : 1;
  return within_caution(search, model.predict({search.original}).front().watts, times);
}

Standing with_wider_margins(Standing standing, double times) {
  for (auto& margin : standing.margins) {
    if (margin) margin->estimate.deviation *= times;
  }
  return standing;
}

struct Option {
  Standing standing;
  double chance_of_no_throttle;
  bool may_surprise = false;

  // The chance that it is confirmed after `more` trials.
  double chance(int more) const {
    if (more < 1 || standing.trials() + more < kLeastConfirmingTrials) return 0;
    const int repeats = std::min(more, kMostPlannedRepeats);
    const double usual = chance_of_safe(standing, repeats);
    if (!may_surprise) return chance_of_no_throttle * usual;
    const double if_surprised = chance_of_safe(with_wider_margins(standing, kSurpriseTimesDeviation), repeats);
    return chance_of_no_throttle * ((1 - kSurpriseChance) * usual + kSurpriseChance * if_surprised);
  }
};

// The most merit among the options that `more` trials would confirm with this chance, and at least `merit`.
double merit_in_reach(const std::vector<Option>& options, double merit, int more, double chance, int least_trials) {
  for (const Option& option : options) {
    const Standing& standing = option.standing;
    if (standing.trials() >= least_trials && standing.merit.log_mean > merit && option.chance(more) > chance) {
      merit = standing.merit.log_mean;
    }
  }
  return merit;
}

// The setting with the highest product of its gain over `merit_to_beat` and its chance of being confirmed.
std::optional<NextTrial> most_promising(const std::vector<Option>& options, double merit_to_beat, int left) {
  std::optional<NextTrial> best;
  double most = kLeastGainRatio;
  for (const Option& option : options) {
    if (option.standing.confirmed()) continue;
    const double gain = std::isfinite(merit_to_beat)
                            ? expected_gain(option.standing, merit_to_beat, std::min(left, kMostPlannedRepeats))
                            : 1;
    if (gain <= most) continue;
    const double score = gain * option.chance(left);
    if (score <= most) continue;
    most = score;
    best = {option.standing.caps};
  }
  return best;
}

// Looks for a better setting than the best that is likely to be confirmed. A real board has steps in its power that
// the model cannot foresee, so untried settings get the benefit of more doubt.
std::optional<NextTrial> explore(std::vector<Option> options, double confirmed_merit, int left) {
  const double merit_to_beat = merit_in_reach(options, confirmed_merit, left, kLikelyChance, 1);
  if (!std::isfinite(merit_to_beat)) return std::nullopt;
  std::erase_if(options, [](const Option& option) { return option.standing.trials() >= kMostExploringTrials; });
  for (Option& option : options) {
    if (option.standing.trials() > 0) continue;
    option.standing.merit.deviation *= kExploringTimesDeviation;
    option.standing = with_wider_margins(option.standing, kExploringTimesDeviation);
    option.may_surprise = true;
  }
  return most_promising(options, merit_to_beat, left);
}

// Works towards a confirmed answer. The fewer trials are left to fall back on another, the surer it must be.
std::optional<NextTrial> confirm(const std::vector<Option>& options, double confirmed_merit, int left) {
  const double fallback = merit_in_reach(options, confirmed_merit, left - kTrialsToFail, kReliableChance, 0);
  double merit_to_beat = std::max(confirmed_merit, fallback - kFallbackLossRatio);
  if (!std::isfinite(merit_to_beat)) {
    merit_to_beat = merit_in_reach(options, -HUGE_VAL, left, kLikelyChance, 0) - kUnconfirmedLoss;
  }
  return most_promising(options, merit_to_beat, left);
}

double expected_margin(const Standing& standing) {
  double least = HUGE_VAL;
  for (const auto& margin : standing.margins) {
    if (margin) least = std::min(least, margin->estimate.log_mean);
  }
  return least;
}

// When nothing seems to fit, measures the setting that misses the limits least. It does so twice, since one trial may
// be an outlier. After a narrow miss, it also tries the next nearest.
std::optional<NextTrial> approach(const std::vector<Option>& options, bool early) {
  const Standing* nearest = nullptr;
  const Standing* untried = nullptr;
  const auto nearness = [](const Standing* standing) {
    if (!standing) return -HUGE_VAL;
    return expected_margin(*standing) + (standing->trials() > 0 ? kLeastApproachRatio : 0);
  };
  for (const Option& option : options) {
    const Standing& standing = option.standing;
    if (option.chance_of_no_throttle < kLeastApproachChance) continue;
    if (nearness(&standing) > nearness(nearest)) nearest = &standing;
    if (standing.trials() == 0 && nearness(&standing) > nearness(untried)) untried = &standing;
  }
  if (early && nearness(untried) > -kNarrowMissRatio) return NextTrial{untried->caps};
  if (nearest && nearest->trials() < kLeastConfirmingTrials) return NextTrial{nearest->caps};
  return std::nullopt;
}

std::optional<NextTrial> choose(const Search& search, const std::vector<Trial>& trials) {
  const int left = search.most_trials - static_cast<int>(trials.size());
  if (left <= 0) return std::nullopt;
  if (trials.empty() && !search.goal.budget_watts) return NextTrial{search.original, true};
  const Measured measured = measured_of(search, trials);
  if (std::ranges::none_of(measured.settings, &Setting::ordinary)) return opening_trial(search, measured);

  const BoardModel model(search.steps, measured);
  const std::vector<Standing> contenders = contenders_of(search, measured, model);
  const Standing* confirmed = best_of(contenders, &Standing::confirmed);
  const Standing* safe = best_of(contenders, &Standing::safe);
  const auto repeat = safe == confirmed ? std::nullopt : std::optional(NextTrial{safe->caps});
  const ThrottleLimit limit(measured, model);
  if (!search.goal.budget_watts && !search.goal.per_second && !limit.met()) {
    const ClockCaps top = caps_near(search.steps, 1);
    return std::ranges::count(contenders, top, &Standing::caps) == 0 ? NextTrial{top} : repeat;
  }
  if (left > kLeastConfirmingTrials && original_is_due(search, trials, measured, model)) {
    return NextTrial{search.original, true};
  }

  std::vector<ClockCaps> scanned = settings_to_scan(search.steps, safe ? safe->caps : trials.back());
  for (const Standing& contender : contenders) scanned.push_back(contender.caps);
  std::vector<Option> options;
  options.reserve(scanned.size());
  for (const Standing& standing : standings_of(search, measured, model, scanned)) {
    options.push_back({standing, limit.chance_of_no_throttle(standing)});
  }
  // Above the budget, the only trials are those that look for less power than any so far.
  const double least_watts = std::ranges::min(measured.settings, {}, &Setting::watts).watts;
  std::erase_if(options, [&](const Option& option) {
    const Estimate& watts = option.standing.watts;
    return !within_caution(search, watts) && std::exp(watts.log_mean) > kMostTimesBudget * least_watts;
  });
  const auto nearest = approach(options, measured.settings.size() < kLeastSettingsAfterMiss);
  std::erase_if(options, [&](const Option& option) { return !within_caution(search, option.standing.watts); });

  const double confirmed_merit = confirmed ? confirmed->merit.log_mean : -HUGE_VAL;
  if (left > kConfirmingShare * search.most_trials) {
    if (const auto next = explore(options, confirmed_merit, left)) return next;
  }
  if (const auto next = confirm(options, confirmed_merit, left)) return next;
  if (!safe) return nearest;
  return safe->sureness() < kSettledDeviations ? NextTrial{safe->caps} : repeat;
}

}  // namespace
}  // namespace clock_search

std::optional<NextTrial> next_trial(const Search& search, const std::vector<Trial>& trials) {
  return clock_search::choose(search, trials);
}

}  // namespace jetwatt

#include <algorithm>
#include <cmath>
#include <numbers>

#include "daemon/analysis/search/search.hpp"
#include "daemon/analysis/search/standing.hpp"

namespace jetwatt {
namespace clock_search {
namespace {

// Under a budget, each clock starts at this share of its highest step.
constexpr double kStartShare = 0.3;
// A trial must be at most this many times the budget, by this many standard deviations of the model.
constexpr double kMostTimesBudget = 1.1;
constexpr double kCautionDeviations = 1;
// Pinned clocks may draw this many times the power of dynamic ones under a paced program.
constexpr double kPinnedTimesPower = 2;
// While every trial has throttled, the clocks fall to this share of the last.
constexpr double kRetreatShare = 0.6;
// A throttled trial's power is about the board's limit. The limit may still be this far above any power seen so far.
constexpr double kThrottleReachRatio = 0.1;

// The share of the trials that is kept for confirming the answer.
constexpr double kConfirmingShare = 0.4;
constexpr int kMostPlannedRepeats = 6;
// A setting that is this likely to be confirmed can be counted on.
constexpr double kReliableChance = 0.9;
// What it costs to end without a confirmed answer, as a share of the merit.
constexpr double kUnconfirmedLossRatio = 0.3;
// A trial that is expected to gain less is not made.
constexpr double kLeastGainRatio = 0.0005;
// If nothing fits, a trial must promise to come this much nearer.
constexpr double kLeastApproachRatio = 0.02;
constexpr int kCoarseSteps = 8;
constexpr int kTrialsToFail = 2;
constexpr double kExploreChance = 0.5;
constexpr double kFallbackLoss = 0.01;
constexpr std::size_t kMostSettingsScanned = 3000;

double normal_share_below(double deviations) {
  return std::erfc(-deviations / std::numbers::sqrt2) / 2;
}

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
    const double by_model = (mean - kSafeDeviations * remaining) / resolved;
    const int trials = standing.trials() + more;
    const double needed_sum = kSafeStandardErrors * std::sqrt(noise * noise / trials + margin->doubt) * trials;
    const double by_trials = (standing.trials() * margin->measured + more * mean - needed_sum) /
                             std::sqrt(more * more * deviation * deviation + more * noise * noise);
    chance *= normal_share_below(std::min(by_model, by_trials));
  }
  return chance;
}

double expected_gain(const Standing& standing, double merit_to_beat, int more) {
  const double deviation = resolved_deviation(standing.merit.deviation, standing.merit_noise_ratio, more);
  const double lead = (standing.merit.log_mean - merit_to_beat) / deviation;
  return deviation * (lead * normal_share_below(lead) + std::exp(-lead * lead / 2) / std::sqrt(2 * std::numbers::pi));
}

// Every setting. Of very many, those at every other step, and those next to `centre`.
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

  double chance_of_no_throttle(const Prediction& prediction) const {
    if (high_ == HUGE_VAL) return 1;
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
  return times * std::exp(watts.log_mean + kCautionDeviations * watts.deviation) <=
         kMostTimesBudget * search.goal.budget_watts.value_or(HUGE_VAL);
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

struct Option {
  const Standing* standing;
  double chance_of_no_throttle;
};

// The setting whose further trials are expected to improve the answer most.
const Standing* most_promising(const std::vector<Option>& options, const Standing* confirmed, int left,
                               bool exploring) {
  const int more = std::min(left, kMostPlannedRepeats);
  const auto chance_of = [&](const Option& option, int trials) {
    if (option.standing->trials() + left < kLeastConfirmingTrials) return 0.0;
    return option.chance_of_no_throttle * chance_of_safe(*option.standing, trials);
  };

  // A trial has to beat the best that could be confirmed if it were to fail.
  double to_beat = confirmed ? confirmed->merit.log_mean : -HUGE_VAL;
  const int spare = exploring ? more : left - kTrialsToFail;
  double likely = -HUGE_VAL;
  for (const Option& option : options) {
    const Standing& standing = *option.standing;
    const double merit = standing.merit.log_mean;
    if (merit > likely && chance_of(option, more) > 0.5) likely = merit;
    if (merit <= to_beat || spare < 1 || standing.trials() + spare < kLeastConfirmingTrials) continue;
    if (exploring && standing.trials() == 0) continue;
    if (chance_of(option, std::min(spare, more)) > (exploring ? kExploreChance : kReliableChance)) to_beat = merit;
  }
  if (!exploring && (!confirmed || to_beat > confirmed->merit.log_mean)) {
    to_beat = std::max(to_beat - kFallbackLoss, confirmed ? confirmed->merit.log_mean : -HUGE_VAL);
  }
  if (to_beat == -HUGE_VAL) to_beat = likely - kUnconfirmedLossRatio;

  const Standing* best = nullptr;
  double most = kLeastGainRatio;
  for (const Option& option : options) {
    if (option.standing->confirmed()) continue;
    const double gain = to_beat == -HUGE_VAL ? 1 : expected_gain(*option.standing, to_beat, more);
    if (gain <= most) continue;
    const double score = gain * chance_of(option, more);
    if (score <= most) continue;
    most = score;
    best = option.standing;
  }
  return best;
}

double hoped_margin(const Standing& standing) {
  double least = HUGE_VAL;
  for (const auto& margin : standing.margins) {
    if (margin) least = std::min(least, margin->estimate.log_mean);
  }
  return least;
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
  const ClockCaps top = caps_near(search.steps, 1);
  if (!search.goal.budget_watts && !search.goal.per_second &&
      std::ranges::none_of(measured.settings, [](const Setting& each) { return each.throttled && !each.pinned; })) {
    const auto tried = std::ranges::find(contenders, top, &Standing::caps);
    if (tried == contenders.end()) return NextTrial{top};
    if (safe == confirmed) return std::nullopt;
    return NextTrial{safe->caps};
  }
  if (left > kLeastConfirmingTrials && original_is_due(search, trials, measured, model)) {
    return NextTrial{search.original, true};
  }

  std::vector<ClockCaps> scanned = settings_to_scan(search.steps, safe ? safe->caps : trials.back());
  for (const Standing& contender : contenders) scanned.push_back(contender.caps);
  const std::vector<Standing> standings = standings_of(search, measured, model, scanned);
  const ThrottleLimit limit(measured, model);
  std::vector<Option> options;
  const Standing* nearest = nullptr;
  for (const Standing& standing : standings) {
    const double chance = limit.chance_of_no_throttle(standing);
    if (chance == 0) continue;
    if (within_caution(search, standing.watts)) options.push_back({&standing, chance});
    if (chance > 0.2 && (!nearest || hoped_margin(standing) > hoped_margin(*nearest))) nearest = &standing;
  }

  if (left > kConfirmingShare * search.most_trials) {
    if (const Standing* best = most_promising(options, confirmed, left, true)) return NextTrial{best->caps};
  }
  if (const Standing* best = most_promising(options, confirmed, left, false)) return NextTrial{best->caps};
  if (safe != confirmed) return NextTrial{safe->caps};
  if (safe || !nearest || nearest->trials() > 0) return std::nullopt;
  for (const Standing& contender : contenders) {
    if (hoped_margin(*nearest) - hoped_margin(contender) < kLeastApproachRatio) return std::nullopt;
  }
  return NextTrial{nearest->caps};
}

}  // namespace
}  // namespace clock_search

std::optional<NextTrial> next_trial(const Search& search, const std::vector<Trial>& trials) {
  return clock_search::choose(search, trials);
}

}  // namespace jetwatt

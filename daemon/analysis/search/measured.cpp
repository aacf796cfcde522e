#include "daemon/analysis/search/measured.hpp"

#include <algorithm>
#include <cmath>

namespace jetwatt::clock_search {
namespace {

// A setting's trials include an outlier if they scatter this many times as much as those of the others.
constexpr double kOutlierTimesNoise = 4;
constexpr double kAssumedNoiseRatio = 0.02;
constexpr double kOutlierTimesSlower = 1.2;
constexpr double kOutlierDoubt = 0.25;
// Rates within this share of their median count as the same.
constexpr double kTieRatio = 0.009;
// A clock has slack if the rate is the same at this many times the clock, with no other clock lower.
constexpr double kLeastSlack = 1.15;
constexpr std::size_t kLeastTies = 3;

// Sets the settings' means of one figure, and returns the scatter around them.
Scatter average(std::vector<Setting>& settings, const std::vector<std::vector<Trial>>& trials, double Trial::*figure,
                double SettingFigures::*mean, double Setting::*doubt) {
  Scatter all;
  Scatter widest;
  Setting* suspect = nullptr;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    Setting& setting = settings[i];
    for (const Trial& trial : trials[i]) setting.*mean += trial.*figure;
    setting.*mean /= setting.trials;
    if (setting.throttled) continue;
    Scatter own{.degrees = setting.trials - 1};
    for (const Trial& trial : trials[i]) own.squares += std::pow(trial.*figure / setting.*mean - 1, 2);
    all.squares += own.squares;
    all.degrees += own.degrees;
    if (own.squares > widest.squares) {
      widest = own;
      suspect = &setting;
    }
  }
  const Scatter others{std::max(all.squares - widest.squares, 0.0), all.degrees - widest.degrees};
  const double usual_variance = (others.squares + kAssumedNoiseRatio * kAssumedNoiseRatio) / (others.degrees + 1);
  if (!suspect || widest.squares / widest.degrees < kOutlierTimesNoise * kOutlierTimesNoise * usual_variance)
    return all;
  suspect->*doubt = widest.squares / widest.degrees / suspect->trials;
  return others;
}

// A single trial that is far slower than a setting with lower clocks was held up by something else, as by a cold cache.
void doubt_slow_trials(std::vector<Setting>& settings) {
  for (Setting& high : settings) {
    for (const Setting& low : settings) {
      if (high.trials > 1 || !low.ordinary() || !at_most(low, high)) continue;
      if (low.per_second < kOutlierTimesSlower * high.per_second) continue;
      high.rate_doubt = kOutlierDoubt;
      high.watts_doubt = kOutlierDoubt;
    }
  }
}

bool has_slack(const std::vector<Setting*>& ties, const ClockType& clock) {
  for (const Setting* low : ties) {
    for (const Setting* high : ties) {
      if (at_most(*low, *high) && (high->*clock.cap).value_or(0) > kLeastSlack * (low->*clock.cap).value_or(0)) {
        return true;
      }
    }
  }
  return false;
}

// The pace, if the first of these settings and those that tie with it show one. They are in falling order of rate.
std::optional<Pace> pace_of(const Search& search, std::vector<Setting*> ties, bool must_be_certain) {
  if (ties.empty()) return std::nullopt;
  const auto keep_from = [&](double per_second) {
    std::erase_if(ties, [&](const Setting* setting) { return setting->per_second < per_second; });
  };
  keep_from(ties.front()->per_second * (1 - 2 * kTieRatio));
  keep_from(ties[(ties.size() - 1) / 2]->per_second * (1 - kTieRatio));
  Pace pace{.certain = ties.size() >= kLeastTies};
  int trials = 0;
  for (const Setting* tie : ties) {
    pace.per_second += tie->per_second * tie->trials;
    trials += tie->trials;
  }
  pace.per_second /= trials;

  for (const ClockType& clock : kClockTypes) {
    const std::vector<double>& steps = search.steps.*clock.steps;
    if (steps.size() < 2) continue;
    if (has_slack(ties, clock)) {
      ++pace.slack_clocks;
      continue;
    }
    pace.certain = false;
    if (std::ranges::none_of(ties, [&](const Setting* tie) { return tie->*clock.cap >= steps.back(); })) return {};
  }
  // A top rate that is just the goal suggests a pace before the trials prove one.
  const auto& goal = search.goal.per_second;
  const bool suggested = goal && !must_be_certain && std::abs(pace.per_second / *goal - 1) < kTieRatio;
  if (!pace.certain && !suggested) return std::nullopt;
  for (Setting* tie : ties) tie->at_pace = true;
  return pace;
}

std::optional<Pace> find_pace(const Search& search, std::vector<Setting>& settings) {
  std::vector<Setting*> by_rate;
  for (Setting& setting : settings) {
    if (setting.ordinary() && setting.rate_doubt == 0) by_rate.push_back(&setting);
  }
  std::ranges::stable_sort(by_rate, std::greater(), &Setting::per_second);
  if (const auto pace = pace_of(search, by_rate, false)) return pace;
  // One trial may be above the pace, if the program was catching up with a queue.
  if (by_rate.size() <= kLeastTies + 1 || by_rate.front()->trials > 1) return std::nullopt;
  if (by_rate[kLeastTies + 1]->per_second < by_rate[1]->per_second * (1 - kTieRatio)) return std::nullopt;
  return pace_of(search, {by_rate.begin() + 1, by_rate.end()}, true);
}

}  // namespace

std::optional<double> Scatter::noise_ratio() const {
  if (degrees == 0) return std::nullopt;
  return std::sqrt(squares / degrees);
}

Measured measured_of(const Search& search, const std::vector<Trial>& trials) {
  std::vector<Setting> settings;
  std::vector<std::vector<Trial>> trials_of;
  for (const Trial& trial : trials) {
    const ClockCaps& caps = trial;
    const bool pinned = trial.original && search.original_pinned;
    const auto same = [&](const Setting& setting) { return setting.pinned == pinned && caps == setting; };
    const auto index = std::ranges::find_if(settings, same) - settings.begin();
    if (index == std::ssize(settings)) {
      settings.push_back({{caps}, pinned});
      trials_of.emplace_back();
    }
    ++settings[index].trials;
    settings[index].throttled |= trial.throttled;
    trials_of[index].push_back(trial);
  }
  Measured measured;
  measured.watts_scatter = average(settings, trials_of, &Trial::watts, &Setting::watts, &Setting::watts_doubt);
  measured.rate_scatter = average(settings, trials_of, &Trial::per_second, &Setting::per_second, &Setting::rate_doubt);
  doubt_slow_trials(settings);
  measured.pace = find_pace(search, settings);
  measured.settings = std::move(settings);
  return measured;
}

bool at_most(const ClockCaps& low, const ClockCaps& high) {
  return std::ranges::all_of(kClockTypes, [&](const ClockType& clock) { return low.*clock.cap <= high.*clock.cap; });
}

bool among_steps(const ClockCaps& caps, const ClockSteps& steps) {
  return std::ranges::all_of(kClockTypes, [&](const ClockType& clock) {
    const std::vector<double>& hertz = steps.*clock.steps;
    return hertz.empty() || std::ranges::count(hertz, (caps.*clock.cap).value_or(0)) > 0;
  });
}

ClockCaps caps_near(const ClockSteps& steps, double share) {
  ClockCaps caps;
  for (const ClockType& clock : kClockTypes) {
    const std::vector<double>& hertz = steps.*clock.steps;
    if (hertz.empty()) continue;
    caps.*clock.cap = std::ranges::min(hertz, {}, [&](double step) { return std::abs(step - share * hertz.back()); });
  }
  return caps;
}

}  // namespace jetwatt::clock_search

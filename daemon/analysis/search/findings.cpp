#include <algorithm>
#include <cmath>

#include "daemon/analysis/search/search.hpp"
#include "daemon/analysis/search/standing.hpp"

namespace jetwatt {
namespace clock_search {
namespace {

// With fewer settings, the model is mostly its assumptions.
constexpr int kLeastSettingsForEstimates = 4;
constexpr double kMostEstimateDeviation = 0.3;

const Standing* answer_among(const std::vector<Standing>& contenders, bool finished) {
  const Standing* confirmed = best_of(contenders, &Standing::confirmed);
  if (confirmed && finished) return confirmed;
  if (const Standing* safe = best_of(contenders, &Standing::safe)) return safe;
  const Standing* surest = nullptr;
  for (const Standing& contender : contenders) {
    // The allowance for a pace is for safe settings only, and a reading above the pace is only noise.
    const auto& [budget_margin, rate_margin] = contender.margins;
    if (contender.measured_margin() < 0 || (rate_margin && rate_margin->by_allowance)) continue;
    if (!surest || contender.sureness() > surest->sureness()) surest = &contender;
  }
  return surest;
}

// A setting that throttled is the nearest only if all did, and then it is the one that drew least.
std::optional<SettingFigures> nearest_of(const Search& search, const Measured& measured,
                                         const std::vector<Standing>& contenders) {
  if (!contenders.empty()) return *std::ranges::max(contenders, {}, &Standing::measured_margin).setting;
  std::optional<SettingFigures> nearest;
  for (const Setting& setting : measured.settings) {
    if (setting.pinned || !among_steps(setting, search.steps)) continue;
    if (!nearest || setting.watts < nearest->watts) nearest = setting;
  }
  return nearest;
}

std::optional<SettingFigures> estimated_original(const Search& search, const Measured& measured,
                                                 const BoardModel& model) {
  // Pinned clocks do not fall while a paced program waits, and no trial shows what that costs.
  if (search.original_pinned && measured.pace) return std::nullopt;
  const Prediction prediction = model.predict({search.original}).front();
  if (std::max(prediction.watts.deviation, prediction.rate.deviation) > kMostEstimateDeviation) return std::nullopt;
  const double most_per_second = measured.pace ? measured.pace->per_second : HUGE_VAL;
  return SettingFigures{search.original, std::exp(prediction.watts.log_mean),
                        std::min(std::exp(prediction.rate.log_mean), most_per_second)};
}

SearchFindings findings_from(const Search& search, const std::vector<Trial>& trials) {
  const Measured measured = measured_of(search, trials);
  SearchFindings findings{.watts_noise_ratio = measured.watts_scatter.noise_ratio(),
                          .rate_noise_ratio = measured.rate_scatter.noise_ratio()};
  const auto original = std::ranges::find_if(trials, &Trial::original);
  const ClockCaps& original_caps = original == trials.end() ? search.original : *original;
  for (const Setting& setting : measured.settings) {
    if (setting.pinned == search.original_pinned && original_caps == setting) findings.original = setting;
  }
  const auto ordinary = std::ranges::count_if(measured.settings, &Setting::ordinary);
  if (ordinary == 0) {
    findings.nearest = nearest_of(search, measured, {});
    return findings;
  }

  const BoardModel model(search.steps, measured);
  const std::vector<Standing> contenders = contenders_of(search, measured, model);
  if (const Standing* answer = answer_among(contenders, std::ssize(trials) >= search.most_trials)) {
    findings.optimum = *answer->setting;
    findings.confirmed = answer->confirmed();
  } else {
    findings.nearest = nearest_of(search, measured, contenders);
  }
  if (const auto& pace = measured.pace) {
    const bool allowed_for = findings.optimum && findings.optimum->per_second < search.goal.per_second;
    if (pace->certain || pace->slack_clocks > 1 || allowed_for) findings.paced_per_second = pace->per_second;
  }
  if (ordinary < kLeastSettingsForEstimates) return findings;
  if (const auto& at = findings.optimum ? findings.optimum : findings.nearest) {
    findings.dependence = model.dependence_at(*at);
  }
  if (!findings.original) findings.original = estimated_original(search, measured, model);
  return findings;
}

}  // namespace
}  // namespace clock_search

SearchFindings findings_of(const Search& search, const std::vector<Trial>& trials) {
  return clock_search::findings_from(search, trials);
}

}  // namespace jetwatt

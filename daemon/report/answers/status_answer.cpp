// Whether the board is throttled now, and what to do about it or about its gravest warning.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/report/board_view.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

using CauseList = std::vector<std::pair<Limiter, Throttle>>;

// Those that throttle, the costliest first. Without any, those that may.
CauseList acting_causes(const Throttling& throttling) {
  CauseList causes(throttling.begin(), throttling.end());
  const bool certain = std::ranges::any_of(causes, [](const auto& entry) { return entry.second.active; });
  std::erase_if(causes, [&](const auto& entry) { return certain ? !entry.second.active : !entry.second.undecided; });
  std::ranges::stable_sort(causes, std::greater(), [](const auto& entry) { return entry.second.lost_ratio; });
  return causes;
}

// The alarm has fired since boot, and its counter has not been watched for long enough to tell whether it still does.
bool is_unwatched_alarm(const CauseList::value_type& entry) {
  const auto& [cause, throttle] = entry;
  const bool has_alarms = cause == Limiter::kOverCurrent || cause == Limiter::kUnderVoltage;
  return has_alarms && throttle.undecided && !throttle.events_per_second;
}

Answer with_remedy(Answer answer, std::string_view remedy) {
  if (!remedy.empty()) answer.sentences.push_back(sentence(remedy));
  return answer;
}

std::string remedy_for_throttle(const CauseList::value_type& entry, const BoardView& view) {
  const auto& [cause, throttle] = entry;
  const auto fan = std::ranges::find(view.warnings, "fan_stalled", &Warning::kind);
  if (cause == Limiter::kThermal && fan != view.warnings.end()) return fan->what + ": " + fan->remedy;
  if (cause == Limiter::kOverCurrent && !throttle.active && !is_burst_of_unknown_cost(throttle, view.state.latest)) {
    return fmt::format("{:.1f} events a second may be harmless: `jetwatt soak` counts the cycles that they cost",
                       throttle.events_per_second.value_or(0));
  }
  return type_of(cause).remedy;
}

Answer throttled_answer(const CauseList& causes, const BoardView& view, const char* board) {
  std::vector<std::string> costs;
  for (const auto& [cause, throttle] : causes) {
    const bool priced = throttle.active && throttle.lost_ratio;
    costs.push_back(
        throttle_cause_words(cause) +
        (priced ? " costs an estimated " + percent(throttle.lost_ratio) + " of the time" : " acts at an unknown cost"));
  }
  const Throttle& throttle = causes.front().second;
  const std::string decision = fmt::format("The {} {} throttled now: {}.", board, throttle.active ? "is" : "may be",
                                           text::join(costs, ", and "));
  return with_remedy({{decision}, throttle.active ? Tone::kBad : Tone::kWarning},
                     remedy_for_throttle(causes.front(), view));
}

// The clause that says that no throttling is known, as firmly as the readings allow.
std::string no_throttling_words(const BoardView& view, bool unwatched, const char* board) {
  if (view.state.throttling.empty()) return fmt::format("The {} does not show whether it is throttled", board);
  const bool clock_is_cut = std::ranges::any_of(view.warnings, [](const Warning& warning) {
    return warning.kind == "thermal_throttling" || warning.kind == "power_brake";
  });
  if (unwatched || clock_is_cut) return fmt::format("The {} shows no loss to throttling now", board);
  return fmt::format("Nothing throttles the {} now", board);
}

}  // namespace

std::string throttle_cause_words(Limiter cause) {
  if (const char* words = type_of(cause).throttle) return words;
  return cause == Limiter::kGovernor ? "the governor" : "the power limit";
}

Answer board_answer(const BoardView& view) {
  const char* board = view.state.board.simulated() ? "simulated board" : "board";
  CauseList causes = acting_causes(view.state.throttling);
  const bool unwatched = std::erase_if(causes, is_unwatched_alarm) > 0;
  if (!causes.empty()) return throttled_answer(causes, view, board);

  const std::string calm = no_throttling_words(view, unwatched, board);
  if (const std::size_t count = view.warnings.size(); count > 0) {
    const Warning& gravest = view.warnings.front();
    const std::string which = count == 1 ? "a warning" : fmt::format("{} warnings, and this is the gravest", count);
    return with_remedy({{fmt::format("{}, but it has {}: {}.", calm, which, gravest.what)}, Tone::kWarning},
                       gravest.remedy);
  }
  if (unwatched) {
    return {{calm + ".",
             "Alarms have fired since boot, and `jetwatt status --watch` tells within seconds whether they still do."},
            Tone::kStrong};
  }
  return {{calm + "."}, view.state.throttling.empty() ? Tone::kStrong : Tone::kGood};
}

}  // namespace jetwatt::report

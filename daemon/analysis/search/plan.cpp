#include "daemon/analysis/search/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/measure/command_work.hpp"
#include "daemon/analysis/search/search.hpp"
#include "daemon/analysis/search/words.hpp"
#include "daemon/model/add_once.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using Obstacle = std::optional<Note>;

constexpr const char* kCapTest = "test of the caps";
constexpr std::ptrdiff_t kMostUnmeasuredPhases = 8;

// The step next to each clock's original cap, and under it if there is one.
ClockCaps caps_to_test(const Search& search) {
  ClockCaps caps;
  for (const ClockType& clock : kClockTypes) {
    const auto& steps = search.steps.*clock.steps;
    if (steps.empty()) continue;
    const auto original = std::ranges::lower_bound(steps, (search.original.*clock.cap).value_or(0));
    caps.*clock.cap = original != steps.begin() ? *(original - 1) : steps[std::min<std::size_t>(1, steps.size() - 1)];
  }
  return caps;
}

PhasePlan cap_test(const Search& search) {
  return {.name = kCapTest, .seconds = 0.1, .settle_seconds = 0, .setting = CapSetting{caps_to_test(search)}};
}

Items counts_of(const PhaseResult& phase) {
  Items items;
  for (const auto& [name, counted] : phase.counts) items[name] = counted.count;
  return items;
}

std::string list_of_names(const Items& items) {
  std::vector<std::string> names;
  for (const auto& [name, count] : items) names.push_back(name);
  return text::join(names, ", ");
}

// For a search whose failed check tells the cause.
Note ended_by_check() {
  return {"search_ended", "the search could not go on"};
}

// A check that fails the run, and the obstacle that ends it.
Note fail(RunResult& run, const std::string& check, const Note& why) {
  run.checks.push_back({check, Verdict::kFail, why});
  return ended_by_check();
}

// Takes out the steps that the board has shown it does not obey, such as those above a ceiling in its firmware.
Obstacle narrow_steps(Search& search, const ClockCaps& wanted, const PhaseResult& phase, RunResult& run) {
  for (const ClockType& clock : kClockTypes) {
    const auto asked = wanted.*clock.cap;
    const auto got = phase.caps.value_or(wanted).*clock.cap;
    if (!asked || !got || asked == got) continue;
    constexpr double kSameClockRatio = 1.01;
    auto& steps = search.steps.*clock.steps;
    const auto dropped = std::erase_if(steps, [&](double step) {
      return got < asked ? step > *got * kSameClockRatio : step * kSameClockRatio < *got;
    });
    if (dropped == 0 || steps.size() < 2) break;
    run.notes.emplace_back("steps_left_out", fmt::format("{}, so caps {} {:.0f} MHz are left out", phase.skipped->text,
                                                         got < asked ? "above" : "below", *got / 1e6));
    return std::nullopt;
  }
  return fail(run, "caps", *phase.skipped);
}

Obstacle take_skipped(Plan& plan, RunResult& run) {
  const PhaseResult& phase = run.phases.back();
  const Note& why = *phase.skipped;
  const CapSetting& setting = *plan.phases[run.phases.size() - 1].cap_setting();
  if (why.code == "counts_paused") {
    plan.search->item = run.search->item;  // One that was only chosen from those counts is chosen again.
    return std::nullopt;
  }
  if (why.code == "no_counts") {
    if (phase.counts.empty() || phase.counts.contains(plan.search->item.value_or("")) || !run.search->trials.empty())
      return fail(run, "command", {why.code, why.text + ", at " + caps_words(setting.caps)});
    return Note(why.code, why.text + ": give --item one of " + list_of_names(counts_of(phase)));
  }
  if (why.code != "not_set" && why.code != "caps_changed") return why;  // The device cannot run the load.
  if (!phase.caps) return ended_by_check();                             // A write failed, and so has its check.
  if (std::ranges::count_if(run.phases, [](auto& each) { return each.skipped.has_value(); }) >= kMostUnmeasuredPhases)
    return fail(run, "caps", why);
  if (why.code == "not_set") return narrow_steps(plan.search->search, setting.caps, phase, run);
  run.notes.emplace_back(
      why.code, fmt::format("another program seems to set the clocks, as the caps of {} {}", phase.name, why.text));
  return std::nullopt;
}

// Settles which of the program's names the rates count, from its first counts or those that the user declared.
Obstacle take_item(SearchPlan& plan, const Items& counted, RunResult& run) {
  if (run.search->item) return std::nullopt;
  const bool has_rate = plan.search.goal.per_second.has_value();
  if (has_rate && counted.empty())
    return Note("no_item",
                "--rate needs items, and the command counted none: give their number, as in --count frame=300");
  if (has_rate && counted.size() > 1)
    return Note("no_item", "--rate could be of any of " + list_of_names(counted) + ": name one with --item");
  const auto rank = [](const auto& item) { return std::pair(!counts_losses(item.first), item.second); };
  if (!plan.item && !counted.empty()) plan.item = std::ranges::max_element(counted, {}, rank)->first;
  run.search->item = plan.item;
  return std::nullopt;
}

// The program exited before its window was over. If it has outlasted a trial since its start, it is started again.
// Otherwise it runs once for each trial from now on, and this run was its warm-up.
Obstacle take_early_exit(SearchPlan& plan, RunResult& run) {
  for (auto phase = run.phases.rbegin() + 1; phase != run.phases.rend() && !phase->exit_status; ++phase) {
    if (phase->settled && !phase->ended_early && phase->name != kCapTest) return std::nullopt;
  }
  run_once_for_each_trial(plan.trial, false);
  Items counted;
  for (const PhaseResult& phase : run.phases) counted.merge(counts_of(phase));
  return take_item(plan, counted, run);
}

// Gives the trial the power of a command that ran to its exit.
Obstacle take_whole_command(const Plan& plan, Trial& trial, RunResult& run) {
  constexpr double kShortestCommandSeconds = 0.1;  // The power is read no more often.
  const PhaseResult& phase = run.phases.back();
  if (phase.seconds < kShortestCommandSeconds) {
    return Note("too_short",
                fmt::format("the command exited after {:.0f} ms, which is too short to measure: give it more "
                            "work, and have it wait for any that it starts in the background",
                            phase.seconds * 1e3));
  }
  const CommandWork work = work_of_command(phase, plan.search->power_lag_seconds).value();
  trial.watts = work.watts;
  if (work.estimated) {
    add_once(run.notes,
             {"power_estimated",
              "the command's work is too short for the power sensor to follow, so its power is estimated from the "
              "highest reading: let it work for 5 s or more"});
  }
  if (!plan.program.counts.empty() && plan.search->search.goal.per_second) {
    add_once(run.notes,
             {"rate_with_start_up",
              "with --count the rate includes the command's start-up. Counts sent through StatsD leave it out"});
  }
  return std::nullopt;
}

// A program's time throttled is not used, as it may rest on events of the trial before.
bool was_throttled(const PhaseResult& phase) {
  const auto throttles = [](const BoardLimit& limit) { return type_of(limit.cause).throttle != nullptr; };
  return std::ranges::any_of(phase.board_limits, throttles) || (phase.products > 0 && phase.throttled_seconds > 0);
}

Obstacle take_trial(Plan& plan, RunResult& run) {
  const PhasePlan& planned = plan.phases[run.phases.size() - 1];
  const PhaseResult& phase = run.phases.back();
  if (phase.doubts.load) return Note("load_in_doubt", *phase.doubts.load).in_phase(phase.name);
  if (!(phase.module_power_watts.mean > 0)) {
    return Note("no_power", "a search needs the module's power, but " +
                                phase.doubts.power.value_or("it cannot be read: see `jetwatt status`"));
  }
  Trial trial{planned.cap_setting()->caps, *phase.module_power_watts.mean,  phase.ops_per_second.value_or(0),
              was_throttled(phase),        planned.cap_setting()->original, phase.name};
  if (planned.program) {
    if (planned.program->runs_on || !plan.program.counts.empty()) {
      const Items counted = planned.program->runs_on ? counts_of(phase) : plan.program.counts;
      if (auto obstacle = take_item(*plan.search, counted, run)) return obstacle;
    }
    if (auto obstacle = planned.program->runs_on ? std::nullopt : take_whole_command(plan, trial, run)) return obstacle;
    const auto& item = run.search->item;
    trial.per_second = 1 / phase.seconds;
    if (item) trial.per_second = phase.counts.contains(*item) ? phase.counts.at(*item).per_second.value_or(0) : 0;
    plan.search->trial.program->warms_up = false;
  }
  if (trial.per_second <= 0) {
    return Note("no_rate",
                run.search->item ? fmt::format("the command counted no {}", *run.search->item) : "no work was done")
        .in_phase(phase.name);
  }
  run.search->trials.push_back(trial);
  return std::nullopt;
}

Obstacle take_last_phase(Plan& plan, RunResult& run) {
  const PhaseResult& phase = run.phases.back();
  if (phase.skipped) return take_skipped(plan, run);
  if (phase.name == kCapTest) return std::nullopt;
  if (phase.exit_status.value_or(0) != 0) {
    return fail(run, "command",
                {"command_failed", fmt::format("it failed with exit status {}, at {}", *phase.exit_status,
                                               caps_words(phase.caps.value_or(ClockCaps{})))});
  }
  if (phase.ended_early && phase.exit_status) return take_early_exit(*plan.search, run);
  if (phase.ended_early) return Note("search_ended", "the command could not be ended");
  return take_trial(plan, run);
}

void begin_search_result(const SearchPlan& plan, RunResult& run) {
  run.search.emplace();
  run.search->goal = plan.search.goal;
  run.search->item = plan.item;
  run.search->original_pinned = plan.search.original_pinned;
  run.notes.insert(run.notes.end(), plan.notes.begin(), plan.notes.end());
}

void update_findings(const Search& search, SearchResult& result) {
  static_cast<SearchFindings&>(result) = findings_of(search, result.trials);
  result.rate_ratio = result.power_ratio = std::nullopt;
  if (!result.optimum || !result.original) return;
  result.rate_ratio = result.optimum->per_second / result.original->per_second;
  result.power_ratio = result.optimum->watts / result.original->watts;
}

// The plan has a phase for each trial that is left, of which only the next has its caps.
void plan_trials(Plan& plan, std::size_t trials_done, const NextTrial& next) {
  for (auto number = trials_done + 1; std::cmp_less_equal(number, plan.search->search.most_trials); ++number) {
    PhasePlan& phase = plan.phases.emplace_back(plan.search->trial);
    phase.name = fmt::format("trial {}", number);
    phase.setting = CapSetting{next.caps, next.original};
  }
}

CheckResult judge_goal(const RunResult& run) {
  const SearchResult& search = *run.search;
  if (const auto& best = search.optimum) {
    if (search.confirmed)
      return {"goal", Verdict::kPass, fmt::format("the answer {}, in {} trials", limit_words(run), best->trials)};
    return {"goal", Verdict::kInconclusive,
            Note("goal_not_confirmed",
                 fmt::format("the trials ran out before they showed beyond the noise that the answer {}: give more "
                             "--trials, or a longer --duration",
                             limit_words(run)))};
  }
  std::string words = "no setting was found that " + limit_words(run);
  if (const auto& nearest = search.nearest) {
    words +=
        fmt::format(". The nearest is {}, with {}{}", caps_words(*nearest),
                    figures_words(run, nearest->per_second, nearest->watts), nearest->throttled ? ", throttled" : "");
  }
  return {"goal", Verdict::kFail, Note("goal_not_met", words)};
}

}  // namespace

void run_once_for_each_trial(PhasePlan& trial, bool warms_up) {
  trial.program = ProgramWork{.warms_up = warms_up, .awaits_alarms = true};
  trial.seconds = 0;
  // The wait for the alarms after one run is a part of the rest before the next.
  trial.settle_seconds = std::max(trial.settle_seconds.value_or(0) - ProgramWork::kAlarmSeconds, 0.0);
}

Plan search_plan(SearchPlan search) {
  const RunKind kind = search.trial.program ? RunKind::kCommandSearch : RunKind::kSearch;
  Plan plan{.kind = kind, .name = name(kind), .phases = {cap_test(search.search)}};
  plan.search = std::move(search);
  plan_trials(plan, 0, {});
  return plan;
}

std::optional<Note> plan_next_trial(Plan& plan, RunResult& run) {
  if (!run.search) begin_search_result(plan.search.value(), run);
  const auto& trials = run.search->trials;
  const std::size_t earlier_trials = trials.size();
  auto obstacle = take_last_phase(plan, run);
  PhaseResult& last = run.phases.back();
  const bool tested_caps = last.name == kCapTest;
  if (!tested_caps && trials.size() == earlier_trials) last.name += ", not measured";
  const Search& search = plan.search->search;
  update_findings(search, *run.search);

  plan.phases.resize(run.phases.size());
  if (obstacle) return obstacle;
  if (tested_caps && last.skipped) plan.phases.push_back(cap_test(search));
  if (const auto next = next_trial(search, trials)) plan_trials(plan, trials.size(), *next);
  return std::nullopt;
}

void conclude_search(RunResult& run, const Plan& plan, const Board&) {
  if (!run.search) begin_search_result(plan.search.value(), run);
  // A failed check says why the search ended.
  const auto failed = [](const CheckResult& check) { return check.verdict == Verdict::kFail; };
  if (std::ranges::any_of(run.checks, failed))
    std::erase_if(run.reasons, [](const Note& reason) { return reason.code == "search_ended"; });
  if (std::ranges::any_of(run.phases, [](const PhaseResult& phase) { return phase.products_wrong > 0; })) {
    // No setting can be recommended on a board that computes wrongly.
    run.search->optimum.reset();
    run.search->confirmed = false;
    run.search->rate_ratio = run.search->power_ratio = std::nullopt;
  }
  if (!run.verdict) run.checks.push_back(judge_goal(run));
}

}  // namespace jetwatt

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/model/program_checks.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// One figure of the baseline and of the run. Less is better.
struct CommandCost {
  std::string name;
  const char* unit;
  std::optional<double> before;
  std::optional<double> now;
  const char* span;

  bool is_energy() const { return unit == std::string_view("J"); }
};

std::optional<double> one_over(std::optional<double> value) {
  return value > 0.0 ? std::optional(1 / *value) : std::nullopt;
}

constexpr const char* kOverWholeCommand = "over the whole command";

bool spans_whole_command(const CountResult& counted, const PhaseResult& phase) {
  constexpr double kSameSpanRatio = 0.999;
  return counted.seconds >= kSameSpanRatio * phase.seconds;
}

CountResult over_whole_command(const CountResult& counted, const PhaseResult& phase) {
  CountResult whole{.count = counted.count, .seconds = phase.seconds};
  if (!one_over(counted.per_second)) return whole;
  whole.per_second = counted.count / phase.seconds;
  if (const auto joules = whole_energy_joules(phase)) whole.joules_each = *joules / counted.count;
  return whole;
}

CountResult count_of(const PhaseResult& phase, const std::string& item) {
  return phase.counts.contains(item) ? phase.counts.at(item) : CountResult{};
}

// Without an item, those of the command as a whole.
std::vector<CommandCost> command_costs(const PhaseResult& before, const PhaseResult& now,
                                       const std::optional<std::string>& item) {
  if (!item) {
    return {{"time", "s", before.seconds, now.seconds, kOverWholeCommand},
            {"energy", "J", whole_energy_joules(before), whole_energy_joules(now), kOverWholeCommand}};
  }
  const auto energy = [](const PhaseResult& phase, const CountResult& counted) {
    return phase.doubts.power ? std::nullopt : counted.joules_each;
  };
  CountResult then = count_of(before, *item);
  CountResult counted = count_of(now, *item);
  // A figure that includes the start-up cannot be compared with one that leaves it out.
  if (spans_whole_command(then, before) != spans_whole_command(counted, now)) {
    then = over_whole_command(then, before);
    counted = over_whole_command(counted, now);
  }
  const char* span = spans_whole_command(then, before) ? kOverWholeCommand : "from count to count";
  return {{"time for each " + *item, "s", one_over(then.per_second), one_over(counted.per_second), span},
          {"energy for each " + *item, "J", energy(before, then), energy(now, counted), span}};
}

bool has_power_sensor(const RunResult& run) {
  const PhaseResult& phase = run.phases.at(0);
  return !run.board.module_rails.empty() || phase.doubts.power || phase.module_power_watts.coverage > 0;
}

CheckResult check_without_baseline(const CommandCost& cost, const RunResult& baseline, const RunResult& run) {
  if (cost.is_energy() && !cost.now && !has_power_sensor(baseline) && !has_power_sensor(run))
    return {cost.name, Verdict::kSkipped, "jetwatt finds no power sensor on this machine"};
  const auto& doubt = baseline.phases.at(0).doubts.power;
  const std::string cause = doubt ? fmt::format(" ({})", *doubt) : "";
  return {cost.name, Verdict::kInconclusive,
          fmt::format(
              "the baseline did not measure it{}: choose a run that has it, with `jetwatt baseline RUN` or --baseline",
              cause)};
}

// A span from count to count leaves out what comes after it, so a program that stalls there keeps its rate.
void check_for_stall(RunResult& run, const PhaseResult& before, const std::string& item, double tolerance_ratio) {
  constexpr double kEndJitterRatio = 1.25;
  constexpr double kEndJitterSeconds = 0.5;
  const CountResult then = count_of(before, item);
  const CountResult counted = count_of(run.phases.at(0), item);
  if (!one_over(then.per_second) || spans_whole_command(then, before)) return;
  // An older baseline tells only how much time lay outside the span.
  const double end_seconds = then.seconds_after_last_count.value_or(before.seconds - then.seconds);
  // The results of a longer input take longer to save.
  const double limit = kEndJitterRatio * end_seconds * std::max(1.0, counted.count / then.count) +
                       std::max(kEndJitterSeconds, tolerance_ratio * counted.seconds);
  const double seconds = counted.seconds_after_last_count.value_or(0);
  if (seconds <= limit) return;
  run.checks.push_back(
      {.name = "time after the last " + item,
       .verdict = Verdict::kFail,
       .detail = fmt::format("the command went on for {:.1f} s without counting, and the baseline allows {:.1f} s",
                             seconds, limit),
       .unit = Unit::kSeconds,
       .limit = limit,
       .value = seconds,
       .margin = limit - seconds});
}

CheckResult check_cost(const CommandCost& cost, double tolerance_ratio) {
  if (!cost.now) return {cost.name, Verdict::kInconclusive, "the baseline measured it, and this run did not"};
  const double ratio = *cost.now / *cost.before;
  const double limit = 1 + tolerance_ratio;
  return {.name = cost.name,
          .verdict = ratio <= limit ? Verdict::kPass : Verdict::kFail,
          .detail = fmt::format("{} {}, against the baseline's {}: {}, limit {}", text::prefixed(*cost.now, cost.unit),
                                cost.span, text::prefixed(*cost.before, cost.unit), text::signed_percent(ratio),
                                text::signed_percent(limit)),
          .unit = Unit::kRatio,
          .limit = limit,
          .value = ratio,
          .margin = limit - ratio};
}

// The energy of short work reads too low. So such a run cannot pass, and such a baseline cannot fail a longer run.
CheckResult check_energy(CheckResult check, const std::optional<std::string>& doubt_before,
                         const std::optional<std::string>& doubt_now) {
  if (check.verdict == Verdict::kPass && doubt_now)
    return {check.name, Verdict::kInconclusive, "in the run, " + *doubt_now};
  if (check.verdict == Verdict::kFail && doubt_before && !doubt_now)
    return {check.name, Verdict::kInconclusive, "in the baseline, " + *doubt_before};
  return check;
}

void check_against(RunResult& run, const RunResult& baseline, const BaselinePlan& plan, bool is_whole) {
  auto& against = run.baseline.emplace(BaselineResult{.id = baseline.id.value_or(0), .file = plan.file});
  if (!run.phases.empty()) against.differences = differences_from_baseline(baseline, run);
  if (is_whole && baseline.phases.empty()) {
    run.checks.push_back({"baseline", Verdict::kInconclusive, fmt::format("run {} has no figures", against.id)});
  } else if (is_whole && !against.differences.empty()) {
    run.checks.push_back({"baseline", Verdict::kInconclusive,
                          "the baseline and this run are not alike: " + text::join(against.differences, "; ")});
  } else if (is_whole) {
    const PhaseResult& before = baseline.phases.at(0);
    const auto item = plan.item ? plan.item : before.main_item();
    const std::size_t time_check = run.checks.size();
    for (const auto& cost : command_costs(before, run.phases.at(0), item)) {
      CheckResult check =
          cost.before > 0.0 ? check_cost(cost, plan.tolerance_ratio) : check_without_baseline(cost, baseline, run);
      if (cost.is_energy())
        check = check_energy(check, doubt_about_energy(baseline, before, item),
                             doubt_about_energy(run, run.phases.at(0), item));
      run.checks.push_back(check);
    }
    if (item) check_for_stall(run, before, *item, plan.tolerance_ratio);
    against.ratio = one_over(run.checks[time_check].value);
  }
  if (!against.ratio && against.differences.empty()) against.differences.emplace_back("this run measured no rate");
}

}  // namespace

std::optional<double> whole_energy_joules(const PhaseResult& phase) {
  constexpr double kLeastComparedCoverage = 0.9;
  const double coverage = phase.module_power_watts.coverage;
  if (phase.doubts.power || !phase.module_energy_joules || coverage < kLeastComparedCoverage) return std::nullopt;
  return *phase.module_energy_joules / coverage;
}

std::optional<CheckResult> incomplete_program(const RunResult& run, const Plan& plan) {
  constexpr double kWholeProfileRatio = 0.95;
  const char* subject = run.command ? "command" : "profile";
  if (const int status = run.command ? run.command->exit_status.value_or(0) : 0; status != 0)
    return CheckResult{subject, Verdict::kFail, fmt::format("it ended with status {}", status)};
  if (run.command && run.command->completed == true) return std::nullopt;
  const Note why("incomplete", run.command ? "it did not finish its work in one recorded stretch"
                                           : "it did not record all of its time");
  for (const std::string_view code :
       {"end_not_recorded", "resumed", "suspended", "recording_paused", "stopped", "process_exited"}) {
    if (const auto note = std::ranges::find(run.notes, code, &Note::code); note != run.notes.end())
      return CheckResult{subject, Verdict::kInconclusive, note->after(why.text)};
  }
  if (!run.command && !run.phases.empty() && run.phases[0].seconds >= kWholeProfileRatio * plan.phases.at(0).seconds)
    return std::nullopt;
  return CheckResult{subject, Verdict::kInconclusive, why};
}

void judge_command(RunResult& run, const Plan& plan, const StoredBaseline& stored) {
  if (run.verdict) return;
  const auto& asked = plan.program.baseline;
  std::optional<RunResult> baseline;
  if (asked) baseline = asked->run_json ? named_baseline(*asked) : stored.run;
  const auto incomplete = incomplete_program(run, plan);
  if (incomplete && (baseline || !plan.checks.empty())) run.checks.push_back(*incomplete);
  if (baseline) {
    check_against(run, *baseline, *asked, !incomplete);
  } else if (asked && stored.error && stored.has_history) {
    run.checks.push_back({"baseline", Verdict::kInconclusive,
                          Note("baseline_unread", "the command may have one, which cannot be read", *stored.error)});
  }
  if (!run.checks.empty()) judge(run);
}

}  // namespace jetwatt

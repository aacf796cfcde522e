#include <fmt/core.h>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// One figure of the baseline and of the run. Less is better.
struct CommandCost {
  std::string name;
  const char* unit;
  std::optional<double> before;
  std::optional<double> now;
};

std::optional<double> one_over(std::optional<double> value) {
  return value > 0.0 ? std::optional(1 / *value) : std::nullopt;
}

// Each name that the baseline counted. Without any, the command as a whole.
std::vector<CommandCost> command_costs(const PhaseResult& before, const PhaseResult& now) {
  const auto energy = [](const PhaseResult& phase, std::optional<double> joules) {
    return phase.doubts.power ? std::nullopt : joules;
  };
  std::vector<CommandCost> costs;
  for (const auto& [item, then] : before.counts) {
    if (then.count <= 0) continue;
    const CountResult counted = now.counts.contains(item) ? now.counts.at(item) : CountResult{};
    costs.push_back({"time for each " + item, "s", one_over(then.per_second), one_over(counted.per_second)});
    costs.push_back(
        {"energy for each " + item, "J", energy(before, then.joules_each), energy(now, counted.joules_each)});
  }
  if (!costs.empty()) return costs;
  return {{"time", "s", before.seconds, now.seconds},
          {"energy", "J", energy(before, before.module_energy_joules), energy(now, now.module_energy_joules)}};
}

CheckResult check_cost(const CommandCost& cost, double tolerance_ratio) {
  if (cost.before.value_or(0) <= 0) return {cost.name, Verdict::kSkipped, "the baseline did not measure it"};
  if (!cost.now) return {cost.name, Verdict::kInconclusive, "the baseline measured it, and this run did not"};
  const double ratio = *cost.now / *cost.before;
  const double limit = 1 + tolerance_ratio;
  return {.name = cost.name,
          .verdict = ratio <= limit ? Verdict::kPass : Verdict::kFail,
          .detail = fmt::format("{} against the baseline's {}: {}, limit {}", text::prefixed(*cost.now, cost.unit),
                                text::prefixed(*cost.before, cost.unit), text::signed_percent(ratio),
                                text::signed_percent(limit)),
          .unit = Unit::kRatio,
          .limit = limit,
          .value = ratio,
          .margin = limit - ratio};
}

}  // namespace

void judge_command(RunResult& run, const RunResult& baseline, double tolerance_ratio) {
  if (run.verdict) return;
  auto& against = run.baseline.emplace(
      BaselineResult{.id = baseline.id.value_or(0), .differences = differences_between(baseline, run).major()});
  if (const int status = run.command->exit_status.value_or(0); status != 0) {
    run.checks.push_back({"command", Verdict::kFail, fmt::format("it ended with status {}", status)});
  } else if (run.command->completed != true) {
    run.checks.push_back({"command", Verdict::kInconclusive, "it did not finish its work in one recorded stretch"});
  } else if (!against.differences.empty()) {
    run.checks.push_back({"baseline", Verdict::kInconclusive,
                          fmt::format("run {} is not alike: {}", against.id, text::join(against.differences, "; "))});
  } else {
    for (const auto& cost : command_costs(baseline.phases.at(0), run.phases.at(0)))
      run.checks.push_back(check_cost(cost, tolerance_ratio));
    against.ratio = one_over(run.checks.front().value);
  }
  if (!against.ratio && against.differences.empty()) against.differences.emplace_back("this run measured no rate");
  judge(run);
}

}  // namespace jetwatt

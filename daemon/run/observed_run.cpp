#include "daemon/run/observed_run.hpp"

#include <fmt/core.h>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/board_summary.hpp"

namespace jetwatt {

ObservedRun::ObservedRun(Instant now, RunResult start, const std::string& phase_name, const Board& board,
                         std::optional<double> budget_watts, std::optional<double> ambient_celsius,
                         Recording& recording)
    : draft_(std::move(start)), budget_watts_(budget_watts), samples_(recording, now, budget_watts) {
  analysis_.begin_phase(draft_);
  PhaseResult& phase = draft_.phases.emplace_back();
  phase.name = phase_name;
  phase.budget = main_budget(board, budget_watts);
  phase.conditions = conditions_of(board);
  phase.conditions.ambient_celsius = ambient_celsius;
}

std::optional<Sample> ObservedRun::advance(Instant now, const Board& /*board*/) {
  // A little under a second, so that a log of a line a second gives a sample for each line.
  constexpr Seconds kShortestSample{0.95};
  if (now - samples_.last_cut() < kShortestSample) return std::nullopt;
  return cut(now);
}

Sample ObservedRun::cut(Instant now) {
  latest_ = samples_.cut(now);
  latest_.measured = latest_.aligned = true;
  if (complete) complete(latest_);
  latest_ = analysis_.add(std::move(latest_), draft_.phases.front());
  whole_.merge(latest_);
  return latest_;
}

RunResult ObservedRun::result() const {
  RunResult run = draft_;
  run.seconds = whole_.seconds;
  run.phases.front() = analysis_.result(run.phases.front());
  analysis_.name_power_mode(run);
  add_phase_notes(run);
  return run;
}

LiveRun ObservedRun::live() const {
  LiveRun live{.kind = draft_.kind,
               .plan = draft_.plan,
               .phase = draft_.phases.front().name,
               .phase_number = 1,
               .phase_count = 1,
               .step = fmt::format("running for {:.0f} s", whole_.seconds),
               .measured_seconds = whole_.seconds,
               .simulated = draft_.simulated,
               .budget_watts = budget_watts_};
  if (latest_.seconds > 0) measure(live.recent.emplace(draft_.phases.front()), latest_);
  return live;
}

}  // namespace jetwatt

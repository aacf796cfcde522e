// The part of Run that tells people how far it has got.
#include <algorithm>

#include "daemon/analysis/search/words.hpp"
#include "daemon/run/run.hpp"

namespace jetwatt {

void Run::tell_of_search(std::size_t earlier_trials, std::size_t earlier_notes) {
  for (std::size_t i = earlier_notes; i < result_.notes.size(); ++i) context_.host.warn(result_.notes[i].words());
  if (result_.search->trials.size() > earlier_trials)
    context_.host.inform(trial_progress(result_, plan_.search->search.most_trials, seconds_left()));
}

// Each phase is taken to be like the last: a command runs as long, and a slow count or product overruns both the
// settling and the window as much.
double Run::seconds_left() const {
  const double last_seconds = result_.phases.empty() ? 0 : result_.phases.back().seconds;
  double seconds = 0;
  for (std::size_t i = result_.phases.size(); i < plan_.phases.size() && !result_.verdict; ++i) {
    const PhasePlan& phase = plan_.phases[i];
    seconds += phase.settle_seconds.value_or(0);
    if (phase.seconds > 0) {
      seconds += phase.seconds + 2 * std::max(last_seconds - phase.seconds, 0.0);
    } else {
      seconds += last_seconds + ProgramWork::kAlarmSeconds;
    }
  }
  return seconds;
}

LiveRun Run::live() const {
  LiveRun live{.kind = plan_.kind,
               .plan = plan_.name,
               .phase_number = result_.phases.size() + (phase_ ? 1 : 0),
               .phase_count = plan_.phases.size(),
               .simulated = result_.simulated,
               .budget_watts = settings_.budget_watts};
  if (plan_.search) {
    live.phase_count = static_cast<std::size_t>(plan_.search->search.most_trials);
    live.phase_number = std::min(result_.search ? result_.search->trials.size() + 1 : 0, live.phase_count);
    live.seconds_left = seconds_left();
  }
  if (phase_) {
    phase_->report(live);
  } else if (finished_) {
    live.step = "finishing";
  } else if (admitted_) {
    const bool stopping = !context_.type().changes_settings || dying_workers_ > 0 || program_is_ending_;
    const char* change = plan_.search ? "changing the clocks" : "changing the mode";
    live.step = stopping ? "stopping the load" : change;
  } else if (gates_) {
    live.step = "checking the gates";
  } else {
    live.step = load_fresh_at_ ? "watching the GPU's other load" : "preparing";
  }
  return live;
}

}  // namespace jetwatt

#include "daemon/run/phase_run.hpp"

#include <algorithm>
#include <cmath>

#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/analysis/measure/doubts.hpp"
#include "daemon/model/add_once.hpp"

namespace jetwatt {
namespace {

constexpr std::size_t kRecentSamples = 3;

// Five time constants bring a filtered reading within 1 %.
double default_settle_seconds(const Board& board) {
  return std::max(1.0, board.power ? 5 * board.power->lag_seconds : 0);
}

}  // namespace

void RunContext::pace(Instant now, double new_duty) {
  constexpr double kFinestStep = 0.002;
  if (std::abs(new_duty - duty) <= kFinestStep * duty && (new_duty < 1 || duty == 1)) return;
  duty = new_duty;
  host.tell_workers(workloads::Pace{duty});
  for (auto& worker : workers) worker.on_pace(now, duty);
}

void RunContext::add_note(const Note& note) {
  constexpr std::size_t kMostNotes = 100;
  if (result.notes.size() < kMostNotes) add_once(result.notes, note);
}

PhaseRun::PhaseRun(PhasePlan plan, RunContext& context) : plan_(std::move(plan)), context_(context) {
  plan_.settle_seconds = plan_.settle_seconds.value_or(default_settle_seconds(context.board));
  if (plan_.loads.empty()) unaligned_.emplace();
  context.analysis.begin_phase(context.result);
  describe();
}

void PhaseRun::describe() {
  description_.name = plan_.name;
  description_.budget = context_.budget;
  description_.conditions = conditions_of(context_.board);
  if (!plan_.program) description_.conditions.idle_gpu_load_ratio = context_.idle_gpu_load_ratio;
  description_.conditions.ambient_celsius = context_.plan.ambient_celsius;
  if (const auto* setting = plan_.cap_setting()) {
    description_.caps = setting->caps;
    description_.conditions.mode_mismatch.reset();  // They differ from the mode's on purpose.
  }
  description_.conditions.paced = plan_.hold || plan_.square_seconds;
  description_.workloads.clear();
  for (const auto& worker : context_.workers) {
    auto& workload = description_.workloads.emplace_back(worker.describe());
    if (workload.device.is_cpu()) continue;
    const auto cap = context_.clock_caps_hertz.find(workload.device.is_first_gpu() ? "gpu" : workload.device.label());
    if (cap != context_.clock_caps_hertz.end()) {
      workload.clock_cap_hertz = cap->second;
    } else if (workload.hardware) {
      workload.clock_cap_hertz = workload.hardware->max_hertz;
    }
  }
}

Sample PhaseRun::record(Sample sample) {
  sample.phase = context_.result.phases.size();
  if (sample.measured) measured_seconds_ += sample.seconds;
  sample = context_.analysis.add(std::move(sample), description_);
  context_.supply.add(sample);
  context_.host.record(sample, description_);

  if (unaligned_) unaligned_->merge(sound_sample(sample));
  if (!sample.aligned) return sample;
  if (unaligned_) recent_.push_back(*unaligned_);
  if (recent_.size() > kRecentSamples) recent_.pop_front();
  unaligned_.emplace();
  return sample;
}

bool PhaseRun::reached_plateau(double elapsed_seconds) {
  constexpr double kLookSeconds = 10;
  if (plan_.until != Until::kSettled || elapsed_seconds < next_look_seconds_) return false;
  next_look_seconds_ = elapsed_seconds + kLookSeconds;
  // The description keeps the plateau that ended the phase, as one more sample could tip it back.
  auto& plateau = description_.thermal = context_.analysis.trace().result(description_.conditions);
  if (plateau && !plateau->plateau) plateau.reset();
  return plateau.has_value();
}

PhaseResult PhaseRun::result() const {
  return context_.analysis.result(description_, item_scope_);
}

void PhaseRun::report(LiveRun& live) const {
  live.phase = plan_.name;
  live.planned_seconds = plan_.seconds;
  live.measured_seconds = measured_seconds_;
  // Until the sensor has caught up with the load, efficiency would read high.
  const auto settled = std::find_if(recent_.begin(), recent_.end(), [](const Sample& s) { return s.measured; });
  Sample window;
  for (auto sample = settled == recent_.end() ? recent_.begin() : settled; sample != recent_.end(); ++sample) {
    window.merge(*sample);
  }
  window.aligned = window.measured;
  if (window.seconds <= 0) return;
  measure(live.recent.emplace(description_), window);
  if (live.measured_seconds >= next_projection_seconds_) {
    constexpr double kProjectionSeconds = 10;
    next_projection_seconds_ = live.measured_seconds + kProjectionSeconds;
    projection_ = context_.analysis.trace().result(description_.conditions);
  }
  live.recent->thermal = projection_;
}

}  // namespace jetwatt

#include "daemon/analysis/measure/sample_review.hpp"

#include <algorithm>

#include "daemon/analysis/diagnose/board_limits.hpp"

namespace jetwatt {

void SampleReview::begin_phase(bool simulated) {
  sensors_.simulated = simulated;
  recent_supply_.clear();
  last_watts_.reset();
  cycles_are_counted_ = false;
}

void SampleReview::review(Sample& sample, const PhaseResult& phase, const BoardSummary& board) {
  // Samples that 0.2.0 stored have no findings, so they get them here when they are read. A stored minute is then
  // judged as a whole.
  if (sample.reviewed) return;
  sample.reviewed = true;
  if (sample.seconds <= 0) return;
  counts_.correct(sample);
  sensors_.review(sample, phase, board);
  find_throttling(sample, phase.conditions);
  if (sample.counters_turn) {
    sample.watts_before_turn = Level::steady(last_watts_, sample.module_watts.seconds);
  } else {
    const auto possible = without_impossible(sample);
    last_watts_ = (possible ? *possible : sample).module_watts.known_mean();
  }
  // Earlier releases stored the mode only with the phase.
  modes_are_read_ = modes_are_read_ || !sample.power_modes.empty();
  if (const auto& mode = phase.conditions.power_mode; mode && !mode->empty() && !modes_are_read_)
    sample.power_modes[*mode] = Level::steady(1, sample.seconds);
}

void SampleReview::find_throttling(Sample& sample, const Conditions& conditions) {
  constexpr double kJitterSeconds = 0.05;
  if (const Level& hot = sample.thermally_throttled; hot.mean > 0)
    sample.throttled = sample.throttled_by[name(Limiter::kThermal)] = Level::steady(1, hot.mean * hot.seconds);

  // The supply's throttles show only in counted cycles. Without those, the cost of their latest events stands in.
  if (std::ranges::any_of(sample.work, [](const Work& work) { return work.cycles > 0; })) cycles_are_counted_ = true;
  if (cycles_are_counted_) return;
  const Sample& supply =
      recent_supply_.emplace_front(Sample{.seconds = sample.seconds,
                                          .input_volts = sample.impossible_volts ? Level{} : sample.input_volts,
                                          .current_ratio = sample.current_ratio,
                                          .over_current_events = sample.over_current_events,
                                          .under_voltage_events = sample.under_voltage_events,
                                          .alarm_events = sample.alarm_events});
  Sample block;
  std::size_t used = 0;
  while (used < recent_supply_.size() && block.seconds < kBlockSeconds - kJitterSeconds)
    block.merge(recent_supply_[used++]);
  recent_supply_.resize(used);
  for (const BoardLimit& limit : diagnose_board(block, conditions)) {
    if (limit.lost_ratio) {
      sample.throttled = sample.throttled_by[name(limit.cause)] = Level::steady(1, sample.seconds);
    } else if (sign_of_supply_limit(limit.cause, supply)) {
      sample.maybe_throttled_by[name(limit.cause)] = Level::steady(1, sample.seconds);
    }
  }
}

}  // namespace jetwatt

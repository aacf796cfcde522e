#include <algorithm>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/analysis/run_types.hpp"

namespace jetwatt {
namespace {

// A stored phase without what was found over the whole of it, and cannot be found again from its samples.
PhaseResult description_of(PhaseResult phase, const RunResult& whole) {
  if (is_one_program(whole)) phase.workloads.clear();
  phase.gpu.reset();
  phase.working.reset();
  phase.answer = phase.culprit = std::nullopt;
  phase.pace.reset();
  phase.host.reset();
  phase.trace.reset();
  phase.thermal.reset();
  phase.stalled_seconds = 0;
  return phase;
}

// Samples do not show when a command was suspended, so any part of it may have that pause as its longest gap.
void withdraw_refused_gaps(PhaseResult& part, const PhaseResult& whole) {
  for (const auto& [item, counted] : whole.counts) {
    if (counted.refusal && !counted.longest_gap_seconds && part.counts.contains(item))
      part.counts.at(item).longest_gap_seconds.reset();
  }
}

}  // namespace

bool RunPart::contains(const Sample& sample) const {
  const double middle = sample.end_seconds - sample.seconds / 2;
  return middle >= from_seconds && middle < to_seconds;
}

std::pair<RunResult, std::size_t> RunPart::measure(const RunResult& whole,
                                                   const std::function<void(const Visit&)>& for_each_sample) const {
  RunResult part{.id = whole.id,
                 // The tables of the other kinds that judge the board need the whole run.
                 .kind = type_of(whole.kind).judges_board ? RunKind::kSoak : whole.kind,
                 .plan = whole.plan,
                 .label = whole.label,
                 .host = whole.host,
                 .simulated = whole.simulated,
                 .version = whole.version,
                 .start_timestamp_seconds = whole.start_timestamp_seconds + from_seconds,
                 .seconds = std::min(to_seconds, whole.seconds) - from_seconds,
                 .board = whole.board};
  Analysis analysis;
  analysis.begin_phase(whole);
  std::size_t current = 0;
  std::optional<std::size_t> first;
  bool after_iteration = true;
  const auto close_phase = [&] {
    part.phases.push_back(analysis.result(description_of(whole.phases[current], whole)));
    part.phases.back().count_peaks_from(from_seconds);
    withdraw_refused_gaps(part.phases.back(), whole.phases[current]);
  };
  for_each_sample([&](Sample sample) {
    if (sample.phase >= whole.phases.size() || (first && !contains(sample))) return;
    for (; current < sample.phase; ++current) {
      if (first) close_phase();
      analysis.begin_phase(whole);
    }
    if (!contains(sample)) {
      after_iteration = sample.aligned;
      return analysis.pass_over(sample, whole.phases[current]);
    }
    // A window under load must begin where an iteration ended.
    if (!first && !after_iteration) sample.measured = false;
    if (!first) first = current;
    analysis.add(sample, whole.phases[current]);
  });
  if (first) close_phase();
  analysis.name_power_mode(part);
  add_phase_notes(part);
  return {part, first.value_or(0)};
}

}  // namespace jetwatt

#include "daemon/run/program_counts.hpp"

#include "daemon/analysis/measure/sensor_review.hpp"

namespace jetwatt {

void ProgramCounts::start(Instant at) {
  const Sample before = readings_.cut(at);
  if (settled_ && is_at_rest(before)) idle_watts_ = before.module_watts.mean;
}

void ProgramCounts::extend_spans(const Tally& counted, Instant at) {
  const Sample read = readings_.cut(at);
  const auto possible = without_impossible(read);
  so_far_.seconds += read.seconds;
  so_far_.module_watts.merge(possible ? possible->module_watts : read.module_watts);
  Items kept = counted.items;
  std::erase_if(kept, [&](const auto& entry) { return !tally_.items.contains(entry.first) || entry.second <= 0; });
  spans_.add(kept, so_far_);
}

void ProgramCounts::fill(Sample& sample) {
  sample.items = tally_.since(sampled_).items;
  sampled_ = tally_;
  sample.idle_watts = Level::steady(idle_watts_, sample.seconds);
}

std::map<std::string, CountResult> ProgramCounts::results(const PhaseResult& phase, const Items& declared) const {
  // The phase's power leaves out impossible readings.
  const Statistic& watts = phase.module_power_watts;
  const Sample window{.seconds = phase.seconds,
                      .module_watts = Level::steady(watts.mean, watts.coverage * phase.seconds),
                      .idle_watts = Level::steady(idle_watts_, phase.seconds)};
  auto results = spans_.results(window);
  for (const auto& [item, count] : declared) results[item] = cost_of_items(count, window);
  return results;
}

}  // namespace jetwatt

#pragma once

#include <vector>

#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// Finds the working part of a program in the GPU's readings, and measures it apart from the start-up and the idle
// stretches. Its memory is bounded: a long run's readings are joined.
class ProgramMeter {
 public:
  // In order, with `end_seconds` since the run began. Readings from before that show what else uses the GPU.
  void add(const workloads::CounterReading& reading);
  // Gives `sample` the readings that have come since the last call.
  void fill(Sample& sample);

  // Empty without readings. If the GPU never worked, the figures are of the whole run.
  std::optional<GpuResult> result(double run_seconds) const;
  // The GPU's load just before the run.
  std::optional<double> busy_before_ratio() const;

 private:
  std::vector<workloads::CounterReading> readings_;
  workloads::CounterReading before_;
  double least_seconds_ = 0;  // Of a reading that is kept.
  Sample unsampled_;
};

// Adds rate, efficiency and share of peak to a run of `exec` whose phase was measured over `window`, with a note on
// anything that looks wrong. The GPU is known only from the board's files: a CUDA context would disturb the command.
void rate_command(RunResult& run, const ProgramPlan& plan, const Sample& window, const Board& board);

}  // namespace jetwatt

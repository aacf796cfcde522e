// The diagnosis of a user's program. recordings/ holds the counters of real PyTorch programs on an H100, as
// tests/bench/gpu_limiter.py keeps them.

#include <gmock/gmock.h>

#include <fstream>

#include "daemon/analysis/diagnose/program.hpp"
#include "daemon/analysis/measure/peak.hpp"
#include "daemon/analysis/measure/program_meter.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using enum Limiter;
using ::testing::Contains;
using ::testing::HasSubstr;
using workloads::CounterReading;

const workloads::Hardware kRecordedGpu{
    .architecture = 90, .sms = 132, .max_hertz = 1980e6, .memory_bytes_per_second = 3352e9};

std::vector<CounterReading> recorded_counters(const std::string& program, bool with_dram = true) {
  std::ifstream file(JETWATT_SOURCE_DIR "/tests/daemon/recordings/" + program + ".csv");
  std::vector<CounterReading> readings;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::vector<double> row;
    for (const auto cell : text::split(line, ',')) row.push_back(text::parse_number(cell).value());
    readings.push_back(
        {{row[2], row[3], row[4], row[5], row[6], row[7], row[8], with_dram ? std::optional(row[9]) : std::nullopt},
         row[0],
         row[1]});
  }
  return readings;
}

PhaseResult diagnosed_program(const std::vector<CounterReading>& readings, PhaseResult phase = {}, Sample window = {},
                              const workloads::Hardware& hardware = kRecordedGpu) {
  ProgramMeter meter;
  for (const auto& reading : readings) meter.add(reading);
  window.seconds = phase.seconds = readings.at(readings.size() - 1).end_seconds;
  phase.gpu = meter.result(phase.seconds);
  phase.conditions.idle_gpu_load_ratio = meter.busy_before_ratio();
  diagnose_program(phase, hardware, workloads::Precision::kFp16, window);
  return phase;
}

// Adds readings of a tenth of a second each.
void go_on(std::vector<CounterReading>& readings, double seconds, const workloads::CounterValues& values) {
  for (int i = 0; i < seconds * 10; ++i)
    readings.push_back({values, (readings.empty() ? 0 : readings.back().end_seconds) + 0.1, 0.1});
}

const workloads::CounterValues kGoodGemm{1980e6, 1, 0.97, 0.92, 0.15, 600, 4e12, 8e11};

TEST(ProgramLimiter, NamesEachRecordedCauseWithAndWithoutTheDramCounter) {
  for (const auto& [program, cause] : std::map<std::string, Limiter>{{"gemm-fp32", kCudaCores},
                                                                     {"gemm-sleeping", kHost},
                                                                     {"vector-by-matrix", kMemory},
                                                                     {"resnet-fp32", kCudaCores},
                                                                     {"resnet-fp16", kMemory},
                                                                     {"resnet-batch-1", kSmallKernels},
                                                                     {"resnet-slow-input", kHost},
                                                                     {"add", kMemory},
                                                                     {"softmax", kMemory},
                                                                     {"small-layers", kSmallKernels},
                                                                     {"transformer-fp32", kCudaCores}}) {
    for (const bool with_dram : {true, false}) {
      const auto phase = diagnosed_program(recorded_counters(program, with_dram));
      EXPECT_EQ(name(phase.limiter.value()), name(cause)) << program << with_dram;
      // Each program worked for 3 s, after a start-up of 4 to 12 s.
      EXPECT_NEAR(phase.gpu->working_seconds, 3, 0.25) << program;
      EXPECT_EQ(phase.workloads.at(0).program()->framework_remedies.size(), 3) << program;
    }
  }
}

TEST(ProgramLimiter, AGoodGemmIsHeldByTheBoardAndItsWaterfallEndsAtItsRate) {
  PhaseResult capped;
  capped.board_limits = {{.cause = kPowerCap, .remedy = "none", .lost_seconds = 1}};
  const auto phase = diagnosed_program(recorded_counters("gemm-fp16"), capped);
  EXPECT_EQ(phase.limiter, kPowerCap);
  // By its own clock, this loop does 631 to 636 TFLOP/s on this card.
  EXPECT_NEAR(phase.gpu->tensor_ops_per_second.value() / 633e12, 1, 0.03);
  const auto steps = waterfall(phase.workloads.at(0).gap.value());
  ASSERT_EQ(steps.size(), 6);
  EXPECT_EQ(steps[4].name + " " + steps[5].name, "sms tensor");
  EXPECT_NEAR(steps.back().ops_per_second / *phase.gpu->tensor_ops_per_second, 1, 1e-9);
}

TEST(ProgramLimiter, SaysWhatItCannotTellWithoutADramCounter) {
  std::vector<CounterReading> readings;
  go_on(readings, 5, {1980e6, 1, 0.98, 0, 0.62, 2000, 4.3e12});
  const auto phase = diagnosed_program(readings);
  EXPECT_EQ(phase.limiter, kUnknown);
  EXPECT_THAT(phase.workloads.at(0).diagnosis->evidence, Contains(HasSubstr("cannot be told")));
  Sample with_emc;
  with_emc.emc_load_ratio = {5, 0.8, 0.8, 0.8};
  EXPECT_EQ(diagnosed_program(readings, {}, with_emc).limiter, kMemory);
}

TEST(ProgramLimiter, AGovernorThatLowersTheClockDoesNotHideAWaitForTheHost) {
  std::vector<CounterReading> readings;
  go_on(readings, 5, {600e6, 0.8, 0.78, 0.7, 0.1, 300, 1e12, 2e11});
  EXPECT_EQ(diagnosed_program(readings).limiter, kHost);
}

TEST(ProgramLimiter, AGpuThatWasBusyBeforeTheCommandIsContended) {
  std::vector<CounterReading> readings{{{.busy_ratio = 0.16}, 0, 0.1}};
  go_on(readings, 5, kGoodGemm);
  EXPECT_EQ(diagnosed_program(readings).limiter, kContention);
  readings.front().busy_ratio = 0.01;
  EXPECT_EQ(diagnosed_program(readings).limiter, kNone);
}

TEST(ProgramLimiter, APowerModeThatCutsTheGpuIsNamed) {
  PhaseResult orin;
  orin.conditions = {.datasheet_sms = 8, .datasheet_hertz = 1020e6, .datasheet_bytes_per_second = 102e9};
  std::vector<CounterReading> readings;
  go_on(readings, 5, {612e6, 1, 0.98, 0.6, 0.1, 10, 5e10});
  const auto phase =
      diagnosed_program(readings, orin, {}, {.architecture = 87, .sms = 8, .integrated = true, .max_hertz = 612e6});
  EXPECT_EQ(phase.limiter, kModeCap);
  EXPECT_NEAR(phase.workloads.at(0).gap->mode, 0.6, 1e-9);
}

TEST(WorkingPart, LeavesOutTheStartUpAndIdleStretches) {
  std::vector<CounterReading> readings;
  go_on(readings, 2, {});
  go_on(readings, 20, {1980e6, 0.05, 0.01});
  go_on(readings, 4, kGoodGemm);
  go_on(readings, 10, {345e6});
  go_on(readings, 4, kGoodGemm);
  const auto phase = diagnosed_program(readings);
  EXPECT_EQ(phase.limiter, kNone);
  EXPECT_EQ(phase.gpu->working.size(), 2);
  EXPECT_NEAR(phase.gpu->start_up_seconds, 22, 0.2);
  EXPECT_NEAR(phase.gpu->idle_seconds, 10, 0.5);
  EXPECT_NEAR(phase.gpu->clock_hertz, 1980e6, 1);
}

TEST(WorkingPart, KeepsThePausesBetweenACamerasFrames) {
  std::vector<CounterReading> readings;
  for (int frame = 0; frame < 40; ++frame) {
    go_on(readings, 0.1, kGoodGemm);
    go_on(readings, 0.4, {1980e6});
  }
  const auto phase = diagnosed_program(readings);
  EXPECT_EQ(phase.limiter, kHost);
  EXPECT_NEAR(phase.gpu->busy_ratio, 0.2, 0.02);
}

TEST(WorkingPart, SurvivesADayOfReadingsAndIsAbsentWithoutWork) {
  std::vector<CounterReading> readings;
  go_on(readings, 600, {345e6});
  const auto idle = diagnosed_program(readings);
  EXPECT_EQ(idle.gpu->working_seconds, 0);
  EXPECT_FALSE(idle.limiter);
  go_on(readings, 86400, kGoodGemm);
  const auto gpu = diagnosed_program(readings).gpu.value();
  EXPECT_NEAR(gpu.working_seconds, 86400, 30);
  EXPECT_NEAR(gpu.tensor_active_ratio, 0.92, 1e-3);
}

}  // namespace
}  // namespace jetwatt

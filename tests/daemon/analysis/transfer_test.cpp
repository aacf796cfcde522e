#include <gmock/gmock.h>

#include "daemon/analysis/measure/cliffs.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/report/run_report.hpp"
#include "workloads/sweep.hpp"

namespace jetwatt {
namespace {

workloads::Transfer timed_row(std::int64_t bytes, double seconds, double deviation = 0, const char* memory = "pinned") {
  return {"host_to_device", memory, bytes, seconds, deviation, static_cast<double>(bytes) / seconds};
}

TEST(Sweep, LeavesOutTheSlowestCopies) {
  workloads::Transfer row{.bytes = 16};
  workloads::summarise(row, {3, 100, 1, 2}, 1);
  EXPECT_DOUBLE_EQ(row.mean_seconds, 2);
  EXPECT_DOUBLE_EQ(row.deviation_seconds, 1);
  EXPECT_DOUBLE_EQ(row.bytes_per_second, 8);
}

TEST(Cliffs, AreFallsOfAFifthBeyondNoiseWithinOnePath) {
  EXPECT_EQ(find_cliffs({timed_row(16, 1), timed_row(32, 2.6)}).size(), 1U);
  EXPECT_TRUE(find_cliffs({timed_row(16, 1), timed_row(32, 2.4)}).empty());
  EXPECT_TRUE(find_cliffs({timed_row(16, 1), timed_row(32, 2.6, 0.4)}).empty());
  EXPECT_TRUE(find_cliffs({timed_row(16, 1, 0.2), timed_row(32, 2.6)}).empty());
  EXPECT_TRUE(find_cliffs({timed_row(16, 1), timed_row(32, 9, 0, "mapped")}).empty());
  EXPECT_TRUE(find_cliffs({}).empty());
}

TEST(Cliffs, ReachTheTextThroughTheJson) {
  RunResult run{.kind = RunKind::kTransfer};
  auto& sweep = run.phases.emplace_back().workloads.emplace_back().details.emplace<TransferDetails>();
  sweep.transfers = {timed_row(1 << 19, 1e-4), timed_row(1 << 20, 2e-4), timed_row(1 << 21, 8e-4)};
  sweep.cliffs = find_cliffs(sweep.transfers);
  EXPECT_THAT(
      report::run_text(run_from_json(run_json(run)), {.columns = 120}),
      ::testing::HasSubstr("host to device, pinned memory, falls from 5.24 GB/s at 1 MiB to 2.62 GB/s at 2 MiB"));
}

}  // namespace
}  // namespace jetwatt

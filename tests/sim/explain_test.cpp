#include <gtest/gtest.h>

#include "daemon/analysis/explain/explanation.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

// Conclusions by topic.
std::map<std::string, std::string> explained(const Parameters& board) {
  Plan plan = explain_plan({}, 12);
  plan.claimed_ops_per_second = 7.9e12;
  const RunResult run = VirtualHost(board).run(plan);
  EXPECT_EQ(run.verdict, Verdict::kPass);
  std::map<std::string, std::string> conclusions;
  for (const Finding& finding : run.explanation.value().findings) conclusions[finding.topic] = finding.conclusion;
  return conclusions;
}

TEST(SimulatedExplain, BlamesPowerAtTheCurrentLimit) {
  Parameters board;
  add_fault(board, Fault::kOverCurrent);
  auto found = explained(board);
  EXPECT_EQ(found["precision"], "power");
  EXPECT_EQ(found["data"], "power_limited");
  EXPECT_EQ(found["algorithm"], "tuning_helps");
  EXPECT_EQ(found["claimed"], "algorithm");
  EXPECT_EQ(found["registers"], "full_rate");
  EXPECT_EQ(found["unmetered"], "memory");
}

TEST(SimulatedExplain, BlamesTheKernelWhereItDiffers) {
  auto found = explained({.gpu{.kernel_efficiency = 0.55, .bf16_kernel_ratio = 1.12}});
  EXPECT_EQ(found["precision"], "kernel");
  EXPECT_EQ(found["data"], "not_power_limited");
}

TEST(SimulatedExplain, FindsNoDifferenceOnAHealthyBoard) {
  EXPECT_EQ(explained({})["precision"], "equal");
}

TEST(SimulatedExplain, TakesAnotherPrecisionAsItsSubject) {
  const RunResult run = VirtualHost({}).run(explain_plan({.precision = workloads::Precision::kInt8}, 12));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  ASSERT_NE(explained_phase(run), nullptr);
  EXPECT_EQ(explained_phase(run)->name, "int8 again");
  EXPECT_EQ(find_experiment(run, experiment::kTwin), nullptr);
}

TEST(SimulatedExplain, DoesNotPinRegulatorLossOnTheMemory) {
  EXPECT_EQ(explained({.power{.dram_joules_per_byte = 0}})["unmetered"], "load");
}

}  // namespace
}  // namespace jetwatt::sim

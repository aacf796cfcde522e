#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "daemon/analysis/explain/explanation.hpp"
#include "sensors/board_table.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

Plan plan_claiming(std::optional<double> claimed, workloads::Precision precision = workloads::Precision::kFp16) {
  Plan plan = explain_plan({.precision = precision}, 4);
  plan.claimed_ops_per_second = claimed;
  add_sparsity_experiments(plan);
  return plan;
}

const RunResult& nano_claiming_67() {
  static const RunResult run = VirtualHost(Parameters{}).run(plan_claiming(67e12));
  return run;
}

std::string conclusion_on(const Explanation& explanation, const std::string& topic) {
  for (const Finding& finding : explanation.findings) {
    if (finding.topic == topic) return finding.conclusion;
  }
  return "";
}

// "advertised 67, dense 33"
std::string walk_of(const Explanation& explanation) {
  std::string walk;
  for (const auto& step : explanation.advertised) {
    walk += (walk.empty() ? "" : ", ") + step.name + " " + std::to_string(std::lround(step.ops_per_second / 1e12)) +
            (step.claimed ? "!" : "");
  }
  return walk;
}

// The simulated Nano's run, as if it were of another module.
Explanation explained_as(const std::optional<sensors::Advertised>& advertised, double datasheet, double claimed) {
  RunResult run = nano_claiming_67();
  for (auto& phase : run.phases) {
    phase.conditions.advertised = advertised;
    for (auto& workload : phase.workloads) {
      if (workload.gap) workload.gap->datasheet_ops_per_second = datasheet;
    }
  }
  return explain(run, claimed).value();
}

TEST(Advertised, WalksFromTheHeadlineToWhereTheGapBegins) {
  const RunResult& run = nano_claiming_67();
  EXPECT_EQ(run.verdict, Verdict::kPass);
  const Explanation& explanation = run.explanation.value();
  EXPECT_EQ(walk_of(explanation), "advertised 67!, dense 33, precision 17");
  double left = 67e12;
  for (const auto& step : explanation.advertised) left *= step.factor;
  EXPECT_NEAR(left, explained_phase(run)->workloads.front().gap->datasheet_ops_per_second, 1e3);
  EXPECT_EQ(conclusion_on(explanation, "claimed"), "advertised");
  EXPECT_EQ(conclusion_on(explanation, "sparsity"), "doubles");
}

TEST(Advertised, TheSparseLoopHasTwiceThePeak) {
  const Int8Loops loops = int8_loops(nano_claiming_67()).value();
  EXPECT_DOUBLE_EQ(*loops.sparse->peak_ops_per_second, 2 * *loops.dense->peak_ops_per_second);
  EXPECT_NEAR(loops.sparse->gap->kernel, loops.dense->gap->kernel, 0.01);
}

TEST(Advertised, NamesItsCounterpartsAndNoOtherFigure) {
  for (const auto& [claimed, conclusion] : std::map<double, std::string>{
           {33e12, "dense_peak"}, {17e12, "fp16_peak"}, {50e12, "above_peak"}, {1e12, "program"}}) {
    const Explanation explanation = explain(nano_claiming_67(), claimed).value();
    EXPECT_EQ(conclusion_on(explanation, "claimed"), conclusion);
    EXPECT_EQ(explanation.advertised.empty(), claimed == 50e12 || claimed == 1e12);
  }
}

TEST(Advertised, TakesTheDlasOffFirst) {
  const Explanation explanation = explained_as(sensors::Advertised{275e12, 105e12, "int8"}, 42.6e12, 170e12);
  EXPECT_EQ(walk_of(explanation), "advertised 275, gpu 170!, dense 85, precision 43");
  EXPECT_EQ(conclusion_on(explanation, "claimed"), "sparse_peak");
}

TEST(Advertised, EachHeadlineFitsItsDatasheet) {
  for (const char* part :
       {"p3701-0000", "p3701-0004", "p3701-0005", "p3767-0000", "p3767-0001", "p3767-0003", "p3767-0004",
        "p3767-0000-super", "p3767-0001-super", "p3767-0003-super", "p3767-0004-super", "p3834-0008"}) {
    const sensors::Identity& known = sensors::find_module(part)->identity;
    const sensors::Advertised advertised = known.advertised.value();
    const double sparse_peak =
        *known.datasheet_sms * *known.datasheet_gpu_hertz * (advertised.precision == "fp4" ? 65536 : 8192);
    EXPECT_NEAR((advertised.ops_per_second - advertised.dla_ops_per_second) / sparse_peak, 1, 0.03) << part;
  }
}

TEST(Advertised, ThorsHeadlineIsFp4) {
  EXPECT_EQ(walk_of(explained_as(sensors::Advertised{2070e12, 0, "fp4"}, 258e12, 2070e12)),
            "advertised 2070!, dense 1032, precision 258");
}

TEST(Advertised, StartsFromThePeakWithoutARowInTheTable) {
  const Explanation explanation = explained_as(std::nullopt, 100e12, 400e12);
  EXPECT_EQ(walk_of(explanation), "gpu 400!, dense 200, precision 100");
  EXPECT_EQ(conclusion_on(explanation, "advertised"), "unknown");
}

TEST(Advertised, Int8NeedsNoClaim) {
  const RunResult run = VirtualHost(Parameters{}).run(plan_claiming(std::nullopt, workloads::Precision::kInt8));
  EXPECT_EQ(walk_of(run.explanation.value()), "advertised 67, dense 33");
  EXPECT_EQ(conclusion_on(*run.explanation, "sparsity"), "doubles");
  EXPECT_EQ(conclusion_on(*run.explanation, "claimed"), "");
}

TEST(Advertised, ADenseClaimAddsNoExperiment) {
  EXPECT_EQ(plan_claiming(7.9e12).phases.size(), explain_plan({}, 4).phases.size());
}

}  // namespace
}  // namespace jetwatt::sim

#include "daemon/analysis/explain/curve.hpp"

#include <gmock/gmock.h>

#include "daemon/model/run_json.hpp"
#include "daemon/report/run_report.hpp"
#include "text/strings.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

PhaseResult& add_curve_phase(RunResult& run, const std::string& name, double watts, double teraops) {
  PhaseResult& phase = run.phases.emplace_back();
  phase.name = name;
  phase.settled = true;
  phase.module_power_watts.mean = watts;
  phase.budget = Budget{20, BudgetSource::kMode};
  if (teraops == 0) return phase;
  phase.workloads.emplace_back();
  phase.ops_per_second = teraops * 1e12;
  phase.ops_per_joule = teraops * 1e12 / watts;
  return phase;
}

// Idle at 5 W, and 10 TFLOP/s at 25 W.
RunResult curve_ends() {
  RunResult run{.kind = RunKind::kCurve, .board = {.power_mode = "25W", .clocks_pinned = true}};
  add_curve_phase(run, "idle", 5, 0);
  add_curve_phase(run, "full load", 25, 10);
  return run;
}

std::vector<double> curve_targets(int points, const CurveRange& range) {
  Plan plan = curve_plan({workloads::Load{}}, 1, points, range);
  RunResult run = curve_ends();
  std::vector<double> targets;
  while (run.phases.size() < plan.phases.size()) {
    const PhasePlan& phase = plan.phases[run.phases.size()];
    if (aim_curve_hold(plan, run)) break;
    targets.push_back(phase.hold->value);
    run.phases.emplace_back();
  }
  return targets;
}

TEST(Curve, SpreadsItsHoldsBetweenTheEnds) {
  EXPECT_THAT(curve_targets(3, {}), ElementsAre(20, 15, 10));
  EXPECT_THAT(curve_targets(1, {}), ElementsAre(15));
  EXPECT_THAT(curve_targets(3, {Hold{8}, Hold{12}}), ElementsAre(12, 10, 8));
  EXPECT_THAT(curve_targets(2, {Hold{15}, {}}), ElementsAre(20, 15));
  EXPECT_THAT(curve_targets(2, {{}, Hold{0.75, true}}), ElementsAre(15, 10));
  EXPECT_THAT(curve_targets(2, {Hold{30}, {}}), ElementsAre());
}

TEST(Curve, FindsTheMarginalGainAndTheBestPoint) {
  RunResult run = curve_ends();
  add_curve_phase(run, "knee", 15, 8).hold = HoldResult{15};
  add_curve_phase(run, "cut off", 10, 9).settled = false;
  conclude_curve(run);
  const auto curve = points_in<LoadPoint>(run.curve);
  ASSERT_EQ(curve.size(), 3);
  EXPECT_FALSE(curve[0].marginal_ops_per_joule);
  EXPECT_THAT(*curve[1].marginal_ops_per_joule, DoubleEq(0.8e12));
  EXPECT_THAT(*curve[2].marginal_ops_per_joule, DoubleEq(0.2e12));
  EXPECT_TRUE(curve[1].best);
  EXPECT_FALSE(curve[2].best);
  EXPECT_THAT(words_of(run.notes), ElementsAre());
}

TEST(Curve, KeepsAnUnreachablePointOffTheLine) {
  RunResult run = curve_ends();
  add_curve_phase(run, "hold 40.0 W", 24, 10).hold = HoldResult{.target_watts = 40, .out_of_reach = OutOfReach::kAbove};
  add_curve_phase(run, "hold 15.0 W", 15, 5).hold = HoldResult{15};
  conclude_curve(run);
  run = run_from_json(run_json(run));
  const auto curve = points_in<LoadPoint>(run.curve);
  ASSERT_EQ(curve.size(), 4);
  EXPECT_EQ(curve[2].out_of_reach, OutOfReach::kAbove);
  EXPECT_FALSE(curve[2].marginal_ops_per_joule);
  EXPECT_THAT(*curve[3].marginal_ops_per_joule, DoubleEq(0.5e12));
  EXPECT_THAT(words_of(run.notes), ElementsAre(HasSubstr("curve --modes")));
  const std::string page = report::run_text(run, {});
  EXPECT_THAT(page, HasSubstr("unreachable: above the full load"));
  EXPECT_THAT(page, HasSubstr("The most efficient point is \"full load\""));
  for (const auto line : text::split(page, '\n')) EXPECT_LE(report::width(line), 80) << line;
}

}  // namespace
}  // namespace jetwatt::testing

// The user's program under changing settings, on the simulated board in virtual time.

#include <gmock/gmock.h>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Plan command_sweep_plan(const Board& board) {
  return mode_sweep_plan(board, {.settle_seconds = 5, .program = ProgramWork{.warms_up = true}}, false);
}

double frames_a_second(const PhaseResult& phase) {
  return phase.counts.at("frame").per_second.value();
}

TEST(CommandSweep, RanksTheModesByWhatAFrameCosts) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  const int first_mode = host.board().mode.value().id;
  const RunResult run = host.run(command_sweep_plan(host.board()));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_THAT(host.program_starts(), ElementsAre(0, 0, 1, 2));
  EXPECT_EQ(run.checks.at(0).detail.words(), "back in mode " + std::to_string(first_mode));

  const auto curve = points_in<CommandPoint>(run.curve);
  ASSERT_EQ(curve.size(), 3U);
  for (const CommandPoint& point : curve) {
    EXPECT_EQ(point.fastest, point.phase == "mode 2 MAXN_SUPER");
    // The start-up is in the command's time, and not in a frame's.
    EXPECT_NEAR(point.seconds.value() - 300 / point.items_per_second.value(), 1, 0.3);
    EXPECT_NEAR(point.joules.value(), point.watts.value() * point.seconds.value(), 1e-6);
  }
  for (std::size_t i = 0; i < curve.size(); ++i) {
    const PhaseResult& phase = run.phases.at(i);
    EXPECT_EQ(phase.counts.at("frame").count, 300);
    EXPECT_THAT(phase.name, ::testing::EndsWith(phase.conditions.power_mode.value()));
    EXPECT_LT(phase.counts.at("frame").idle_watts.value(), phase.module_power_watts.mean.value());
  }
  EXPECT_GT(frames_a_second(run.phases[2]), 1.2 * frames_a_second(run.phases[0]));
}

TEST(CommandSweep, ACommandTooShortForTheSensorFitsNoBudgetThatItsWorkExceeds) {
  for (const int frames : {40, 600}) {
    VirtualHost host(healthy_board(Module::kOrinNanoSuper));
    host.program.frames = frames;
    Plan plan = command_sweep_plan(host.board());
    plan.budget_watts = 15;
    const auto curve = points_in<CommandPoint>(host.run(plan).curve);
    const auto fastest = std::ranges::find_if(curve, &CommandPoint::fastest);
    ASSERT_NE(fastest, curve.end());
    EXPECT_EQ(fastest->phase, "mode 0 15W") << frames;
  }
}

RunResult sweep_of(int frames) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  host.program.frames = frames;
  return host.run(mode_sweep_plan(host.board(), {.settle_seconds = 5, .program = ProgramWork{}}, true));
}

TEST(CommandSweep, AFramesEnergyDoesNotDependOnHowManyThereAre) {
  const RunResult brief = sweep_of(300);
  const RunResult lasting = sweep_of(6000);
  for (std::size_t i = 0; i < 3; ++i) {
    const auto joules_in = [&](const RunResult& run) {
      return run.phases.at(i).counts.at("frame").joules_each.value();
    };
    EXPECT_NEAR(joules_in(brief) / joules_in(lasting), 1, 0.01) << i;
  }
}

TEST(CommandSweep, WorkTooShortForTheSensorNamesNoModeForItsEnergy) {
  const auto best_modes = [](const RunResult& run) {
    return std::ranges::count_if(points_in<CommandPoint>(run.curve), &CommandPoint::best);
  };
  EXPECT_EQ(best_modes(sweep_of(600)), 1);
  const RunResult brief = sweep_of(60);
  EXPECT_EQ(best_modes(brief), 0);
  EXPECT_THAT(
      report::answer_of(brief).sentences.at(0),
      ::testing::ContainsRegex("MAXN_SUPER for speed, with [0-9.]+ frame/s. The energy is unknown.*5 s or more"));
}

TEST(CommandSweep, TheGuardEndsTheProgramAndTheBoardIsPutBack) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  host.program.frames = 1000000;
  const double start_celsius = host.board().hottest_zone()->celsius;
  const RunResult run = host.run(command_sweep_plan(host.board()), {.guard{.celsius = start_celsius + 2}});
  EXPECT_EQ(run.verdict, Verdict::kFail);
  EXPECT_EQ(run.reasons.at(0).code, "thermal_guard");
  EXPECT_THAT(host.program_starts(), ElementsAre(0));
  EXPECT_TRUE(points_in<CommandPoint>(run.curve).empty());
  EXPECT_EQ(run.checks.at(0).name, "restore");
  EXPECT_EQ(run.checks.at(0).verdict, Verdict::kPass);
}

TEST(CommandSweep, APlansChecksJudgeTheProgramAsTheyJudgeALoad) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  Plan plan = command_sweep_plan(host.board());
  plan.checks.push_back({parse<CheckKind>("max_power"), 6, 0, 3});
  const RunResult run = host.run(plan);
  EXPECT_EQ(run.verdict, Verdict::kFail);
  EXPECT_THAT(words_of(run.reasons), ElementsAre(HasSubstr("max_power")));
}

}  // namespace
}  // namespace jetwatt::sim

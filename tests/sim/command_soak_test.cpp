// Plans with the user's program as their load, in virtual time.

#include <gmock/gmock.h>

#include "daemon/analysis/run_types.hpp"
#include "daemon/config/check_text.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

using ::testing::HasSubstr;

constexpr int kEndlessFrames = 1 << 30;

PhasePlan command_phase(const char* name, double seconds, Until until = Until::kTime) {
  return {.name = name, .seconds = seconds, .until = until, .program = ProgramWork{.runs_on = true}};
}

Plan command_plan(std::vector<PhasePlan> phases, std::initializer_list<const char*> checks = {}) {
  Plan plan{.kind = RunKind::kCommandSoak, .name = "box", .phases = std::move(phases), .ambient_celsius = 25};
  for (const char* typed : checks)
    plan.checks.emplace_back(config::parse_check_option(typed)).end_phase = plan.phases.size();
  return plan;
}

TEST(CommandSoak, TheCommandRunsOnFromLoadToLoadAndNotInAnIdlePhase) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  host.program = {.frames = kEndlessFrames, .start_up_seconds = 8};
  const RunResult run = host.run(command_plan(
      {command_phase("a", 10), command_phase("b", 10), {.name = "rest", .seconds = 10}, command_phase("c", 10)},
      {"min_per_second.frame=50", "max_gap.frame=50ms", "max_wrong_products=0"}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_EQ(run.checks.back().verdict, Verdict::kSkipped);
  EXPECT_EQ(host.program_starts().size(), 2U);
  ASSERT_EQ(run.phases.size(), 4U);
  // The start-up is in no window.
  for (const std::size_t i : {0, 3})
    EXPECT_NEAR(*run.phases[i].module_power_watts.mean, *run.phases[1].module_power_watts.mean, 0.3);
  EXPECT_LT(*run.phases[2].module_power_watts.mean, 8);
}

TEST(CommandSoak, ACommandThatEndsEarlyNeverPassesAndIsNoFaultOfTheBoard) {
  for (const auto& [status, verdict] : {std::pair(0, Verdict::kInconclusive), {7, Verdict::kFail}}) {
    VirtualHost host(healthy_board(Module::kOrinNanoSuper));
    host.program = {.frames = 300, .exit_status = status};
    const RunResult run = host.run(command_plan({command_phase("a", 60), command_phase("b", 60)}, {"max_power=99W"}));
    EXPECT_EQ(run.verdict, verdict);
    EXPECT_EQ(run.reasons.at(0).code, "command_ended");
    EXPECT_EQ(host.program_starts().size(), 1U);
    EXPECT_FALSE(verdict_is_of_board(run));
  }
}

TEST(CommandSoak, ACommandThatStopsCountingDoesNotPassInThatPhaseOrTheNext) {
  for (const double stop_seconds : {10, 40}) {
    VirtualHost host(healthy_board(Module::kOrinNanoSuper));
    host.program.frames = kEndlessFrames;
    host.on_sample = [&](const Sample& sample) {
      if (sample.end_seconds > stop_seconds) host.program.counts = {{"dropped", 1}, {"heartbeat", 0.02}};
    };
    const RunResult run = host.run(command_plan({command_phase("a", 10), command_phase("b", 60)}, {"max_power=99W"}));
    EXPECT_EQ(run.verdict, Verdict::kInconclusive);
    EXPECT_THAT(run.reasons.at(0).words(), HasSubstr("counted no frame in the last"));
  }
}

TEST(CommandSoak, ACommandThatNeverWorksDoesNotPass) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  host.program.start_up_seconds = 1000;
  const RunResult run = host.run(command_plan({command_phase("a", 60)}, {"max_mean_power=15W"}));
  EXPECT_EQ(run.verdict, Verdict::kInconclusive);
  EXPECT_THAT(run.reasons.at(0).words(), HasSubstr("next to no work"));
}

TEST(CommandSoak, OnlyTheCounterThatACheckNamesEndsTheStartUp) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  host.program = {.frames = kEndlessFrames, .counts = {{"layer_loaded", 1}}};
  host.on_sample = [&](const Sample& sample) {
    if (sample.end_seconds > 8) host.program.counts = {{"frame", 1}};
  };
  EXPECT_EQ(host.run(command_plan({command_phase("a", 15)}, {"min_per_second.frame=50"})).verdict, Verdict::kPass);
}

TEST(CommandSoak, ASagIsJudgedAgainstTheVoltageBeforeTheCommand) {
  Parameters board = healthy_board(Module::kAgxOrin);
  add_fault(board, Fault::kSupplySag);
  VirtualHost host(board);
  host.program.frames = kEndlessFrames;
  EXPECT_EQ(host.run(command_plan({command_phase("a", 10)}, {"min_input_voltage=95%"})).verdict, Verdict::kFail);
}

TEST(CommandSoak, TheGuardEndsTheCommand) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  host.program.frames = kEndlessFrames;
  const RunResult run = host.run(command_plan({command_phase("a", 600)}), {.guard = {.celsius = 50}});
  EXPECT_EQ(run.verdict, Verdict::kFail);
  EXPECT_EQ(run.reasons.at(0).code, "thermal_guard");
  EXPECT_TRUE(verdict_is_of_board(run));
  EXPECT_LT(host.run({.name = "rest", .phases = {{.seconds = 5}}}).phases.at(0).module_power_watts.mean, 8);
}

TEST(CommandSoak, ABoardThatIsHeldBackByAFaultIsNotSignedOff) {
  for (const auto& [fault, words] :
       {std::pair(Fault::kSupplySag, "the supply sagged"), {Fault::kModeNotApplied, "not in force"}}) {
    Parameters board = healthy_board(Module::kOrinNanoSuper);
    add_fault(board, fault);
    VirtualHost host(board);
    host.program = {.frames = kEndlessFrames, .frame = {.cpu_seconds = 0}};
    const RunResult run =
        host.run(command_plan({command_phase("heat", 3600, Until::kSettled)}, {"min_safe_ambient=30C"}));
    EXPECT_EQ(run.verdict, Verdict::kInconclusive) << words;
    EXPECT_THAT(run.checks.back().detail.text, HasSubstr(words));
  }
}

RunResult without_a_fan(double ambient_celsius, double seconds, Until until, const std::string& check) {
  Parameters board = healthy_board(Module::kOrinNanoSuper);
  remove_fan(board);
  board.heat.ambient_celsius = ambient_celsius;
  VirtualHost host(board);
  host.program.frames = kEndlessFrames;
  Plan plan = command_plan({command_phase("heat", seconds, until)}, {check.c_str()});
  plan.ambient_celsius = ambient_celsius;
  return host.run(plan);
}

bool throttles_in(double ambient_celsius) {
  return without_a_fan(ambient_celsius, 7200, Until::kTime, "max_throttled=0s").verdict == Verdict::kFail;
}

TEST(CommandSoak, TheSafeAmbientOfASlowBoardHoldsWhenItIsTriedInThatAir) {
  const RunResult run = without_a_fan(25, 3 * 3600, Until::kSettled, "min_safe_ambient=30C");
  ASSERT_EQ(run.verdict, Verdict::kPass) << run.reasons.at(0).words();
  const double safe_celsius = run.checks.back().value.value();
  EXPECT_FALSE(throttles_in(safe_celsius)) << safe_celsius;
  EXPECT_TRUE(throttles_in(safe_celsius + 4)) << safe_celsius;
  const std::string too_hot = "min_safe_ambient=" + std::to_string(safe_celsius + 4);
  for (const double minutes : {1, 3, 5, 10, 20, 30})
    EXPECT_NE(without_a_fan(25, 60 * minutes, Until::kTime, too_hot).verdict, Verdict::kPass) << minutes;
}

}  // namespace
}  // namespace jetwatt::sim

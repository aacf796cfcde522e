#include <gtest/gtest.h>

#include <cmath>

#include "tests/daemon/scripted_host.hpp"

namespace jetwatt::testing {
namespace {

// The last phase's seconds lost to contention, on a GPU whose NVML load reading is `load_ratio`.
double contended_seconds(const Plan& plan, const std::function<double(const ScriptedHost&)>& load_ratio) {
  ScriptedHost host;
  host.board.gpus = {{.load_ratio = load_ratio(host)}};
  host.script = [&](jetwatt::Run&) { host.board.gpus[0].load_ratio = load_ratio(host); };
  host.counted_hertz = 1.02e9;
  auto lost = host.run(plan).phases.back().workloads.at(0).diagnosis.value().lost_seconds;
  return lost["contention"];
}

TEST(ForeignLoad, IsNotTakenFromAProgramThatHasJustEnded) {
  EXPECT_EQ(contended_seconds(one_phase_plan(10), [](const auto& host) { return host.seconds < 3.9 ? 0.99 : 0; }), 0);
}

TEST(ForeignLoad, IsNotTakenFromTheRunsOwnEarlierPhase) {
  Plan plan = one_phase_plan(10);
  plan.phases = {plan.phases[0], {.name = "rest", .seconds = 5}, plan.phases[0]};
  const auto trailing = [](const ScriptedHost& host) {
    return host.seconds > 0 && host.seconds < host.killed_at_seconds.value_or(host.seconds) + 3.9 ? 0.99 : 0;
  };
  EXPECT_EQ(contended_seconds(plan, trailing), 0);
}

TEST(ForeignLoad, IsTheMeanOfOneThatComesInBursts) {
  const auto bursts = [](const ScriptedHost& host) { return std::lround(host.seconds * 10) % 5 == 0 ? 1.0 : 0; };
  EXPECT_NEAR(contended_seconds(one_phase_plan(10), bursts), 2, 0.3);
}

TEST(ForeignLoad, IsWatchedWithTheRunOnRecord) {
  ScriptedHost host;
  host.board.gpus = {{.load_ratio = 0.99}};
  double watched_seconds = 0;
  host.script = [&](jetwatt::Run&) {
    if (host.workers_started > 0) return;
    watched_seconds = host.seconds;
    EXPECT_NEAR(host.last_draft.value().seconds, host.seconds, 0.7);
  };
  EXPECT_EQ(host.run(one_phase_plan(2)).verdict, Verdict::kPass);
  EXPECT_NEAR(watched_seconds, 5, 0.2);
}

TEST(ForeignLoad, DelaysNeitherACpuLoadNorARunOnAQuietGpu) {
  for (const auto& [device, load_ratio] :
       {std::pair{workloads::Device::kCpu, 0.99}, {workloads::Device::kCuda, 0.05}}) {
    ScriptedHost host;
    host.board.gpus = {{.load_ratio = load_ratio}};
    Plan plan = one_phase_plan(2);
    plan.phases[0].loads[0].device = device;
    EXPECT_LT(host.run(plan).phases.at(0).start_seconds, 1.5);
  }
}

}  // namespace
}  // namespace jetwatt::testing

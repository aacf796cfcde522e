#include <gmock/gmock.h>

#include "tests/daemon/scripted_host.hpp"

namespace jetwatt::testing {
namespace {

using workloads::Precision;

TEST(Peak, FollowsTheActiveSmsAndTheCapInForce) {
  ScriptedHost host;
  EXPECT_NEAR(*host.run(one_phase_plan(2)).phases.at(0).peak_ops_per_second, 16.71e12, 1e10);
  host.hardware.sms = 4;
  host.board.clocks = {{.name = "gpu", .max_hertz = 625e6}};
  const auto phase = host.run(one_phase_plan(2)).phases.at(0);
  EXPECT_NEAR(*phase.peak_ops_per_second, 5.12e12, 1);
  EXPECT_NEAR(*phase.counted_clock_hertz, 0.9e9, 1);
}

TEST(Peak, IsUnknownForAnUnknownArchitecture) {
  ScriptedHost host;
  host.hardware.architecture = 130;
  const auto workload = host.run(one_phase_plan(2)).phases.at(0).workloads.at(0);
  EXPECT_EQ(workload.peak_ops_per_second, std::nullopt);
  EXPECT_EQ(workload.peak_ratio, std::nullopt);
}

TEST(Precisions, OneThatTheGpuLacksIsSkippedAndAloneIsNoPass) {
  ScriptedHost host;
  Plan plan = one_phase_plan(2);
  plan.phases.push_back(plan.phases[0]);
  plan.phases[0].loads[0].precision = Precision::kFp8;
  const auto both = host.run(plan);
  EXPECT_EQ(both.verdict, Verdict::kPass);
  EXPECT_EQ(both.phases.at(0).skipped.value().words(), "gpu0: no fp8 here");
  plan.phases.pop_back();
  const auto alone = host.run(plan);
  EXPECT_EQ(alone.verdict, Verdict::kInconclusive);
  EXPECT_THAT(words_of(alone.reasons), ::testing::ElementsAre("gpu0: no fp8 here"));
}

RunResult audited(Precision precision, int steps_per_product, const workloads::Audit& audit) {
  ScriptedHost host;
  host.audit = audit;
  host.steps_per_product = steps_per_product;
  Plan plan = one_phase_plan(2);
  plan.kind = RunKind::kCheck;
  plan.phases[0].loads[0].precision = precision;
  return host.run(plan);
}

TEST(SelfTest, TellsFp32FromTf32ByBothAudits) {
  const workloads::Audit plain{.tensor_cores = false, .mantissa_bits = 20.5, .tf32_override = "0"};
  const workloads::Audit tensor{.tensor_cores = true, .mantissa_bits = 10.2};
  EXPECT_EQ(audited(Precision::kFp32, 8, plain).verdict, Verdict::kPass);
  EXPECT_EQ(audited(Precision::kTf32, 2, tensor).verdict, Verdict::kPass);
  EXPECT_EQ(audited(Precision::kFp32, 2, tensor).reasons.size(), 2U);
  const auto overridden = audited(Precision::kTf32, 8, plain);
  EXPECT_EQ(overridden.verdict, Verdict::kFail);
  EXPECT_THAT(words_of(overridden.reasons), ::testing::Each(::testing::HasSubstr("unset NVIDIA_TF32_OVERRIDE")));
}

TEST(SelfTest, WithoutFlagsOnlyTheRateCanProveTensorCores) {
  EXPECT_EQ(audited(Precision::kTf32, 2, {.tensor_cores = false, .mantissa_bits = 10}).verdict, Verdict::kPass);
  EXPECT_EQ(audited(Precision::kTf32, 8, {.tensor_cores = false, .mantissa_bits = 10}).verdict, Verdict::kInconclusive);
  EXPECT_EQ(audited(Precision::kFp16, 1, {.mantissa_bits = 10}).verdict, Verdict::kPass);
  EXPECT_EQ(audited(Precision::kFp16, 8, {.mantissa_bits = 10}).verdict, Verdict::kInconclusive);
}

}  // namespace
}  // namespace jetwatt::testing

// The limiter, the culprit and the answer of a program, from its threads, its rhythm and its trace.

#include <gmock/gmock.h>

#include "daemon/analysis/diagnose/program_answer.hpp"
#include "tests/daemon/analysis/watched_program.hpp"

namespace jetwatt {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// One thread, and a GPU that only the driver's load shows.
WatchedProgram pipeline(double thread_ratio, std::optional<double> gpu_ratio, std::optional<Pace> pace = {}) {
  WatchedProgram program{.seconds = 8, .board = [=](Sample& sample, double at) {
                           idle_cpu(sample, at);
                           sample.gpu_load_ratio = Level::steady(gpu_ratio, 1);
                         }};
  HostResult& host = program.phase.host.emplace();
  host.threads = {{.name = "detect", .pid = 7, .tid = 8, .running_ratio = thread_ratio, .queued_ratio = 0}};
  host.running_cores = thread_ratio;
  host.runnable_ratio = thread_ratio;
  host.allowed_cores = 6;
  program.phase.pace = std::move(pace);
  program.phase.counts["frame"] = {};
  return program;
}

TEST(ProgramAnswer, AHealthyCameraLoopIsPacedWithTheHeadroomOfItsBusierSide) {
  for (const auto& [thread, gpu] : {std::pair{0.15, 0.25}, {0.25, 0.1}}) {
    auto program = pipeline(thread, gpu, Pace{"frame", 30});
    EXPECT_EQ(program.limiter(), "paced");
    EXPECT_NEAR(program.phase.pace->headroom_ratio.value(), 0.75, 1e-6);
    EXPECT_EQ(
        program.phase.answer,
        "The program keeps an outside rhythm of 30.0 a second, with 75 % of the time to spare: nothing holds it back.");
    EXPECT_FALSE(program.phase.host->cause);
    EXPECT_FALSE(program.diagnosis().remedy);
  }
}

TEST(ProgramAnswer, AShortTimeAtThePowerLimitIsNotChargedTheWholeLowClock) {
  WatchedProgram program{.board = [](Sample& sample, double seconds) {
    sample.gpu_hertz = for_a_second(1584e6);
    sample.gpu_load_ratio = for_a_second(1);
    sample.thermally_throttled = for_a_second(0);
    sample.power_capped = for_a_second(seconds < 4 ? 1 : 0);
  }};
  auto zeros = kGoodGemm;
  zeros.clock_hertz = 1584e6;
  go_on(program.readings, 20, zeros);
  EXPECT_EQ(program.limiter(), "unknown");
  const auto& limits = program.phase.board_limits;
  const auto capped = std::ranges::find(limits, Limiter::kPowerCap, &BoardLimit::cause);
  ASSERT_NE(capped, limits.end());
  EXPECT_NEAR(capped->lost_seconds.value(), 1, 0.25);
}

TEST(ProgramAnswer, ADiscreteGpusLowClockFarFromItsLimitsHasNoCauseAndNoRemedy) {
  for (const double reported_hertz : {1584e6, 1980e6}) {
    WatchedProgram program{.board = [=](Sample& sample, double) {
      sample.gpu_hertz = for_a_second(reported_hertz);
      sample.power_capped = sample.thermally_throttled = for_a_second(0);
    }};
    auto zeros = kGoodGemm;
    zeros.clock_hertz = 1584e6;
    go_on(program.readings, 5, zeros);
    EXPECT_EQ(program.limiter(), "unknown");
    EXPECT_EQ(program.phase.answer,
              "A low GPU clock, which neither the power nor a temperature explains, costs 20 % of the time: "
              "no remedy is known.");
    EXPECT_FALSE(program.diagnosis().remedy);
  }
}

TEST(ProgramAnswer, AJetsonsCapThatFallsWithoutAKnownCauseIsNotBlamedOnTheKernels) {
  WatchedProgram program{.board = [](Sample& sample, double at) {
    sample.gpu_hertz = for_a_second(1584e6);
    sample.gpu_cap_hertz = for_a_second(at < 2 ? 1980e6 : 1584e6);
  }};
  program.hardware.integrated = true;
  auto slowed = kGoodGemm;
  slowed.clock_hertz = 1584e6;
  go_on(program.readings, 5, slowed);
  EXPECT_EQ(program.limiter(), "unknown");
  EXPECT_THAT(*program.phase.answer, StartsWith("A low GPU clock"));
}

TEST(ProgramAnswer, OneThatMissesFramesIsNotPaced) {
  auto program = pipeline(0.3, 0.1, Pace{"frame", 30, 0.04});
  EXPECT_EQ(program.limiter(), "host");
  EXPECT_THAT(*program.phase.answer, StartsWith("The program misses 4.0 % of 30.0 frames a second"));
  EXPECT_EQ(pipeline(0.97, 0.1, Pace{"frame", 30}).limiter(), "host");
}

TEST(ProgramAnswer, HalfOfACamerasRateIsPacedOnlyIfTheWholeRateWouldFit) {
  auto slow = pipeline(0.6, 0.1, Pace{"frame", 15});
  EXPECT_EQ(slow.limiter(), "host");
  EXPECT_EQ(slow.phase.host->cause, HostCause::kOneThread);
  EXPECT_EQ(slow.phase.culprit, "detect");
  EXPECT_THAT(*slow.phase.answer, AllOf(HasSubstr("would miss 50 % of a camera's 30"), HasSubstr("40 ms")));
  EXPECT_EQ(pipeline(0.3, 0.1, Pace{"frame", 15}).limiter(), "paced");
  EXPECT_EQ(pipeline(0.6, 0.1, Pace{"frame", 30}).limiter(), "paced");
}

TEST(ProgramAnswer, AStallOrALongTimerIsNotPaced) {
  auto stalled = pipeline(0.1, 0.1, Pace{.item = "frame", .per_second = 30, .stalled_seconds = 6.5});
  EXPECT_EQ(stalled.limiter(), "host");
  EXPECT_THAT(*stalled.phase.answer, StartsWith("No frame was counted in the last 6.5 s, and until then it kept"));
  for (const auto& [seconds, limiter] : {std::pair{0.041, "host"}, {0.02, "paced"}, {0.0667, "paced"}}) {
    auto program = pipeline(0.08, 0.1, Pace{"frame", 15});
    program.phase.timers["infer"].p50_seconds = seconds;
    EXPECT_EQ(program.limiter(), limiter) << seconds;
  }
}

TEST(ProgramAnswer, ACountThatRunsFreeIsNamedAndIsNotPaced) {
  const auto answer = [](double thread_ratio) {
    auto program = pipeline(thread_ratio, 0.46,
                            Pace{.item = "frame", .per_second = 30, .free_item = "inferred", .free_per_second = 19.1});
    program.phase.counts["inferred"] = {};
    EXPECT_EQ(program.limiter(), "host");
    return program.phase.answer.value();
  };
  const auto names_both =
      StartsWith("The count frame follows an outside rhythm of 30.0 a second, but inferred runs free at 19.1");
  EXPECT_THAT(answer(0.52), AllOf(names_both, HasSubstr("the thread detect works whenever the GPU does not")));
  EXPECT_THAT(answer(0.1), AllOf(names_both, HasSubstr("if inferred should be faster")));
}

TEST(ProgramAnswer, OfSeveralCountsItNamesTheOneThatItJudged) {
  auto program = pipeline(0.1, 0.1, Pace{"frame", 30, 0.3});
  program.phase.counts["captured"] = {};
  EXPECT_THAT(program.diagnose().answer.value(),
              AllOf(StartsWith("The count frame misses 30.0 %"), HasSubstr("if every frame should be counted")));
}

TEST(ProgramAnswer, AFullThreadOfLowPriorityTakesNoHeadroom) {
  auto program = pipeline(0.15, 0.1, Pace{"frame", 30});
  HostResult& host = *program.phase.host;
  host.threads.insert(host.threads.begin(), {.name = "encode", .tid = 9, .running_ratio = 0.99, .background = true});
  host.running_cores += 0.99;
  host.runnable_ratio = 1;
  EXPECT_EQ(program.limiter(), "paced");
  EXPECT_NEAR(program.phase.pace->headroom_ratio.value(), 0.85, 1e-6);
}

TEST(ProgramAnswer, ASaggingSupplyIsNamedThoughItsCostIsUnknown) {
  auto program = pipeline(0.05, 1);
  program.phase.board_limits = {{.cause = Limiter::kUnderVoltage, .events_per_second = 240}};
  EXPECT_THAT(program.diagnose().answer.value(),
              AllOf(HasSubstr("under-voltage throttling slows it 240 times a second"), HasSubstr(kSupplyRemedy)));
}

TEST(ProgramAnswer, AProfiledProcessIsNotGivenAnothersRhythm) {
  const auto limiter = [](double running_ratio, double disk_ratio) {
    PhaseResult phase = pipeline(running_ratio, 0.2, Pace{"frame", 30}).phase;
    phase.host->disk_cores = phase.host->threads[0].disk_ratio = disk_ratio;
    diagnose_program(phase, {.load = GpuResult{{.busy_ratio = 0.2}}, .working_seconds = 8, .has_own_counts = false},
                     {});
    return name(phase.limiter.value());
  };
  EXPECT_EQ(limiter(0.2, 0), "paced");
  EXPECT_EQ(limiter(0, 0), "host");
  EXPECT_EQ(limiter(0.2, 0.6), "host");
}

TEST(ProgramAnswer, ARivalForHalfOfTheTimeIsNamed) {
  auto program = pipeline(0.55, 0.1);
  program.phase.host->threads[0].queued_ratio = 0.17;
  program.phase.host->allowed_cores = 1;
  program.phase.host->other_cores = 0.3;
  EXPECT_EQ(program.limiter(), "host");
  EXPECT_EQ(program.phase.host->cause, HostCause::kCpuContention);
}

TEST(ProgramAnswer, AGpuThatIsTooSlowForTheCameraIsNotSaidToWait) {
  auto program = pipeline(0.62, 0.6, Pace{"frame", 15});
  go_on(program.readings, 8, {1980e6, 0.6, 0.58, 0, 0.5, 15});
  EXPECT_EQ(program.limiter(), "cuda_cores");
}

TEST(ProgramAnswer, AFullThreadIsNamedWithoutAGpuUnlessItMayBeWaitingForOne) {
  auto program = pipeline(0.99, std::nullopt);
  auto with_cuda = program;
  EXPECT_EQ(program.limiter(), "host");
  EXPECT_THAT(*program.phase.answer, StartsWith("The thread detect fills its core (99 % of the time): "));
  with_cuda.frameworks = {Framework::kCuda};
  EXPECT_EQ(with_cuda.limiter(), "no limiter");
}

TEST(ProgramAnswer, AnotherProgramsSwappingDoesNotHideAFullThread) {
  auto program = pipeline(0.99, 0.2);
  program.phase.board_limits = {{.cause = Limiter::kSwap}};
  EXPECT_EQ(program.limiter(), "host");
}

TEST(ProgramAnswer, TheThreadsOfACommandThatOnlyStartsAContainerSayNothing) {
  auto program = pipeline(0.001, 0.3);
  program.phase.counts = {};
  program.board = [](Sample& sample, double at) {
    busy_cpu(sample, at);
    sample.gpu_load_ratio = for_a_second(0.3);
  };
  EXPECT_EQ(program.limiter(), "host");
  EXPECT_FALSE(program.phase.host->cause);
  EXPECT_THAT(*program.phase.answer, HasSubstr("profile --pid"));
}

WatchedProgram traced(double copy_ratio, double copy_bytes, const TracedCall& call) {
  auto program = pipeline(0.99, 0.15);
  program.phase.trace = {
      .kernels = {{{"relu", 800, 0.4, 0.05}}},
      .copies = {{{"host to GPU, pageable", 100, 8 * copy_ratio, copy_ratio}, 0, 100 * copy_bytes, true}},
      .calls = {call},
      .working_seconds = 8,
      .kernel_ratio = 0.05,
      .copy_ratio = copy_ratio,
      .call_idle_ratio = call.gpu_idle_ratio};
  return program;
}

TEST(ProgramAnswer, ATraceTellsCopiesAndCallsFromAFullThread) {
  auto copying = traced(0.2, 1e7, {{"cudaMemcpyAsync", 100, 7, 0.9}, CallKind::kCopies, 0.7});
  EXPECT_EQ(copying.limiter(), "copies");
  EXPECT_THAT(*copying.phase.answer, AllOf(StartsWith("Copies take 90 % of the time"), HasSubstr("pinned")));

  auto reading_numbers = traced(0.2, 4, {{"cudaMemcpyAsync", 100, 7, 0.9}, CallKind::kCopies, 0.7});
  EXPECT_EQ(reading_numbers.limiter(), "host");
  EXPECT_EQ(reading_numbers.phase.host->cause, HostCause::kCudaCalls);

  auto allocating = traced(0.01, 1e7, {{"cudaMalloc", 100, 7, 0.9}, CallKind::kAllocates, 0.9});
  auto incomplete = allocating;
  EXPECT_EQ(allocating.limiter(), "host");
  EXPECT_EQ(allocating.phase.culprit, "cudaMalloc");
  EXPECT_THAT(*allocating.diagnosis().remedy, HasSubstr("reuse the memory"));

  auto preparing = traced(0.1, 1e7, {{"cudaMemcpyAsync", 100, 1, 0.12}, CallKind::kCopies, 0.02});
  incomplete.phase.trace->complete = false;
  for (auto* program : {&preparing, &incomplete}) {
    EXPECT_EQ(program->limiter(), "host");
    EXPECT_EQ(program->phase.culprit, "detect");
  }
}

TEST(ProgramAnswer, EveryLimiterOfAProgramHasASentence) {
  for (const LimiterType& type : kLimiterTypes) {
    PhaseResult phase;
    phase.workloads.emplace_back();
    phase.pace.emplace();
    phase.limiter = type.limiter;
    answer_program(phase, {});
    EXPECT_THAT(phase.answer.value(), ::testing::MatchesRegex("[A-Z].+: .+\\.")) << type.name;
  }
}

}  // namespace
}  // namespace jetwatt

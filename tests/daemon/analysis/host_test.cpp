// The CPU's side of a program. recordings/host.jsonl holds the results of real programs with planted causes, as
// tests/bench/host_causes.py records them.

#include "daemon/analysis/diagnose/host.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "daemon/analysis/measure/host_meter.hpp"
#include "daemon/model/host_json.hpp"

namespace jetwatt {
namespace {

using ::testing::HasSubstr;

// On six cores that nothing else uses.
HostUse host_of(std::vector<ThreadUse> threads) {
  HostUse host{.queued_cores = 0, .allowed_cores = 6, .other_cores = 0};
  for (ThreadUse& thread : threads) {
    thread.tid = static_cast<int>(host.threads.size());
    thread.queued_ratio = thread.queued_ratio.value_or(0);
    host.running_cores += thread.running_ratio;
    host.disk_cores += thread.disk_ratio;
    host.threads.push_back(thread);
  }
  host.idle_cores = 6 - host.running_cores;
  return host;
}

ThreadUse runs(const std::string& name, double ratio) {
  return {.name = name, .running_ratio = ratio};
}

TEST(HostCauses, AreNamedInRecordingsOfRealPrograms) {
  std::ifstream file(JETWATT_SOURCE_DIR "/tests/daemon/recordings/host.jsonl");
  std::set<HostCause> causes;
  for (std::string line; std::getline(file, line);) {
    const Json json = parse_json(line);
    const auto host = json.get<HostResult>();
    const HostDiagnosis found = diagnose_host(host, {.gpu_busy_ratio = 0.25});
    EXPECT_EQ(name(found.cause), json["cause"]) << json["case"] << ": " << found.culprit;
    EXPECT_FALSE(found.short_remedy.empty() || found.remedy.general.empty() || found.evidence.empty());
    causes.insert(found.cause);
  }
  EXPECT_EQ(causes.size(), all_of<HostCause>().size() - 1) << "all but cuda_calls";
}

TEST(HostCauses, NameTheThreadAndItsShare) {
  const auto found = diagnose_host(host_of({runs("resize", 0.99), runs("draw", 0.5), runs("track", 0.5)}), {});
  EXPECT_EQ(found.culprit, "the thread resize fills its core (99 % of the time)");
  EXPECT_EQ(found.thread, "resize");
}

TEST(HostCauses, AskForMoreWorkersWhereEachIsFull) {
  const auto found = diagnose_host(host_of({runs("worker", 0.99), runs("worker", 0.98), runs("main", 0.2)}),
                                   {.frameworks = {Framework::kPytorch}});
  EXPECT_EQ(found.culprit, "2 threads named worker each fill a core (99 % of the time)");
  EXPECT_THAT(found.remedy.by_framework, ::testing::ElementsAre(::testing::Pair("PyTorch", HasSubstr("num_workers"))));
}

TEST(HostCauses, CountAThreadThatSleepsOnlyWhileTheGpuWorksAsFull) {
  const HostUse host = host_of({runs("main", 0.55)});
  EXPECT_EQ(diagnose_host(host, {.gpu_busy_ratio = 0.43}).cause, HostCause::kOneThread);
  const auto waiting = diagnose_host(host, {.gpu_busy_ratio = 0.1});
  EXPECT_EQ(waiting.cause, HostCause::kWaiting);
  EXPECT_THAT(waiting.evidence.at(0), HasSubstr("thread 0 ran 55 %"));
  EXPECT_THAT(waiting.remedy.general, HasSubstr("docs/reference/statsd.md"));
}

TEST(HostCauses, BlameTheThreadThatMissesEverySecondFrame) {
  const HostContext misses{.has_counts = true, .missed_ratio = 0.5, .frames_per_second = 15};
  EXPECT_EQ(diagnose_host(host_of({runs("detect", 0.6), runs("draw", 0.45)}), misses).culprit,
            "the thread detect runs for 40 ms a frame (60 % of the time)");
  EXPECT_EQ(diagnose_host(host_of({runs("detect", 0.1)}), misses).cause, HostCause::kWaiting);
}

TEST(HostCauses, TellALockFromIndependentThreadsWithTheSameShares) {
  HostUse host = host_of({runs("a", 0.33), runs("b", 0.33), runs("c", 0.33)});
  host.runnable_ratio = 0.99;
  EXPECT_EQ(diagnose_host(host, {}).culprit,
            "the threads a, b and c run one at a time, and together fill one core (99 % of the time)");
  EXPECT_NEAR(cpu_capacity_ratio(host), 0.99, 1e-6);
  host.runnable_ratio = 0.7;
  EXPECT_EQ(diagnose_host(host, {}).cause, HostCause::kWaiting);
  EXPECT_NEAR(cpu_capacity_ratio(host), 0.33, 1e-6);
  HostUse queueing = host_of(std::vector(14, runs("a", 0.11)));
  queueing.runnable_ratio = 0.99;
  queueing.queued_cores = 1.5;
  EXPECT_NE(diagnose_host(queueing, {}).cause, HostCause::kOneAtATime);
}

TEST(HostCauses, SeeNoLockInThreadsThatFollowEachOther) {
  const auto remedy = [](double first_ratio) {
    HostMeter meter;
    for (int second = 1; second <= 8; ++second) {
      const double ratio = second <= 4 ? first_ratio : 1 - first_ratio;
      meter.add({host_of({runs("load", ratio), runs("work", 1 - ratio)}), 1.0 * second, 1});
    }
    return diagnose_host(meter.result({}).value(), {}).short_remedy;
  };
  EXPECT_THAT(remedy(1), HasSubstr("side by side"));
  EXPECT_THAT(remedy(0.5), HasSubstr("lock"));
}

TEST(HostCauses, BlameNeitherARivalNorTheCoresForShortChildrenThatMissFrames) {
  HostUse host{.threads = {{.name = "python3", .running_ratio = 0.58}},
               .running_cores = 0.6,
               .allowed_cores = 2,
               .idle_cores = 0.8,
               .other_cores = 0.6};
  EXPECT_EQ(diagnose_host(host, {.missed_ratio = 0.5}).cause, HostCause::kOneAtATime);
  EXPECT_EQ(diagnose_host(host, {}).evidence.at(0), "short-lived children and threads of process 0 ran on 0.58 cores");
  host.running_cores = host.threads[0].running_ratio = 0.84;
  host.idle_cores = 1.15;
  host.other_cores = 0.01;
  EXPECT_EQ(diagnose_host(host, {.missed_ratio = 0.56}).cause, HostCause::kOneAtATime);
}

TEST(HostCauses, TellSwapFromFiles) {
  HostUse host = host_of({{.name = "load", .running_ratio = 0.1, .disk_ratio = 0.85}});
  host.disk_bytes_per_second = 5e6;
  host.swap_in_bytes_per_second = 1e5;
  EXPECT_EQ(diagnose_host(host, {}).cause, HostCause::kDisk);
  host.swap_in_bytes_per_second = 4e6;
  EXPECT_EQ(diagnose_host(host, {}).cause, HostCause::kSwap);
  HostUse with_zram = host_of({runs("load", 0.99)});
  with_zram.swap_in_bytes_per_second = 80e6;
  EXPECT_EQ(diagnose_host(with_zram, {}).cause, HostCause::kSwap);
}

TEST(HostCauses, SeeARivalWhereTheKernelDoesNotCountQueueing) {
  const HostUse host{.threads = {{.name = "work", .tid = 1, .running_ratio = 0.5}},
                     .running_cores = 0.5,
                     .allowed_cores = 1,
                     .idle_cores = 0,
                     .other_cores = 0.5};
  EXPECT_EQ(diagnose_host(host, {}).cause, HostCause::kCpuContention);
}

TEST(HostCauses, CountTheQuotaAsCapacity) {
  HostUse host = host_of({runs("a", 0.2)});
  host.quota_cores = 0.25;
  EXPECT_NEAR(cpu_capacity_ratio(host), 0.8, 1e-6);
}

TEST(HostMeter, JudgesOnlyTheWorkingPart) {
  HostMeter meter;
  for (int second = 1; second <= 10; ++second)
    meter.add({host_of({runs("load", second <= 4 ? 1 : 0), runs("work", second <= 4 ? 0 : 0.8)}), 1.0 * second, 1});
  const auto result = meter.result(std::vector<WorkingSpan>{{4, 10}});
  ASSERT_TRUE(result);
  EXPECT_EQ(result->threads.at(0).name, "work");
  EXPECT_NEAR(result->threads.at(0).running_ratio, 0.8, 1e-6);
  // The reading at the edge is mostly of the working part, but has the start-up's threads.
  EXPECT_NEAR(meter.result(std::vector<WorkingSpan>{{3.4, 10}}).value().running_cores, 0.8, 1e-6);
}

TEST(HostMeter, KeepsFewReadingsAndLabelsWhileThreadsComeAndGo) {
  HostMeter meter;
  std::set<std::string> labels;
  for (int second = 1; second <= 5000; ++second) {
    HostUse host = host_of({runs("main", 0.9), runs("main", 0.5), runs("job " + std::to_string(second), 0.3)});
    host.threads[2].tid = 100 + second;
    meter.add({host, 1.0 * second, 1});
    Sample sample{.seconds = 1};
    meter.fill(sample);
    ASSERT_NEAR(sample.thread_running_ratio.at("main #2").mean, 0.5, 1e-6);
    for (const auto& entry : sample.thread_running_ratio) labels.insert(entry.first);
  }
  EXPECT_LE(labels.size(), 33);
  EXPECT_LE(meter.busy_cores().size(), 2048);
  EXPECT_NEAR(meter.result({}).value_or(HostResult{}).running_cores, 1.7, 1e-6);
}

TEST(HostMeter, TrustsNoReading) {
  HostMeter meter;
  HostUse host = host_of(std::vector<ThreadUse>(500, runs("\x1b[2J" + std::string(9000, 'x'), 7)));
  host.other_cores = std::nan("");
  meter.add({host, std::nan(""), 1});
  meter.add({host, 1, 1e300});
  const HostResult result = meter.result({}).value_or(HostResult{});
  ASSERT_EQ(result.threads.size(), kMostListedThreads);
  EXPECT_EQ(result.threads[0].name, "?[2J" + std::string(60, 'x'));
  EXPECT_EQ(result.threads[0].running_ratio, 1);
  EXPECT_EQ(result.other_cores, 0);
}

}  // namespace
}  // namespace jetwatt

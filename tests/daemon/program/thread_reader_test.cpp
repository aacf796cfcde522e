// Reading threads and quotas, from files that are written as the kernel would.

#include "daemon/program/thread_reader.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "daemon/program/cpu_quota.hpp"
#include "tests/support/scratch.hpp"

namespace jetwatt {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct FakeTask {
  std::string name = "work";
  char state = 'S';
  double running = 0;
  double queued = 0;
  double children = 0;
  int parent = 1;
  int threads = 1;
  int start = 7;
  int nice = 0;
  int faults = 0;
  int read_bytes = 0;
  int written_bytes = 0;
};

class ThreadReading : public ::testing::Test {
 protected:
  void write(const std::string& folder, const FakeTask& task) const {
    proc_.write(folder + "/stat", fmt::format("9 ({}) {} {} 0 0 0 0 0 0 0 {} 0 {:.0f} 0 {:.0f} 0 20 {} {} 0 {} 0\n",
                                              task.name, task.state, task.parent, task.faults, 100 * task.running,
                                              100 * task.children, task.nice, task.threads, task.start));
    proc_.write(folder + "/schedstat",
                counts_ ? fmt::format("{:.0f} {:.0f} 1\n", 1e9 * task.running, 1e9 * task.queued) : "0 0 0\n");
    if (shows_io_)
      proc_.write(folder + "/io",
                  fmt::format("read_bytes: {}\nwrite_bytes: {}\n", task.read_bytes, task.written_bytes));
  }
  void thread(int pid, int tid, const FakeTask& task) const { write(fmt::format("{}/task/{}", pid, tid), task); }
  // With one thread.
  void process(int pid, const FakeTask& task) const {
    write(std::to_string(pid), task);
    thread(pid, pid, task);
  }
  ThreadReader start(const std::vector<pid_t>& pids) const { return {proc_.path(), pids}; }

  // Of a thread that is always in the state D when it does not run.
  double disk_ratio_after(FakeTask later, double io_wait_cores) const {
    process(10, {.state = 'D'});
    ThreadReader reader = start({10});
    later.state = 'D';
    later.running = 0.2;
    process(10, later);
    reader.sample_states();
    return reader.read({10}, 1, io_wait_cores).use.threads.at(0).disk_ratio;
  }

  testing::Scratch proc_;
  bool counts_ = true;
  bool shows_io_ = true;
};

TEST_F(ThreadReading, GivesWhatAThreadDidSinceTheLastReading) {
  process(10, {.running = 50, .queued = 5});
  ThreadReader reader = start({10});
  process(10, {.name = "a) R (\xff\n", .running = 51, .queued = 5.5});
  const HostUse use = reader.read({10}, 2, 0).use;
  ASSERT_EQ(use.threads.size(), 1);
  EXPECT_EQ(use.threads[0].name, "a) R (??");
  EXPECT_NEAR(use.threads[0].running_ratio, 0.5, 1e-6);
  EXPECT_NEAR(use.threads[0].queued_ratio.value_or(0), 0.25, 1e-6);
}

TEST_F(ThreadReading, DoesWithoutSchedstat) {
  counts_ = false;
  process(10, {.running = 50});
  ThreadReader reader = start({10});
  process(10, {.running = 51});
  const HostUse use = reader.read({10}, 2, 0).use;
  EXPECT_NEAR(use.threads.at(0).running_ratio, 0.5, 1e-6);
  EXPECT_FALSE(use.threads.at(0).queued_ratio);
  EXPECT_FALSE(use.queued_cores);
}

TEST_F(ThreadReading, CountsAReusedIdFromItsNewStart) {
  process(10, {.running = 50});
  ThreadReader reader = start({10});
  process(10, {.running = 0.3, .start = 900});
  EXPECT_NEAR(reader.read({10}, 1, 0).use.running_cores, 0.3, 1e-6);
}

TEST_F(ThreadReading, CountsEachChildOnceWhetherItWasSeenOrNot) {
  process(10, {.name = "sh"});
  process(11, {.running = 20, .parent = 10});
  ThreadReader reader = start({10, 11});
  process(10, {.name = "sh", .children = 20.9});
  const HostUse use = reader.read({10}, 1, 0).use;
  EXPECT_NEAR(use.running_cores, 0.9, 1e-6);
  EXPECT_EQ(title_of(use.threads.at(0)), "short-lived children and threads of sh");
}

TEST_F(ThreadReading, FindsTheThreadThatWakesAmongManyIdleOnes) {
  write("10", {.threads = 200});
  for (int tid = 10; tid < 210; ++tid) thread(10, tid, {});
  ThreadReader reader = start({10});
  write("10", {.running = 0.8, .threads = 200});
  thread(10, 150, {.running = 0.8});
  const HostUse use = reader.read({10}, 1, 0).use;
  ASSERT_EQ(use.threads.size(), 1);
  EXPECT_EQ(use.threads[0].tid, 150);
}

TEST_F(ThreadReading, TellsTheDiskFromADriver) {
  EXPECT_NEAR(disk_ratio_after({.read_bytes = 4096}, 0), 0.8, 1e-6);
  EXPECT_NEAR(disk_ratio_after({.faults = 30}, 0), 0.8, 1e-6);
  EXPECT_NEAR(disk_ratio_after({.written_bytes = 40960}, 0.7), 0.8, 1e-6);
  EXPECT_EQ(disk_ratio_after({.written_bytes = 40960}, 0), 0) << "a log";
  EXPECT_EQ(disk_ratio_after({}, 0.7), 0) << "another program waits for the disk";
}

TEST_F(ThreadReading, TakesTheBoardsWaitForAnotherUsersThread) {
  shows_io_ = false;
  EXPECT_NEAR(disk_ratio_after({}, 0.7), 0.8, 1e-6);
  EXPECT_EQ(disk_ratio_after({}, 0), 0);
}

TEST_F(ThreadReading, MarksOnlyAPriorityBelowTheOthers) {
  ThreadReader reader = start({});
  process(10, {.running = 0.5, .nice = 10});
  process(11, {.running = 0.5, .nice = 19});
  const HostUse use = reader.read({10, 11}, 1, 0).use;
  EXPECT_FALSE(use.threads.at(0).background);
  EXPECT_TRUE(use.threads.at(1).background);
}

TEST(KernelFile, IsUnreadablePastItsLimit) {
  const testing::Scratch folder;
  const std::string largest(4 << 20, 'x');
  EXPECT_EQ(read_kernel_file(folder.write("largest", largest)).size(), largest.size());
  EXPECT_EQ(read_kernel_file("/dev/zero").size(), 0);
}

TEST(CpuGroup, IsFoundInEitherVersionAndInAContainer) {
  const std::string second = "46 36 0:42 / /cg/unified rw shared:9 - cgroup2 cgroup2 rw\n";
  const std::string both = second + "38 36 0:34 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n" +
                           "37 36 0:33 /docker/a /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n";
  EXPECT_THAT(cpu_group_folders("0::/a.slice/b:c\n", second),
              ElementsAre("/cg/unified", "/cg/unified/a.slice", "/cg/unified/a.slice/b:c"));
  EXPECT_THAT(cpu_group_folders("0::/\n", second), ElementsAre("/cg/unified"));
  EXPECT_THAT(cpu_group_folders("0::/../other\n", second), IsEmpty());
  EXPECT_THAT(cpu_group_folders("3:cpuset:/x\n2:cpu,cpuacct:/docker/a\n0::/y\n", both), ElementsAre("/cg/cpu"));
  EXPECT_THAT(cpu_group_folders("2:cpu,cpuacct:/docker/ab\n", both), IsEmpty());
}

TEST(CpuGroup, GivesTheQuotaThatStopsTheProgram) {
  const testing::Scratch groups;
  const std::string root = groups.path();
  groups.write("cpu.max", "max 100000\n");
  groups.write("a/cpu.max", "200000 100000\n");
  groups.write("b/cpu.cfs_quota_us", "50000\n");
  groups.write("b/cpu.cfs_period_us", "100000\n");
  CpuQuotaReader reader;
  const auto read = [&] {
    HostUse use;
    reader.read({root, root + "/a", root + "/b"}, 1, use);
    return std::pair(use.quota_cores.value_or(0), use.quota_throttled_ratio.value_or(-1));
  };
  const auto is = [](double cores, double ratio) {
    return ::testing::Pair(::testing::DoubleNear(cores, 1e-6), ::testing::DoubleNear(ratio, 1e-6));
  };
  EXPECT_THAT(read(), is(0.5, -1));
  groups.write("a/cpu.stat", "nr_throttled 10\nthrottled_usec 400000\n");
  EXPECT_THAT(read(), is(2, 0.4));
  groups.write("b/cpu.stat", "nr_throttled 3\nthrottled_time 900000000\n");
  EXPECT_THAT(read(), is(0.5, 0.3)) << "the time is added up over the cores";
}

}  // namespace
}  // namespace jetwatt

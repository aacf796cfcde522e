#include "tests/sim/clock_files.hpp"

#include <gtest/gtest.h>

#include "tests/sim/clock_paths.hpp"
#include "tests/support/scratch.hpp"

namespace jetwatt::sim {
namespace {

// The clock files of an Orin Nano Super, in virtual time.
class ClockBoard {
 public:
  explicit ClockBoard(const Parameters& parameters = {})
      : machine(parameters), files(parameters, testing::orin_nano_super(scratch_.path()).root(), machine) {
    run(0.1);
  }

  void run(double seconds) {
    constexpr int kSteps = 4;
    for (int step = 0; step < kSteps; ++step) {
      machine.step(seconds / kSteps);
      files.take_writes();
      files.show(machine.sense());
    }
  }
  // As a shell's `echo` does. The board has not seen it yet.
  void put(const std::string& path, const std::string& value) const { scratch_.write(path, value); }
  std::string get(const std::string& path) const {
    std::string line;
    std::getline(std::ifstream(scratch_.path() / path), line);
    return line;
  }
  // What the file shows once the board has seen the write.
  std::string set(const std::string& path, const std::string& value) {
    put(path, value);
    run(0.2);
    return get(path);
  }

 private:
  testing::Scratch scratch_;

 public:
  Machine machine;
  ClockFiles files;
};

const std::string kGpuCapFile = paths::kGpuClock + "/max_freq";
const std::string kGpuFloorFile = paths::kGpuClock + "/min_freq";
const std::string kEmcRateFile = paths::kEmcClock + "/rate";

TEST(ClockFiles, RoundACapAndShowTheLimitInForce) {
  ClockBoard board;
  EXPECT_EQ(board.set(kGpuCapFile, "700000000\n"), "612000000");
  EXPECT_EQ(board.get(kGpuFloorFile), "612000000");
  EXPECT_EQ(board.machine.sense().gpu_clock.hertz, 612e6);
  EXPECT_EQ(board.set(kGpuCapFile, "0"), "1020000000");
  EXPECT_EQ(board.get(kGpuFloorFile), "1020000000");
  EXPECT_EQ(board.set(kGpuFloorFile, "400000000"), "408000000");
}

TEST(ClockFiles, KeepOnePolicyForEachCluster) {
  ClockBoard board;
  EXPECT_EQ(board.set(paths::kCpus + "/cpufreq/policy0/scaling_max_freq", "1000000"), "960000");
  EXPECT_EQ(board.get(paths::core(3) + "/cpufreq/scaling_max_freq"), "960000");
  EXPECT_EQ(board.get(paths::core(4) + "/cpufreq/scaling_max_freq"), "1728000");
  EXPECT_EQ(board.set(paths::core(4) + "/online", "0"), "0");
  EXPECT_EQ(board.get(paths::kCpus + "/online"), "0-3,5");
  EXPECT_EQ(board.set(paths::core(0) + "/online", "0"), "1");
}

TEST(ClockFiles, RefuseWhatIsNoNumberAndWaitForAWriteToEnd) {
  ClockBoard board;
  EXPECT_EQ(board.set(kGpuCapFile, "fast"), "1020000000");
  EXPECT_EQ(board.set(kGpuCapFile, "-1"), "1020000000");
  EXPECT_EQ(board.set(kGpuCapFile, ""), "");
  EXPECT_EQ(board.machine.limits().gpu.cap_hertz, 1020e6);
  EXPECT_EQ(board.files.write(kGpuCapFile, "fast"), EINVAL);
  EXPECT_EQ(board.files.write(paths::kGpuClock + "/cur_freq", "306000000"), EACCES);
  EXPECT_EQ(board.files.write("etc/nv_tegra_release", "1"), EACCES);
  EXPECT_EQ(board.files.write("sys/absent", "1"), ENOENT);
}

TEST(ClockFiles, ACapThatIsSavedWhileHotIsRestoredTooLow) {
  Parameters parameters;
  add_fault(parameters, Fault::kFanStall);
  ClockBoard board(parameters);
  board.machine.open(1, {});
  board.machine.submit(1, 10'000);
  board.run(60);
  const std::string saved = board.get(kGpuCapFile);
  EXPECT_LT(std::stod(saved), 1020e6);
  EXPECT_EQ(board.machine.limits().gpu.cap_hertz, 1020e6);
  board.put(kGpuCapFile, saved + '\n');
  board.machine.close(1);
  board.run(600);
  EXPECT_EQ(board.machine.sense().gpu_clock.cooling_state, 0);
  EXPECT_EQ(board.get(kGpuCapFile), saved);
}

TEST(ClockFiles, TheMemoryCapRoundsUpAndWaitsUntilBothFlagsAreCleared) {
  ClockBoard board;
  EXPECT_EQ(board.set(paths::kEmcCap, "300000000"), "3199000000");
  board.set(paths::kEmcLock, "0");
  EXPECT_EQ(board.get(paths::kEmcCap), "665600000");
  EXPECT_EQ(board.get(kEmcRateFile), "3199000000");
  board.set(paths::kEmcHalt, "0");
  EXPECT_EQ(board.get(kEmcRateFile), "665600000");
}

TEST(ClockFiles, ALockedMemoryRateNeedsTheBandwidthManagerHalted) {
  Parameters parameters;
  unpin_clocks(parameters);
  ClockBoard board(parameters);
  EXPECT_EQ(board.set(kEmcRateFile, "204000000"), "2133000000");
  board.put(paths::kEmcLock, "1");
  EXPECT_EQ(board.set(kEmcRateFile, "204000000"), "204000000");
  EXPECT_EQ(board.machine.emc_hertz(), 2133e6);
  board.put(paths::kEmcHalt, "1");
  EXPECT_EQ(board.set(kEmcRateFile, "204000000"), "204000000");
  EXPECT_EQ(board.machine.emc_hertz(), 204e6);
}

}  // namespace
}  // namespace jetwatt::sim

#include "daemon/settings/mode_file.hpp"

#include <gmock/gmock.h>

namespace jetwatt {
namespace {

using ::testing::HasSubstr;

constexpr const char* kParameters = R"(< PARAM TYPE=CLOCK NAME=CPU_DENVER_0 >
MAX_FREQ /sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq
< PARAM TYPE=CLOCK NAME=GPU >
MAX_FREQ /sys/class/devfreq/gpu-gpc-0/max_freq
< PARAM TYPE=CLOCK NAME=GPU_NVD >
MAX_FREQ /sys/class/devfreq/gpu-nvd-0/max_freq
< PARAM TYPE=CLOCK NAME=EMC >
MAX_FREQ /sys/kernel/nvpmodel_emc_cap/emc_iso_cap

)";
constexpr const char* kModes = R"(< POWER_MODEL ID=0 NAME=MINE >
CPU_DENVER_0 MIN_FREQ 729600
CPU_DENVER_0 MAX_FREQ -1
GPU MAX_FREQ 918000000
EMC MAX_FREQ 0

< POWER_MODEL ID=2 NAME=20W >
TPC_POWER_GATING TPC_PG_MASK 240
GPU_POWER_CONTROL_ENABLE GPU_PWR_CNTL_EN on
CPU_DENVER_0 MIN_FREQ 1190400
CPU_DENVER_0	MAX_FREQ 1420800  # stock
# a remark
GPU MIN_FREQ 0
GPU MAX_FREQ 612000000
GPU_NVD MAX_FREQ 1692000000
GPU_POWER_CONTROL_DISABLE GPU_PWR_CNTL_DIS auto
)";
constexpr const char* kEnd = "\n# The default.\n< PM_CONFIG DEFAULT=2 >\n< FAN_CONFIG DEFAULT=quiet >\n";

ModeFile file_in_mode(int id, const std::string& end = kEnd) {
  return {"/etc/nvpmodel.conf", std::string(kParameters) + kModes + end, id};
}

TEST(ModeFile, TheNewModeIsThePresentOneWithOtherCapsAndAllElseStays) {
  const auto extended = file_in_mode(2).with_mode({{960e6, 510e6, 665.6e6}, {729.6e6, 306e6, 204e6}, "MINE", "a\nb"});
  EXPECT_EQ(extended.id, 1);
  EXPECT_EQ(extended.content, std::string(kParameters) + kModes + R"(
# a?b
< POWER_MODEL ID=1 NAME=MINE_2 >
TPC_POWER_GATING TPC_PG_MASK 240
GPU_POWER_CONTROL_ENABLE GPU_PWR_CNTL_EN on
CPU_DENVER_0 MIN_FREQ 729600
CPU_DENVER_0 MAX_FREQ 960000
GPU MIN_FREQ 0
GPU MAX_FREQ 510000000
GPU_NVD MAX_FREQ 1692000000
GPU_POWER_CONTROL_DISABLE GPU_PWR_CNTL_DIS auto
EMC MAX_FREQ 665600000
)" + kEnd);
}

TEST(ModeFile, AClockThatWasNotSearchedKeepsItsLine) {
  EXPECT_THAT(file_in_mode(0, "").with_mode({.caps{960e6, 510e6}, .name = "NEW"}).content,
              ::testing::EndsWith("CPU_DENVER_0 MAX_FREQ 960000\nGPU MAX_FREQ 510000000\nEMC MAX_FREQ 0\n"));
}

TEST(ModeFile, GivesTheRangeOfEachClock) {
  const auto& [cpu, gpu, memory] = kClockTypes;
  const ModeFile file = file_in_mode(2);
  EXPECT_EQ(file.lowest_floor_hertz(cpu), 729.6e6);
  EXPECT_EQ(file.lowest_floor_hertz(memory), 0);
  EXPECT_EQ(file.highest_cap_hertz(gpu), 918e6);
  EXPECT_EQ(file.highest_cap_hertz(cpu), HUGE_VAL);
  EXPECT_EQ(file.highest_cap_hertz(memory), HUGE_VAL);
  EXPECT_EQ(file.present_cap_hertz(gpu), 612e6);
}

TEST(ModeFile, OneThatLacksTheModeInForceOrHasAWrongLineIsRefused) {
  const auto refused_for = [](const char* words) {
    return ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(words));
  };
  EXPECT_THAT([] { file_in_mode(5).with_mode({}); }, refused_for("lacks the mode in force"));
  EXPECT_THAT([] { file_in_mode(2, "GPU MAX_FREQ fast\n").with_mode({}); }, refused_for("line 26"));
}

}  // namespace
}  // namespace jetwatt

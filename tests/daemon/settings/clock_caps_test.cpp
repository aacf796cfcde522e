#include "daemon/settings/board_settings.hpp"

#include <gmock/gmock.h>
#include <fstream>

#include "tests/support/scratch.hpp"
#include "text/decode.hpp"

namespace jetwatt::testing {
namespace {

TEST(ClockCapFiles, AreThoseOfJetPack5And6And7) {
  const std::array<const char*, 3> releases[] = {{"17000000.ga10b", "sys/kernel/nvpmodel_emc_cap", "emc_iso_cap"},
                                                 {"17000000.gpu", "sys/kernel/nvpmodel_clk_cap", "emc"},
                                                 {"gpu-gpc-0", "sys/class/devfreq/bwmgr", "max_freq"}};
  for (const auto& [gpu, emc_folder, emc_file] : releases) {
    const Scratch scratch;
    const std::filesystem::path root = std::filesystem::canonical(scratch.path());
    const auto put = [&](const std::string& folder, const char* file, std::int64_t value) {
      std::filesystem::create_directories(root / folder);
      std::ofstream(root / folder / file) << value << '\n';
    };
    const auto read = [&](const std::string& path) { return text::read_text_file(root / path, 100); };
    const std::string gpu_folder = std::string("sys/class/devfreq/") + gpu;
    const std::string cores = "sys/devices/system/cpu/";
    for (const char* core : {"cpu0", "cpu4"}) put(cores + core + "/cpufreq", "scaling_max_freq", 1728000);
    put(gpu_folder, "max_freq", 1020000000);
    EXPECT_THROW(write_clock_caps(root, {.emc_hertz = 2133e6}), std::runtime_error);
    put(emc_folder, emc_file, 3199000000);

    write_clock_caps(root, {.cpu_hertz = 729.6e6, .emc_hertz = 2133e6});
    EXPECT_EQ(read(gpu_folder + "/max_freq"), "1020000000\n");
    write_clock_caps(root, {.gpu_hertz = 510e6});
    EXPECT_EQ(read(gpu_folder + "/max_freq"), "510000000\n");
    EXPECT_EQ(read(std::string(emc_folder) + '/' + emc_file), "2133000000\n");
    for (const char* core : {"cpu0", "cpu4"}) EXPECT_EQ(read(cores + core + "/cpufreq/scaling_max_freq"), "729600\n");
  }
}

}  // namespace
}  // namespace jetwatt::testing

#include "tests/sim/mode_tools.hpp"

#include <algorithm>
#include <cmath>

#include "tests/sim/clock_paths.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/physics/clock_limits.hpp"
#include "tests/support/board_tree.hpp"

namespace jetwatt::sim {
namespace {

std::string parameter_sections(int cores) {
  std::string online = "< PARAM TYPE=FILE NAME=CPU_ONLINE >\n";
  std::string clocks;
  for (int core = 0; core < cores; ++core) {
    const std::string folder = paths::core(static_cast<std::size_t>(core));
    online += fmt::format("CORE_{} /{}/online\n", core, folder);
    clocks += fmt::format(
        "\n< PARAM TYPE=CLOCK NAME=CPU_A78_{0} >\nFREQ_TABLE /{1}/scaling_available_frequencies\n"
        "MAX_FREQ /{1}/scaling_max_freq\nMIN_FREQ /{1}/scaling_min_freq\n",
        core, folder + "/cpufreq");
  }
  return online + clocks +
         fmt::format(R"(
< PARAM TYPE=FILE NAME=TPC_POWER_GATING >
TPC_PG_MASK /{0}/tpc_pg_mask

< PARAM TYPE=FILE NAME=GPU_POWER_CONTROL_ENABLE >
GPU_PWR_CNTL_EN /{0}/power/control

< PARAM TYPE=FILE NAME=GPU_POWER_CONTROL_DISABLE >
GPU_PWR_CNTL_DIS /{0}/power/control

< PARAM TYPE=CLOCK NAME=GPU >
FREQ_TABLE /{1}/available_frequencies
MAX_FREQ /{1}/max_freq
MIN_FREQ /{1}/min_freq

<PARAM TYPE=CLOCK NAME=EMC >
MAX_FREQ /sys/kernel/nvpmodel_emc_cap/emc_iso_cap
MAX_FREQ_KNEXT /{2}
)",
                     paths::kGpu, paths::kGpuClock, paths::kEmcCap);
}

std::string mode_section(const PowerMode& mode, const PowerMode& fastest) {
  const auto cap = [&](double value) { return mode.id == fastest.id ? -1 : std::llround(value); };
  std::string section = fmt::format("\n< POWER_MODEL ID={} NAME={} >\n", mode.id, mode.name);
  for (int core = 0; core < fastest.cores; ++core) {
    section += fmt::format("CPU_ONLINE CORE_{} {}\n", core, core < mode.cores ? 1 : 0);
  }
  section +=
      fmt::format("TPC_POWER_GATING TPC_PG_MASK {}\nGPU_POWER_CONTROL_ENABLE GPU_PWR_CNTL_EN on\n", mode.tpc_mask);
  for (int core = 0; core < mode.cores; ++core) {
    section += fmt::format("CPU_A78_{0} MIN_FREQ {1}\nCPU_A78_{0} MAX_FREQ {2}\n", core,
                           std::llround(kCpuFloorHertz / 1e3), cap(mode.cpu_hertz / 1e3));
  }
  return section + fmt::format(
                       "GPU MIN_FREQ 0\nGPU MAX_FREQ {}\nGPU_POWER_CONTROL_DISABLE GPU_PWR_CNTL_DIS auto\n"
                       "EMC MAX_FREQ {}\n",
                       cap(mode.gpu_hertz), cap(mode.memory_hertz));
}

std::string stock_mode_file(Module module) {
  auto modes = modes_of(module);
  const PowerMode fastest = modes.front();
  std::sort(modes.begin(), modes.end(), [](const PowerMode& a, const PowerMode& b) { return a.id < b.id; });
  std::string text = "# The power modes of a simulated board.\n\n" + parameter_sections(fastest.cores);
  for (const PowerMode& mode : modes) text += mode_section(mode, fastest);
  return text + fmt::format("\n< PM_CONFIG DEFAULT={} >\n", module == Module::kAgxOrin ? 2 : 1);
}

std::string shell_word(const std::string& word) {
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

void install_mode_tools(const Parameters& parameters, const std::filesystem::path& root,
                        const std::filesystem::path& tools_program) {
  const testing::BoardTree tree(root);
  tree.put_bytes("", paths::kModeFile, stock_mode_file(parameters.module));
  const int id = modes_of(parameters.module).at(parameters.declared_mode).id;
  tree.put_bytes("", paths::kModeStatus, fmt::format("pmode:{:04}", id));
  for (const auto& [folder, tool] : {std::pair("usr/sbin", "nvpmodel"), {"usr/bin", "jetson_clocks"}}) {
    tree.put(folder, tool,
             fmt::format("#!/bin/sh\nexec {} {} {} \"$@\"", shell_word(tools_program), shell_word(root), tool));
    std::filesystem::permissions(root / folder / tool, std::filesystem::perms{0755});
  }
}

}  // namespace jetwatt::sim

#include "tests/support/board_tree.hpp"

#include <utility>

namespace jetwatt::testing {
namespace {

using Temperatures = std::vector<std::pair<std::string, std::string>>;

std::vector<Trip> orin_trips() {
  return {{"passive", 70000}, {"passive", 99000}, {"critical", 104500}};
}

std::vector<std::int64_t> orin_gpu_steps() {
  return {306000000, 408000000, 510000000, 612000000, 714000000, 816000000, 918000000, 1020000000};
}

void add_zones(Board& board, const Temperatures& temperatures, const std::vector<Trip>& trips) {
  for (const auto& [name, temp] : temperatures) board.zones[name] = board.zone(name + "-thermal", temp, trips);
}

void add_fan(Board& board, int pwm, int rpm) {
  board.fan_pwm = board.hwmon("sys/devices/platform/pwm-fan", "pwmfan");
  board.put(board.fan_pwm, "pwm1", pwm);
  board.fan_tachometer = board.hwmon("sys/devices/platform/bus@0/39c0000.tachometer", "pwm_tach");
  board.put(board.fan_tachometer, "rpm", rpm);
  board.put(
      "etc", "nvfancontrol.conf",
      "POLLING_INTERVAL 2\n\n<FAN 1>\n\tTMARGIN ENABLED\n\tFAN_PROFILE cool {\n\t\t0 0 255 6000\n\t}\n"
      "\tFAN_PROFILE quiet {\n\t\t0 0 255 6000\n\t}\n\tFAN_DEFAULT_CONTROL close_loop\n\tFAN_DEFAULT_PROFILE quiet");
}

}  // namespace

void Board::remove_fan() {
  remove_hwmon(std::exchange(fan_pwm, ""));
  remove_hwmon(std::exchange(fan_tachometer, ""));
  std::filesystem::remove(root() / "etc/nvfancontrol.conf");
  if (const auto cooling = coolers.extract("pwm-fan")) {
    const std::filesystem::path folder = cooling.mapped();
    std::filesystem::remove(root() / "sys/class/thermal" / folder.filename());
    std::filesystem::remove_all(root() / folder);
  }
}

Board orin_nano_super(const std::filesystem::path& root, bool simulated) {
  Board board(root);
  board.identity("NVIDIA Jetson Orin Nano Engineering Reference Developer Kit Super",
                 {"nvidia,p3768-0000+p3767-0005-super", "nvidia,p3767-0005", "nvidia,tegra234"}, 36, "4.3");
  if (simulated) board.mark_simulated();
  add_fan(board, 153, 3400);
  board.rails = board.ina3221(
      "1-0040", 5000,
      {Channel{"VDD_IN", 5000, 4880}, Channel{"VDD_CPU_GPU_CV", 4976, 2352}, Channel{"VDD_SOC", 5000, 1160}});
  board.put(board.rails, "curr1_max", 4984);
  board.put(board.rails, "curr1_crit", 4984);
  board.overcurrent_counters = board.overcurrent({0, 0, 1417});
  add_zones(board,
            {{"cpu", "66468"},
             {"gpu", "72125"},
             {"cv0", kTryAgain},
             {"cv1", kTryAgain},
             {"cv2", kTryAgain},
             {"soc0", "65031"},
             {"soc1", "64531"},
             {"soc2", "63906"},
             {"tj", "72125"}},
            orin_trips());
  const auto add_cooler = [&](const std::string& type, int state, int max_state) {
    board.coolers[type] = board.cooler(type, state, max_state);
  };
  add_cooler("pwm-fan", 2, 3);
  add_cooler("hot-surface-alert", 1, 1);
  add_cooler("gpu-throttle-alert", 0, 1);
  add_cooler("cpufreq-cpu0", 0, 13);
  add_cooler("devfreq-17000000.gpu", 0, 7);
  board.engines({"15340000.vic", "15380000.nvjpg", "15480000.nvdec", "15540000.nvjpg", "15a50000.ofa"});
  board.gpu = board.gpu_device("17000000.gpu", 997, 240, false);
  board.gpu_clock = board.devfreq(board.gpu, "17000000.gpu", orin_gpu_steps(), {1020000000, 1020000000, 1020000000});
  board.cpu_clocks = board.cpus(6, 6, {1728000, 1728000, 1728000}, 1728000);
  board.put("sys/kernel/nvpmodel_clk_cap", "emc", 3199000000);
  board.nvpmodel(board.gpu_clock,
                 {{"15W", 612000000, 1497600, 240},
                  {"25W", 918000000, 1344000, 240},
                  {"MAXN_SUPER", -1, -1, 240},
                  {"7W", 408000000, 960000, 252}},
                 2);
  return board;
}

Board agx_orin(const std::filesystem::path& root) {
  Board board(root);
  board.identity("NVIDIA Jetson AGX Orin Developer Kit",
                 {"nvidia,p3737-0000+p3701-0005", "nvidia,p3701-0005", "nvidia,tegra234"}, 36, "4.0");
  board.rails = board.ina3221(
      "1-0040", 2000,
      {Channel{"VDD_GPU_SOC", 20000, 620}, Channel{"VDD_CPU_CV", 20000, 80}, Channel{"VIN_SYS_5V0", 5000, 1200}});
  board.dram_rail = board.ina3221("1-0041", 2000, {std::nullopt, Channel{"VDDQ_VDD2_1V8AO", 5000, 400}, std::nullopt});
  const std::string usb =
      board.hwmon("sys/devices/platform/ucsi/power_supply/ucsi-source-psy-1-00081", "ucsi_source_psy_1_00081");
  board.put(usb, "in0_input", 20000);
  board.put(usb, "curr1_input", 4500);
  add_fan(board, 77, 1500);
  board.engines({"15340000.vic", "15380000.nvjpg", "15480000.nvdec", "154c0000.nvenc", "15540000.nvjpg",
                 "15880000.nvdla0", "158c0000.nvdla1", "15a50000.ofa", "16000000.pva0"});
  board.overcurrent_counters = board.overcurrent({0, 0, 0});
  add_zones(board, {{"cpu", "51000"}, {"gpu", kTryAgain}, {"soc0", "48000"}, {"tj", "51000"}}, orin_trips());
  auto steps = orin_gpu_steps();
  steps.insert(steps.end(), {1122000000, 1224000000, 1300500000});
  board.gpu = board.gpu_device("17000000.gpu", 0, 240, true);
  board.gpu_clock = board.devfreq(board.gpu, "17000000.gpu", steps, {306000000, 306000000, 612000000});
  board.cpu_clocks = board.cpus(12, 8, {729600, 729600, 1728000}, 2201600);
  board.nvpmodel(board.gpu_clock,
                 {{"MAXN", -1, -1, 0},
                  {"MODE_15W", 408000000, 1113600, 248},
                  {"MODE_30W", 612000000, 1728000, 240},
                  {"MODE_50W", 816000000, 1497600, 0}},
                 2);
  return board;
}

Board xavier_nx(const std::filesystem::path& root) {
  Board board(root);
  board.identity("NVIDIA Jetson Xavier NX Developer Kit", {"nvidia,p3509-0000+p3668-0001", "nvidia,tegra194"}, 35,
                 "3.1");
  board.rails = board.ina3221(
      "7-0040", 5000,
      {Channel{"VDD_IN", 5000, 2744}, Channel{"VDD_CPU_GPU_CV", 5000, 1504}, Channel{"VDD_SOC", 5000, 408}});
  board.put(board.rails, "curr1_max", 3000);
  board.put(board.rails, "curr1_crit", 5000);
  board.overcurrent_counters = board.overcurrent({3, 0, 0}, "irq_cnt");
  const std::vector<Trip> trips{{"passive", 91500}, {"critical", 97000}};
  board.zones["cpu"] = board.zone("CPU-therm", "49000", trips);
  board.zones["gpu"] = board.zone("GPU-therm", "51000", trips);
  board.zones["aux"] = board.zone("AUX-therm", "-256000", trips);
  board.zones["pmic"] = board.zone("PMIC-Die", "50000", trips);
  board.gpu = board.gpu_device("17000000.gv11b", 990, 1, true);
  board.gpu_clock =
      board.devfreq(board.gpu, "17000000.gv11b",
                    {114750000, 204000000, 306000000, 408000000, 510000000, 599250000, 701250000, 752250000, 803250000,
                     854250000, 905250000, 956250000, 1007250000, 1058250000, 1109250000},
                    {114750000, 1109250000, 1109250000});
  board.cpu_clocks = board.cpus(6, 4, {1190400, 1190400, 1420800}, 1907200);
  board.nvpmodel(board.gpu_clock,
                 {{"MODE_15W_2CORE", 1109250000, 1907200, 1}, {"MODE_15W_4CORE", 1109250000, 1420800, 1}}, 1);
  return board;
}

Board thor(const std::filesystem::path& root) {
  Board board(root);
  board.identity("NVIDIA Jetson AGX Thor Developer Kit",
                 {"nvidia,p4071-0000+p3834-0008", "nvidia,p3834-0008", "nvidia,tegra264"}, 38, "2.0");
  board.rails = board.ina3221(
      "2-0040", 2000,
      {Channel{"VDD_GPU", 20000, 1880}, Channel{"VDD_CPU_SOC_MSS", 20000, 940}, Channel{"VIN_SYS_5V0", 5000, 3660}});
  board.input_monitor = board.i2c("ina238", "2-0044");
  board.put(board.input_monitor, "label", "VIN");
  board.put(board.input_monitor, "in0_input", 6);
  board.put(board.input_monitor, "in1_input", 28000);
  board.put(board.input_monitor, "curr1_input", 3122);
  board.put(board.input_monitor, "power1_input", 87416000);
  board.overcurrent_counters = board.overcurrent({0, 0, 1});
  add_zones(board, {{"tj", "63281"}, {"gpu", "62906"}, {"cpu", "60406"}, {"soc012", "58468"}, {"soc345", "63281"}},
            {{"passive", 109000}, {"critical", 114500}});
  board.engines({"8188050000.vic"});
  board.gpu = "sys/devices/pci0000:00/0000:01:00.0";
  board.devfreq(board.gpu, "gpu-nvd-0", {315000000, 1692000000}, {315000000, 315000000, 1692000000});
  board.gpu_clock =
      board.devfreq(board.gpu, "gpu-gpc-0", {315000000, 1386000000, 1575000000}, {315000000, 1386000000, 1386000000});
  board.cpu_clocks = board.cpus(14, 14, {972000, 972000, 2601000}, 2601000);
  board.nvpmodel(board.gpu_clock, {{"MAXN", -1, -1, 0}, {"120W", 1386000000, 2601000, 0}}, 1);
  return board;
}

}  // namespace jetwatt::testing

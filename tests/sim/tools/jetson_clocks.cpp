#include <bit>
#include <system_error>

#include "tests/sim/clock_paths.hpp"
#include "tests/sim/tools/tools.hpp"
#include "text/strings.hpp"

namespace jetwatt::sim {
namespace {

std::vector<std::size_t> online_cores(const BoardAccess& board) {
  std::vector<std::size_t> cores;
  for (std::size_t core = 0; std::filesystem::exists(board.file(paths::core(core))); ++core) {
    if (board.read(paths::core(core) + "/online") == "1") cores.push_back(core);
  }
  return cores;
}

std::string cpufreq_file(std::size_t core, const char* name) {
  return fmt::format("{}/cpufreq/{}", paths::core(core), name);
}

// The real program goes on after a failed write, and still exits with 0.
void try_write(const BoardAccess& board, const std::string& path, const std::string& value) {
  try {
    board.write(path, value);
  } catch (const std::system_error& error) {
    fmt::print(stderr, "jetson_clocks: {}\n", error.what());
  }
}

void pin_clocks(const BoardAccess& board) {
  for (const std::size_t core : online_cores(board)) {
    try_write(board, cpufreq_file(core, "scaling_min_freq"), board.read(cpufreq_file(core, "scaling_max_freq")));
    for (std::size_t state = 0; state < paths::kIdleStates.size(); ++state) {
      try_write(board, paths::idle_switch(core, state), "1");
    }
  }
  try_write(board, paths::kGpu + "/railgate_enable", "0");
  try_write(board, paths::kGpuClock + "/min_freq", board.read(paths::kGpuClock + "/max_freq"));

  // Under the lock, the cap's file would show the locked rate and not the mode's cap.
  try_write(board, paths::kEmcLock, "0");
  const std::string cap = board.read(paths::kEmcCap);
  try_write(board, paths::kEmcLock, "1");
  try_write(board, paths::kEmcHalt, "1");
  try_write(board, paths::kEmcClock + "/rate", cap);
}

// Floors and flags. As on a Jetson, it keeps no cap, and not the memory's rate.
void store_clocks(const BoardAccess& board, const std::filesystem::path& file) {
  if (std::filesystem::exists(file)) {
    const std::string answer = ask(fmt::format("{} exists. Enter y to replace it:", file.string()));
    if (answer != "y" && answer != "Y") throw std::runtime_error(file.string() + " is left as it was");
  }
  std::string lines;
  const auto keep = [&](const std::string& path) { lines += fmt::format("/{}:{}\n", path, board.read(path)); };
  for (const std::size_t core : online_cores(board)) {
    keep(cpufreq_file(core, "scaling_min_freq"));
    for (std::size_t state = 0; state < paths::kIdleStates.size(); ++state) keep(paths::idle_switch(core, state));
  }
  keep(paths::kGpuClock + "/min_freq");
  keep(paths::kGpu + "/railgate_enable");
  keep(paths::kEmcLock);
  keep(paths::kEmcHalt);
  replace_file(file, lines);
}

void restore_clocks(const BoardAccess& board, const std::filesystem::path& file) {
  const auto lines = file_text(file);
  if (!lines) throw std::runtime_error(fmt::format("cannot read {}: write it with --store", file.string()));
  for (const auto line : text::split(*lines, '\n')) {
    const std::size_t colon = line.rfind(':');
    if (colon == std::string_view::npos) continue;
    try_write(board, std::string(line.substr(0, colon)), std::string(line.substr(colon + 1)));
  }
}

void show_clocks(const BoardAccess& board) {
  constexpr int kOrinTpcs = 8;
  fmt::print("SOC family:tegra234  Machine:{} (simulated)\nOnline CPUs: {}\n", board.read("proc/device-tree/model"),
             board.read(paths::kCpus + "/online"));
  for (const std::size_t core : online_cores(board)) {
    const auto cpufreq = [&](const char* name) { return board.read(cpufreq_file(core, name)); };
    fmt::print("cpu{}:  Online=1 Governor={} MinFreq={} MaxFreq={} CurrentFreq={} IdleStates:", core,
               cpufreq("scaling_governor"), cpufreq("scaling_min_freq"), cpufreq("scaling_max_freq"),
               cpufreq("scaling_cur_freq"));
    for (std::size_t state = 0; state < paths::kIdleStates.size(); ++state) {
      fmt::print(" {}={}", paths::kIdleStates.at(state), board.read(paths::idle_switch(core, state)) == "0" ? 1 : 0);
    }
    fmt::print("\n");
  }
  fmt::print("GPU MinFreq={} MaxFreq={} CurrentFreq={}\n", board.read(paths::kGpuClock + "/min_freq"),
             board.read(paths::kGpuClock + "/max_freq"), board.read(paths::kGpuClock + "/cur_freq"));
  const auto mask = text::parse_integer(board.read(paths::kGpu + "/tpc_pg_mask")).value_or(0);
  fmt::print("Active GPU TPCs: {}\n", kOrinTpcs - std::popcount(static_cast<std::uint8_t>(mask)));
  fmt::print("EMC MinFreq={} MaxFreq={} CurrentFreq={} FreqOverride={}\n", board.read(paths::kEmcClock + "/min_rate"),
             board.read(paths::kEmcCap), board.read(paths::kEmcClock + "/rate"), board.read(paths::kEmcLock));
  nvpmodel(board, {"-q"});
}

}  // namespace

int jetson_clocks(const BoardAccess& board, const std::vector<std::string>& arguments) {
  try {
    board.require_root();
    const std::string action = arguments.empty() ? "" : arguments.front();
    // The default is in the board's root, so that the file of a real Jetson's user is never replaced.
    const std::filesystem::path file =
        arguments.size() > 1 ? std::filesystem::path(arguments[1]) : board.file(".jetsonclocks_conf.txt");
    if (arguments.empty()) {
      pin_clocks(board);
    } else if (action == "--show" && arguments.size() == 1) {
      show_clocks(board);
    } else if (action == "--store" && arguments.size() <= 2) {
      store_clocks(board, file);
    } else if (action == "--restore" && arguments.size() <= 2) {
      restore_clocks(board, file);
    } else {
      throw std::runtime_error(
          "on the simulated board, use: jetson_clocks [--show | --store [FILE] | --restore [FILE]]");
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "jetson_clocks: {}\n", error.what());
    return 1;
  }
}

}  // namespace jetwatt::sim

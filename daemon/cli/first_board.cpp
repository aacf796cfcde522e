// The command that tests what only a physical board can show, and gathers the evidence in one file.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "daemon/analysis/run_types.hpp"
#include "daemon/analysis/search/plan.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/running.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/child_process.hpp"
#include "daemon/os/libarchive.hpp"
#include "daemon/os/log.hpp"
#include "daemon/program/command_folder.hpp"
#include "daemon/report/assumptions_report.hpp"
#include "daemon/service/run_client.hpp"
#include "daemon/settings/board_settings.hpp"
#include "daemon/store/history/run_reader.hpp"
#include "daemon/store/run_file.hpp"
#include "sensors/snapshot.hpp"

namespace jetwatt::cli {
namespace {

using Words = std::vector<std::string>;

constexpr Seconds kLongestTool{30};
constexpr Seconds kLongestCheck{600};
constexpr const char* kTrialName = "first-board";

// One file of the archive, which a program writes. It runs from construction on.
struct GatheredOutput {
  GatheredOutput(std::string its_file, const Words& command) : file(std::move(its_file)) {
    try {
      program.emplace(command, false);
    } catch (const std::system_error& error) {
      fault = error.what();
    }
  }

  std::string file;
  std::optional<CapturedProgram> program;
  std::optional<std::string> fault;
};

class FirstBoard {
 public:
  explicit FirstBoard(const Arguments& arguments)
      : arguments_(arguments),
        config_(arguments.config()),
        seconds_(arguments.get("--duration", config::within(config::parse_seconds, 4, 3600, "s")).value_or(60)),
        plan_{.kind = RunKind::kSoak,
              .name = kTrialName,
              .phases = {{.name = "sustain", .seconds = seconds_, .loads = loads_from(arguments).front()}},
              .ambient_celsius = ambient_from(arguments),
              .label = label_from(arguments)} {}

  // Writes the archive, and prints what it shows.
  void run(const std::string& path) {
    gather("status.json", own_command({"status", "--json"}));
    measure_counter_power();
    log(Priority::kInfo, "checking the GPU");
    trial_.check = result_in(gather("check.json", own_command({"check", "--json"}), kLongestCheck));
    soak();
    try_caps();
    gather("nvpmodel.txt", {"nvpmodel", "-q"});
    gather("devices.txt", {"sh", "-c", "ls -lR /dev/nv* /dev/dri 2> /dev/null"});
    gather("journal.txt", {"journalctl", "--boot", "--unit=jetwatt*", "--lines=5000", "--no-pager", "--quiet"});
    add_board_files();
    add_runs();
    entries_.push_back({"assumptions.json", report::assumptions_json(trial_, missing_)});
    for (auto& entry : entries_) entry.path = fmt::format("jetwatt-{}/{}", kTrialName, entry.path);
    write_file(path, tar_of(entries_));
    print(arguments_.has("--json") ? report::assumptions_json(trial_, missing_)
                                   : report::assumptions_text(trial_, missing_, terminal()));
  }

 private:
  // This program again, on the same board and history.
  Words own_command(Words words) const {
    words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
    for (const char* option : {"--config", "--root", "--state-dir", "--socket", "--worker"}) {
      if (arguments_.has(option)) words.push_back(option + ("=" + arguments_.values.at(option)));
    }
    return words;
  }

  std::string keep(GatheredOutput& output, Seconds limit) {
    if (output.program) output.fault = output.program->wait(limit);
    // A program that fails may still have written what it could.
    std::string content = output.program ? output.program->output() : "";
    if (content.empty()) missing_.push_back(output.file + ": " + output.fault.value_or("there was nothing to write"));
    if (!content.empty()) entries_.push_back({output.file, content});
    return content;
  }

  std::string gather(const std::string& file, const Words& command, Seconds limit = kLongestTool) {
    GatheredOutput output(file, command);
    return keep(output, limit);
  }

  static std::optional<RunResult> result_in(const std::string& json) {
    return json.empty() ? std::nullopt : std::optional(run_from_json(json));
  }

  // The driver turns the GPU's power gating off while the counters are read, which costs most on an idle board.
  void measure_counter_power() {
    constexpr double kShortestProfileSeconds = 10;  // Time for a turn and a pause.
    const double seconds = std::min(seconds_ / 3, 2 * kShortestProfileSeconds);
    if (seconds < kShortestProfileSeconds) return;
    log(Priority::kInfo, "measuring what the GPU's counters cost in power");
    const auto profile = [&](const std::string& counters) {
      const Words command{"profile", "--counters", counters, "--duration", fmt::format("{:.0f}", seconds), "--json"};
      return result_in(
          gather("idle-counters-" + counters + ".json", own_command(command), kLongestTool + Seconds(seconds)));
    };
    const auto without = profile("off");
    const auto with = profile("on");
    if (!without || without->phases.empty() || !with || !with->id) return;
    Level in_turns;
    Level between_turns;
    try {
      open_history(config_).for_each_sample(*with->id, [&](const Sample& sample) {
        (sample.counters_turn ? in_turns : between_turns).merge(sample.module_watts);
      });
    } catch (const std::runtime_error& error) {
      missing_.push_back(std::string("the idle profile's samples: ") + error.what());
    }
    trial_.counter_power = {without->phases.front().module_power_watts.mean, in_turns.known_mean(),
                            between_turns.known_mean()};
  }

  // The counters and tegrastats are read during the first half of the measured time.
  void soak() {
    const std::string half = fmt::format("{:.0f}", seconds_ / 2);
    std::optional<GatheredOutput> profile;
    std::optional<GatheredOutput> tegrastats;
    ProgressLine progress;
    const auto on_progress = [&](const LiveRun& live) {
      progress.show(live);
      if (live.measured_seconds <= 0 || profile) return;
      profile.emplace("profile.json", own_command({"profile", "--duration", half, "--json"}));
      tegrastats.emplace("tegrastats.log", Words{"timeout", half, "tegrastats"});
    };
    const RunOutcome outcome = run_plan(config_, plan_, {.on_progress = on_progress});
    trial_.soak = outcome.result;
    entries_.push_back({"soak.json", indented(run_json(trial_.soak))});
    if (profile) trial_.profile = result_in(keep(*profile, kLongestTool));
    if (tegrastats) keep(*tegrastats, kLongestTool);
    if (!outcome.in_daemon) return;
    const auto unit = gather("unit.txt", {"systemctl", "show", "jetwatt", "--property=ActiveState,DropInPaths"});
    trial_.soaked_in_service = unit.find("ActiveState=active") != std::string::npos;
  }

  // A short search, under the power that the soak has shown the supply to bear.
  void try_caps() {
    constexpr double kShareOfSoak = 0.8;
    const auto* soaked = trial_.soak.main_phase();
    const auto watts = soaked != nullptr && soaked->products > 0 ? soaked->module_power_watts.mean : std::nullopt;
    trial_.caps.obstacle = "that needs a soak that ran to its end, with the module's power";
    if (!watts || trial_.soak.verdict == Verdict::kAborted || soaked->ended_early) return;
    SearchPlan search{.search{.goal{.budget_watts = std::round(*watts * kShareOfSoak)}, .most_trials = 4},
                      .trial{.seconds = 2, .loads = plan_.phases.front().loads}};
    try {
      require_root(config_, "the clocks");
      add_board_to_search(config_, search);
      log(Priority::kInfo, "trying caps on the clocks");
      trial_.caps.search = run_plan(config_, search_plan(search), {}).result;
    } catch (const std::runtime_error& error) {
      trial_.caps.obstacle = error.what();
      return;
    }
    const RunResult& run = *trial_.caps.search;
    entries_.push_back({"optimize.json", indented(run_json(run))});
    if (run.search && run.search->optimum) check_mode_file(mode_of_answer(search.search, run));
  }

  void check_mode_file(const NewMode& mode) {
    try {
      const std::string content = read_mode_file(config_.root).with_mode(mode).content;
      entries_.push_back({"mode.conf", content});
      const CommandFolder folder;
      const std::string path = folder.path() + "/mode";
      write_file(path, content);
      GatheredOutput check("nvpmodel-check.txt", {"nvpmodel", "-p", "-f", path, "--verbose"});
      if (keep(check, kLongestTool).find("NVPM ERROR") != std::string::npos)
        check.fault = "`nvpmodel -p` gave an error: see nvpmodel-check.txt";
      trial_.caps.mode_fault = check.fault;
      trial_.caps.mode_file_checked = true;
      std::filesystem::remove(path);
    } catch (const std::runtime_error& error) {
      trial_.caps.mode_fault = error.what();
    }
  }

  void add_board_files() {
    std::vector<sensors::Problem> unread;
    for (auto& entry : sensors::take_snapshot(config_.sources(), unread)) {
      entry.path.insert(0, "root/");
      entries_.push_back(std::move(entry));
    }
    for (const auto& problem : unread) {
      if (!problem.normal) missing_.push_back(problem.what + ": " + problem.reason);
    }
  }

  // The newest runs of jetwatt's own loads. Those of the user's programs would give their command lines away.
  void add_runs() {
    constexpr std::int64_t kMostRuns = 10;
    constexpr double kLongestRunSeconds = 4 * 3600;
    try {
      auto history = open_history(config_);
      for (const RunResult& run : history.newest(kMostRuns, std::nullopt)) {
        if (run.command || type_of(run.kind).public_phase_name != nullptr || run.seconds > kLongestRunSeconds ||
            !run.id)
          continue;
        std::string content;
        RunFileWriter file(history.json(*run.id), [&](std::string_view piece) { content += piece; });
        history.for_each_sample(*run.id, [&](const Sample& sample) { file.add(sample); });
        file.finish();
        entries_.push_back({fmt::format("run-{}.jwrun", *run.id), std::move(content)});
      }
    } catch (const std::runtime_error& error) {
      missing_.push_back(std::string("the runs: ") + error.what());
    }
  }

  const Arguments& arguments_;
  config::Config config_;
  double seconds_;
  Plan plan_;
  BoardTrial trial_;
  std::vector<sensors::SnapshotEntry> entries_;
  std::vector<std::string> missing_;
};

int test_first_board(const Arguments& arguments) {
  const std::string path = *arguments.get("--output", writable_path);
  tar_of({});  // Fails now, rather than after the load, if libarchive is missing.
  FirstBoard(arguments).run(path);
  log(Priority::kInfo, fmt::format("wrote {}. It has this host's name and the names of the GPU's processes", path));
  return 0;
}

}  // namespace

Command first_board_command() {
  return {kTrialName,
          "Load the GPU to test what jetwatt assumes of a Jetson, and gather the results for a bug report",
          "sudo jetwatt first-board -o board.tar --label \"carrier X, 12 V supply, stock fan\"",
          {{"-o,--output", "FILE.tar", "The archive to write", true},
           {"--duration", "TIME", "Measured time of the load [60s]"},
           label_option(),
           ambient_option(),
           json_option()},
          test_first_board};
}

}  // namespace jetwatt::cli

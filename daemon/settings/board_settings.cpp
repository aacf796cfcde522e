#include "daemon/settings/board_settings.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/os/child_process.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/shared_folder.hpp"
#include "daemon/sampling/board_sampler.hpp"
#include "daemon/settings/memory_clock.hpp"
#include "daemon/settings/saved_limits.hpp"

namespace jetwatt {
namespace {

constexpr const char* kNvpmodel = "/usr/sbin/nvpmodel";
constexpr const char* kJetsonClocks = "/usr/bin/jetson_clocks";
constexpr Seconds kLongestModeProgram{30};
constexpr const char* kTooHotToSave =
    "heat is lowering the clocks' caps, so they could not be put back: stop the load, and let the board cool first";

std::string boot_of(const Board& board) {
  return board.identity ? board.identity->boot_id : "";
}

// A board tree's owner stands for its root.
bool is_root_of_board(const config::Config& config) {
  struct stat top {};
  return geteuid() == 0 || (stat((config.root + '/').c_str(), &top) == 0 && top.st_uid == geteuid());
}

}  // namespace

BoardSettings::~BoardSettings() {
  if (restore_due_) log_failure(Priority::kError, "run `sudo jetwatt curve --restore`", [this] { restore(); });
}

void BoardSettings::require_mode_programs() const {
  require_root(config_, "the power mode");
  program(kNvpmodel);
  program(kJetsonClocks);
}

// Never through PATH: the machine's own programs would change another board than the one that is read.
std::string BoardSettings::program(const char* path) const {
  const auto found = file_under_root(config_.root, path);
  if (!found) {
    throw std::runtime_error(fmt::format("changing the power mode needs JetPack's {}, which is not {}", path,
                                         config_.root.empty() ? "installed" : "under the root " + config_.root));
  }
  require_trusted(*found);
  return *found;
}

// jetson_clocks has no command that undoes it, so it restores the present settings with its own changes taken out.
void BoardSettings::unpin() const {
  const std::string file = folder_.value().unpinning_file();
  std::filesystem::remove(file);  // jetson_clocks asks before it overwrites.
  jetson_clocks({"--store", file});
  take_out_pinning(file);
  jetson_clocks({"--restore", file});
  std::filesystem::remove(file);
}

// A mode set under pinned clocks would free the CPU's and GPU's, but leave idle states off and the memory clock locked.
// Where it wants a reboot, nvpmodel asks on standard input. It reads the end of /dev/null there, and changes nothing.
void BoardSettings::set_mode(int id) const {
  if (read_board(config_).clocks_pinned == true) unpin();
  free_memory_clock(config_.root);
  run_program({program(kNvpmodel), "-m", std::to_string(id)}, kLongestModeProgram);
}

void BoardSettings::jetson_clocks(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), program(kJetsonClocks));
  run_program(arguments, kLongestModeProgram);
}

void BoardSettings::open_empty_folder() {
  if (!folder_) folder_.emplace(config_.root);
  if (folder_->load()) throw std::runtime_error("an earlier sweep is not undone: run `sudo jetwatt curve --restore`");
  folder_->clear();  // jetson_clocks asks before it overwrites.
}

void BoardSettings::save_mode() {
  open_empty_folder();
  const Board board = read_board(config_);
  if (const auto obstacle = mode_sweep_obstacle(board)) throw std::runtime_error(*obstacle);
  jetson_clocks({"--store", folder_->clocks_file()});
  const SavedMode mode{board.mode->id, *board.clocks_pinned, boot_of(board), read_memory_clock(config_.root)};
  folder_->save(mode);
  saved_ = mode;
}

void BoardSettings::save_limits() {
  open_empty_folder();
  const Board board = read_board(config_);
  SavedMode mode{read_mode_id(config_.root), board.clocks_pinned == true, boot_of(board),
                 read_memory_clock(config_.root), cap_files_.emplace(config_.root).read_limits(board)};
  // A cap reads as the limit in force, so one that is saved while heat lowers it would be put back too low.
  if (board.thermal_throttled() == true || read_board(config_).thermal_throttled() == true)
    throw std::runtime_error(kTooHotToSave);
  folder_->save(mode);
  saved_ = std::move(mode);
}

void BoardSettings::enter_mode(const ModeSetting& mode) {
  if (!saved_) save_mode();
  restore_due_ = true;
  set_mode(mode.id);
  if (mode.pinned) jetson_clocks({});
}

void BoardSettings::enter_caps(const CapSetting& setting) {
  if (!saved_) save_limits();
  restore_due_ = true;
  if (read_mode_id(config_.root) != saved_.value().id)
    throw std::runtime_error("another program has changed the power mode");
  if (setting.original) return write_back_limits(config_.root, *saved_);
  cap_files_.value().unpin(saved_->pinned);
  cap_files_->write(setting.caps);
}

void BoardSettings::enter(const BoardSetting& setting) {
  const auto* mode = std::get_if<ModeSetting>(&setting);
  mode != nullptr ? enter_mode(*mode) : enter_caps(std::get<CapSetting>(setting));
}

void BoardSettings::verify(int id, std::optional<bool> pinned, const std::vector<FileSetting>& settings) const {
  constexpr Seconds kLongestRestore{2};
  for (const Instant deadline = now() + kLongestRestore;; std::this_thread::sleep_for(Seconds(0.2))) {
    auto shortfall = first_difference(config_.root, settings);
    if (!shortfall) shortfall = mode_shortfall(read_board(config_), id, pinned);
    if (!shortfall) return;
    if (now() > deadline) throw std::runtime_error(fmt::format("mode {} is not back in force: {}", id, *shortfall));
  }
}

void BoardSettings::restore_clocks(const SavedMode& saved) const {
  const std::string file = folder_.value().clocks_file();
  auto settings = stored_pinning(file);
  // Heat lowers the floor of a pinned clock together with its cap, so the readings judge those. A file that cannot be
  // read, as an offline core's, has no setting.
  std::erase_if(settings, [&](const FileSetting& setting) {
    return (saved.pinned && setting.path.ends_with("min_freq")) || !read_setting(config_.root, setting.path);
  });
  // The file contains that mode's caps, which must not go into another.
  verify(saved.id.value(), std::nullopt, {});
  jetson_clocks({"--restore", file});
  if (saved.pinned) {
    // The file has the locks of some clocks, but not their rates. And clocks that were pinned by hand had no locks.
    jetson_clocks({});
    if (first_difference(config_.root, settings)) jetson_clocks({"--restore", file});
  }
  restore_memory_clock(config_.root, saved.memory_clock);
  settings.insert(settings.end(), saved.memory_clock.begin(), saved.memory_clock.end());
  verify(*saved.id, saved.pinned, settings);
}

std::string BoardSettings::restore_mode(const Board& board, bool rebooted) const {
  const int id = saved_.value().id.value();
  const bool pinned = rebooted ? board.clocks_pinned == true : saved_->pinned;
  if (recovering_ || mode_shortfall(board, id, std::nullopt)) set_mode(id);
  if (rebooted) {
    if (pinned) jetson_clocks({});
    verify(id, pinned ? std::optional(true) : std::nullopt, {});
  } else {
    restore_clocks(*saved_);
  }
  return fmt::format("back in mode {}, with {} clocks", id, pinned ? "pinned" : "dynamic");
}

std::optional<std::string> BoardSettings::restore() {
  restore_due_ = false;
  if (!saved_) return std::nullopt;
  const Board board = read_board(config_);
  // Clocks do not outlast a reboot. After one they are as the boot left them, and stay so.
  const std::string boot = boot_of(board);
  const bool rebooted = !boot.empty() && !saved_->boot_id.empty() && boot != saved_->boot_id;
  const auto mode_id = read_mode_id(config_.root);
  std::string state;
  if (saved_->limits.empty()) {
    state = restore_mode(board, rebooted);
  } else if (rebooted) {
    state = "a reboot has reset the clocks";
  } else if (mode_id && mode_id != saved_->id) {
    state = fmt::format("the clocks are those of mode {}, which another program has set since{}", *mode_id,
                        saved_->pinned ? ". To pin them again, run `sudo jetson_clocks`" : "");
  } else {
    state = restore_limits(config_, *saved_);
  }
  folder_->clear();
  saved_.reset();
  return state;
}

std::optional<std::string> BoardSettings::recover() {
  saved_ = folder_.emplace(config_.root).load();
  recovering_ = true;
  return restore();
}

void add_board_to_search(const config::Config& config, SearchPlan& plan) {
  const Board board = read_board(config);
  // A mode may be there to protect the supply. A budget does that in its place.
  ClockCapFiles(config.root).describe(board, plan.search.goal.budget_watts.has_value(), plan);
  if (!board.power || !board.module_watts())
    throw std::runtime_error("a search needs the module's power, which cannot be read: see `jetwatt status`");
  if (board.thermal_throttled() == true) throw std::runtime_error(kTooHotToSave);
  plan.power_lag_seconds = board.power->lag_seconds;
}

void require_root(const config::Config& config, const char* what) {
  if (!is_root_of_board(config))
    throw std::runtime_error(fmt::format("only root can change {}: run this with sudo", what));
}

bool undo_cut_off_change(const config::Config& config) {
  BoardSettings settings(config);
  const bool of_search = has_saved_limits(config.root);
  of_search ? require_root(config, "the clocks") : settings.require_mode_programs();
  const auto run_lock = BoardLock::try_take(config.socket, Claim::kRun);
  if (!run_lock) return false;
  if (const auto state = settings.recover())
    log(Priority::kInfo, fmt::format("undid {}: {}", of_search ? "a search of the clocks" : "a mode sweep", *state));
  return true;
}

void undo_killed_search(const config::Config& config) {
  if (!has_saved_limits(config.root) || !has_abandoned_mode(config.root) || !is_root_of_board(config)) return;
  log_failure(Priority::kWarning, "`jetwatt optimize` has not put the clocks back",
              [&] { undo_cut_off_change(config); });
}

}  // namespace jetwatt

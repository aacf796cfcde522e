#pragma once

#include "daemon/config/config.hpp"
#include "daemon/model/plan.hpp"
#include "daemon/run/setting_steps.hpp"
#include "daemon/settings/clock_caps.hpp"
#include "daemon/settings/saved_mode.hpp"

namespace jetwatt {

// Changes the mode through nvpmodel and jetson_clocks, or else the caps through their own files. Its user holds the
// run lock.
class BoardSettings final : public SettingControl {
 public:
  explicit BoardSettings(config::Config config) : config_(std::move(config)) {}
  // Puts the board back if an error has cut the run off before it could.
  ~BoardSettings() override;

  // Throws unless this user may change the mode, and both programs are there.
  void require_mode_programs() const;
  void enter(const BoardSetting& setting) override;
  std::optional<std::string> restore() override;
  // The same, for what an earlier process saved.
  std::optional<std::string> recover();

 private:
  std::string program(const char* path) const;
  void unpin() const;
  void set_mode(int id) const;
  void jetson_clocks(std::vector<std::string> arguments) const;
  void enter_mode(const ModeSetting& mode);
  void enter_caps(const CapSetting& setting);
  void open_empty_folder();
  void save_mode();
  void save_limits();
  std::string restore_mode(const Board& board, bool rebooted) const;
  void verify(int id, std::optional<bool> pinned, const std::vector<FileSetting>& settings) const;
  void restore_clocks(const SavedMode& saved) const;

  config::Config config_;
  std::optional<SavedModeFolder> folder_;
  std::optional<SavedMode> saved_;
  bool restore_due_ = false;
  bool recovering_ = false;  // The earlier process may have died with the mode half set.
  std::optional<ClockCapFiles> cap_files_;
};

// Completes a search that has its goal with what the board allows. Throws std::runtime_error if it cannot be made here.
void add_board_to_search(const config::Config& config, SearchPlan& plan);

// Throws unless this user may change the board's settings. `what` completes "only root can change".
void require_root(const config::Config& config, const char* what);

// Undoes a sweep or a search that was cut off. False if a run is in the way. Throws std::runtime_error.
bool undo_cut_off_change(const config::Config& config);
// For every start of jetwatt: puts back the clocks that a killed search left, if this user may. A failure is logged.
void undo_killed_search(const config::Config& config);

}  // namespace jetwatt

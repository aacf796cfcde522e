#pragma once

#include "daemon/config/config.hpp"
#include "daemon/run/mode_steps.hpp"
#include "daemon/settings/saved_mode.hpp"

namespace jetwatt {

// Changes mode and clocks through nvpmodel and jetson_clocks. Its user holds the run lock.
class ModeSwitch final : public ModeControl {
 public:
  explicit ModeSwitch(config::Config config) : config_(std::move(config)) {}

  // Throws unless this user may change the mode, and both programs are there.
  void require_means() const;
  void enter(const ModeStep& step) override;
  std::optional<std::string> restore() override;
  // The same, for what an earlier process saved.
  std::optional<std::string> recover();

 private:
  std::string program(const char* path) const;
  void unpin() const;
  void set_mode(int id) const;
  void jetson_clocks(std::vector<std::string> arguments) const;
  void save();
  void verify(int id, std::optional<bool> pinned) const;

  config::Config config_;
  std::optional<SavedModeFolder> folder_;
  std::optional<SavedMode> saved_;
};

}  // namespace jetwatt

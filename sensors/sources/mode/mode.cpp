#include "sensors/sources/sources.hpp"

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include "sensors/sources/mode/mode_check.hpp"
#include "sensors/sources/mode/nvpmodel.hpp"
#include "sensors/sysfs/pacing.hpp"
#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

constexpr const char* kStatusFolder = "/var/lib/nvpmodel";

// No file is kept open: the boot script deletes one and relinks another, and editors replace by renaming.
class ModeSource final : public Source {
 public:
  explicit ModeSource(BoardFiles files) : files_(std::move(files)) {}

  bool read(Instant now, Readings& readings) override {
    const auto id = read_status(readings.problems);
    refresh_configuration(now);
    if (!id) {
      list_modes(readings);
      return false;
    }
    if (std::exchange(id_, id) != id) select_mode(*id);
    // A mismatch is checked at every read, so that it ends with the throttling or the mode change that caused it.
    if (check_ && (recheck_.due(now, kSoon) || !mode_.mismatches.empty())) check_->compare(mode_);
    if (unreadable_choice_) {
      // The stock file is used only if the live limits agree with it. Otherwise the mode is unknown, not wrong.
      const bool confirmed = mode_.checked && mode_.mismatches.empty();
      readings.problems.emplace_back(*unreadable_choice_).normal = confirmed;
      if (!confirmed) {
        readings.mode = PowerMode{.id = *id};
        return true;
      }
    }
    readings.mode = mode_;
    list_modes(readings);
    report_configuration(readings.problems);
    return true;
  }

 private:
  using Versions = std::array<std::optional<FileVersion>, 2>;

  void list_modes(Readings& readings) const {
    for (const auto& declaration : configuration_.modes) readings.declared_modes.push_back(declaration.mode);
  }

  std::optional<int> read_status(Problems& problems) {
    const FileText status = files_.read_decoded(kModeStatusFile);
    if (status.error != 0) {
      problems.push_back(status.error == ENOENT ? missing_status() : failed_read(kModeStatusFile, status.error));
      return std::nullopt;
    }
    const auto id = parse_nvpmodel_status(status.bytes);
    if (!id) problems.push_back(unexpected_text(kModeStatusFile, status.bytes, "a mode such as pmode:0002"));
    return id;
  }

  Problem missing_status() {
    if (!jetson_.has_value()) jetson_ = is_jetson(files_);
    std::string reason = "no power mode is set; on a Jetson, run `sudo nvpmodel -m ID`";
    if (jetson_ == true && !files_.version(kStatusFolder))
      reason = fmt::format("missing; {}; otherwise run `sudo nvpmodel -m ID`", files_.mount_advice(kStatusFolder));
    return {kModeStatusFile, reason, jetson_ == false};
  }

  Problem missing_configuration() const {
    const auto target = files_.missing_target(kStockModeFile);
    if (!target) return {kStockModeFile, "missing; " + files_.mount_advice(kStockModeFile)};
    return {kStockModeFile, fmt::format("links to {}, which is missing; {}", text::printable(*target),
                                        files_.mount_advice(std::filesystem::path(*target).parent_path()))};
  }

  void refresh_configuration(Instant now) {
    const Versions versions{files_.version(kModeChoiceFile), files_.version(path_)};
    if (std::exchange(versions_, versions) != versions) refresh_.expire();
    if (!refresh_.due(now, configuration_error_ != 0 || unreadable_choice_ ? kSoon : kRarely)) return;
    path_ = chosen_mode_file(files_.read(kModeChoiceFile).bytes);
    // Nothing records the folder that a relative path started from.
    FileText file = path_.starts_with('/') ? files_.read_decoded(path_) : FileText{.error = ENOENT};
    unreadable_choice_.reset();
    if (file.error != 0 && path_ != kStockModeFile) {
      unreadable_choice_ = Problem{
          text::printable(path_),
          fmt::format("`nvpmodel -f` chose this mode file, but it cannot be read ({}); make it readable, or run `sudo "
                      "nvpmodel -f FILE -m ID` with a full path{}",
                      std::generic_category().message(file.error),
                      file.error == ENOENT && path_.starts_with('/') ? "; " + files_.mount_advice(path_) : "")};
      path_ = kStockModeFile;
      file = files_.read_decoded(path_);
    }
    configuration_error_ = file.error;
    configuration_ = parse_nvpmodel_configuration(file.bytes);
    id_.reset();
  }

  void select_mode(int id) {
    mode_ = {.id = id};
    check_.reset();
    recheck_.expire();
    for (const auto& declaration : configuration_.modes) {
      if (declaration.mode.id != id) continue;
      mode_ = declaration.mode;
      check_.emplace(files_, declaration.settings);
    }
  }

  void report_configuration(Problems& problems) const {
    if (configuration_error_ != 0) {
      problems.push_back(configuration_error_ == ENOENT ? missing_configuration()
                                                        : failed_read(kStockModeFile, configuration_error_));
      return;
    }
    std::vector<std::string> reasons;
    if (!check_) {
      const auto& fallback = configuration_.default_id;
      reasons.push_back(fmt::format("declares no mode {}; choose one with `sudo nvpmodel -m ID`{}", mode_.id,
                                    fallback ? fmt::format(" (its default is {})", *fallback) : ""));
    }
    if (!configuration_.fault.empty()) reasons.push_back(configuration_.fault);
    if (!reasons.empty()) problems.push_back({text::printable(path_), text::join(reasons, "; ")});
  }

  BoardFiles files_;
  std::optional<bool> jetson_;
  Timer refresh_;
  std::string path_ = kStockModeFile;  // Of the modes in `configuration_`.
  std::optional<Problem> unreadable_choice_;
  Versions versions_;
  int configuration_error_ = 0;
  NvpmodelConfiguration configuration_;
  std::optional<int> id_;
  PowerMode mode_;
  std::optional<ModeCheck> check_;  // Empty while the mode is not declared.
  Timer recheck_;
};

}  // namespace

std::unique_ptr<Source> make_mode_source(BoardFiles files) {
  return std::make_unique<ModeSource>(std::move(files));
}

}  // namespace jetwatt::sensors

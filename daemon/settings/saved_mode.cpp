#include "daemon/settings/saved_mode.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <limits>
#include <system_error>
#include <utility>

#include "text/decode.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// A mode outlasts a reboot, so this must too.
constexpr const char* kSavedModeFolder = "/var/lib/jetwatt-modes";
constexpr const char* kSavedModeFile = "/mode";
constexpr const char* kMemoryClockFile = "/memory-clock";
constexpr const char* kLimitsFile = "/clock-limits";
constexpr const char* kNoMode = "none";

// Appends `bytes`, if any, and waits for the disk.
void flush_to_disk(const std::string& path, int flags, std::string_view bytes = {}) {
  const Descriptor file(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, 0644));
  const bool written = file && (bytes.empty() || write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  if (!written || fsync(file.get()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot save " + path);
}

std::vector<FileSetting> read_settings_file(const std::string& path) {
  constexpr std::size_t kLargestFileBytes = 1U << 20U;
  require_trusted(path);
  return parse_settings(text::read_text_file(path, kLargestFileBytes));
}

}  // namespace

void require_trusted(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) throw std::system_error(errno, std::generic_category(), "cannot use " + path);
  const bool ours = status.st_uid == 0 || status.st_uid == geteuid();
  if (ours && !S_ISLNK(status.st_mode) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return;
  throw std::runtime_error(
      fmt::format("{} is not trusted, as it is a link or others can write to it: inspect it, then remove it or make "
                  "it root's alone",
                  path));
}

SavedModeFolder::SavedModeFolder(const std::string& root) : folder_(root + kSavedModeFolder) {
  // Whatever the umask, `status` must see into it.
  if (mkdir(folder_.c_str(), 0755) == 0) {
    chmod(folder_.c_str(), 0755);
  } else if (errno != EEXIST) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + folder_);
  }
  require_trusted(folder_);
  // Whoever can open a file can lock it, and so could keep the board from being restored.
  lock_ = Descriptor(open((folder_ + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!lock_) throw std::system_error(errno, std::generic_category(), "cannot lock " + folder_);
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0)
    throw std::runtime_error("another jetwatt is changing the mode or the clocks: wait for it to end");
}

std::optional<SavedMode> SavedModeFolder::load() const {
  const std::string path = folder_ + kSavedModeFile;
  if (!std::filesystem::exists(std::filesystem::symlink_status(path))) return std::nullopt;
  require_trusted(path);
  const bool has_limits = std::filesystem::exists(std::filesystem::symlink_status(folder_ + kLimitsFile));
  if (!has_limits) require_trusted(clocks_file());
  const std::string content = text::read_text_file(path, 4096);
  const auto words = text::words(content);
  const auto id = words.size() < 2 ? std::nullopt : text::parse_integer(words[0]);
  const bool has_mode = id && *id >= 0 && *id <= std::numeric_limits<int>::max();
  if (words.size() < 2 || !(has_mode || (has_limits && words[0] == kNoMode)) ||
      (words[1] != "pinned" && words[1] != "dynamic")) {
    throw std::runtime_error(path + " is damaged: set the mode with `sudo nvpmodel -m ID`, then remove the file");
  }
  SavedMode mode{.pinned = words[1] == "pinned", .boot_id = std::string(words.size() > 2 ? words[2] : "")};
  if (has_mode) mode.id = static_cast<int>(*id);
  if (has_limits) mode.limits = read_settings_file(folder_ + kLimitsFile);
  if (has_limits && mode.limits.empty())
    throw std::runtime_error(folder_ + kLimitsFile + " is damaged: reboot, then remove " + path);
  if (std::filesystem::exists(folder_ + kMemoryClockFile))
    mode.memory_clock = read_settings_file(folder_ + kMemoryClockFile);
  return mode;
}

void SavedModeFolder::save(const SavedMode& mode) {
  const std::string path = folder_ + kSavedModeFile;
  if (mode.limits.empty()) {
    chmod(clocks_file().c_str(), 0600);
    flush_to_disk(clocks_file(), O_RDONLY);
  } else {
    flush_to_disk(folder_ + kLimitsFile, O_WRONLY | O_CREAT | O_TRUNC, settings_text(mode.limits));
  }
  flush_to_disk(folder_ + kMemoryClockFile, O_WRONLY | O_CREAT | O_TRUNC, settings_text(mode.memory_clock));
  // The lock is taken before others can open the file, since a reader could keep it from us.
  std::filesystem::remove(path + ".part");
  in_use_ = Descriptor(open((path + ".part").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  struct flock whole_file {
    .l_type = F_WRLCK
  };
  if (fcntl(in_use_.get(), F_OFD_SETLK, &whole_file) != 0 || fchmod(in_use_.get(), 0644) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot save " + path);
  flush_to_disk(path + ".part", O_WRONLY,
                fmt::format("{} {} {}\n", mode.id ? std::to_string(*mode.id) : kNoMode,
                            mode.pinned ? "pinned" : "dynamic", mode.boot_id));
  std::filesystem::rename(path + ".part", path);
  flush_to_disk(folder_, O_RDONLY);
  flush_to_disk(folder_ + "/..", O_RDONLY);
}

void SavedModeFolder::clear() const {
  std::filesystem::remove(folder_ + kSavedModeFile);
  flush_to_disk(folder_, O_RDONLY);
  std::filesystem::remove(clocks_file());
  std::filesystem::remove(folder_ + kMemoryClockFile);
  std::filesystem::remove(folder_ + kLimitsFile);
}

std::vector<FileSetting> stored_pinning(const std::string& path) {
  auto settings = read_settings_file(path);
  std::erase_if(settings, [](const FileSetting& setting) { return !unpinned_value(setting.path); });
  return settings;
}

void take_out_pinning(const std::string& path) {
  chmod(path.c_str(), 0600);
  auto settings = read_settings_file(path);
  for (FileSetting& setting : settings) setting.value = unpinned_value(setting.path).value_or(setting.value);
  flush_to_disk(path, O_WRONLY | O_TRUNC, settings_text(settings));
}

bool has_saved_mode(const std::string& root) {
  return access((root + kSavedModeFolder + kSavedModeFile).c_str(), F_OK) == 0;
}

bool has_abandoned_mode(const std::string& root) {
  const Descriptor file(open((root + kSavedModeFolder + kSavedModeFile).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct flock whole_file {
    .l_type = F_RDLCK
  };
  const bool in_use = file && fcntl(file.get(), F_OFD_GETLK, &whole_file) == 0 && whole_file.l_type != F_UNLCK;
  return !in_use && has_saved_mode(root);
}

bool has_saved_limits(const std::string& root) {
  return access((root + kSavedModeFolder + kLimitsFile).c_str(), F_OK) == 0;
}

Warning saved_mode_warning(const std::string& root) {
  return {"mode_not_restored",
          has_saved_limits(root) ? "`jetwatt optimize` has not put the clocks back"
                                 : "`jetwatt curve --modes` has not put the power mode and clocks back",
          "run `sudo jetwatt curve --restore`"};
}

}  // namespace jetwatt

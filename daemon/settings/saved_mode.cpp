#include "daemon/settings/saved_mode.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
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

// Appends `bytes`, if any, and waits for the disk.
void flush_to_disk(const std::string& path, int flags, std::string_view bytes = {}) {
  const Descriptor file(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, 0644));
  const bool written = file && (bytes.empty() || write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  if (!written || fsync(file.get()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot save " + path);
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
    throw std::runtime_error("another mode sweep is active: wait for it to end");
}

std::optional<SavedMode> SavedModeFolder::load() const {
  const std::string path = folder_ + kSavedModeFile;
  if (!std::filesystem::exists(std::filesystem::symlink_status(path))) return std::nullopt;
  require_trusted(path);
  require_trusted(clocks_file());
  const std::string content = text::read_text_file(path, 4096);
  const auto words = text::words(content);
  const auto id = words.size() < 2 ? std::nullopt : text::parse_integer(words[0]);
  if (!id || *id < 0 || *id > std::numeric_limits<int>::max() || (words[1] != "pinned" && words[1] != "dynamic")) {
    throw std::runtime_error(path + " is damaged: set the mode with `sudo nvpmodel -m ID`, then remove the file");
  }
  return SavedMode{static_cast<int>(*id), words[1] == "pinned", std::string(words.size() > 2 ? words[2] : "")};
}

void SavedModeFolder::save(const SavedMode& mode) const {
  const std::string path = folder_ + kSavedModeFile;
  chmod(clocks_file().c_str(), 0600);
  flush_to_disk(clocks_file(), O_RDONLY);
  flush_to_disk(path + ".part", O_WRONLY | O_CREAT | O_TRUNC,
                fmt::format("{} {} {}\n", mode.id, mode.pinned ? "pinned" : "dynamic", mode.boot_id));
  std::filesystem::rename(path + ".part", path);
  flush_to_disk(folder_, O_RDONLY);
  flush_to_disk(folder_ + "/..", O_RDONLY);
}

void SavedModeFolder::clear() const {
  std::filesystem::remove(folder_ + kSavedModeFile);
  flush_to_disk(folder_, O_RDONLY);
  std::filesystem::remove(clocks_file());
}

void take_out_pinning(const std::string& path) {
  // What jetson_clocks changes, by the end of its path, and the value without it. The kernel raises a floor of 0 to
  // the lowest clock.
  constexpr std::pair<std::string_view, std::string_view> kUnpinned[] = {
      {"min_freq", "0"}, {"/disable", "0"}, {"/mrq_rate_locked", "0"}, {"/bwmgr_halt", "0"}, {"/railgate_enable", "1"}};
  chmod(path.c_str(), 0600);
  require_trusted(path);
  const std::string stored = text::read_text_file(path, std::size_t{1} << 20U);
  std::string unpinned;
  for (const auto line : text::split(stored, '\n')) {
    if (line.empty()) continue;
    const auto setting = line.substr(0, line.rfind(':'));  // Each line is "path:value".
    const auto* found = std::find_if(std::begin(kUnpinned), std::end(kUnpinned),
                                     [&](const auto& entry) { return setting.ends_with(entry.first); });
    unpinned +=
        found == std::end(kUnpinned) ? fmt::format("{}\n", line) : fmt::format("{}:{}\n", setting, found->second);
  }
  flush_to_disk(path, O_WRONLY | O_TRUNC, unpinned);
}

bool has_saved_mode(const std::string& root) {
  return access((root + kSavedModeFolder + kSavedModeFile).c_str(), F_OK) == 0;
}

Warning saved_mode_warning() {
  return {"mode_not_restored", "`jetwatt curve --modes` has not put the power mode and clocks back",
          "run `sudo jetwatt curve --restore`"};
}

}  // namespace jetwatt

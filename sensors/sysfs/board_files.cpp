#include "sensors/sysfs/board_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "files/descriptor.hpp"
#include "text/decode.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFileBytes = 1 << 20;

// The path below `root` with every link followed, as after chroot. openat2() can do that, but not under qemu-user or
// the system call filters of older container runtimes. Empty if the links form a loop.
std::optional<fs::path> follow_links(const std::string& root, const fs::path& path, int& links_left) {
  fs::path done = "/";
  for (const auto& name : path.relative_path()) {
    if (name.empty() || name == ".") continue;
    const fs::path next = name == ".." ? done.parent_path() : done / name;
    std::error_code not_a_link;
    fs::path target = next == "/" ? fs::path() : fs::read_symlink(root + next.string(), not_a_link);
    // ROOT/proc -> /proc can only mean this machine's own folder.
    if (target.empty() || target == next) {
      done = next;
      continue;
    }
    if (target.string().starts_with(root + '/')) target = target.string().substr(root.size());
    const auto followed = --links_left < 0 ? std::nullopt : follow_links(root, done / target, links_left);
    if (!followed) return std::nullopt;
    done = *followed;
  }
  return done;
}

std::string path_on_board(const std::string& root, const std::string& path) {
  int links_left = 40;  // The kernel's limit.
  return follow_links(root, path, links_left).value_or(path);
}

std::string_view remedy(int error) {
  switch (error) {
    case EACCES:
    case EPERM:
      return "; run as root, or make the file readable with a udev rule";
    case EAGAIN:
      return "; the sensor is powered down, which is normal for an idle or absent engine";
    case EILSEQ:
      return "; save the file as UTF-8";
    case EFBIG:
      return "; the limit is 1 MiB";
    case ENODATA:
      return "; the sensor is disabled or has no reading";
    case ENOENT:
    case ENODEV:
      return "; check that its driver is loaded";
    case EIO:
    case ENXIO:
    case EREMOTEIO:
    case ETIMEDOUT:
      return "; the device did not answer, see dmesg";
    default:
      return "";
  }
}

}  // namespace

Problem failed_read(const std::string& path, int error) {
  if (error == kStillPending) return {text::printable(path), "an earlier read has not returned; see dmesg"};
  // debugfs is closed to other users as a whole, and no udev rule opens it.
  if (error == EACCES && path.starts_with("/sys/kernel/debug/"))
    return {text::printable(path), "only root can read it", true};
  const bool gated_zone = error == EAGAIN && path.starts_with("/sys/class/thermal/") && path.ends_with("/temp");
  return {text::printable(path), std::generic_category().message(error).append(remedy(error)), gated_zone};
}

Problem unexpected_text(const std::string& path, std::string_view text, std::string_view expected) {
  constexpr std::size_t kQuotedBytes = 32;
  return {text::printable(path),
          fmt::format("contains \"{}\", not {}", text::printable(text::trim(text).substr(0, kQuotedBytes)), expected)};
}

// The links in /sys are all relative.
std::string BoardFiles::locate(const std::string& path) const {
  return root_ + (root_.empty() || path.starts_with("/sys/") ? path : path_on_board(root_, path));
}

int BoardFiles::open(const std::string& path) const {
  return ::open(locate(path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

void BoardFiles::note(const std::string& path, std::string_view bytes, int error) const {
  if (log_) log_->note(path, {std::string(bytes), error});
}

FileText BoardFiles::read(const std::string& path) const {
  FileText file = read_whole(path);
  note(path, file.bytes, file.error);
  return file;
}

FileText BoardFiles::read_whole(const std::string& path) const {
  const ReadWatch::Claim claim(*watch_, path);
  if (!claim) return {.error = kStillPending};
  const Descriptor descriptor(open(path));
  if (!descriptor) return {.error = errno};
  FileText file;
  std::array<char, 4096> buffer;
  while (file.error == 0) {
    const ssize_t count = ::read(descriptor.get(), buffer.data(), buffer.size());
    if (count == 0) break;
    if (count > 0) file.bytes.append(buffer.data(), static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) file = {.error = errno};
    if (file.bytes.size() > kLargestFileBytes) file = {.error = EFBIG};
  }
  return file;
}

FileText BoardFiles::read_decoded(const std::string& path) const {
  const FileText file = read(path);
  try {
    return {text::decode(file.bytes), file.error};
  } catch (const InputError&) {
    return {.error = EILSEQ};
  }
}

std::optional<std::string> BoardFiles::text_if_present(const std::string& path, Problems& problems) const {
  const FileText file = read(path);
  if (file.error == 0) return std::string(text::trim(file.bytes));
  if (file.error != ENOENT) problems.push_back(failed_read(path, file.error));
  return std::nullopt;
}

std::vector<std::string> BoardFiles::list(const std::string& folder) const {
  std::vector<std::string> names;
  const ReadWatch::Claim claim(*watch_, folder);
  DIR* const directory = claim ? opendir(locate(folder).c_str()) : nullptr;
  if (directory == nullptr) return names;
  while (const dirent* entry = readdir(directory)) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  closedir(directory);
  std::sort(names.begin(), names.end(),
            [](const auto& a, const auto& b) { return a.size() != b.size() ? a.size() < b.size() : a < b; });
  return names;
}

std::string BoardFiles::link_name(const std::string& path) const {
  const ReadWatch::Claim claim(*watch_, path);
  std::array<char, PATH_MAX> resolved;
  if (!claim || realpath(locate(path).c_str(), resolved.data()) == nullptr) return {};
  std::string name(text::split(resolved.data(), '/').back());
  if (log_) log_->note(path, {.bytes = name, .link = true});
  return name;
}

std::optional<FileVersion> BoardFiles::version(const std::string& path) const {
  const ReadWatch::Claim claim(*watch_, path);
  struct stat status {};
  if (!claim || stat(locate(path).c_str(), &status) != 0) return std::nullopt;
  return FileVersion{static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino), status.st_size,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

std::optional<std::string> BoardFiles::missing_target(const std::string& link) const {
  const ReadWatch::Claim claim(*watch_, link);
  if (!claim) return std::nullopt;
  std::string target = path_on_board(root_, link);
  if (target == link || access((root_ + target).c_str(), F_OK) == 0) return std::nullopt;
  return target;
}

std::string BoardFiles::mount_advice(const std::string& path) const {
  return text::printable(fmt::format("in a container, mount the host's {} at {}{}", path, root_, path));
}

}  // namespace jetwatt::sensors

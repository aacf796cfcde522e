#include "tests/sim/setting_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "text/strings.hpp"

namespace jetwatt::sim {

SettingFile::SettingFile(const std::filesystem::path& path)
    : failure_("cannot use " + path.string()),
      file_(open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644), failure_) {
  clear_time();
}

std::string SettingFile::read_bytes() const {
  std::array<char, 4096> buffer{};
  const ssize_t size = pread(file_.number(), buffer.data(), buffer.size(), 0);
  if (size < 0) throw_errno(failure_);
  return {buffer.data(), static_cast<std::size_t>(size)};
}

bool SettingFile::is_written(const std::string& bytes) const {
  struct stat status {};
  if (fstat(file_.number(), &status) != 0) throw_errno(failure_);
  return bytes != bytes_ || status.st_mtime != 0;
}

void SettingFile::clear_time() const {
  const std::array<timespec, 2> times{};
  if (futimens(file_.number(), times.data()) != 0) throw_errno(failure_);
}

std::optional<std::string> SettingFile::take_write() {
  if (!is_written(read_bytes())) return std::nullopt;
  // The kernel sets the time before it stores the text, so the text is read again.
  clear_time();
  const std::string bytes = read_bytes();
  if (bytes.empty()) return std::nullopt;
  bytes_ = bytes;
  return std::string(text::trim(bytes));
}

void SettingFile::show(const std::string& value) {
  const std::string bytes = value + '\n';
  if (bytes == bytes_ || is_written(read_bytes())) return;
  // Covering the old text before cutting it means that a reader never sees an empty file or an old tail.
  std::string padded = bytes;
  padded.resize(std::max(bytes.size(), bytes_.size()), '\n');
  if (pwrite(file_.number(), padded.data(), padded.size(), 0) != std::ssize(padded)) throw_errno(failure_);
  if (padded != bytes && ftruncate(file_.number(), std::ssize(bytes)) != 0) throw_errno(failure_);
  bytes_ = bytes;
  clear_time();
}

}  // namespace jetwatt::sim

#include "sensors/sysfs/attribute.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "text/strings.hpp"

namespace jetwatt::sensors {

Attribute::Attribute(Attribute&& other) noexcept
    : files_(other.files_),
      path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      error_(other.error_),
      seekable_(other.seekable_) {}

Attribute& Attribute::operator=(Attribute&& other) noexcept {
  files_ = other.files_;
  path_ = std::move(other.path_);
  std::swap(descriptor_, other.descriptor_);
  error_ = other.error_;
  seekable_ = other.seekable_;
  return *this;
}

Attribute::~Attribute() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool Attribute::gone() const {
  return error_ == ENODEV || error_ == ENOENT || error_ == ENXIO || error_ == ESTALE || error_ == ENOTCONN;
}

std::optional<std::string> Attribute::text(Problems& problems) {
  const ReadWatch::Claim claim(files_->watch(), path_);
  if (!claim) {
    error_ = kStillPending;
    files_->note(path_, {}, error_);
    problems.push_back(failed_read(path_, error_));
    return std::nullopt;
  }
  if (descriptor_ < 0) descriptor_ = files_->open(path_);
  std::array<char, 4096> buffer;
  // Only offset 0 makes sysfs ask the driver anew. EAGAIN is not retried: some Orin zones give it for ever.
  ssize_t count = -1;
  if (descriptor_ >= 0 && seekable_) {
    count = pread(descriptor_, buffer.data(), buffer.size(), 0);
    seekable_ = count >= 0 || errno != ESPIPE;
  }
  if (descriptor_ >= 0 && !seekable_) count = read(descriptor_, buffer.data(), buffer.size());
  error_ = count < 0 ? errno : 0;
  if (descriptor_ >= 0 && !seekable_) close(std::exchange(descriptor_, -1));
  const std::string_view bytes(buffer.data(), count < 0 ? 0 : static_cast<std::size_t>(count));
  files_->note(path_, bytes, error_);
  if (error_ == 0) return std::string(text::trim(bytes));
  // Once its driver was unbound a descriptor stays dead, even after the driver is back.
  if (gone() && descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  problems.push_back(failed_read(path_, error_));
  return std::nullopt;
}

std::optional<double> Attribute::number(Problems& problems, double per_unit) {
  const auto content = text(problems);
  if (!content) return std::nullopt;
  if (const auto value = text::parse_integer(*content)) return static_cast<double>(*value) / per_unit;
  problems.push_back(unexpected_text(path_, *content, "a whole number"));
  return std::nullopt;
}

std::optional<double> Attribute::ratio(Problems& problems, double full) {
  const auto value = number(problems);
  if (!value) return std::nullopt;
  if (*value >= 0 && *value <= full) return *value / full;
  problems.push_back(unexpected_text(path_, fmt::format("{}", *value), fmt::format("0 to {}", full)));
  return std::nullopt;
}

std::optional<Attribute> first_readable(const BoardFiles& files, std::initializer_list<std::string> paths,
                                        Problems* denied) {
  for (const auto& path : paths) {
    Attribute attribute(files, path);
    Problems expected;
    if (attribute.number(expected)) return attribute;
    if (denied != nullptr && attribute.error() == EACCES) denied->push_back(expected.back());
  }
  return std::nullopt;
}

}  // namespace jetwatt::sensors

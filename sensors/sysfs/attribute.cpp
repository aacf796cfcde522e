#include "sensors/sysfs/attribute.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "text/strings.hpp"

namespace jetwatt::sensors {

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
  if (!descriptor_) descriptor_ = Descriptor(files_->open(path_));
  std::array<char, 4096> buffer;
  // Only offset 0 makes sysfs ask the driver anew. EAGAIN is not retried: some Orin zones give it for ever.
  ssize_t count = -1;
  if (descriptor_ && seekable_) {
    count = pread(descriptor_.get(), buffer.data(), buffer.size(), 0);
    seekable_ = count >= 0 || errno != ESPIPE;
  }
  if (descriptor_ && !seekable_) count = read(descriptor_.get(), buffer.data(), buffer.size());
  error_ = count < 0 ? errno : 0;
  if (!seekable_) descriptor_ = Descriptor();
  const std::string_view bytes(buffer.data(), count < 0 ? 0 : static_cast<std::size_t>(count));
  files_->note(path_, bytes, error_);
  if (error_ == 0) return std::string(text::trim(bytes));
  // Once its driver was unbound a descriptor stays dead, even after the driver is back.
  if (gone()) descriptor_ = Descriptor();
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

#include "daemon/session/gpio_lines.hpp"

#include <fmt/core.h>

#include <system_error>
#include <utility>

#include "daemon/os/log.hpp"

namespace jetwatt {

GpioLines::GpioLines(Loop& loop, const config::Config& config, bool fault)
    : settings_(config.gpio), socket_(config.socket), debounce_(loop) {
  using Use = sensors::GpioLine::Use;
  if (!settings_.any()) return;
  held_elsewhere_ = BoardLock::held_by_another(socket_, Claim::kGpioLines);
  if (held_elsewhere_) return;
  if (settings_.marker) marker_.emplace(config.root, *settings_.marker, "marker", Use::kOutput);
  if (settings_.fault) fault_.emplace(config.root, *settings_.fault, "fault", Use::kOutput, fault);
  if (settings_.inhibit) {
    inhibit_.emplace(config.root, *settings_.inhibit, "inhibit", Use::kInput);
    edges_.emplace(loop, inhibit_->duplicate_edge_descriptor(), [this] { on_edge(); });
    read_inhibit();
  }
  held_lock_ = claim(Claim::kGpioLines);
}

// A pin may keep its level once it is released.
GpioLines::~GpioLines() {
  set_marker(false);
}

void GpioLines::drive(const std::optional<sensors::GpioLine>& line, bool active) {
  if (!line || line->set(active)) return;
  log(Priority::kWarning, "cannot set a GPIO output: " + std::generic_category().message(errno));
}

// Further edges do not put the reading off, or a line that chatters would never inhibit.
void GpioLines::on_edge() {
  if (!inhibit_->discard_edges()) {
    debounce_.cancel();
    inhibited_.reset();
    clear_lock_.reset();
    return edges_.reset();
  }
  if (std::exchange(debouncing_, true)) return;
  debounce_.after(Seconds(settings_.debounce_seconds), [this] { read_inhibit(); });
}

void GpioLines::read_inhibit() {
  debouncing_ = false;
  inhibited_ = inhibit_->active();
  if (inhibited_.value_or(true)) return clear_lock_.reset();
  if (!clear_lock_) clear_lock_ = claim(Claim::kInhibitInactive);
}

std::unique_ptr<BoardLock> GpioLines::claim(Claim what) const {
  try {
    return BoardLock::try_take(socket_, what);
  } catch (const FolderError&) {
    return nullptr;  // Without that file, no other run can start.
  }
}

std::optional<std::string> GpioLines::inhibit() const {
  if (!settings_.inhibit) return std::nullopt;
  const auto line = [&](std::string_view state) {
    return fmt::format("the GPIO inhibit line \"{}\" {}", settings_.inhibit->name, state);
  };
  if (held_elsewhere_) {
    if (BoardLock::held_by_another(socket_, Claim::kInhibitInactive)) return std::nullopt;
    return line("is active, or the daemon no longer watches it");
  }
  if (!inhibited_) return line("cannot be read: see `dmesg`, then restart jetwatt");
  return *inhibited_ ? std::optional(line("is active")) : std::nullopt;
}

}  // namespace jetwatt

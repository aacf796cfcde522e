#include "sensors/sources/rails/monitor.hpp"

#include <fmt/core.h>

#include "sensors/rail_tree.hpp"
#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

// in4 to in7 are shunt voltages and their sum, and curr4 is summed current. None is a rail, though in7 has a label.
constexpr int kChannels = 3;
constexpr double kFullScaleVolts = 0.1638;
constexpr double kSummedFullScaleVolts = 4 * kFullScaleVolts;
// Three channels of two 140 us conversions, which is what a Jetson sets at boot.
constexpr double kFastestCycleSeconds = 0.84e-3;
// Three channels of two 8.244 ms conversions, rounded up.
constexpr double kSlowestCycleMilliseconds = 50;

// A limit that was never set reads as the top of its register.
std::optional<double> limit_amperes(Attribute& limit, double shunt_ohms, double full_scale_volts, Problems& problems) {
  const auto amperes = limit.number(problems, 1e3);
  if (!amperes || *amperes <= 0 || *amperes * shunt_ohms > 0.995 * full_scale_volts) return std::nullopt;
  return amperes;
}

class Ina3221 final : public Monitor {
 public:
  // Finds the channels that are in use.
  Ina3221(const BoardFiles& files, const HwmonDevice& device, Problems& problems)
      : summed_limit_(files, device.folder + "/curr4_crit"),
        samples_(files, device.folder + "/samples"),
        update_interval_(files, device.folder + "/update_interval") {
    address = device.address;
    for (int number = 1; number <= kChannels; ++number) {
      const auto path = [&](const char* kind, const char* item) {
        return fmt::format("{}/{}{}_{}", device.folder, kind, number, item);
      };
      // JetPack 6 disables an unused channel; JetPack 5 labels it NC.
      if (files.text_if_present(path("in", "enable"), problems) == "0") continue;
      const std::size_t earlier = problems.size();
      const std::string label = files.text_if_present(path("in", "label"), problems).value_or("");
      // A label that exists and cannot be read would give the rail another name for a while.
      if (problems.size() > earlier || text::upper(label) == "NC") continue;
      labels.push_back({number, text::printable(label)});
      channels_.push_back({.label = channels_.size(),
                           .millivolts = {files, path("in", "input")},
                           .milliamperes = {files, path("curr", "input")},
                           .shunt_microohms = {files, path("shunt", "resistor")},
                           .average_limit = {files, path("curr", "max")},
                           .instant_limit = {files, path("curr", "crit")}});
    }
  }

  void read_rails(std::vector<Rail>& rails, Problems& problems) override {
    for (Channel& channel : channels_) {
      Rail rail{.name = labels[channel.label].name,
                .volts = channel.millivolts.number(problems, 1e3),
                .amperes = channel.milliamperes.number(problems, 1e3)};
      if (rail.volts && rail.amperes) rail.watts = *rail.volts * *rail.amperes;
      rails.push_back(std::move(rail));
    }
  }

  void read_limits(const std::vector<std::string>& summed, Power& power, Problems& problems) override {
    std::size_t summed_here = 0;
    double summed_shunt_ohms = 0;
    for (Channel& channel : channels_) {
      const auto ohms = channel.shunt_microohms.number(problems, 1e6);
      if (!ohms) continue;
      CurrentLimit limit{.rail = labels[channel.label].name,
                         .average_amperes = limit_amperes(channel.average_limit, *ohms, kFullScaleVolts, problems),
                         .instant_amperes = limit_amperes(channel.instant_limit, *ohms, kFullScaleVolts, problems)};
      if (limit.average_amperes || limit.instant_amperes) power.limits.push_back(std::move(limit));
      if (contains(summed, labels[channel.label].name)) {
        ++summed_here;
        summed_shunt_ohms = *ohms;  // The driver sums only equal shunts.
      }
    }
    if (summed.empty() || summed_here != summed.size()) return;
    if (const auto amperes = limit_amperes(summed_limit_, summed_shunt_ohms, kSummedFullScaleVolts, problems)) {
      power.limits.push_back({.rail = text::join(summed, "+"), .instant_amperes = amperes});
    }
  }

  // The chip converts all its channels in one cycle, and each cycle moves the reading by 1/samples of the difference.
  // update_interval gives the time of one cycle in whole milliseconds. Older mainline kernels include the averaging in
  // it.
  std::optional<double> read_lag_seconds(Problems& problems) override {
    const auto samples = samples_.number(problems);
    if (!samples) return std::nullopt;
    const double cycle_milliseconds = update_interval_.number(problems).value_or(0);
    if (cycle_milliseconds > kSlowestCycleMilliseconds) return cycle_milliseconds / 1e3;
    return *samples * (cycle_milliseconds > 1 ? cycle_milliseconds / 1e3 : kFastestCycleSeconds);
  }

 private:
  struct Channel {
    std::size_t label = 0;  // Its index in `labels`.
    Attribute millivolts;
    Attribute milliamperes;
    Attribute shunt_microohms;
    Attribute average_limit;
    Attribute instant_limit;
  };

  std::vector<Channel> channels_;
  Attribute summed_limit_;
  Attribute samples_;
  Attribute update_interval_;
};

}  // namespace

std::unique_ptr<Monitor> make_ina3221(const BoardFiles& files, const HwmonDevice& device, Problems& problems) {
  return std::make_unique<Ina3221>(files, device, problems);
}

}  // namespace jetwatt::sensors

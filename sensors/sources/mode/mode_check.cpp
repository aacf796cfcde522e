#include "sensors/sources/mode/mode_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "sensors/sysfs/devices.hpp"
#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

// Tables and files name one clock with different last digits.
constexpr double kSameClockRatio = 1.005;
// How far a cap may have been rounded where the table is unknown: one step of Orin's GPU, more than one of a CPU.
constexpr double kUnknownStepMegahertz = 102;
// A Super module's GPU reaches 1020 MHz or more, and the same module flashed without Super at most 918.
constexpr double kSuperMegahertz = 1000;

std::string apply_remedy(const PowerMode& mode) {
  return fmt::format("run `sudo nvpmodel -m {}`", mode.id);
}

// Each core has its own line in a mode, so the same mismatch is often found several times.
void add_mismatch(PowerMode& mode, ModeMismatch mismatch) {
  if (std::ranges::count(mode.mismatches, mismatch.what, &ModeMismatch::what) > 0) return;
  mode.mismatches.push_back(std::move(mismatch));
}

void add_wrong_cores(PowerMode& mode, const std::vector<std::string>& cores, const char* declared, const char* live) {
  if (cores.empty()) return;
  add_mismatch(mode, {fmt::format("mode {} declares {} {}, but {} {}", mode.name, text::join(cores, ", "), declared,
                                  cores.size() == 1 ? "it is" : "they are", live),
                      apply_remedy(mode)});
}

}  // namespace

// The paths come from a file that people edit, and what is read ends up in snapshots. So only the paths below
// are read.
std::optional<ModeCheck::Kind> ModeCheck::kind_of(const ModeSetting& setting, const std::string& path) {
  if (!path.starts_with("/sys/")) return std::nullopt;
  if (path.find("/.") != std::string::npos || path.find("//") != std::string::npos) return std::nullopt;
  if (path.ends_with("/scaling_max_freq")) return Kind::kCpuCap;
  if (path.ends_with("/online") && path.starts_with("/sys/devices/system/cpu/cpu")) return Kind::kCoreOnline;
  if (path.ends_with("/tpc_pg_mask")) return Kind::kTpcMask;
  // Thor's gpu-nvd-0 is not the compute clock.
  const bool gpu = setting.parameter.starts_with("GPU") && path.find("gpu-nvd") == std::string::npos;
  return gpu && path.ends_with("/max_freq") ? std::optional(Kind::kGpuCap) : std::nullopt;
}

ModeCheck::ModeCheck(const BoardFiles& files, const std::vector<ModeSetting>& settings) : files_(files) {
  // nvpmodel writes in order, so the last line for a file wins.
  std::map<std::string, std::size_t> index_by_path;
  for (const auto& setting : settings) {
    Limit limit{.kind = {}, .declared = setting.value};
    for (const auto& path : setting.paths) {
      const auto kind = kind_of(setting, path);
      if (!kind) continue;
      limit.kind = *kind;
      limit.places.emplace_back(files, path);
    }
    if (limit.places.empty()) continue;
    const auto [entry, added] = index_by_path.try_emplace(limit.places.front().path(), limits_.size());
    if (added) {
      limits_.push_back(std::move(limit));
    } else {
      limits_[entry->second].declared = setting.value;
    }
  }
}

void ModeCheck::compare(PowerMode& mode) {
  mode.checked = false;
  mode.mismatches.clear();
  mode.gpu_cap_hertz = mode.cpu_cap_hertz = std::nullopt;
  std::vector<std::string> wrongly_online;
  std::vector<std::string> wrongly_offline;
  Problems ignored;
  for (Limit& limit : limits_) {
    for (Attribute& place : limit.places) {
      const auto live = place.number(ignored);
      if (!live) continue;
      const std::string folder = place.path().substr(0, place.path().rfind('/'));
      if (limit.kind == Kind::kCoreOnline) {
        mode.checked = true;
        if ((*live != 0) != (limit.declared != 0)) {
          (*live != 0 ? wrongly_online : wrongly_offline).push_back(text::printable(text::split(folder, '/').back()));
        }
      } else if (limit.kind == Kind::kTpcMask) {
        mode.checked = true;
        if (gated_tpcs(std::llround(*live)) != gated_tpcs(limit.declared)) {
          add_mismatch(mode, {fmt::format("the GPU's TPC mask is {:.0f}, but mode {} declares {}", *live, mode.name,
                                          limit.declared),
                              "reboot, and start whatever uses the GPU after nvpmodel.service"});
        }
      } else {
        if (limit.table.empty()) read_table(limit, folder);
        mode.checked = compare_cap(limit, *live, mode) || mode.checked;
      }
      break;
    }
  }
  add_wrong_cores(mode, wrongly_online, "offline", "online");
  add_wrong_cores(mode, wrongly_offline, "online", "offline");
}

void ModeCheck::read_table(Limit& limit, const std::string& folder) const {
  Problems ignored;
  const bool cpu = limit.kind == Kind::kCpuCap;
  limit.table = read_frequency_table(
      files_, folder + (cpu ? "/scaling_available_frequencies" : "/available_frequencies"), ignored);
  limit.only_top_known = cpu && limit.table.empty();
  if (limit.only_top_known) limit.table = read_frequency_table(files_, folder + "/cpuinfo_max_freq", ignored);
}

bool ModeCheck::compare_cap(const Limit& limit, double live, PowerMode& mode) {
  const bool gpu = limit.kind == Kind::kGpuCap;
  const auto megahertz = [&](auto value) { return static_cast<double>(value) / (gpu ? 1e6 : 1e3); };
  const auto& table = limit.table;
  // "No cap" is -1, or the largest integer that nvpmodel turns it into.
  const bool uncapped = limit.declared < 0 || limit.declared >= std::numeric_limits<std::int32_t>::max();
  if (live <= 0 || (uncapped && table.empty())) return false;

  const std::int64_t wanted = table.empty() ? limit.declared
                              : uncapped    ? table.back()
                                            : std::min(limit.declared, table.back());
  double lowest = megahertz(wanted) - kUnknownStepMegahertz;
  double highest = megahertz(wanted) + kUnknownStepMegahertz;
  if (!table.empty() && !limit.only_top_known) {
    // Drivers differ in which way they round a cap that lies between two entries.
    const auto above = std::lower_bound(table.begin(), table.end(), wanted);
    lowest = megahertz(*above == wanted || above == table.begin() ? *above : *(above - 1));
    highest = megahertz(*above);
  }
  // A cap above the table's end limits nothing.
  const double cap = table.empty() ? megahertz(live) : std::min(megahertz(live), megahertz(table.back()));
  const bool lower = cap * kSameClockRatio < lowest;
  auto& allowed_hertz = gpu ? mode.gpu_cap_hertz : mode.cpu_cap_hertz;
  const double allowed = !lower                                  ? std::min(cap, highest)
                         : table.empty() || limit.only_top_known ? megahertz(wanted)
                                                                 : lowest;
  allowed_hertz = std::max(allowed_hertz.value_or(0), allowed * 1e6);
  if (lower || cap > highest * kSameClockRatio) {
    add_mismatch(mode,
                 {fmt::format("the {} is capped at {:.0f} MHz, but mode {} {} {:.0f} MHz", gpu ? "GPU" : "CPU", cap,
                              mode.name, wanted == limit.declared ? "declares" : "allows", megahertz(wanted)),
                  apply_remedy(mode), lower});
  }

  if (!gpu || table.empty()) return true;
  const double top = megahertz(table.back());
  const bool super = text::upper(mode.name).ends_with("MAXN_SUPER");
  if (uncapped ? super && top < kSuperMegahertz : megahertz(limit.declared) > top + kUnknownStepMegahertz) {
    add_mismatch(mode,
                 {fmt::format("the GPU's frequency table ends at {:.0f} MHz, too low for mode {}", top, mode.name),
                  "flash the configuration that this mode is for (Super modes need the Super one), or link "
                  "/etc/nvpmodel.conf to this module's own file"});
  }
  return true;
}

}  // namespace jetwatt::sensors

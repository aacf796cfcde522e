#pragma once

// nvpmodel's files. The two parsers take decoded text.

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sensors/readings.hpp"

namespace jetwatt::sensors {

inline constexpr const char* kModeStatusFile = "/var/lib/nvpmodel/status";
inline constexpr const char* kStockModeFile = "/etc/nvpmodel.conf";
// `nvpmodel -f FILE` records its file here, and the id in the status file then refers to that one.
inline constexpr const char* kModeChoiceFile = "/var/lib/nvpmodel/conf_file_path";

// The mode file that the bytes of kModeChoiceFile name, or else the stock one. Its path may be relative.
std::string chosen_mode_file(std::string_view choice);

// The id in /var/lib/nvpmodel/status: "pmode:0002", which JetPack 4 follows with " fmode:quiet".
std::optional<int> parse_nvpmodel_status(std::string_view status);

// How many TPCs a mask gates. Only that is the mode's choice: a chip's fuses decide which ones, so a healthy board can
// read back 4 where its mode declares 1.
inline int gated_tpcs(std::int64_t mask) {
  return std::popcount(static_cast<std::uint32_t>(mask));
}

// A line of a mode whose value is a number: "GPU MAX_FREQ 918000000". Names are in upper case.
struct ModeSetting {
  std::string parameter;
  std::string argument;
  std::int64_t value = 0;
  std::vector<std::string> paths;  // Where nvpmodel writes it. The path for newer kernels comes first.
  int line = 0;                    // In the file, from 1.
};

struct ModeDeclaration {
  PowerMode mode;
  std::vector<ModeSetting> settings;
  int header_line = 0;
  int last_line = 0;  // That is neither blank nor a comment.
};

struct NvpmodelConfiguration {
  std::vector<ModeDeclaration> modes;  // In the file's order.
  std::optional<int> default_id;
  int default_line = 0;           // Where PM_CONFIG stands, or 0.
  std::vector<ModeSetting> caps;  // A MAX_FREQ without a value for each parameter that declares one.
  std::string fault;              // The first line that is not understood, and why. Every such line is skipped.
};

// /etc/nvpmodel.conf.
NvpmodelConfiguration parse_nvpmodel_configuration(std::string_view content);

}  // namespace jetwatt::sensors

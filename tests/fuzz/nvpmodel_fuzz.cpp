#include <cmath>

#include "daemon/settings/mode_file.hpp"
#include "sensors/sources/mode/nvpmodel.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "text/decode.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::testing {

void fuzz(std::string_view input) {
  std::string decoded;
  attempt<InputError>([&] { decoded = text::decode(input); });
  sensors::parse_nvpmodel_status(decoded);
  const auto modes = sensors::parse_nvpmodel_configuration(decoded).modes;
  for (const auto& declared : modes) {
    require(text::printable(declared.mode.name) == declared.mode.name, "a mode's name is printable");
    require(std::isfinite(declared.mode.watts.value_or(0)), "a mode's watts are finite");
  }
  if (modes.empty()) return;
  attempt<std::runtime_error>([&] {
    const ModeFile file("/etc/nvpmodel.conf", decoded, modes.front().mode.id);
    const auto extended = file.with_mode({.caps{.gpu_hertz = 510e6}, .name = "NEW"});
    const auto again = sensors::parse_nvpmodel_configuration(extended.content);
    require(again.modes.size() == modes.size() + 1, "the file has one more mode");
  });
}

}  // namespace jetwatt::testing

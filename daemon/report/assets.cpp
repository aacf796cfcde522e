#include "daemon/report/assets.hpp"

#include <map>

namespace jetwatt::report {

std::string asset(std::string_view name) {
  static const std::map<std::string_view, const char*> files{
#include "assets.inc"
  };
  return files.at(name);
}

std::string filled_asset(std::string_view name, std::string_view lines) {
  std::string file = asset(name);
  const std::size_t begin = file.rfind('\n', file.find("BEGIN EXAMPLE")) + 1;
  const std::size_t end = file.find('\n', file.find("END EXAMPLE")) + 1;
  return file.replace(begin, end - begin, lines);
}

// CMake gives the hash in hexadecimal, and a policy needs base64: three digits of the one are two of the other.
std::string charts_script_hash() {
  constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string hexadecimal = JETWATT_CHARTS_SHA256 "00";
  std::string encoded;
  for (std::size_t i = 0; i < hexadecimal.size(); i += 3) {
    const auto bits = std::stoul(hexadecimal.substr(i, 3), nullptr, 16);
    encoded += {kBase64[bits / 64], kBase64[bits % 64]};
  }
  encoded.back() = '=';
  return "'sha256-" + encoded + "'";
}

}  // namespace jetwatt::report

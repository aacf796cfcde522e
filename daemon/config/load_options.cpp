#include <fmt/core.h>

#include "daemon/config/plan_file.hpp"
#include "daemon/config/quantity.hpp"
#include "daemon/model/plan.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::config {
namespace {

workloads::Shape cube(std::int64_t extent) {
  return {extent, extent, extent};
}

}  // namespace

Size parse_size(std::string_view typed) {
  using enum workloads::Sizing;
  std::string size = text::lower(text::trim(typed));
  if (size == "small") return {cube(4096), kPreset};
  if (size == "medium") return {cube(8192), kPreset};
  if (size == "large") return {cube(16384), kPreset};
  if (size == "auto") return {cube(8192), kAuto};
  if (size == "cache") return {cube(1024), kCache};
  for (const std::string_view times : {"×", "*"}) {
    for (std::size_t at = 0; (at = size.find(times)) != std::string::npos;) size.replace(at, times.size(), "x");
  }
  if (size.ends_with("^3")) size.resize(size.size() - 2);
  std::vector<std::int64_t> extents;
  for (const auto part : text::split(size, 'x')) {
    if (!text::parse_integer(part)) break;
    extents.push_back(parse_count(part, 1, workloads::kLargestDimension));
  }
  if (extents.size() == text::split(size, 'x').size()) {
    if (extents.size() == 1) return {cube(extents[0])};
    if (extents.size() == 3) return {{extents[0], extents[1], extents[2]}};
  }
  throw InputError(fmt::format("\"{}\" is not a size: write small, medium, large, auto, N or MxNxK",
                               text::printable(typed.substr(0, 80))));
}

Hold parse_hold(std::string_view typed) {
  if (typed.find('%') != std::string_view::npos) return {parse_percent(typed), true};
  return {parse_watts(typed)};
}

std::vector<int> parse_gpus(std::string_view typed) {
  if (same_name(typed, "all")) return {kEveryGpu};
  std::vector<int> gpus;
  for (const auto item : list_items(typed)) gpus.push_back(static_cast<int>(parse_count(item, 0, 63)));
  return gpus;
}

workloads::Load default_load(workloads::Device device) {
  if (device == workloads::Device::kCuda) return {.sizing = workloads::Sizing::kPreset};
  return {.device = device, .precision = workloads::Precision::kFp32, .shape = cube(1024)};
}

std::vector<std::string_view> list_items(std::string_view typed) {
  auto items = text::split(typed, ',');
  std::erase_if(items, [](auto item) { return text::trim(item).empty(); });
  if (items.empty()) throw InputError("the list is empty");
  return items;
}

}  // namespace jetwatt::config

#include "workloads/gemm/tuning_cache.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "files/descriptor.hpp"
#include "files/ownership.hpp"
#include "workloads/gemm/checksum.hpp"
#include "workloads/load_json.hpp"

namespace jetwatt::workloads {

namespace {

// Others can write to the state folder and this may be root, so no link is followed.
Descriptor open_cache_folder(const std::filesystem::path& folder, bool create) {
  std::error_code error;
  const bool created = create && std::filesystem::create_directories(folder, error);
  Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat above {};
  if (created && fstatat(descriptor.get(), "..", &above, 0) == 0) share_like(descriptor.get(), above);
  return descriptor;
}

// Empty if it cannot be read. A file that is too large for a cache entry is cut short.
std::string read_cache_file(const std::filesystem::path& path) {
  const Descriptor folder = open_cache_folder(path.parent_path(), false);
  const Descriptor file(open_shared(folder.get(), path.filename().c_str(), O_RDONLY));
  std::string bytes(4096, '\0');
  const auto count = read(file.get(), bytes.data(), bytes.size());
  return bytes.substr(0, count > 0 ? static_cast<std::size_t>(count) : 0);
}

void replace_shared_file(int folder, const std::string& name, const std::string& bytes) {
  const std::string draft = fmt::format("{}.{}", name, getpid());
  const int file = open_shared(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL);
  if (file < 0) return;
  const bool written = write(file, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  if (close(file) != 0 || !written || renameat(folder, draft.c_str(), folder, name.c_str()) != 0)
    unlinkat(folder, draft.c_str(), 0);
}

}  // namespace

TuningCache::TuningCache(const Start& start, const Hardware& hardware, const std::string& search) {
  const Load& load = start.load;
  const char* tf32_override = std::getenv("NVIDIA_TF32_OVERRIDE");
  key_ = fmt::format("{}; {} {}, {} SMs; {}; mode {}; {} {}x{}x{} {}; tune {}; tf32 override {}", search,
                     load.device_label(), hardware.name, hardware.sms, hardware.library, start.power_mode,
                     name(load.precision), load.shape.m, load.shape.n, load.shape.k, name(load.data), name(load.tune),
                     tf32_override == nullptr ? "unset" : tf32_override);
  std::uint64_t hash = 0;
  for (const char letter : key_) hash = keyed_hash(hash, static_cast<unsigned char>(letter));
  if (!start.cache_dir.empty()) file_ = std::filesystem::path(start.cache_dir) / fmt::format("gemm-{:016x}.json", hash);
}

std::optional<Choice> TuningCache::read() const {
  try {
    const auto json = Json::parse(read_cache_file(file_));
    if (json.at("key") != key_) return std::nullopt;
    Choice choice{json.at("shape").get<Shape>(), json.at("layout").get<std::string>(),
                  json.at("algorithm").get<std::string>(), json.value("block", kNoBlocks),
                  json.at("tuned").get<Tuned>()};
    choice.tuned.cached = true;
    return choice;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void TuningCache::write(const Choice& choice) const {
  if (file_.empty()) return;
  const Json json{
      {"key", key_},           {"shape", choice.shape}, {"layout", choice.layout}, {"algorithm", choice.algorithm},
      {"block", choice.block}, {"tuned", choice.tuned}};
  if (const Descriptor folder = open_cache_folder(file_.parent_path(), true))
    replace_shared_file(folder.get(), file_.filename(), dump(json, 1) + '\n');
}

}  // namespace jetwatt::workloads

#include "daemon/store/run_file.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <cmath>

#include "daemon/model/run_json.hpp"
#include "text/decode.hpp"
#include "text/input_error.hpp"
#include "text/json_fields.hpp"
#include "text/strings.hpp"

namespace jetwatt {

JETWATT_JSON(StoredChannel, FIELD(kind), FIELD(name), FIELD(resolution))

namespace {

constexpr int kRunFileVersion = 1;
constexpr const char* kVersionKey = "jetwatt_run_file";
constexpr std::size_t kLargestRunFileBytes = std::size_t{256} << 20U;
constexpr std::size_t kMostFileSamples = 2000000;
constexpr std::size_t kMostFileChannels = 1024;
constexpr const char* kPartRemedy = "export a part of it, with --from and --to or a shorter stretch";

void require_limit(bool within, std::size_t limit, std::string_view what) {
  if (!within) throw InputError(fmt::format("it is past the limit of {} {}", limit, what));
}

// Takes the samples out while the file is parsed. The rest is small, and must stay so: the time that the parser takes
// grows with the square of an object's keys or a list's items.
class RunFileScan {
 public:
  explicit RunFileScan(std::vector<std::string>& rows) : rows_(rows) {}

  bool operator()(int depth, Json::parse_event_t event, Json& value) {
    using Event = Json::parse_event_t;
    if (event == Event::object_end || event == Event::array_end) return true;
    const auto level = static_cast<std::size_t>(depth);
    require_limit(level < kDeepest, kDeepest, "levels");
    if (event == Event::key && level == 1) in_samples_ = value == "samples";
    if (in_samples_ && level == 2) return take_sample(value);

    if (event == Event::object_start || event == Event::array_start) keys_.at(level + 1) = items_.at(level + 1) = 0;
    if (event == Event::key) require_limit(++keys_.at(level) <= kMostKeys, kMostKeys, "keys in an object");
    if (event != Event::key) require_limit(++items_.at(level) <= kMostItems, kMostItems, "items in a list");
    require_limit(++values_ <= kMostValues, kMostValues, "keys and values");
    if (value.is_string())
      require_limit(value.get_ref<std::string&>().size() <= kLongestText, kLongestText, "bytes in a text");
    if (value.is_number() && std::abs(value.get<double>()) > kLargestNumber)
      throw InputError(fmt::format("it has a number past the limit of {}", kLargestNumber));
    return true;
  }

 private:
  static constexpr std::size_t kDeepest = 16;
  static constexpr std::size_t kMostKeys = 256;
  static constexpr std::size_t kMostItems = 5000;
  static constexpr std::size_t kMostValues = 2000000;
  static constexpr std::size_t kLongestText = 65536;
  static constexpr double kLargestNumber = 1e30;

  bool take_sample(Json& value) {
    if (!value.is_string()) throw InputError("it is damaged: a sample is not a text");
    require_limit(rows_.size() < kMostFileSamples, kMostFileSamples, "samples");
    rows_.push_back(std::move(value.get_ref<std::string&>()));
    return false;
  }

  std::vector<std::string>& rows_;
  bool in_samples_ = false;
  std::array<std::size_t, kDeepest + 1> keys_{};
  std::array<std::size_t, kDeepest + 1> items_{};
  std::size_t values_ = 0;
};

[[noreturn]] void refuse_other_file() {
  throw InputError("it is not a run file: write one with `jetwatt export RUN -o FILE.jwrun`");
}

void require_sound(bool sound, std::string_view fault) {
  if (!sound) throw InputError(fmt::format("it is damaged: {}", fault));
}

}  // namespace

// The JSON parser copies a text several times before RunFileScan sees its length.
std::string read_run_file(const std::string& path) {
  constexpr std::size_t kLongestQuotedBytes = 1U << 20U;
  bool quoted = false;
  bool escaped = false;
  std::size_t quoted_bytes = 0;
  return text::read_text_file(path, kLargestRunFileBytes, [&](std::string_view block) {
    for (const char byte : block) {
      if (byte == '"' && !escaped) quoted = !quoted;
      escaped = byte == '\\' && !escaped;
      quoted_bytes = quoted ? quoted_bytes + 1 : 0;
      require_limit(quoted_bytes <= kLongestQuotedBytes, kLongestQuotedBytes, "bytes between two quotation marks");
    }
  });
}

RunFileWriter::RunFileWriter(std::string_view run_json, std::function<void(std::string_view)> write)
    : write_(std::move(write)) {
  std::vector<std::string> no_rows;
  const std::string head = fmt::format("{{\"{}\": {},\n\"run\": {}", kVersionKey, kRunFileVersion, run_json);
  try {
    std::ignore = Json::parse(head + '}', RunFileScan(no_rows));
  } catch (const InputError& error) {
    throw InputError(fmt::format("the run does not fit a file, as {}: {}", error.what(), kPartRemedy));
  }
  put(head + ",\n\"samples\": [");
}

void RunFileWriter::put(std::string_view piece) {
  bytes_ += piece.size();
  if (bytes_ > kLargestRunFileBytes || samples_ > kMostFileSamples || codec_.channels().size() > kMostFileChannels) {
    throw InputError(fmt::format("the run is past a file's limit of {} MiB, {} samples or {} channels: {}",
                                 kLargestRunFileBytes >> 20U, kMostFileSamples, kMostFileChannels, kPartRemedy));
  }
  write_(piece);
}

void RunFileWriter::add(const Sample& sample) {
  std::string line = samples_++ == 0 ? "\n\"" : ",\n\"";
  boost::algorithm::hex_lower(codec_.encode(sample), std::back_inserter(line));
  put(line + '"');
}

void RunFileWriter::finish() {
  put(fmt::format("],\n\"channels\": {}}}\n", dump(codec_.channels())));
}

RunFile::RunFile(std::string_view content) {
  if (!text::trim(content).starts_with('{')) refuse_other_file();
  try {
    read(content);
  } catch (const Json::parse_error& error) {
    throw InputError(fmt::format("it is cut short or damaged, at byte {}: copy or export it again", error.byte));
  } catch (const boost::algorithm::hex_decode_error&) {
    require_sound(false, "a sample is not hexadecimal");
  } catch (const StoreError&) {
    require_sound(false, "a sample cannot be decoded");
  } catch (const InputError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;  // The file may be sound.
  } catch (const std::exception& error) {
    require_sound(false, text::clip(text::printable(error.what()), 200));
  }
}

void RunFile::read(std::string_view content) {
  constexpr double kLatestSeconds = 1e11;
  const Json file = Json::parse(content, RunFileScan(rows_));
  if (!file.contains(kVersionKey)) refuse_other_file();
  if (const Json& version = file.at(kVersionKey); version != kRunFileVersion) {
    throw InputError(fmt::format("it has version {} of the format, and this jetwatt reads version {}: upgrade jetwatt",
                                 text::clip(text::printable(dump(version)), 20), kRunFileVersion));
  }
  require_sound(file.at("run").contains("plan") && file.at("samples").is_array(), "it has no run or no samples");
  json_ = dump(file.at("run"));
  run_ = run_from_json(json_);
  require_limit(run_.phases.size() <= kMostPhases, kMostPhases, "phases");
  require_sound(
      std::abs(run_.start_timestamp_seconds) < kLatestSeconds && run_.seconds >= 0 && run_.seconds < kLatestSeconds,
      "the run's start or length is impossible");
  file.at("channels").get_to(channels_);
  require_limit(channels_.size() <= kMostFileChannels, kMostFileChannels, "channels");
  for (const auto& channel : channels_)
    require_sound(channel.resolution >= 1e-9 && channel.resolution <= 1e12, "a channel's resolution is impossible");

  double last_seconds = -kLatestSeconds;
  for_each_sample([&](const Sample& sample) {
    require_sound(sample.seconds >= 0 && sample.end_seconds >= last_seconds, "its samples are not in order of time");
    last_seconds = sample.end_seconds;
  });
}

void RunFile::for_each_sample(const std::function<void(const Sample&)>& visit) const {
  SampleCodec codec(channels_);
  for (const std::string& row : rows_) visit(codec.decode(boost::algorithm::unhex(row)));
}

}  // namespace jetwatt

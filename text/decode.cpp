#include "text/decode.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "text/input_error.hpp"

// Takes the place of ICU's 30 MB of tables, which Unicode's own encodings do not need.
extern "C" const std::max_align_t U_ICUDATA_ENTRY_POINT[4] = {};

namespace jetwatt::text {
namespace {

constexpr std::size_t kSignatureBytes = 5;  // As many as ICU looks at.
constexpr std::size_t kSliceBytes = 16384;

constexpr char16_t kNoBreakSpaceUnit = u'\u00A0';
constexpr char16_t kZeroWidthSpaceUnit = u'\u200B';
constexpr char16_t kByteOrderMarkUnit = u'\uFEFF';  // Also where two files were joined.

struct CloseFile {
  void operator()(std::FILE* file) const {
    if (file != stdin) std::fclose(file);
  }
};

void read_blocks(const std::string& path, std::size_t limit_bytes, const VisitBlock& visit) {
  const auto unreadable = [&] { return InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno))); };
  const auto too_large = [&] {
    constexpr std::size_t kMebibyte = 1U << 20U;
    const bool whole = limit_bytes % kMebibyte == 0;
    return InputError(fmt::format("{} is larger than the limit of {} {}: check that it is the right file, or split it",
                                  path, limit_bytes / (whole ? kMebibyte : 1024), whole ? "MiB" : "KiB"));
  };
  const std::unique_ptr<std::FILE, CloseFile> file(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"));
  if (!file) throw unreadable();
  struct stat status {};
  if (fstat(fileno(file.get()), &status) == 0 && static_cast<std::size_t>(status.st_size) > limit_bytes) {
    throw too_large();
  }
  std::size_t bytes = 0;
  std::array<char, 16384> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes += count;
    if (bytes > limit_bytes) throw too_large();
    visit({block.data(), count});
  }
  if (std::ferror(file.get()) != 0) throw unreadable();
}

}  // namespace

std::string Decoder::decode(std::string_view block, bool last) {
  if (converter_) return convert(block, last);
  const std::size_t wanted = std::min(kSignatureBytes - start_.size(), block.size());
  start_ += block.substr(0, wanted);
  if (start_.size() < kSignatureBytes && !last) return {};
  UErrorCode status = U_ZERO_ERROR;
  const char* marked = ucnv_detectUnicodeSignature(start_.data(), static_cast<int>(start_.size()), nullptr, &status);
  converter_ = {ucnv_open(marked != nullptr ? marked : "UTF-8", &status), ucnv_close};
  if (!converter_) throw InputError("its encoding is not supported: save it as UTF-8");
  // UTF-8 is sound again after a damaged byte, as a power cut leaves in a log. Wider units are not.
  if (ucnv_getMinCharSize(converter_.get()) > 1)
    ucnv_setToUCallBack(converter_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  const std::string start = convert(start_, false);
  return start + convert(block.substr(wanted), last);
}

std::string Decoder::convert(std::string_view bytes, bool last) {
  std::string text;
  text.reserve(bytes.size());
  do {
    const char* next = bytes.data();
    const std::size_t count = std::min(bytes.size(), kSliceBytes);
    bytes.remove_prefix(count);
    // No byte gives more than two units, so a slice always ends with a whole character.
    std::u16string units(2 * (count + kSignatureBytes), 0);
    char16_t* end = units.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_toUnicode(converter_.get(), &end, end + units.size(), &next, next + count, nullptr,
                   static_cast<UBool>(last && bytes.empty()), &status);
    if (U_FAILURE(status))
      throw InputError("it is cut short, or is not in the encoding that its byte-order mark names: save it as UTF-8");
    units = plain_form({units.data(), end});
    icu::UnicodeString(units.data(), static_cast<int>(units.size())).toUTF8String(text);
  } while (!bytes.empty());
  return text;
}

std::u16string Decoder::plain_form(std::u16string_view units) {
  std::u16string plain;
  for (const char16_t unit : units) {
    if (unit == kByteOrderMarkUnit || unit == kZeroWidthSpaceUnit) continue;
    const bool after_return = std::exchange(after_return_, unit == u'\r');
    if (unit == u'\r') {
      plain += u'\n';
    } else if (unit != u'\n' || !after_return) {
      plain += unit == kNoBreakSpaceUnit ? u' ' : unit;
    }
  }
  return plain;
}

std::string decode(std::string_view bytes) {
  return Decoder().decode(bytes, true);
}

std::string read_file(const std::string& path, std::size_t limit_bytes) {
  std::string bytes;
  read_blocks(path, limit_bytes, [&](std::string_view block) { bytes += block; });
  return bytes;
}

std::string read_text_file(const std::string& path, std::size_t limit_bytes, const VisitBlock& check) {
  std::string text;
  Decoder decoder;
  const auto add = [&](std::string_view bytes, bool last) {
    try {
      const std::string block = decoder.decode(bytes, last);
      if (check) check(block);
      text += block;
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot read {}: {}", path, error.what()));
    }
  };
  read_blocks(path, limit_bytes, [&](std::string_view bytes) { add(bytes, false); });
  add({}, true);
  return text;
}

}  // namespace jetwatt::text

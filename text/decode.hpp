#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct UConverter;

namespace jetwatt::text {

// Turns a file's bytes into UTF-8 with LF line ends, a block at a time. ICU takes the encoding from the byte-order
// mark; without one it is UTF-8. No-break spaces, which come with text pasted from a page, become plain ones. A bad
// byte of UTF-8 becomes U+FFFD, and one of UTF-16 or UTF-32 throws InputError.
class Decoder {
 public:
  // A block may end anywhere: the start of a character waits for the next block, unless this is the `last`.
  std::string decode(std::string_view block, bool last);

 private:
  std::string convert(std::string_view bytes, bool last);
  std::u16string plain_form(std::u16string_view units);

  std::string start_;  // The first bytes, where a mark would be.
  std::unique_ptr<UConverter, void (*)(UConverter*)> converter_{nullptr, nullptr};
  bool after_return_ = false;
};

// The same for a whole file.
std::string decode(std::string_view bytes);

// The bytes of a file that a user named; "-" is standard input. Throws InputError, also past `limit_bytes`.
std::string read_file(const std::string& path, std::size_t limit_bytes);
using VisitBlock = std::function<void(std::string_view)>;
// The same, decoded. `check` gets each decoded block, and may throw InputError before the rest is read.
std::string read_text_file(const std::string& path, std::size_t limit_bytes, const VisitBlock& check = nullptr);

}  // namespace jetwatt::text

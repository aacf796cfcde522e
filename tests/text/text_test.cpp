#include <gtest/gtest.h>

#include "tests/support/scratch.hpp"
#include "text/decode.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::text {
namespace {

std::string widen(const std::string& ascii, bool little) {
  std::string wide;
  for (const char c : ascii) wide += little ? std::string{c, '\0'} : std::string{'\0', c};
  return wide;
}

TEST(Decode, EverySavedFormGivesTheSameText) {
  const std::string clean = "a: 1\nb: 2\n";
  for (const std::string& saved : {std::string("a: 1\r\nb: 2\r\n"), std::string("a: 1\rb: 2\r"), "\xEF\xBB\xBF" + clean,
                                   "\xFF\xFE" + widen("a: 1\r\nb: 2\r\n", true), "\xFE\xFF" + widen(clean, false),
                                   std::string("a:\xC2\xA0") + "1\nb: 2\n"}) {
    EXPECT_EQ(decode(saved), clean);
    Decoder decoder;
    std::string streamed;
    for (const char byte : saved) streamed += decoder.decode({&byte, 1}, false);
    EXPECT_EQ(streamed + decoder.decode({}, true), clean);
  }
}

TEST(Decode, OnlyAMarkNamesTheEncodingAndBytesThatBelieItAreRefused) {
  EXPECT_EQ(decode(widen("a: 1", true)), widen("a: 1", true));
  EXPECT_EQ(decode(std::string("\xFF\xFE\0\0z\0\0\0", 8)), "z");
  EXPECT_THROW(decode("\xFF\xFE" + widen("a", true) + "b"), InputError);
  EXPECT_THROW(decode("\xFF\xFE\x01\xD8" + widen("ab", true)), InputError);
}

TEST(Decode, ADamagedByteOfUtf8CostsOneCharacter) {
  EXPECT_EQ(decode("abcde\xFFz\xC3"), "abcde\uFFFDz\uFFFD");
  EXPECT_EQ(decode("\xEF\xBB\xBFx\xFFz"), "x\uFFFDz");
}

TEST(Decode, ALongTextKeepsEveryCharacterThatTakesTwoUnits) {
  std::string clean;
  std::string wide = "\xFF\xFE";
  for (int i = 0; i < 20000; ++i) {
    clean += "\U0001F321\n";
    wide += "\x3C\xD8\x21\xDF" + widen("\n", true);
  }
  EXPECT_EQ(decode(clean), clean);
  EXPECT_EQ(decode(wide), clean);
  EXPECT_EQ(decode(""), "");
}

TEST(Decode, AFilePastTheLimitOrWithoutEndIsRefused) {
  const testing::Scratch scratch;
  EXPECT_EQ(read_text_file(scratch.write("fits", std::string(1024, 'x')), 1024).size(), 1024);
  EXPECT_THROW(read_text_file(scratch.write("large", std::string(1025, 'x')), 1024), InputError);
  EXPECT_THROW(read_text_file("/dev/zero", 1024), InputError);
  EXPECT_THROW(read_text_file(scratch.path(), 1U << 20U), InputError);
}

TEST(Strings, ANumberIsTheWholeText) {
  EXPECT_EQ(parse_integer(" -256000\n"), -256000);
  EXPECT_EQ(parse_number("+1.5"), 1.5);
  for (const char* bad : {"", "12x", "1,5", "nan", "inf", "+-1", "1e999"}) EXPECT_FALSE(parse_number(bad)) << bad;
}

TEST(Strings, PrintableKeepsCharactersAndDropsControls) {
  EXPECT_EQ(printable("99 °C 電源"), "99 °C 電源");
  EXPECT_EQ(printable("a\x1B[2J\n\xFF\xC0\x80\xED\xA0\x80"), "a?[2J???????");
}

TEST(Strings, AWideCharacterTakesTwoColumnsAndACombiningOneNone) {
  EXPECT_EQ(width("電源 e\u0301 °C█"), 10);
  EXPECT_EQ(clip("電源", 3), "電");
  EXPECT_EQ(clip("e\u0301x", 1), "e\u0301");
}

TEST(Strings, NearestFindsATypo) {
  EXPECT_EQ(nearest("LISTNE", {"socket", "listen", "guard"}), "listen");
}

}  // namespace
}  // namespace jetwatt::text

#pragma once

#include <string>
#include <vector>

namespace jetwatt {

// Something that a result tells its reader: a remark, the reason for a verdict, or what a check found. Programs find
// it by its code, and never by its words.
struct Note {
  std::string code;    // Such as "stretch_incomplete".
  std::string text;    // Public: the live page shows it without a login.
  std::string detail;  // Private: paths, commands, and the words of an error or of another program.
  std::string phase;   // Empty if the note is about the whole run.

  Note() = default;
  Note(std::string its_code, std::string public_text, std::string private_detail = {})
      : code(std::move(its_code)), text(std::move(public_text)), detail(std::move(private_detail)) {}

  Note in_phase(std::string name) const;
  // The same note, with `lead` and a colon before its text.
  Note after(const std::string& lead) const;
  // "phase: text: detail", without the parts that are empty.
  std::string words() const;
  bool operator==(const Note&) const = default;
};

std::vector<std::string> words_of(const std::vector<Note>& notes);

}  // namespace jetwatt

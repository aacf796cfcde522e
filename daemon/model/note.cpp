#include "daemon/model/note.hpp"

#include <algorithm>

#include "text/strings.hpp"

namespace jetwatt {

Note Note::in_phase(std::string name) const {
  Note note = *this;
  note.phase = std::move(name);
  return note;
}

Note Note::after(const std::string& lead) const {
  Note note = *this;
  note.text = text.empty() ? lead : lead + ": " + text;
  return note;
}

std::string Note::words() const {
  std::vector<std::string> parts{phase, text, detail};
  std::erase(parts, "");
  return text::join(parts, ": ");
}

std::vector<std::string> words_of(const std::vector<Note>& notes) {
  std::vector<std::string> words(notes.size());
  std::transform(notes.begin(), notes.end(), words.begin(), [](const Note& note) { return note.words(); });
  return words;
}

}  // namespace jetwatt

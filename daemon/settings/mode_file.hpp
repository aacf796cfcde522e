#pragma once

// The board's nvpmodel file: the limits that its modes put on the clocks, and the file with one more mode.

#include "daemon/model/result.hpp"
#include "sensors/sources/mode/nvpmodel.hpp"

namespace jetwatt {

struct NewMode {
  ClockCaps caps;
  ClockCaps floors;     // A floor of the present mode that is above one of these is lowered to it.
  std::string name;     // It gets a number if it is taken.
  std::string comment;  // One line.
};

// For a search that has found an answer.
NewMode mode_of_answer(const Search& search, const RunResult& run);

class ModeFile {
 public:
  struct Extended {
    std::string content;
    int id = 0;
    std::string name;
  };

  // `content` is decoded text.
  ModeFile(std::string path, std::string content, std::optional<int> present_id);

  const std::string& path() const { return path_; }

  // A cap that a mode lifts, or does not set, is infinite. So is the highest one where there is no mode.
  double lowest_floor_hertz(const ClockType& clock) const;
  double highest_cap_hertz(const ClockType& clock) const;
  std::optional<double> present_cap_hertz(const ClockType& clock) const;

  // Adds a copy of the present mode that has other caps, and so the same cores and gating masks. Throws
  // std::runtime_error if the file has no such mode, or no way to set one of the caps.
  Extended with_mode(const NewMode& mode) const;

 private:
  const sensors::ModeDeclaration* present() const;
  const ClockType* clock_of(const std::string& parameter) const;
  double cap_hertz(const sensors::ModeDeclaration& mode, const ClockType& clock) const;
  std::string copy_of_present(const NewMode& mode, const std::vector<std::string_view>& lines) const;

  std::string path_;
  std::string content_;
  std::optional<int> present_id_;
  sensors::NvpmodelConfiguration configuration_;
};

// The one that nvpmodel uses. If it cannot be read, it has no modes.
ModeFile read_mode_file(const std::string& root);
std::optional<int> read_mode_id(const std::string& root);

}  // namespace jetwatt

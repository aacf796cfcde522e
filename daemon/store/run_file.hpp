#pragma once

// One run in one file, for another machine. It is a JSON object:
//
//   {"jetwatt_run_file": 1,          the version of this format
//    "run": {...},                   as `show --json` prints it
//    "samples": ["05a3...", ...],    the rows of sample_codec.hpp, in hexadecimal
//    "channels": [{"kind": "rail", "name": "VDD_IN", "resolution": 0.001}, ...]}
//
// A reader ignores keys and channels that it does not know, so adding one needs no new version.

#include <functional>

#include "daemon/model/result.hpp"
#include "daemon/store/sample_codec.hpp"

namespace jetwatt {

// The content for a RunFile. Throws InputError as soon as the file is past 256 MiB, or one text in it past 1 MiB.
std::string read_run_file(const std::string& path);

// Throws InputError rather than write a file that is past a limit of the reader.
class RunFileWriter {
 public:
  RunFileWriter(std::string_view run_json, std::function<void(std::string_view)> write);

  void add(const Sample& sample);
  void finish();

 private:
  void put(std::string_view piece);

  std::function<void(std::string_view)> write_;
  SampleCodec codec_{{}};
  std::size_t samples_ = 0;
  std::size_t bytes_ = 0;
};

class RunFile {
 public:
  // Checks all of it. Throws InputError, with the cause but not the path.
  explicit RunFile(std::string_view content);

  const RunResult& run() const { return run_; }
  const std::string& json() const { return json_; }
  void for_each_sample(const std::function<void(const Sample&)>& visit) const;

 private:
  void read(std::string_view content);

  RunResult run_;
  std::string json_;
  std::vector<StoredChannel> channels_;
  std::vector<std::string> rows_;  // In hexadecimal.
};

}  // namespace jetwatt

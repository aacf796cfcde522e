#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "workloads/engine.hpp"

namespace jetwatt::workloads {

// What tuning needs of a device. Candidates are the caller's numbers.
struct Trials {
  // Runs from 1 to kLargestBatch products, and waits for them. Empty if the library will not launch the candidate.
  std::function<std::optional<RawBatch>(std::size_t candidate, int products)> run;
  // The checksum of a product that agrees with the fp64 reference. Empty if it does not agree.
  std::function<std::optional<std::uint64_t>(std::size_t candidate)> right_checksum;
  std::function<void(const std::string& step)> announce;
  std::function<double()> now_seconds = monotonic_seconds;
};

// Times one candidate, and watches that its products repeat bit for bit.
class Candidate {
 public:
  Candidate(std::size_t number, double product_seconds) : number_(number), product_seconds_(product_seconds) {}

  std::size_t number() const { return number_; }
  // In the last batch; before that, the caller's guess.
  double product_seconds() const { return product_seconds_; }

  // Runs at least one product, in batches like the load's, for about so long. `continues` says that the last products
  // on the device were this candidate's. Empty if it did not launch or a product differed.
  std::optional<RawBatch> run_for(const Trials& trials, double seconds, bool continues);

  // Whether this is the checksum of its products. The first one sets it.
  bool repeats(std::uint64_t checksum);

 private:
  std::size_t number_;
  double product_seconds_;
  std::optional<std::uint64_t> checksum_;
};

}  // namespace jetwatt::workloads

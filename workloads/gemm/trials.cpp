#include "workloads/gemm/trials.hpp"

#include <algorithm>

#include "workloads/sustain.hpp"

namespace jetwatt::workloads {

std::optional<RawBatch> Candidate::run_for(const Trials& trials, double seconds, bool continues) {
  RawBatch sum;
  do {
    const int count =
        std::min(iterations_in(seconds - sum.seconds, product_seconds_), batch_iterations(1, product_seconds_));
    const auto batch = trials.run(number_, count);
    const auto is_same = [this](std::uint64_t checksum) { return repeats(checksum); };
    if (!batch) return std::nullopt;
    const auto first_own = batch->checksums.begin() + (batch->checks_trail && !continues ? 1 : 0);
    if (!std::all_of(first_own, batch->checksums.end(), is_same)) return std::nullopt;
    continues = true;
    product_seconds_ = batch->iteration_seconds();
    sum.operations += batch->operations;
    sum.seconds += batch->seconds;
    sum.cycles += batch->cycles;
  } while (sum.seconds + std::max(product_seconds_ / 2, seconds / 5) < seconds);
  return sum;
}

bool Candidate::repeats(std::uint64_t checksum) {
  if (!checksum_) checksum_ = checksum;
  return checksum_ == checksum;
}

}  // namespace jetwatt::workloads

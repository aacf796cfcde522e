#include "workloads/gemm/measures.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "workloads/gemm/problem.hpp"
#include "workloads/sustain.hpp"

namespace jetwatt::workloads {
namespace {

// What the element would be had its inputs not been rounded for storage.
double unrounded_reference(const Load& load, const Operands& operands, const Sample& sample) {
  if (operands.a.element == Element::kFloat || operands.a.element == Element::kInt8) return sample.reference;
  const Inputs a = inputs_of(load, Operand::kA);
  const Inputs b = inputs_of(load, Operand::kB);
  double sum = 0;
  for (std::int64_t i = 0; i < load.shape.k; ++i) {
    sum += double{a.at(operands.a.offset(sample.row, i))} * b.at(operands.b.offset(i, sample.column));
  }
  return operands.alpha * sum;
}

}  // namespace

Timing timing_of(std::vector<double> seconds) {
  std::sort(seconds.begin(), seconds.end());
  const std::size_t count = seconds.size();
  const double mean_seconds = mean(seconds);
  double squares = 0;
  for (const double each : seconds) squares += (each - mean_seconds) * (each - mean_seconds);
  return {.iterations = static_cast<int>(count),
          .min_seconds = seconds.front(),
          .median_seconds = median(seconds),
          .mean_seconds = mean_seconds,
          .deviation_seconds = count > 1 ? std::sqrt(squares / static_cast<double>(count - 1)) : 0,
          .p95_seconds = seconds[(95 * count + 99) / 100 - 1]};
}

std::optional<Timing> time_products(const Load& load, double product_seconds, const Announce& announce,
                                    const TimeEach& time_each) {
  const int most = iterations_in(1, product_seconds);
  const std::int64_t warmup = std::max(load.warmup, 0);
  std::vector<double> seconds;
  for (std::int64_t done = 0; done < warmup + load.iterations;) {
    announce({done < warmup ? "warming up" : "timing products", 30 + 10 * product_seconds});
    for (const double each :
         time_each(static_cast<int>(std::min<std::int64_t>(most, warmup + load.iterations - done)))) {
      if (done++ >= warmup) seconds.push_back(each);
    }
  }
  if (seconds.empty()) return std::nullopt;
  return timing_of(std::move(seconds));
}

Load audited(Load load) {
  load.data = Data::kNormal;
  return load;
}

Audit audit_of(const Load& load, const Operands& operands, std::span<const Sample> samples) {
  double error_squares = 0;
  double term_squares = 0;
  for (const Sample& sample : samples) {
    error_squares += std::pow(sample.actual - unrounded_reference(load, operands, sample), 2);
    term_squares += sample.squares;
  }
  Audit audit{.relative_error = term_squares > 0 ? std::sqrt(error_squares / term_squares) : 0};
  if (const char* value = std::getenv("NVIDIA_TF32_OVERRIDE")) audit.tf32_override = value;
  if (load.precision == Precision::kInt8) return audit;
  // Rounding to p fraction bits errs by 0.21 / 2^p of a value, as a root mean square, and a term has two such factors.
  constexpr double kErrorAtNoBits = 0.3;
  constexpr double kLeastError = kErrorAtNoBits * 0x1p-24;
  audit.mantissa_bits = std::log2(kErrorAtNoBits / std::max(audit.relative_error, kLeastError));
  return audit;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace jetwatt::workloads

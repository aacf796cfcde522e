#include "daemon/analysis/search/regression.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace jetwatt::clock_search {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// What is assumed before any reading. A spread is the standard deviation of a logarithm.
constexpr double kCoefficientSpread = 1.2;
constexpr double kUsualExponent = 2.5;
constexpr double kExponentSpread = 1;
constexpr double kMostExponent = 20;
constexpr double kFreeFactorVariance = 4;
constexpr double kUsualNoiseRatio = 0.015;
constexpr double kUsualSmoothRatio = 0.03;
constexpr double kUsualRoughRatio = 0.008;
constexpr double kErrorSpread = 0.8;
// The sizes of error that are weighed against each other.
constexpr double kNoiseRatios[] = {0.001, 0.002, 0.003, 0.005, 0.007, 0.01, 0.014, 0.02, 0.028, 0.04, 0.06, 0.1};
constexpr double kSmoothRatios[] = {0.012, 0.03, 0.08};
constexpr double kRoughRatios[] = {0.004, 0.01, 0.03};
// The noise is a mean of cubes, which errs on the high side while there have been few repeats.
constexpr double kNoiseMeanPower = 3;
// The formula's errors at two steps are half alike when the square roots of their shares differ by this much.
constexpr double kLikenessReach = 0.25;
constexpr double kSameLikeness = 1 - 1e-12;

// A setting is odd if the others contradict it by this much. Other work on the board adds to time and to power, so a
// figure that is too high is suspected sooner.
constexpr double kOddlyHighDeviations = 2.5;
constexpr double kOddlyLowDeviations = 4;
constexpr int kMostOddSettings = 3;
// A bound may be passed by about this much.
constexpr double kBoundToleranceRatio = 0.02;

constexpr double kLeastLogPower = -30;
constexpr int kPairsOfFits = 8;
constexpr int kMostFitSteps = 15;
constexpr double kLeastCostGain = 0.02;

// How alike the formula's errors are at each pair of settings, from 0 to 1. Half of an error goes with single clocks.
MatrixXd likeness_of(const ArrayXXd& rows, const ArrayXXd& columns) {
  const ArrayXXd from = rows.sqrt() / kLikenessReach;
  const ArrayXXd to = columns.sqrt() / kLikenessReach;
  MatrixXd likeness(from.rows(), to.rows());
  ArrayXXd each(from.rows(), from.cols());
  for (Index column = 0; column < to.rows(); ++column) {
    for (Index clock = 0; clock < from.cols(); ++clock) {
      each.col(clock) = (1 + (from.col(clock) - to(column, clock)).square()).inverse();
    }
    likeness.col(column) =
        (each.col(0) * each.col(1) * each.col(2) + (each.col(0) + each.col(1) + each.col(2)) / 3) / 2;
  }
  return likeness;
}

// The standard library's own normal distribution differs between its versions.
VectorXd normal_draws(Index count, std::mt19937& random) {
  const auto uniform = [&] { return (static_cast<double>(random()) + 1) / (std::mt19937::max() + 2.0); };
  VectorXd draws(count);
  for (Index i = 0; i < count; ++i) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    draws[i] = radius * std::cos(2 * std::numbers::pi * uniform());
  }
  return draws;
}

double exponent_of(double parameter) {
  return 1 + std::exp(std::min(parameter, std::log(kMostExponent)));
}

// For each row, the logarithm of (sum of part^exponent)^(1/exponent).
ArrayXd overlapped(const ArrayXXd& log_parts, double exponent) {
  ArrayXd longest = log_parts.col(0);
  for (Index i = 1; i < log_parts.cols(); ++i) longest = longest.max(log_parts.col(i));
  // Single precision is enough here, and this is where a search spends most of its time.
  Eigen::ArrayXf sum = Eigen::ArrayXf::Zero(longest.size());
  for (Index i = 0; i < log_parts.cols(); ++i) {
    const Eigen::ArrayXf log_power = ((log_parts.col(i) - longest) * exponent).max(kLeastLogPower).cast<float>();
    sum += log_power.exp();
  }
  sum = sum.log();
  return longest + sum.cast<double>() / exponent;
}

double cost_of_size(double ratio, double usual_ratio) {
  return std::pow(std::log(ratio / usual_ratio) / kErrorSpread, 2);
}

}  // namespace

double normal_density(double deviations) {
  return std::exp(-deviations * deviations / 2) / std::sqrt(2 * std::numbers::pi);
}

double normal_share_below(double deviations) {
  return std::erfc(-deviations / std::numbers::sqrt2) / 2;
}

Regression::Regression(Formula formula, Readings readings)
    : formula_(std::move(formula)),
      readings_(std::move(readings)),
      likeness_(likeness_of(readings_.inputs.clocks, readings_.inputs.clocks)),
      oddness_(VectorXd::Zero(likeness_.rows())),
      level_(readings_.log_means.mean()),
      noise_ratio_(kUsualNoiseRatio),
      smooth_ratio_(kUsualSmoothRatio),
      rough_ratio_(kUsualRoughRatio) {
  const auto terms = std::ssize(formula_.usual_log_coefficients);
  const Index count = readings_.log_means.size();
  readings_.log_means.array() -= level_;
  readings_.log_bound -= level_;
  const Index size = terms + (formula_.overlaps ? 2 : 0);
  usual_ = VectorXd::Constant(size, std::log(kUsualExponent - 1));
  usual_.head(terms) = VectorXd::Map(formula_.usual_log_coefficients.data(), terms);
  spreads_ = VectorXd::Constant(size, kExponentSpread);
  spreads_.head(terms).setConstant(kCoefficientSpread);

  factor_.compute(covariance(noise_ratio_, smooth_ratio_, rough_ratio_));
  VectorXd best = fit(usual_, usual_, VectorXd::Zero(count));
  weigh_errors(best);
  factor_.compute(covariance(noise_ratio_, smooth_ratio_, rough_ratio_));
  best = fit(best, usual_, VectorXd::Zero(count));

  // Each pair of fits shifts the assumptions and the readings in opposite ways, by as much as they are uncertain.
  std::mt19937 random(1);
  MatrixXd shifts(size, kPairsOfFits);
  for (int pair = 0; pair < kPairsOfFits; ++pair) shifts.col(pair) = normal_draws(size, random);
  shifts = (spreads_.array() * std::sqrt(kPairsOfFits)).matrix().asDiagonal() * shifts.rowwise().normalized().eval();
  for (int pair = 0; pair < kPairsOfFits; ++pair) {
    const VectorXd errors = normal_draws(count, random);
    fits_.push_back(fit(best, usual_ + shifts.col(pair), errors));
    fits_.push_back(fit(best, usual_ - shifts.col(pair), -errors));
  }
}

ArrayXd Regression::values(const VectorXd& parameters, const Inputs& inputs) const {
  const Index terms = inputs.terms.cols();
  if (!formula_.overlaps) return (inputs.terms.matrix() * parameters.head(terms).array().exp().matrix()).array().log();
  const ArrayXXd parts = inputs.log_terms.rowwise() + parameters.head(terms).array().transpose();
  ArrayXXd pair(parts.rows(), 2);
  pair << parts.col(0), overlapped(parts.rightCols(terms - 1), exponent_of(parameters[terms]));
  return overlapped(pair, exponent_of(parameters[terms + 1]));
}

Regression::Linearised Regression::linearised(const VectorXd& parameters, const Inputs& inputs) const {
  const Index terms = inputs.terms.cols();
  const ArrayXd total = values(parameters, inputs);
  const ArrayXXd parts = inputs.log_terms.rowwise() + parameters.head(terms).array().transpose();
  ArrayXXd slopes = ArrayXXd::Zero(total.size(), parameters.size());
  if (!formula_.overlaps) {
    slopes.leftCols(terms) = (parts.colwise() - total).exp();
    return {total, slopes};
  }
  const double inner = exponent_of(parameters[terms]);
  const double outer = exponent_of(parameters[terms + 1]);
  const ArrayXd others = overlapped(parts.rightCols(terms - 1), inner);
  const ArrayXXd log_shares = parts.rightCols(terms - 1).colwise() - others;
  const ArrayXd first = (outer * (parts.col(0) - total)).exp();
  slopes.col(0) = first;
  slopes.middleCols(1, terms - 1) = (inner * log_shares).exp().colwise() * (1 - first);
  slopes.col(terms) = (slopes.middleCols(1, terms - 1) * log_shares).rowwise().sum() * (1 - 1 / inner);
  slopes.col(terms + 1) = (first * parts.col(0) + (1 - first) * others - total) * (1 - 1 / outer);
  return {total, slopes};
}

MatrixXd Regression::covariance(double noise_ratio, double smooth_ratio, double rough_ratio) const {
  MatrixXd result = likeness_.array() * smooth_ratio * smooth_ratio + kFreeFactorVariance;
  result.diagonal().array() +=
      noise_ratio * noise_ratio / readings_.trials.array() + readings_.doubt.array() + rough_ratio * rough_ratio;
  result.diagonal() += oddness_;
  return result;
}

// Damped Gauss-Newton steps towards the parameters that best agree with both the readings and the `assumed` ones.
// `errors` are added to the readings, in standard deviations.
VectorXd Regression::fit(VectorXd parameters, const VectorXd& assumed, const VectorXd& errors) const {
  const Index count = errors.size();
  const Index bounds = readings_.bounded.clocks.rows();
  const Index size = parameters.size();
  const VectorXd level_weights = factor_.solve(VectorXd::Constant(count, kFreeFactorVariance));
  const auto misses_at = [&](const VectorXd& at) {
    const Linearised read = linearised(at, readings_.inputs);
    Linearised misses{VectorXd::Zero(count + size + bounds), MatrixXd::Zero(count + size + bounds, size)};
    misses.values.head(count) = factor_.matrixL().solve(read.values - readings_.log_means) + errors;
    misses.slopes.topRows(count) = factor_.matrixL().solve(read.slopes);
    misses.values.segment(count, size) = (at - assumed).cwiseQuotient(spreads_);
    misses.slopes.middleRows(count, size).diagonal() = spreads_.cwiseInverse();
    if (bounds == 0) return misses;
    const Linearised bounded = linearised(at, readings_.bounded);
    const double free_factor = level_weights.dot(readings_.log_means - read.values);
    for (Index i = 0; i < bounds; ++i) {
      const double excess = bounded.values[i] + free_factor - readings_.log_bound;
      if (excess <= 0) continue;
      misses.values[count + size + i] = excess / kBoundToleranceRatio;
      misses.slopes.row(count + size + i) =
          (bounded.slopes.row(i) - level_weights.transpose() * read.slopes) / kBoundToleranceRatio;
    }
    return misses;
  };

  Linearised misses = misses_at(parameters);
  double damping = 0.3;
  for (int step = 0; step < kMostFitSteps; ++step) {
    MatrixXd curvature = misses.slopes.transpose() * misses.slopes;
    curvature.diagonal().array() += damping;
    const VectorXd moved = parameters - curvature.llt().solve(misses.slopes.transpose() * misses.values);
    Linearised after = misses_at(moved);
    const double gain = misses.values.squaredNorm() - after.values.squaredNorm();
    if (gain >= 0) {
      parameters = moved;
      misses = std::move(after);
      damping /= 3;
      if (gain < kLeastCostGain) break;
    } else {
      damping = damping * 5 + 1;
    }
  }
  return parameters;
}

// Marks the settings that the others contradict by far, the worst first. Their errors are then their own.
void Regression::find_odd_settings(const VectorXd& misses, const MatrixXd& of_formula) {
  const MatrixXd identity = MatrixXd::Identity(misses.size(), misses.size());
  for (int round = 0; round < kMostOddSettings; ++round) {
    const MatrixXd precision =
        (covariance(noise_ratio_, smooth_ratio_, rough_ratio_) + of_formula).llt().solve(identity);
    const ArrayXd deviations = (precision * misses).array() / precision.diagonal().array().sqrt();
    Index worst = 0;
    if ((deviations / kOddlyHighDeviations).max(deviations / -kOddlyLowDeviations).maxCoeff(&worst) < 1) return;
    oddness_[worst] += deviations[worst] * deviations[worst] / precision(worst, worst);
  }
}

// Finds the sizes of the three errors, each as a mean weighted by how well it explains the readings.
void Regression::weigh_errors(const VectorXd& parameters) {
  const Linearised read = linearised(parameters, readings_.inputs);
  const VectorXd misses = readings_.log_means - read.values + read.slopes * (parameters - usual_);
  const MatrixXd scaled = read.slopes * spreads_.asDiagonal();
  const MatrixXd of_formula = scaled * scaled.transpose();
  find_odd_settings(misses, of_formula);

  std::vector<double> costs;
  std::vector<Eigen::Array3d> sizes;
  for (const double noise : kNoiseRatios) {
    const Scatter& scatter = readings_.scatter;
    const double of_noise = cost_of_size(noise, kUsualNoiseRatio) + scatter.squares / (noise * noise) +
                            2 * scatter.degrees * std::log(noise);
    for (const double smooth : kSmoothRatios) {
      for (const double rough : kRoughRatios) {
        const Eigen::LLT<MatrixXd> factor(covariance(noise, smooth, rough) + of_formula);
        costs.push_back(of_noise + cost_of_size(smooth, kUsualSmoothRatio) + cost_of_size(rough, kUsualRoughRatio) +
                        factor.matrixL().solve(misses).squaredNorm() +
                        2 * factor.matrixLLT().diagonal().array().log().sum());
        sizes.emplace_back(noise, smooth, rough);
      }
    }
  }
  const double least = std::ranges::min(costs);
  const Eigen::Array3d powers(kNoiseMeanPower, 2, 2);
  Eigen::Array3d sums = Eigen::Array3d::Zero();
  double total = 0;
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const double weight = std::exp((least - costs[i]) / 2);
    sums += weight * sizes[i].pow(powers);
    total += weight;
  }
  const Eigen::Array3d means = (sums / total).pow(powers.inverse());
  noise_ratio_ = means[0];
  smooth_ratio_ = means[1];
  rough_ratio_ = means[2];
}

Estimates Regression::at(const Inputs& inputs) const {
  const ArrayXXd likeness = likeness_of(inputs.clocks, readings_.inputs.clocks);
  const double smooth = smooth_ratio_ * smooth_ratio_;
  const double rough = rough_ratio_ * rough_ratio_;
  // A setting that was measured is wholly like itself, and shares its own error too.
  const MatrixXd own = (likeness > kSameLikeness).cast<double>().rowwise() * (oddness_.array() + rough).transpose();
  const MatrixXd shared = likeness * smooth + own.array() + kFreeFactorVariance;
  const MatrixXd weights = factor_.matrixL().solve(shared.transpose());

  MatrixXd each(shared.rows(), std::ssize(fits_));
  MatrixXd misses(shared.cols(), each.cols());
  for (Index i = 0; i < each.cols(); ++i) {
    each.col(i) = values(fits_[i], inputs);
    misses.col(i) = readings_.log_means.array() - values(fits_[i], readings_.inputs);
  }
  each += shared * factor_.solve(misses);
  const VectorXd means = each.rowwise().mean();
  const ArrayXd between_fits = (each.colwise() - means).array().square().rowwise().mean();
  const ArrayXd unexplained = kFreeFactorVariance + smooth + own.rowwise().sum().array().max(rough) -
                              weights.colwise().squaredNorm().transpose().array();
  return {means.array() + level_, (between_fits + unexplained).sqrt()};
}

ArrayXd Regression::log_shape_at(const Inputs& inputs) const {
  ArrayXd sum = ArrayXd::Zero(inputs.clocks.rows());
  for (const VectorXd& parameters : fits_) sum += values(parameters, inputs);
  return sum / static_cast<double>(fits_.size());
}

}  // namespace jetwatt::clock_search

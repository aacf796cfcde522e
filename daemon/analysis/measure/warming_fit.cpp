#include "daemon/analysis/measure/warming_fit.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace jetwatt {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// From one time constant to the next. A mass between two of them is fitted as a little of each.
constexpr double kMassStepRatio = 1.25;
// The delays with which the temperature may follow a change of power, besides those of the masses.
constexpr std::array kPowerLagSeconds{1.0, 20.0, 100.0};

// Points are averaged into this many, so that the residual is the temperature's wander and not the sensor's noise.
constexpr Index kFittedMeans = 32;
// A sum fits if its mean square residual exceeds the best one's by no more than this share and this floor.
constexpr double kAllowedResidualShare = 1;
constexpr double kAllowedResidualCelsius = 0.02;
// A load warms every mass. Masses are taken to cool only if that explains more of the trace than wander would.
constexpr double kCoolingResidualCelsius = 0.15;
// The likeliest value counts on masses of up to this many times the trace's length, unless the trace needs slower ones.
constexpr double kLikelyMassRatio = 1.5;

// Minimises x'Ax / 2 - b'x over x >= 0, by Lawson and Hanson's active set, from a start with x >= 0.
VectorXd minimise_non_negative(const MatrixXd& a, const VectorXd& b, VectorXd x) {
  constexpr double kLeastGradient = 1e-10;
  std::vector<Index> used;
  for (Index i = 0; i < x.size(); ++i) {
    if (x[i] > 0) used.push_back(i);
  }
  for (Index step = 0; step < 10 * x.size(); ++step) {
    const auto count = static_cast<Index>(used.size());
    MatrixXd part(count, count);
    VectorXd target(count);
    for (Index i = 0; i < count; ++i) {
      target[i] = b[used[i]];
      for (Index j = 0; j < count; ++j) part(i, j) = a(used[i], used[j]);
    }
    target = part.llt().solve(target).eval();

    // Go toward the free minimum, as far as the first coefficient that reaches zero.
    double share = 1;
    std::optional<Index> spent;
    for (Index i = 0; i < count; ++i) {
      const double now = x[used[i]];
      if (target[i] >= 0 || now / (now - target[i]) >= share) continue;
      share = now / (now - target[i]);
      spent = i;
    }
    for (Index i = 0; i < count; ++i) x[used[i]] += share * (target[i] - x[used[i]]);
    if (spent) {
      x[used[*spent]] = 0;
      used.erase(used.begin() + *spent);
      continue;
    }
    VectorXd gain = b - a * x;
    for (const Index i : used) gain[i] = 0;
    Index next = 0;
    if (gain.maxCoeff(&next) < kLeastGradient) break;
    used.push_back(next);
  }
  return x;
}

// Whether the masses warm (1) or cool (-1). A quick mass has a time constant of under half the trace's length.
struct Directions {
  double quick = 1;
  double slow = 1;
};

// The terms of the sum, each averaged over the same parts of the fitted points as the temperature is.
struct WarmingTerms {
  std::vector<double> constant_seconds;  // Of the masses, rising.
  VectorXd celsius;
  MatrixXd decay;               // For each mass: exp(-t / constant).
  MatrixXd following;           // For each mass: followed_power().
  MatrixXd lagging;             // The same for each of kPowerLagSeconds.
  double start_seconds = 0;     // From when the masses are followed.
  double seconds = 0;           // From then to the trace's end.
  double late_power_share = 0;  // By which the power of the last third exceeds the mean.
};

VectorXd means_of_parts(const VectorXd& values) {
  const Index parts = std::min(values.size(), kFittedMeans);
  VectorXd means(parts);
  for (Index part = 0; part < parts; ++part) {
    const Index first = part * values.size() / parts;
    means[part] = values.segment(first, (part + 1) * values.size() / parts - first).mean();
  }
  return means;
}

// The share by which the power exceeds `mean_watts`, delayed by a time constant. It is a mean for each point.
VectorXd followed_power(ThermalPoints points, double mean_watts, double constant_seconds) {
  VectorXd followed = VectorXd::Zero(std::ssize(points));
  double state = 0;
  for (Index i = 0; mean_watts > 0 && i < followed.size(); ++i) {
    const double share = points[i].watts.known_mean().value_or(mean_watts) / mean_watts - 1;
    const double constants = points[i].celsius.seconds / constant_seconds;
    const double moved = (share - state) * -std::expm1(-constants);
    followed[i] = share - moved / constants;
    state += moved;
  }
  return followed;
}

WarmingTerms warming_terms(ThermalPoints trace, ThermalPoints fitted, double slowest_seconds) {
  // The masses start a little before the fitted points, which keeps the quick ones in play late in a trace.
  const double lead_seconds = (fitted.back().seconds - fitted.front().seconds) / 4;
  WarmingTerms terms{.start_seconds = std::max(fitted.front().seconds - lead_seconds, 0.0)};
  terms.seconds = fitted.back().seconds - terms.start_seconds;
  const ThermalPoints followed{std::ranges::lower_bound(trace, terms.start_seconds, {}, &ThermalPoint::seconds),
                               trace.end()};
  const auto averaged = [&](const auto& value_of) {
    VectorXd values(std::ssize(fitted));
    for (Index i = 0; i < values.size(); ++i) values[i] = value_of(fitted[i]);
    return means_of_parts(values);
  };
  terms.celsius = averaged([](const auto& point) { return point.celsius.mean; });
  const double watts = watts_over(fitted).mean;
  if (const Level late = watts_over(fitted.last(fitted.size() / 3)); late && watts > 0)
    terms.late_power_share = late.mean / watts - 1;

  // A mass with under a quarter of the lead has done its warming by the first fitted point.
  double constant = slowest_seconds;
  do {
    terms.constant_seconds.insert(terms.constant_seconds.begin(), constant);
    constant /= kMassStepRatio;
  } while (constant > std::max(lead_seconds / 4, 1.0));
  terms.decay.resize(terms.celsius.size(), std::ssize(terms.constant_seconds));
  terms.following.resizeLike(terms.decay);
  for (Index mass = 0; mass < terms.decay.cols(); ++mass) {
    const double seconds = terms.constant_seconds[mass];
    terms.decay.col(mass) =
        averaged([&](const auto& point) { return std::exp((terms.start_seconds - point.seconds) / seconds); });
    terms.following.col(mass) = means_of_parts(followed_power(followed, watts, seconds).tail(std::ssize(fitted)));
  }
  terms.lagging.resize(terms.celsius.size(), kPowerLagSeconds.size());
  for (Index lag = 0; lag < terms.lagging.cols(); ++lag)
    terms.lagging.col(lag) = means_of_parts(followed_power(fitted, watts, kPowerLagSeconds.at(lag)));
  return terms;
}

// The sums whose masses go in given directions, and are no slower than a limit.
class WarmingSums {
 public:
  WarmingSums(const WarmingTerms& terms, Directions directions, double slowest_seconds = HUGE_VAL)
      : directions_(directions),
        start_seconds_(terms.start_seconds),
        late_power_share_(terms.late_power_share),
        mean_celsius_(terms.celsius.mean()) {
    // Neighbouring masses are nearly alike, and without this their equations have no one solution.
    constexpr double kRidge = 1e-9;
    for (const double seconds : terms.constant_seconds) {
      if (seconds > slowest_seconds && !masses_.empty()) break;
      masses_.push_back({seconds, seconds < terms.seconds / 2 ? directions.quick : directions.slow});
    }
    columns_.resize(terms.celsius.size(), std::ssize(masses_) + terms.lagging.cols());
    columns_.rightCols(terms.lagging.cols()) = terms.lagging;
    follows_power_ = VectorXd::Ones(columns_.cols());
    for (Index mass = 0; mass < std::ssize(masses_); ++mass) {
      if (masses_[mass].rise_celsius < 0) follows_power_[mass] = 0;
      columns_.col(mass) =
          follows_power_[mass] * terms.following.col(mass) - masses_[mass].rise_celsius * terms.decay.col(mass);
    }
    column_means_ = columns_.colwise().mean();
    columns_.rowwise() -= column_means_.transpose();
    celsius_ = terms.celsius.array() - mean_celsius_;
    const auto rows = static_cast<double>(celsius_.size());
    products_ = columns_.transpose().lazyProduct(columns_) / rows;
    products_.diagonal().array() += kRidge;
    moments_ = columns_.transpose() * celsius_ / rows;
    best_ = minimise_non_negative(products_, moments_, VectorXd::Zero(columns_.cols()));
  }

  Directions directions() const { return directions_; }
  double least_mean_square() const { return mean_square(best_); }
  WarmingCurve best() const { return curve(best_, 0); }

  // The sum with the highest (side 1) or lowest (side -1) final temperature, of those within a mean square residual.
  // It is for the mean power or the late power, whichever is further to that side.
  WarmingCurve furthest(double side, double most_mean_square) const {
    // A reward for each degree draws the minimum to that side. Bisection finds the largest with which it still fits.
    constexpr int kBisections = 10;
    double fitting_reward = 1e-7;
    double excessive_reward = 10;
    const double power_share = side * std::max(side * late_power_share_, 0.0);
    const VectorXd celsius_per_unit = side * (power_share * follows_power_ - column_means_);
    VectorXd fitting = best_;
    for (int step = 0; step < kBisections; ++step) {
      const double reward = std::sqrt(fitting_reward * excessive_reward);
      const VectorXd sum = minimise_non_negative(products_, moments_ + reward * celsius_per_unit, fitting);
      if (mean_square(sum) <= most_mean_square) {
        fitting = sum;
        fitting_reward = reward;
      } else {
        excessive_reward = reward;
      }
    }
    return curve(fitting, power_share);
  }

 private:
  double mean_square(const VectorXd& sum) const { return (celsius_ - columns_ * sum).array().square().mean(); }

  WarmingCurve curve(const VectorXd& sum, double power_share) const {
    WarmingCurve curve{.start_seconds = start_seconds_,
                       .final_celsius = mean_celsius_ + sum.dot(power_share * follows_power_ - column_means_)};
    for (Index mass = 0; mass < std::ssize(masses_); ++mass) {
      if (sum[mass] > 0)
        curve.masses.push_back({masses_[mass].constant_seconds, masses_[mass].rise_celsius * sum[mass]});
    }
    return curve;
  }

  Directions directions_;
  double start_seconds_;
  double late_power_share_;
  double mean_celsius_;
  std::vector<WarmingCurve::Mass> masses_;  // Each with a rise of 1 or -1.
  MatrixXd columns_;                        // The masses, then the lags, less their means.
  VectorXd column_means_;
  VectorXd follows_power_;  // 1 for each column, but 0 for a mass that cools: its heat is not from this load.
  VectorXd celsius_;        // Less its mean.
  MatrixXd products_;
  VectorXd moments_;
  VectorXd best_;
};

double allowed_mean_square(double least) {
  return least * (1 + kAllowedResidualShare) + kAllowedResidualCelsius * kAllowedResidualCelsius;
}

double least_mean_square_of(const std::vector<WarmingSums>& kinds) {
  return std::ranges::min_element(kinds, {}, &WarmingSums::least_mean_square)->least_mean_square();
}

// At least one. The plainest directions come first.
std::vector<WarmingSums> kinds_that_fit(const WarmingTerms& terms) {
  std::vector<WarmingSums> kinds{{terms, {1, 1}}, {terms, {-1, -1}}, {terms, {1, -1}}, {terms, {-1, 1}}};
  const double most = allowed_mean_square(least_mean_square_of(kinds));
  if (kinds.front().least_mean_square() <= most + kCoolingResidualCelsius * kCoolingResidualCelsius)
    return {kinds.front()};
  std::erase_if(kinds, [&](const WarmingSums& sums) { return sums.least_mean_square() > most; });
  return kinds;
}

// The sums with no slower a mass than the trace calls for.
WarmingSums quickest_sums(const WarmingTerms& terms, Directions directions, double most_mean_square) {
  for (double limit = kLikelyMassRatio * terms.seconds;; limit *= kMassStepRatio) {
    WarmingSums sums(terms, directions, limit);
    if (sums.least_mean_square() <= most_mean_square || limit > terms.constant_seconds.back()) return sums;
  }
}

}  // namespace

double WarmingCurve::celsius_at(double seconds) const {
  double celsius = final_celsius;
  for (const Mass& mass : masses)
    celsius -= mass.rise_celsius * std::exp((start_seconds - seconds) / mass.constant_seconds);
  return celsius;
}

Level watts_over(ThermalPoints points) {
  Level watts;
  for (const auto& point : points) watts.merge(point.watts);
  return watts;
}

WarmingFit fit_warming(ThermalPoints trace, ThermalPoints fitted, double slowest_seconds) {
  const WarmingTerms terms = warming_terms(trace, fitted, slowest_seconds);
  const std::vector<WarmingSums> kinds = kinds_that_fit(terms);
  const double least = least_mean_square_of(kinds);
  const double most = allowed_mean_square(least);
  const WarmingSums quickest = quickest_sums(terms, kinds.front().directions(), most);
  const WarmingCurve best = quickest.best();
  WarmingFit fit{.lowest = best, .highest = best, .best = best, .residual_celsius = std::sqrt(least)};
  fit.likeliest_celsius = (quickest.furthest(-1, most).final_celsius + quickest.furthest(1, most).final_celsius) / 2;
  for (const WarmingSums& sums : kinds) {
    fit.lowest = std::ranges::min(fit.lowest, sums.furthest(-1, most), {}, &WarmingCurve::final_celsius);
    fit.highest = std::ranges::max(fit.highest, sums.furthest(1, most), {}, &WarmingCurve::final_celsius);
  }
  return fit;
}

}  // namespace jetwatt

#pragma once

// Fits a figure that is a sum of terms in the clocks, such as time or power, and says how sure it is of each estimate.
// Everything is a natural logarithm, so that a difference of 0.01 is 1 %.

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <vector>

#include "daemon/analysis/search/measured.hpp"

namespace jetwatt::clock_search {

// The standard normal distribution.
double normal_density(double deviations);
double normal_share_below(double deviations);

// The figure is the sum of its parts, times a free factor. Each part is a coefficient times a term.
struct Formula {
  std::vector<double> usual_log_coefficients;
  // The parts may run at the same time, so they add as (a^p + b^p)^(1/p), which is nearer the longest for a higher p.
  // One p is fitted for adding all parts but the first, and another for adding the first to them.
  bool overlaps = false;
};

// A row for each setting.
struct Inputs {
  Eigen::ArrayXXd clocks;  // As shares of their highest steps.
  Eigen::ArrayXXd terms;
  Eigen::ArrayXXd log_terms;
};

struct Readings {
  Inputs inputs;
  Eigen::VectorXd log_means;
  Eigen::VectorXd trials;
  Eigen::VectorXd doubt;  // The variance of each mean beyond the usual noise.
  Scatter scatter;
  Inputs bounded;  // Here the figure is known only to be at most `log_bound`.
  double log_bound = 0;
};

struct Estimates {
  Eigen::ArrayXd log_means;
  Eigen::ArrayXd deviations;
};

// Several fits of the formula, each to slightly different assumptions, differ where the readings leave it open. A
// Gaussian process takes up what the formula misses. There must be at least one reading.
class Regression {
 public:
  Regression(Formula formula, Readings readings);

  Estimates at(const Inputs& inputs) const;
  // The formula alone, without its free factor.
  Eigen::ArrayXd log_shape_at(const Inputs& inputs) const;
  // The standard deviation of one trial.
  double noise_ratio() const { return noise_ratio_; }

 private:
  struct Linearised {
    Eigen::VectorXd values;
    Eigen::MatrixXd slopes;
  };

  Eigen::ArrayXd values(const Eigen::VectorXd& parameters, const Inputs& inputs) const;
  Linearised linearised(const Eigen::VectorXd& parameters, const Inputs& inputs) const;
  Eigen::MatrixXd covariance(double noise_ratio, double smooth_ratio, double rough_ratio) const;
  Eigen::VectorXd fit(Eigen::VectorXd parameters, const Eigen::VectorXd& assumed, const Eigen::VectorXd& errors) const;
  void find_odd_settings(const Eigen::VectorXd& misses, const Eigen::MatrixXd& of_formula);
  void weigh_errors(const Eigen::VectorXd& parameters);

  Formula formula_;
  Readings readings_;
  Eigen::VectorXd usual_;    // The parameters before any reading: the coefficients' logarithms, then those of p - 1.
  Eigen::VectorXd spreads_;  // Their standard deviations.
  Eigen::MatrixXd likeness_;
  Eigen::VectorXd oddness_;  // The variance of each setting's own error beyond the usual.
  double level_ = 0;
  double noise_ratio_;
  double smooth_ratio_;  // The formula's error that neighbouring settings share.
  double rough_ratio_;   // Its error that is each setting's own.
  Eigen::LLT<Eigen::MatrixXd> factor_;
  std::vector<Eigen::VectorXd> fits_;
};

}  // namespace jetwatt::clock_search

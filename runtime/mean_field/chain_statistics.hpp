#pragma once

#include <span>
#include <vector>

namespace modelc::runtime {

/// Moments and diagnostics of many quantities over several chains, in memory that does not grow with their length.
///
/// Chains come one after another, each as `kBatches` batches of equal length. The effective sample size compares the
/// variance of the batches' means with that of single draws, and R-hat the variance between half chains with that
/// within them.
class ChainStatistics {
 public:
  static constexpr int kBatches = 16;

  /// If `group` is above zero, each run of that many quantities gets its covariances too.
  ChainStatistics(std::size_t quantities, int batch_length, int group = 0);

  /// `draw` has `stride` numbers for each `entries` quantities.
  void Add(const double* draw, int entries, int stride);
  /// By default it is the first draw.
  void SetOrigin(const double* draw, int entries, int stride);
  /// Takes in other chains, which have the same origin.
  void Join(const ChainStatistics& other);

  double Mean(std::size_t i) const { return origin_[i] + sum_[i] / count_; }
  double Variance(std::size_t i) const;
  /// Of the quantity i with the member j of its group.
  double Covariance(std::size_t i, int j) const;
  /// Infinite for a quantity that never changed.
  double EffectiveSamples(std::size_t i) const;
  double RHat(std::size_t i) const;

 private:
  double Spread(double squares, double count, std::size_t i) const;

  int batch_length_;
  int group_;
  double count_ = 0;
  bool has_origin_ = false;
  // All are measured from one draw, so that nothing cancels.
  std::vector<double> origin_;
  std::vector<double> batch_;
  std::vector<double> half_;
  std::vector<double> sum_;
  std::vector<double> squares_;
  std::vector<double> batch_squares_;
  std::vector<double> half_squares_;
  std::vector<double> products_;
  std::size_t draws_ = 0;
};

}  // namespace modelc::runtime

#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "modelc/runtime/distributions/family.hpp"

namespace modelc {

/// Probabilities may miss a sum of one by this much, as rounded figures do. They are then scaled to sum to one.
inline constexpr double kProbabilitySumTolerance = 0.011;

/// A distribution over 0, 1, ..., Size() - 1.
class Discrete : public dist::Family<Discrete, int> {
 public:
  /// The point mass at zero.
  Discrete() = default;
  /// Throws ValueError unless the probabilities are at least zero and sum to one.
  explicit Discrete(const std::vector<double>& probs, Location where = std::source_location::current());
  Discrete(std::initializer_list<double> probs, Location where = std::source_location::current())
      : Discrete(std::vector<double>(probs), where) {}
  /// From a Vector or a std::array.
  template <typename List>
    requires requires(const List& list) { std::span<const double>(list.begin(), list.end()); }
  explicit Discrete(const List& probs, Location where = std::source_location::current())
      : Discrete(std::vector<double>(probs.begin(), probs.end()), where) {}
  /// Scales the weights to sum to one.
  Discrete(Unchecked /*tag*/, std::span<const double> weights);

  static constexpr std::size_t kInline = 8;  ///< Distributions this small need no allocation.
  /// The same for the first `size` of the weights, the rest being zero.
  Discrete(Unchecked /*tag*/, std::span<const double, kInline> weights, std::size_t size) : size_(size) {
    const double total = ((weights[0] + weights[2]) + (weights[4] + weights[6])) +
                         ((weights[1] + weights[3]) + (weights[5] + weights[7]));
    for (std::size_t i = 0; i < kInline; ++i) few_[i] = weights[i] / total;
  }

  /// Keeps the probabilities to the bit, without scaling them.
  static Discrete FromNormalised(Unchecked /*tag*/, std::span<const double> probs);
  static Discrete Uniform(int size, Location where = std::source_location::current());
  /// Equal probabilities for `first` to `last`, both included.
  static Discrete UniformInRange(int first, int last, Location where = std::source_location::current());
  static Discrete PointMass(int value, int size, Location where = std::source_location::current());

  int Size() const { return static_cast<int>(size_); }
  /// Zero outside 0 to Size() - 1.
  double Prob(int value) const { return value >= 0 && value < Size() ? Data()[value] : 0; }
  double operator[](int value) const { return Prob(value); }
  std::vector<double> Probs() const { return {Data(), Data() + size_}; }
  double Mean() const;
  double Variance() const;
  int Mode() const;
  bool IsPointMass() const;
  int Point() const { return Mode(); }
  bool IsUniform() const;
  bool IsProper() const { return true; }

  std::string ToString() const;
  bool operator==(const Discrete& other) const { return Probs() == other.Probs(); }

 private:
  friend Family;
  int ComputeSample(Rng& rng) const { return ComputeQuantile(rng.Uniform()); }
  double ComputeLogDensity(int x) const;
  double ComputeCdf(double x) const;
  int ComputeQuantile(double probability) const;
  void RequireAlike(const Discrete& other) const;
  Discrete Combine(dist::Operation operation, const Discrete& other) const;

  const double* Data() const { return size_ <= kInline ? few_.data() : many_.data(); }

  std::size_t size_ = 1;
  std::array<double, kInline> few_{1};
  std::vector<double> many_;
};

}  // namespace modelc

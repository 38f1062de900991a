#pragma once

#include <vector>

#include "modelc/engine/session.hpp"

namespace modelc::detail {

template <typename T>
T ValueAt(const double* entries, operators::Shape shape) {
  if constexpr (std::is_same_v<T, Vector>) {
    return std::vector(entries, entries + shape.rows);
  } else if constexpr (std::is_same_v<T, Matrix>) {
    Matrix matrix(shape.rows, shape.columns);
    std::copy_n(entries, shape.rows * shape.columns, matrix.Data());
    return matrix;
  } else {
    return static_cast<T>(*entries);
  }
}

inline Beta BetaOfMoments(double mean, double variance) {
  const double total = mean * (1 - mean) / variance - 1;
  return {Unchecked{}, mean * total, (1 - mean) * total};
}

/// Reads one variable's posteriors out of a solved session. Known elements are point masses.
class Marginals {
 public:
  [[gnu::always_inline]] void Select(const Session& session, int variable, Location where) {
    const BoundData& bound = session.Bound();
    const bool random = bound.graph.variables[variable].IsRandom();
    const Data& data = bound.DataOf(variable);
    session_ = &session;
    variable_ = variable;
    beliefs_ = random ? session.BeliefsOf(variable) : nullptr;
    data_ = !random || data.observed ? &data : nullptr;
    where_ = where;
  }

  const Layout& Shape() const { return session_->Bound().LayoutOf(variable_); }

  template <typename Distribution>
  Distribution One(Index position) const;
  template <typename Distribution>
  std::vector<Distribution> Many(Index first, Index count) const;

  /// Of each entry of a Dirichlet or a Wishart, where they are known better than from its one concentration.
  std::span<const double> OwnVariances(Index position) const;

  template <typename T>
  std::vector<T> Samples(Index position) const;

  /// The observed value, or else the one whose entries are `drawn`.
  template <typename T>
  T Value(Index position, const double* drawn) const;
  bool IsKnown(Index position) const { return data_ != nullptr && IsPresent(position); }

 private:
  /// In the data. Throws QueryError for a missing element that nothing defines.
  bool IsPresent(Index position) const;
  ir::Family Family() const { return session_->Bound().graph.variables[variable_].family; }
  /// Throws QueryError unless the variable's belief is of this family.
  const double* Parameters(Index position, ir::Family family) const;
  template <typename Distribution>
  Distribution Proper(Distribution distribution) const;
  template <typename T>
  T Known(Index position) const;
  /// Of a real whose belief is no Gaussian.
  Gaussian MatchMoments(Index position) const;

  const Session* session_ = nullptr;
  int variable_ = ir::kNone;
  const kernel::Field* beliefs_ = nullptr;
  const Data* data_ = nullptr;  ///< Unless no element is known.
  Location where_;
};

#define MODELC_FOR_EACH_POSTERIOR(Each)                                                               \
  Each(Bernoulli) Each(Discrete) Each(Poisson) Each(Gaussian) Each(Gamma) Each(GammaPower) Each(Beta) \
      Each(VectorGaussian) Each(Dirichlet) Each(Wishart)
#define MODELC_FOR_EACH_VALUE(Each) Each(bool) Each(int) Each(double) Each(Vector) Each(Matrix)

#define MODELC_DECLARE_ONE(Distribution) \
  template <>                            \
  Distribution Marginals::One(Index position) const;
MODELC_FOR_EACH_POSTERIOR(MODELC_DECLARE_ONE)
#undef MODELC_DECLARE_ONE

}  // namespace modelc::detail

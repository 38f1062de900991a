#pragma once

// Distributions of any family of prior as lists of numbers.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "modelc/runtime/distributions.hpp"
#include "modelc/runtime/distributions/internal/log_weights.hpp"

namespace modelc::detail {

inline std::span<const double> Entries(const double& value) { return {&value, 1}; }
inline std::span<const double> Entries(const Vector& value) { return {value.begin(), value.end()}; }
inline std::span<const double> Entries(const Matrix& value) {
  return {value.Data(), static_cast<std::size_t>(value.Rows()) * value.Columns()};
}

/// Appends how far each probability, mean and variance has moved, in the units of BatchOptions::tolerance.
inline void AppendMoves(const Bernoulli& from, const Bernoulli& to, std::vector<double>& moves) {
  moves.push_back(to.ProbTrue() - from.ProbTrue());
}

inline void AppendMoves(const Discrete& from, const Discrete& to, std::vector<double>& moves) {
  for (int i = 0; i < to.Size(); ++i) moves.push_back(to[i] - from[i]);
}

template <typename D>
void AppendMoves(const D& from, const D& to, std::vector<double>& moves) {
  if (!from.IsProper() || !to.IsProper()) {
    std::size_t entries = 1;
    if constexpr (requires { to.Size(); }) entries = std::is_same_v<D, Wishart> ? to.Size() * to.Size() : to.Size();
    moves.insert(moves.end(), 2 * entries, from == to ? 0 : dist::kInfinity);
    return;
  }
  const std::array moments{from.Mean(), to.Mean(), from.Variance(), to.Variance()};
  for (std::size_t i = 0; i < Entries(moments[0]).size(); ++i) {
    const auto entry = [&](int moment) { return Entries(moments[moment])[i]; };
    const double variance = std::max(entry(2), entry(3));
    moves.push_back(variance == 0 ? 0 : (entry(1) - entry(0)) / std::sqrt(variance));
    moves.push_back(variance == 0 ? 0 : (entry(3) - entry(2)) / variance);
  }
}

/// Appends parameters in which the product of two distributions is a sum, but for a constant.
template <typename D>
void AppendParameters(const D& d, double log_zero, std::vector<double>& parameters) {
  const auto append = [&](const auto&... parts) {
    (std::ranges::copy(Entries(parts), std::back_inserter(parameters)), ...);
  };
  const auto log = [&](double probability) { return probability > 0 ? std::log(probability) : log_zero; };
  if constexpr (std::is_same_v<D, Bernoulli>) {
    append(log(d.ProbFalse()), log(d.ProbTrue()));
  } else if constexpr (std::is_same_v<D, Discrete>) {
    for (int i = 0; i < d.Size(); ++i) append(log(d[i]));
  } else if constexpr (std::is_same_v<D, Beta>) {
    append(d.A(), d.B());
  } else if constexpr (std::is_same_v<D, Dirichlet>) {
    append(d.Counts());
  } else if constexpr (requires { d.Shape(); }) {
    append(d.Shape(), d.Rate());
  } else {
    append(d.MeanTimesPrecision(), d.Precision());
  }
}

/// Takes a distribution of the size of `like` off the front of such parameters, which are finite.
template <typename D>
D TakeParameters(const D& like, std::span<const double>& parameters) {
  const auto take = [&](int count) { return std::exchange(parameters, parameters.subspan(count)).first(count); };
  const auto vector = [&](int size) {
    const std::span<const double> entries = take(size);
    return Vector(std::vector(entries.begin(), entries.end()));
  };
  const auto matrix = [&](int size) {
    Matrix result(size, size);
    std::ranges::copy(take(size * size), result.Data());
    // Extrapolation rounds the two halves differently.
    for (int row = 0; row < size; ++row) {
      for (int column = 0; column < row; ++column) result(row, column) = result.Data()[column * size + row];
    }
    return result;
  };
  if constexpr (std::is_same_v<D, Bernoulli>) {
    const std::span<const double> logs = take(2);
    return std::abs(logs[1] - logs[0]) > 1e6 ? D::PointMass(logs[1] > logs[0]) : D::FromLogOdds(logs[1] - logs[0]);
  } else if constexpr (std::is_same_v<D, Discrete>) {
    Vector weights = vector(like.Size());
    dist::NormaliseLogWeights({weights.begin(), weights.end()});
    return D::FromNormalised(Unchecked(), {weights.begin(), weights.end()});
  } else if constexpr (std::is_same_v<D, Dirichlet>) {
    return {Unchecked(), vector(like.Size())};
  } else if constexpr (std::is_same_v<D, Wishart>) {
    const double shape = take(1)[0];
    return {Unchecked(), shape, matrix(like.Size())};
  } else if constexpr (std::is_same_v<D, VectorGaussian>) {
    Vector location = vector(like.Size());
    return D::FromNatural(std::move(location), matrix(like.Size()));
  } else if constexpr (std::is_same_v<D, Gaussian>) {
    const std::span<const double> pair = take(2);
    return D::FromNatural(pair[0], pair[1]);
  } else {
    const std::span<const double> pair = take(2);
    return {Unchecked(), pair[0], pair[1]};
  }
}

}  // namespace modelc::detail

#pragma once

#include "modelc/engine/exact_program.hpp"
#include "modelc/weighted_sample.hpp"

namespace modelc::detail {

/// Weighted samples of a slice of a variable. A family is fitted to them by its moments.
struct DrawnVariable {
  template <typename Distribution>
  Distribution One(Index position, Location where) const;
  /// Evenly spaced by weight.
  template <typename T>
  std::vector<T> Samples(Index position) const;
  std::span<const WeightedSample> EntriesOf(Index position) const;

  std::string name;
  Layout layout;
  Slice slice;
  operators::Shape shape;
  int states = 0;  ///< The least that a Discrete should have.
  std::vector<WeightedSample> entries;
  InferenceReport report;
  bool may_have_missed = false;  ///< A rare event.
  bool lacks_moments = false;    ///< No family can then be fitted.
};

}  // namespace modelc::detail

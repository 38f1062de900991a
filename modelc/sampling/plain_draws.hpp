#pragma once

// Draws and densities for parameters that are all at hand, by the classes that a Csoft model names.

#include <optional>

#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/value.hpp"

namespace modelc::sampling {

struct PlainForm {
  using Parameters = std::span<const csoft::Value>;

  csoft::Value (*sample)(Parameters parameters, Rng& rng, Location where);
  double (*log_density)(Parameters parameters, const csoft::Value& value, Location where);
  /// Null unless it is a real that has one.
  double (*quantile)(Parameters parameters, double probability, Location where);
};

/// For a distribution that the engine can draw.
const PlainForm& PlainFormOf(const csoft::Distribution& distribution);

Vector ToVector(const csoft::Value& list);
Matrix ToMatrix(const csoft::Value& rows, Location where);
csoft::Value ToValue(const Vector& vector);

}  // namespace modelc::sampling

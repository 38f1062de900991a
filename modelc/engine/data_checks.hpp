#pragma once

#include <map>
#include <optional>
#include <vector>

#include "modelc/engine/bound_data.hpp"
#include "modelc/transforms/ir/checks.hpp"

namespace modelc::detail {

/// Messages cannot answer, but the parameter may be positive all the same, as `a * x * x` is.
struct NegativePart : ValueError {
  using ValueError::ValueError;
};

/// Throws IndexError or ValueError at the first requirement that the data breaks, but returns the first negative part.
std::optional<NegativePart> CheckValues(BoundData& data, const std::vector<ir::Check>& checks);

/// The elements of a variable that lack a definition, and what to tell whoever asks for one.
struct Gaps {
  std::vector<bool> missing;
  std::optional<DefinitionError> error;
};

/// Throws DefinitionError if an element of one of `variables` is defined twice, or read where it is undefined.
std::map<int, Gaps> CheckDefinitions(BoundData& data, const std::vector<int>& variables);

}  // namespace modelc::detail

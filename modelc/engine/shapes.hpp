#pragma once

#include "modelc/engine/bound_data.hpp"
#include "modelc/transforms/ir/checks.hpp"

namespace modelc::detail {

/// Sets the shape of the vector or matrix that the statement defines, if those of its arguments are known. Throws
/// SizeError if they do not fit together.
void FindShape(BoundData& data, const ir::Statement& statement);

/// Settles the shapes that are left, such as those of arrays with no element, and checks every statement's.
void CheckShapes(BoundData& data);

/// Throws ValueError at the first known vector or matrix that is outside its domain.
void CheckDomains(BoundData& data, const std::vector<ir::DomainCheck>& checks);

}  // namespace modelc::detail

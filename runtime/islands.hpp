#pragma once

// Finds the parts of a cycle that share no belief. Gathered into islands, they can be iterated one by one, each inside
// the cache and only for as long as it needs.

#include "modelc/runtime/division.hpp"

namespace modelc::runtime {

/// One stage, whose tasks are the islands. Returns nothing if one part is much of the cycle.
std::optional<Division> FindIslands(const kernel::Cycle& cycle, std::span<const RowGroup> groups,
                                    std::span<const int> degrees);

}  // namespace modelc::runtime

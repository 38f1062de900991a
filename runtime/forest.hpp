#pragma once

#include <optional>
#include <span>
#include <vector>

#include "modelc/runtime/kernel/cycle.hpp"

namespace modelc::runtime {

/// If the data makes the rows a forest, batches them and returns an exact sweep, from the leaves to the roots and back.
///
/// `degrees` counts the sites of each belief, and is spoilt if it succeeds. `marks` has a zero for each, and is spoilt.
std::optional<std::vector<kernel::Step>> OrderAsForest(kernel::Cycle& cycle, std::span<int> degrees,
                                                       std::span<int> marks);

}  // namespace modelc::runtime

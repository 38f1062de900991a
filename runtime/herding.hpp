#pragma once

#include <span>
#include <vector>

namespace modelc::runtime {

/// Picks `count` of many equally weighted draws, which have nearly the means and covariances of all. Each pick is the
/// draw that brings those nearest, so their errors fall as 1 / count, and not as its root.
///
/// There is a column for each number of a draw. One with a single value is a constant.
std::vector<std::vector<double>> Herd(std::span<const std::span<const double>> columns, std::size_t count);

}  // namespace modelc::runtime

#pragma once

// VMP keeps one belief for each unknown, and so is too sure wherever they could move together. How its fixed point
// responds to a push on each of them gives the covariance that it leaves out (Giordano, Broderick and Jordan, 2015).
// With much data and few unknowns that is the true one.

#include "modelc/runtime/mean_field/sweeper.hpp"

namespace modelc::runtime {

/// Gives the beliefs of a fixed point those variances, but for the local ones. The program must be
/// able to `fit` beliefs, and cannot be iterated further. It takes up to two sweeps for each number that it widens.
Widening Widen(Sweeper& sweeper);

}  // namespace modelc::runtime

#pragma once

#include "modelc/ground/sites.hpp"

namespace modelc::density {

/// Constraints whose Gaussian noise nothing else reads, such as the performances in a game. Integrating that out leaves
/// a normal probability, and a sampler then has only the skills to move.
struct Probits {
  Probits() = default;
  explicit Probits(ground::Sites& sites);

  bool Covers(int site) const { return site < std::ssize(covered) && covered[site]; }

  std::vector<bool> covered;  ///< By site: those constraints, and their noise.
  std::vector<ground::Term> log_weights;
};

}  // namespace modelc::density

#pragma once

#include <cstdint>

namespace modelc::runtime {

/// How an exact computation ended.
enum class Solution : std::uint8_t { kFound, kImpossible, kOutOfReach };

/// What an exact computation may take.
struct Budget {
  double numbers;      ///< Doubles held at once.
  double work;         ///< Multiplications.
  bool hasty = false;  ///< Whether to give up at once on what only looks out of reach.
};

}  // namespace modelc::runtime

#pragma once

// Views of a cycle's messages as plain vectors, whatever their families.

#include <cstdint>
#include <span>
#include <vector>

#include "modelc/runtime/kernel/cycle.hpp"
#include "modelc/runtime/kernel/gaussian_message.hpp"

namespace modelc::runtime {

/// For each field of beliefs, the elements that the cycle touches.
using TouchedBeliefs = std::vector<std::vector<int>>;

enum class StatePart : std::uint8_t { kAll, kBeliefs };

TouchedBeliefs AllOf(const kernel::Cycle& cycle);
/// Whether some of its beliefs have that format.
bool Has(const kernel::Cycle& cycle, kernel::Format format);

/// Whether two neighbouring states of a discrete field have the same odds in all its elements, of which it has several.
bool HasInterchangeableStates(const kernel::Field& field);

/// The length of the vector of all sites and touched beliefs.
std::size_t StateSize(const kernel::Cycle& cycle, const TouchedBeliefs& touched, StatePart part = StatePart::kAll);

/// Copies that vector out. It holds natural parameters and log weights, in which a belief is the sum of its sites, so
/// any affine combination of two such vectors is again consistent.
void SaveState(const kernel::Cycle& cycle, const TouchedBeliefs& touched, std::span<double> state,
               StatePart part = StatePart::kAll);

/// Copies it back in. Entries that are not finite, which stand for zeros and certainties, are left as they were.
void RestoreState(const kernel::Cycle& cycle, const TouchedBeliefs& touched, std::span<const double> state,
                  StatePart part = StatePart::kAll);

}  // namespace modelc::runtime

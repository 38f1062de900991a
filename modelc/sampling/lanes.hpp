#pragma once

// The machine's work on values that have lanes. What cannot be done in lockstep throws Diverges.

#include <functional>

#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/syntax.hpp"
#include "modelc/sampling/number.hpp"

namespace modelc::sampling {

bool HasLanes(const Value& value);
/// What one particle sees of the value.
Value LaneOf(const Value& value, std::size_t lane);
/// Calls `scalar` with what each particle sees of the arguments, for a number.
Value ForEachLane(Ancestry& ancestry, std::span<const Value> arguments,
                  const std::function<Value(std::span<const Value>)>& scalar);

/// An operator, a conversion or a function, on packs where it can be.
Value ComputeLanes(Ancestry& ancestry, const csoft::Node& node, std::span<const Value> parts,
                   const std::function<Value(std::span<const Value>)>& scalar);
/// For each particle, the option at its index.
Value Pick(const Number& index, std::span<const Value> options);

/// With no ancestry, it is one draw.
Value DrawPlainly(Ancestry* ancestry, const csoft::Distribution& form, std::span<const Value> parameters, Rng& rng,
                  Location where);
/// Poisson counts whose rate is a Gamma. Nothing unless they are all likely to be small.
std::optional<Value> DrawSmallCounts(Ancestry& ancestry, const Number& shape, const Number& rate, Rng& rng);
Value LogDensityOfLanes(Ancestry& ancestry, const csoft::Distribution& form, std::span<const Value> parameters,
                        const Value& value, Location where);

}  // namespace modelc::sampling

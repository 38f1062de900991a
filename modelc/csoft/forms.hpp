#pragma once

#include <span>
#include <string_view>

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// One way in which C++ makes a distribution.
struct Distribution {
  std::string_view name;
  std::size_t arity;
  detail::Kind kind;  ///< Of a sample.
  /// Draws it with the Variable API. Null if it is stated through another.
  detail::Handle (*draw)(std::span<const detail::Handle> arguments, Location where) = nullptr;
};

/// For the draw of an integer.
Interval BoundsOfSample(Graph& graph, const Statement& draw);

const std::vector<Distribution>& Distributions();
/// Null if there is none.
const Distribution* FindDistribution(std::string_view name, std::size_t arity);

}  // namespace modelc::csoft

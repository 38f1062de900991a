#pragma once

// The sizes that are compiled into an exported model's programs.

#include <string>
#include <string_view>
#include <vector>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::detail {

/// Those of one variable.
struct Extent {
  int variable = 0;
  int capacity = 0;
  bool negative = false;
  operators::Shape shape;

  bool operator==(const Extent&) const = default;
};

/// Those of one graph. It may have several, of which the smallest comes first.
struct Room {
  std::string graph;  ///< A digest of all but its sizes.
  std::vector<Extent> extents;

  bool operator==(const Room&) const = default;
};

Room RoomOf(const ir::FactorGraph& graph);

std::string SaveRooms(std::vector<Room> rooms);
std::vector<Room> LoadRooms(std::string_view bytes);

}  // namespace modelc::detail

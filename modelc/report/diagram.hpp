#pragma once

// A graph to be drawn, and its layout by Graphviz.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "modelc/network.hpp"

namespace modelc::detail {
struct Snapshot;
}

namespace modelc::report {

struct Diagram {
  static constexpr int kOutside = -1;

  /// A plate or a gate. It comes after the box that holds it.
  struct Box {
    std::string label;
    bool is_gate;
    int parent;
  };
  struct Node {
    enum class Kind : std::uint8_t { kRandom, kObserved, kFactor };

    Kind kind;
    std::string label;
    std::string tip = {};  // NOLINT(readability-redundant-member-init)
    Location where = {};
    int quantity = kOutside;  ///< The posterior on the page that it links to. Without one it links to `where`.
    int box = kOutside;
    bool is_focus = false;  ///< If the graph is too large, what lies nearest to these is drawn.
  };
  struct Edge {
    int from;
    int to;
    bool has_arrow = true;
    int gate = kOutside;  ///< The box round `to` that `from` switches.
  };

  std::vector<Box> boxes;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

/// The factor graph of a model as it was stated.
Diagram DiagramOf(const detail::Snapshot& model);
/// Node i of the network is node i of the diagram. A directed network needs no factors.
Diagram DiagramOf(const Network& network);

/// HTML that holds the diagram as SVG, or else says why it cannot. `link` gives a node's target on the page, or "".
std::string Draw(const Diagram& diagram, const std::function<std::string(const Diagram::Node&)>& link);

}  // namespace modelc::report

#pragma once

// The parts of a graph that are in no plate, cut into units. reroll.hpp says what those are.

#include <set>

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// A random scalar that is drawn in no plate.
bool IsLooseDraw(Ref expr);

struct Unit {
  Ref value = nullptr;             ///< Or else
  Statement* statement = nullptr;  ///< an event's, or a definition of an element of an array.
  int stretch = -1;                ///< For an event, how many questions come before it.
  bool fixed = false;              ///< It has to stay as it is.
};

struct Units {
  explicit Units(Graph& graph);

  std::vector<Unit> all;
  std::unordered_map<Ref, std::size_t> of_value;
  std::vector<Array*> arrays;  ///< Every random one that is in use.

 private:
  using Site = std::tuple<const char*, int, int, Op>;

  void FindValues(Graph& graph, std::set<Site>& sites);
};

/// A unit with gaps for its numbers, and for the values of other units.
struct Outline {
  Outline(const Units& units, const Unit& unit);

  std::vector<std::uintptr_t> shape;
  Refs gaps;
  bool movable = true;  ///< False if it reads an array that exists only in a branch.
};

/// States a unit again in the graph's context, with these in its gaps. For a value, it returns its definition.
Statement Instantiate(Graph& graph, const Units& units, const Unit& unit, const Refs& gaps);

}  // namespace modelc::csoft

#pragma once

#include <functional>
#include <vector>

#include "modelc/csoft/host.hpp"
#include "modelc/model/snapshot.hpp"

namespace modelc::csoft {

/// A model of the Variable API, with its data beside it and not yet in it.
struct BuiltModel {
  struct Slot {
    detail::Handle data;
    std::function<void(const detail::Handle&)> fill;  ///< Good only while the graph lives. Empty for a late value.
    const Array* array = nullptr;
  };

  std::vector<detail::RangePtr> sizes;
  std::vector<Slot> slots;
  std::vector<detail::Handle> asked;
  std::vector<detail::Handle> unasked;  ///< One for each constrained part that holds nothing that is asked for.
  std::vector<detail::Snapshot> structure;

  /// Notes its structure. Call it before any data is put in.
  void Seal();
  /// Whether the two differ in nothing but their data.
  bool IsLike(const BuiltModel& other) const;
  /// Takes the sizes and the data of a model that is like it, or of itself.
  void Fill(const BuiltModel& from, Location where);
};

/// Observes a known array, whose last `packed` dimensions are those of a vector or a matrix.
void Observe(const detail::Handle& data, const Array& array, int packed);
void ObserveNumber(const detail::Handle& data, double value, Location where);

/// Where iteration starts, for each instance of the plates round an initialising statement.
BuiltModel::Slot StartsOf(Host& host, const Statement& statement, const detail::Handle& variable);

}  // namespace modelc::csoft

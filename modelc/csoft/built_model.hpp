#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "modelc/batches.hpp"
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

  /// A variable that ranks share, and the data through which it hears the other ranks.
  struct Shared {
    detail::Handle variable;
    detail::Handle prior;
  };

  std::vector<detail::RangePtr> sizes;
  std::vector<Slot> slots;
  std::vector<detail::Handle> asked;
  std::vector<detail::Handle> unasked;  ///< One for each constrained part that holds nothing that is asked for.
  std::vector<detail::Snapshot> structure;
  std::vector<Shared> shared;
  detail::RangePtr rows;  ///< The range over the rows that ranks have split, if there is one.

  /// One variable of each independent part.
  std::vector<detail::Handle> Parts() const;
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

using AnyPriors =
    std::variant<detail::Flat<Bernoulli>, detail::Flat<Discrete>, detail::Flat<Gaussian>, detail::Flat<Gamma>,
                 detail::Flat<Beta>, detail::Flat<VectorGaussian>, detail::Flat<Dirichlet>, detail::Flat<Wishart>>;

Kind FamilyOf(const AnyPriors& priors);
/// As in detail::Rows.
std::vector<std::vector<std::size_t>> LengthsOf(const Layout& layout);
/// The statement's distribution for each instance of the plates round it, if that can be data. Its arguments are known.
std::optional<AnyPriors> DistributionsOf(Host& host, const Statement& statement);

/// Where iteration starts, for each instance of the plates round an initialising statement.
BuiltModel::Slot StartsOf(Host& host, const Statement& statement, const detail::Handle& variable);

}  // namespace modelc::csoft

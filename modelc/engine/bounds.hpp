#pragma once

#include <vector>

#include "modelc/engine/bound_data.hpp"

namespace modelc::detail {

/// Interval arithmetic over all the indices at once. It settles most checks without looking at a single element.
class Bounds {
 public:
  explicit Bounds(const BoundData& data) : Bounds(data, data.graph) {}
  /// `graph` may have more ranges than that of the data.
  Bounds(const BoundData& data, const ir::FactorGraph& graph) : data_(data), graph_(graph) {}

  /// Narrows to where the regions' guards hold. Returns false if that is nowhere.
  bool Enter(const ir::Context& context);
  void Forget() { facts_.clear(); }
  Interval Of(const ir::Expr& expr);
  /// Whether every read in the expressions seen so far is certain to succeed.
  bool Safe() const { return safe_; }

 private:
  Interval Unnarrowed(const ir::Expr& expr);
  Interval OfElement(const ir::Expr& element);
  Interval OfCall(const ir::Expr& call);
  Interval OfFunction(const ir::Expr& expr);
  Interval Given(const ir::Expr& condition, const ir::Expr& expr);
  bool Assume(const ir::Expr& condition);
  bool Below(const ir::Expr& index, const ir::Expr& size);

  const BoundData& data_;
  const ir::FactorGraph& graph_;
  std::vector<std::pair<ir::Expr, Interval>> facts_;
  bool safe_ = true;
};

/// The most states of a random integer.
inline constexpr int kMostStates = 1 << 20;

/// Sets `data.states`. Each range starts at 0 or below.
void BoundStates(BoundData& data);

}  // namespace modelc::detail

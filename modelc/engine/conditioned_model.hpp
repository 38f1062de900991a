#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "modelc/engine/mixed_beliefs.hpp"
#include "modelc/engine/session.hpp"

namespace modelc::detail {

/// A model with a few of its variables observed, and a session of its own that solves the rest.
class ConditionedModel {
 public:
  /// What a quadrature steers by.
  struct Reading {
    double log_evidence = -kernel::kInfinity;
    double seconds = 0;  ///< Roughly.
    Session::Doubt doubt = Session::Doubt::kNone;
    bool eliminated = false;
  };
  struct Answer {
    Reading reading;
    Session::Habits habits;
    std::vector<double> posteriors;
    std::exception_ptr failure;  ///< Of the evidence if that is minus infinity, and otherwise of the posteriors.
  };

  /// `given` are variables of `data`, whose graph is lowered from the snapshot.
  ConditionedModel(Snapshot snapshot, const BoundData& data, std::span<const int> given, Workshop like);
  ConditionedModel(const ConditionedModel&) = delete;
  ConditionedModel& operator=(const ConditionedModel&) = delete;
  ~ConditionedModel() = default;

  /// Takes the values of all their entries. The answer depends on the arguments alone, to the last bit. With `beliefs`,
  /// it has their posteriors.
  Answer Solve(std::span<const double> values, const Session::Habits& habits, const MixedBeliefs* beliefs,
               Location where);

  Workshop workshop;
  std::unique_ptr<Session> session;

 private:
  Reading Weigh(Location where);

  std::vector<NodePtr> nodes_;  // Observed copies.
  int loose_ = ir::kNone;       // A prediction that needs elimination even on a tree.
};

}  // namespace modelc::detail

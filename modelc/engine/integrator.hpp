#pragma once

#include <optional>

#include "modelc/engine/mixed_beliefs.hpp"
#include "modelc/engine/session.hpp"
#include "modelc/runtime/quadrature/lattice.hpp"

namespace modelc::detail {

/// Sums over a model's few hyperparameters. For each of their values, a session of its own solves the rest.
class Integrator {
 public:
  static constexpr std::size_t kMostReals = 4;

  /// `draws` are their statements in the graph of `data`, which is lowered from the snapshot.
  Integrator(Snapshot snapshot, BoundData& data, std::vector<int> draws, const EngineOptions& options);

  /// Returns false if the rest is of the wrong kind, would take longer than that, or the lattice fails.
  bool Run(double most_seconds, Location where);

  const Session& Inner() const { return *inner_; }
  const InferenceReport& Totals() const { return workshop_.report; }
  const kernel::Field& BeliefsOf(int variable) const { return beliefs_->BeliefsOf(variable); }

  double log_evidence = 0;
  int points = 0;
  bool is_too_slow = false;                      ///< It has failed only for want of time.
  Session::Doubt doubt = Session::Doubt::kNone;  ///< The most at any peak.

 private:
  /// A real is mapped to the whole line.
  struct Axis {
    Data* value;
    double low;
    double high;
    double start;
  };

  Axis AxisOf(const ir::Statement& draw, Data& value);
  /// These two are for the values that the discrete ones have now. The first gives nothing if those are impossible.
  runtime::Lattice::Outcome FindPeaks(std::optional<runtime::Lattice>& lattice, double most_seconds, Location where);
  /// A `fineness` of zero stands for the rule for a Gaussian.
  runtime::Lattice::Outcome Cover(const runtime::Lattice& lattice, double fineness, double most_seconds,
                                  Location where);
  double FirstFineness() const;
  double LogDensity(std::span<const double> point, Location where);

  BoundData& data_;
  std::vector<int> draws_;
  std::vector<NodePtr> nodes_;  // Observed copies, by draw.
  Workshop workshop_;
  std::unique_ptr<Session> inner_;
  std::vector<Axis> axes_;
  double seconds_ = 0;     // Roughly, for one point.
  int loose_ = ir::kNone;  // A prediction that needs elimination even on a tree.
  std::optional<MixedBeliefs> beliefs_;
};

}  // namespace modelc::detail

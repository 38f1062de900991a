#pragma once

#include <deque>
#include <optional>

#include "modelc/engine/conditioned_model.hpp"
#include "modelc/runtime/journal.hpp"
#include "modelc/runtime/quadrature/lattice.hpp"

namespace modelc::detail {

/// Sums over a model's few hyperparameters. For each of their values, a session of its own solves the rest.
class Integrator {
 public:
  static constexpr std::size_t kMostReals = 4;

  /// `given` are those variables in the graph of `data`, which is lowered from the snapshot.
  Integrator(Snapshot snapshot, BoundData& data, std::vector<int> given, const EngineOptions& options);

  /// Returns false if the answers cannot be averaged, it would take longer than that, or the lattice fails. Its
  /// progress is kept on any `shelf`.
  bool Run(double most_seconds, runtime::Shelf* shelf, Location where);

  /// In place of the lattice, equally weighted values of all their entries. Returns false if one cannot be solved.
  bool Average(std::span<const std::vector<double>> values, Location where);

  const std::vector<int>& Given() const { return given_; }
  const Session& Inner() const { return *models_[0].session; }
  const InferenceReport& Totals() const { return models_[0].workshop.report; }
  const kernel::Field& BeliefsOf(int variable) const { return beliefs_->BeliefsOf(variable); }

  double log_evidence = 0;
  int points = 0;
  bool is_hurried = false;                       ///< It gives up on a lattice that samples would beat.
  bool is_too_slow = false;                      ///< It has failed only for want of time.
  Session::Doubt doubt = Session::Doubt::kNone;  ///< The most at any peak.

 private:
  /// A real is mapped to the whole line.
  struct Axis {
    std::size_t number;  ///< Among the draws.
    double low;
    double high;
    double start;
  };

  bool Sum(double most_seconds, Location where);
  Axis AxisOf(const ir::Statement& draw, std::size_t number);
  /// These two are for the values that the discrete ones have now. The first gives nothing if those are impossible.
  runtime::Lattice::Outcome FindPeaks(std::optional<runtime::Lattice>& lattice, double most_seconds, Location where);
  /// A `fineness` of zero stands for the rule for a Gaussian.
  runtime::Lattice::Outcome Cover(const runtime::Lattice& lattice, double fineness, double most_seconds);
  double FirstFineness() const;

  /// Sets the values of the reals. Returns the log of the slope of that map, or minus infinity if one is out of bounds.
  double Place(const runtime::Lattice::Point& point, std::vector<double>& values) const;
  double LogDensity(std::span<const runtime::Lattice::Point> coming, Location where);
  /// Fills `ahead_` with the first of the points, and with a few more for each thread.
  void SolveAhead(std::span<const runtime::Lattice::Point> coming, Location where);
  std::size_t CountThreads() const;
  /// A later process takes the same turns by these readings, and leaves the rest alone until they run out.
  std::tuple<std::vector<ConditionedModel::Reading>&, Session::Habits&, MixedBeliefs&> Progress() {
    return {readings_, habits_, *beliefs_};
  }

  Snapshot snapshot_;
  BoundData& data_;
  std::vector<int> given_;
  std::vector<double> values_;
  std::vector<double> possible_values_;
  std::deque<ConditionedModel> models_;  // One for each thread.
  std::vector<Axis> axes_;
  double seconds_ = 0;   // Roughly, for one point.
  bool covers_ = false;  // The peaks are found, so the posteriors are wanted.

  Session::Habits habits_;  // Every point starts from these.
  std::deque<std::pair<runtime::Lattice::Point, ConditionedModel::Answer>> ahead_;
  ConditionedModel::Answer latest_;
  std::vector<ConditionedModel::Reading> readings_;
  std::optional<MixedBeliefs> beliefs_;
  runtime::Journal journal_{nullptr};
  bool replays_ = false;
};

}  // namespace modelc::detail

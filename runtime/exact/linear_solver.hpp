#pragma once

#include <optional>
#include <span>
#include <vector>

#include "modelc/runtime/distributions/rng.hpp"
#include "modelc/runtime/exact/conditionals.hpp"
#include "modelc/runtime/exact/linear_forms.hpp"

namespace modelc::runtime {

/// Exact answers for a linear Gaussian model, by sparse elimination.
class LinearSolver {
 public:
  /// Neighbouring entries whose covariance will be asked for.
  struct Group {
    int first;
    int size;
  };

  /// Finds the order of elimination. `sites` are entries that get weights from outside the list.
  Solution Plan(const kernel::LinearList& list, std::span<const Group> groups, std::span<const int> sites,
                Budget budget);
  /// Needs a plan, and can be called again with other weights.
  Solution Solve();
  double Work() const { return pattern_.work; }
  /// The statements of a contradiction.
  std::vector<int> Culprits() const;

  /// Leaves out the weights of any sites.
  double LogEvidence();
  /// The log density of the model at its mean, where no row is a constraint.
  double LogPeak() { return LogEvidence() - conditionals_.log_volume; }
  double MeanOf(int entry) { return ValueOf(forms_.FormOf(entry), means_); }
  /// Writes the covariance matrix of one of the groups. The first call finds those of all of them.
  void CovarianceOf(Group group, double* covariance);
  /// The same for any entries, at the cost of one pass over the model for each.
  void CovarianceOf(std::span<const int> entries, double* covariance);

  /// A site weighs its entry without the noise that only it sees.
  std::span<Squares::Weight> SiteWeights() { return std::span(squares_.weights).last(forms_.Sites().size()); }
  /// The rows, and then the sites.
  const Squares& AllSquares() const { return squares_; }
  double NoiseOf(Index site) const { return forms_.Sites()[site].variance; }
  /// The posteriors of what the sites weigh.
  void MomentsOfSites(std::span<kernel::Moments<double>> moments);

  /// Draws all the entries, for `Drawn` to read.
  void Draw(Rng& rng);
  double Drawn(int entry) { return ValueOf(forms_.FormOf(entry), drawn_); }

  int threads = 1;  ///< For independent parts. The answers do not depend on it.

 private:
  bool ListsClique(Group group, Lists& cliques);
  void Place(const LinearForms::Row& row, double precision);
  /// From the last place to the first, each is `own(place)` plus what its conditional reads.
  template <typename Own>
  void Substitute(std::vector<double>& values, const Own& own) const;
  /// Without the form's constant.
  double SumOf(const LinearForms::Form& form, const std::vector<double>& values) const;
  double ValueOf(const LinearForms::Form& form, const std::vector<double>& values) const {
    return form.constant + SumOf(form, values);
  }
  void Invert();
  inline void Recur(int first, int end);
  double Covariance(int a, int b) const;

  LinearForms forms_;
  Lists cliques_;
  SparsePattern pattern_;
  bool affordable_ = false;
  Squares squares_;
  std::vector<std::pair<int, double>> sorted_;
  Conditionals conditionals_;
  std::vector<double> means_;
  std::vector<double> drawn_;
  std::vector<double> variances_;
  std::vector<double> covariances_;  // Those in the pattern.
  double log_weight_ = 0;
  std::optional<double> log_evidence_;
  int impossible_ = kernel::LinearList::kNone;
};

}  // namespace modelc::runtime

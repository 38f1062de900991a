#pragma once

#include "modelc/density/triangle.hpp"
#include "modelc/ground/sites.hpp"

namespace modelc::density {

/// Gaussian draws that only the means of Gaussians read, and those linearly, as correlated effects of groups, the
/// scores of a factor model and the states of a series are. The other draws may give any coefficient or variance.
/// Integrating them out leaves a formula of those others. It takes none unless that leaves few.
class LinearGaussians {
 public:
  /// `informed` says which draws the evidence depends on. If it is `eager`, it also takes draws that many rows read,
  /// and fewer than it leaves. Each pass then costs more, but has no funnel.
  LinearGaussians(ground::Sites& sites, const std::vector<bool>& informed, bool eager);
  LinearGaussians(const LinearGaussians&) = delete;
  LinearGaussians& operator=(const LinearGaussians&) = delete;
  ~LinearGaussians() = default;

  bool IsEmpty() const { return draws_.empty(); }
  /// Whether the site is such a draw, or an observation that reads one.
  bool Covers(int site) const { return !IsEmpty() && site < std::ssize(covered_) && covered_[site]; }
  /// The log density of all that it covers, once. `rewrite` is applied to each term of the other draws.
  ground::Term Integrate(const std::function<ground::Term(const ground::Term&)>& rewrite);

  /// The draw of an innovation stands for its state here. This writes a term of the model in that way.
  ground::Term Rewrite(const ground::Term& term);

  /// After `Integrate`: calls `visit(draw, pivot)` for each entry of a covered draw, in an order in which they can be
  /// drawn. The columns of a pivot stand for `DrawOf` them.
  template <typename Visit>
  void ForEachEntry(int site, const Visit& visit) const {
    const int last = first_columns_[site] + sites_.all[site].value.Size() - 1;
    for (int column = last; column >= first_columns_[site]; --column) visit(draws_[column], pivots_[column]);
  }
  const ground::Term& DrawOf(int column) const { return draws_[column]; }

 private:
  /// Returns false where some density has no value.
  bool ListRows();
  /// Returns false if no order keeps the rows short.
  bool ChooseOrder(bool eager);
  void Reverse();
  void Expand(const ground::Term& term, const ground::Term& factor, Triangle::Row& row);
  void ExpandParts(const ground::Term& term, const ground::Term& factor, Triangle::Row& row);
  /// What the model means by the draw, as the first term over the second.
  std::pair<ground::Term, ground::Term> NoiseOf(const ground::Term& draw);
  bool Reads(const ground::Term& term);

  ground::Sites& sites_;
  std::unordered_map<int, int> innovations_;  // As from FindInnovations,
  std::unordered_map<int, int> states_;       // and the other way round.
  std::optional<ground::Substitution> rewrite_;
  std::vector<bool> covered_;
  std::vector<bool> reads_;            // By term: whether it reads one of the draws.
  std::vector<ground::Term> draws_;    // By column, which is the order of elimination.
  std::vector<int> first_columns_;     // By site.
  std::vector<Triangle::Row> priors_;  // By column.
  std::vector<Triangle::Row> observations_;
  ground::Term rest_;  // What the rows leave out of the log density.
  std::vector<Triangle::Row> pivots_;
};

}  // namespace modelc::density

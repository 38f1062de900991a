#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include "modelc/ground/terms.hpp"

namespace modelc::density {

/// Sparse least squares whose entries are terms, by Gentleman's rotations, which need no roots. Along a series that is
/// the Kalman filter. Unlike the normal equations, it loses no digits where the data is far larger than its noise.
class Triangle {
 public:
  /// It stands for -weight / 2 times the square of the constant plus the multiples of some unknowns.
  struct Row {
    boost::container::small_flat_map<int, ground::Term, 2> multiples;  ///< By column.
    ground::Term constant;
    ground::Term weight;
  };

  /// Each unknown has a prior: a row in which its own multiple is never zero. These read each other in no circle. That
  /// row goes in before any other that reads the unknown, so nothing is divided by a term that may be zero.
  explicit Triangle(std::vector<Row> priors);

  /// Adds all the rows and priors. Returns false as soon as that has taken more `Work` than `most`.
  bool Add(std::vector<Row> rows, std::size_t most);
  /// In rotations of one entry.
  std::size_t Work() const { return work_; }
  /// The log of the integral over all the unknowns.
  ground::Term LogIntegral() const;
  /// Given the unknowns of later columns, each is minus its row, with the weight for its precision.
  std::vector<Row> TakePivots() { return std::move(pivots_); }

 private:
  void AddPrior(int column);
  /// It ends at the column `own`, or else leaves a residual.
  void Rotate(Row row, int own);

  std::vector<Row> pivots_;  // At first, the priors.
  std::vector<bool> is_added_;
  std::vector<ground::Term> squares_;  // By the last column that the residuals have passed.
  std::size_t work_ = 0;
  std::size_t most_ = 0;
};

}  // namespace modelc::density

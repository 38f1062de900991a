#pragma once

#include <span>
#include <vector>

#include "modelc/runtime/distributions/matrix.hpp"

namespace modelc::runtime {

/// Kalman's filter in square-root form, for a set of Gaussians that changes. Each is a row (m, r), which stands for
/// m + r z, where z are independent standard normals. Reflections of z do all the work, so no variance is ever found by
/// subtracting. A step costs the square of the most rows that have been in use at once.
class SquareRootFilter {
 public:
  /// It starts as the constant zero.
  int NewRow();
  void Release(int row);
  int RowsInUse() const { return rows_.Rows() - static_cast<int>(free_.size()); }

  void Shift(int row, double constant) { rows_(row, 0) += constant; }
  void Add(int row, double weight, int other);
  /// Adds new noise, whose covariance has that lower triangular root.
  void AddNoise(std::span<const int> rows, const Matrix& root);
  /// Conditions on the row, which must have a variance, being zero.
  void ConditionOnZero(int row);

  double Mean(int row) const { return rows_(row, 0); }
  double Covariance(int row, int other) const;

 private:
  /// Reflects the normals from `first` on, so that the row reads only the first of them.
  void Concentrate(int row, int first);

  Matrix rows_;  // Zero where it is not in use. It has room for twice as many normals as rows.
  int normals_ = 0;
  std::vector<int> free_;
  std::vector<double> scratch_;
};

}  // namespace modelc::runtime

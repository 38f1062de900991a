#include "modelc/runtime/exact/square_root_filter.hpp"

#include <Eigen/Householder>

namespace modelc::runtime {
namespace {

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<Rows> View(Matrix& matrix) { return {matrix.Data(), matrix.Rows(), matrix.Columns()}; }
Eigen::Map<const Rows> View(const Matrix& matrix) { return {matrix.Data(), matrix.Rows(), matrix.Columns()}; }

}  // namespace

int SquareRootFilter::NewRow() {
  if (free_.empty()) {
    const int count = rows_.Rows() + 1 + rows_.Rows() / 4;
    Matrix grown(count, 1 + 2 * count);
    View(grown).topLeftCorner(rows_.Rows(), rows_.Columns()) = View(rows_);
    for (int row = rows_.Rows(); row < count; ++row) free_.push_back(row);
    rows_ = std::move(grown);
    scratch_.resize(rows_.Rows() + rows_.Columns());
  }
  const int row = free_.back();
  free_.pop_back();
  return row;
}

void SquareRootFilter::Release(int row) {
  View(rows_).row(row).setZero();
  free_.push_back(row);
}

void SquareRootFilter::Add(int row, double weight, int other) {
  View(rows_).row(row) += weight * View(rows_).row(other);
}

void SquareRootFilter::AddNoise(std::span<const int> rows, const Matrix& root) {
  if (1 + normals_ + root.Rows() > rows_.Columns()) {
    // Rows never need more normals than there are of them.
    for (int row = 0; row < rows_.Rows(); ++row) Concentrate(row, row);
    normals_ = rows_.Rows();
    View(rows_).rightCols(rows_.Columns() - 1 - normals_).setZero();
  }
  for (int i = 0; i < root.Rows(); ++i) View(rows_).row(rows[i]).segment(1 + normals_, root.Rows()) = View(root).row(i);
  normals_ += root.Rows();
}

void SquareRootFilter::ConditionOnZero(int row) {
  Concentrate(row, 0);
  auto rows = View(rows_);
  const double normal = -rows(row, 0) / rows(row, 1);
  rows.col(0) += normal * rows.col(1);
  rows.col(1) = rows.col(normals_);
  rows.col(normals_--).setZero();
}

double SquareRootFilter::Covariance(int row, int other) const {
  return View(rows_).row(row).segment(1, normals_).dot(View(rows_).row(other).segment(1, normals_));
}

void SquareRootFilter::Concentrate(int row, int first) {
  const int count = normals_ - first;
  Eigen::Map<Eigen::VectorXd> essential(scratch_.data() + rows_.Rows(), count - 1);
  double tau = 0;
  double beta = 0;
  Eigen::Map<const Eigen::VectorXd>(&rows_(row, 1 + first), count).makeHouseholder(essential, tau, beta);
  View(rows_).middleCols(1 + first, count).applyHouseholderOnTheRight(essential, tau, scratch_.data());
}

}  // namespace modelc::runtime

#include "modelc/runtime/hamiltonian/metric.hpp"

#include <Eigen/Dense>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace modelc::runtime {

Metric::Metric(std::span<const double> gradient) {
  for (const double slope : gradient)
    scales_.push_back(
        1 / std::sqrt(std::isfinite(slope) ? std::clamp(std::abs(slope), 1e-30, 1e30) + (slope == 0 ? 1 : 0) : 1));
}

void Metric::Learn(std::span<const double> points, std::span<const double> gradients, bool dense) {
  const auto size = std::ssize(scales_);
  const auto count = std::ssize(points) / size;
  const auto centred = [&](std::span<const double> all) {
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Map(all.data(), size, count);
    matrix.colwise() -= Eigen::VectorXd(matrix.rowwise().mean());
    return matrix;
  };
  Eigen::MatrixXd x = centred(points);
  Eigen::MatrixXd g = centred(gradients);
  for (Eigen::Index i = 0; i < size; ++i) {
    const double spread = x.row(i).norm();
    const double scale = std::sqrt(spread / g.row(i).norm());
    if (spread > 0)
      scales_[i] = std::isfinite(scale) && scale > 0 ? scale : spread / std::sqrt(static_cast<double>(count));
    x.row(i) /= scales_[i];
    g.row(i) *= scales_[i];
  }
  lower_.clear();
  if (!dense) return;

  // The mean of A and the inverse of B is R (R' B R)^(-1/2) R', for A = R R'. With few points both shrink to the
  // diagonal.
  const double shrink =
      std::pow(static_cast<double>(size) / static_cast<double>(count), 2) * (count > 2 * size ? 1e-6 : 0.1);
  const auto scatter = [&](const Eigen::MatrixXd& rows) {
    Eigen::MatrixXd sum = rows.lazyProduct(rows.transpose());
    sum.diagonal() *= 1 + shrink;
    return sum;
  };
  const Eigen::MatrixXd root = scatter(x).llt().matrixL();
  const Eigen::MatrixXd half = scatter(g).lazyProduct(root);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(Eigen::MatrixXd(root.transpose().lazyProduct(half)));
  Eigen::MatrixXd map = root.lazyProduct(solver.eigenvectors());
  for (Eigen::Index i = 0; i < size; ++i) map.col(i) /= std::sqrt(std::sqrt(solver.eigenvalues()[i]));
  const Eigen::LLT<Eigen::MatrixXd> factor(Eigen::MatrixXd(map.lazyProduct(map.transpose())));
  const Eigen::MatrixXd upper = factor.matrixU();
  if (factor.info() == Eigen::Success && upper.allFinite()) lower_.assign(upper.data(), upper.data() + upper.size());
}

bool Metric::SetPrecision(std::span<const double> precision) {
  const auto size = std::ssize(scales_);
  const Eigen::LLT<Eigen::MatrixXd> factor(
      Eigen::MatrixXd(Eigen::MatrixXd::Map(precision.data(), size, size).reverse()));
  // With the order reversed, the transposed inverse of the factor is a lower triangle.
  const Eigen::MatrixXd upper =
      Eigen::MatrixXd(factor.matrixL().solve(Eigen::MatrixXd::Identity(size, size))).reverse();
  if (factor.info() != Eigen::Success || !upper.allFinite()) return false;
  std::ranges::fill(scales_, 1);
  lower_.assign(upper.data(), upper.data() + upper.size());
  return true;
}

void Metric::Drift(std::span<const double> momentum, double step, std::span<double> point) const {
  const std::size_t size = scales_.size();
  for (std::size_t row = 0; row < size; ++row) {
    const double moved = lower_.empty()
                             ? momentum[row]
                             : std::transform_reduce(momentum.data(), &momentum[row] + 1, &lower_[row * size], 0.0);
    point[row] += step * scales_[row] * moved;
  }
}

void Metric::Whiten(std::span<double> gap) const {
  const std::size_t size = scales_.size();
  for (std::size_t row = 0; row < size; ++row) {
    gap[row] /= scales_[row];
    if (lower_.empty()) continue;
    gap[row] =
        (gap[row] - std::transform_reduce(gap.data(), &gap[row], &lower_[row * size], 0.0)) / lower_[row * size + row];
  }
}

void Metric::Force(std::span<const double> gradient, std::span<double> force) const {
  const std::size_t size = scales_.size();
  for (std::size_t row = 0; row < size; ++row) {
    const double scaled = scales_[row] * gradient[row];
    force[row] = lower_.empty() ? scaled : 0;
    if (lower_.empty()) continue;
    for (std::size_t column = 0; column <= row; ++column) force[column] += scaled * lower_[row * size + column];
  }
}

double Metric::LogVolume() const {
  double volume = 0;
  for (std::size_t i = 0; i < scales_.size(); ++i)
    volume += std::log(scales_[i] * (lower_.empty() ? 1 : lower_[i * scales_.size() + i]));
  return volume;
}

}  // namespace modelc::runtime

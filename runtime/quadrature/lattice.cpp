#include "modelc/runtime/quadrature/lattice.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <set>

namespace modelc::runtime {

using Eigen::MatrixXd;
using Eigen::VectorXd;

double Lattice::Evaluations(std::size_t dimensions) { return 25 * std::pow(2.8, dimensions); }

// Newton's method by differences, in axes that follow the curvature found so far.
bool Lattice::FindPeak(std::span<const double> start) {
  constexpr int kMostSteps = 50;
  constexpr double kGap = 0.3;
  const auto size = std::ssize(start);
  const auto at = [&](const VectorXd& point) { return log_density_({point.data(), start.size()}); };
  VectorXd peak = Eigen::Map<const VectorXd>(start.data(), size);
  MatrixXd axes = (0.01 * (1 + 0.01 * peak.array().abs())).matrix().asDiagonal();
  height_ = at(peak);
  for (int step = 0; step < kMostSteps && size > 0; ++step) {
    VectorXd slope(size), ahead(size);
    MatrixXd bend(size, size);
    for (Eigen::Index i = 0; i < size; ++i) {
      ahead[i] = at(peak + kGap * axes.col(i)) - height_;
      const double behind = at(peak - kGap * axes.col(i)) - height_;
      slope[i] = (ahead[i] - behind) / (2 * kGap);
      bend(i, i) = -(ahead[i] + behind) / (kGap * kGap);
      for (Eigen::Index j = 0; j < i; ++j) {
        const double both = at(peak + kGap * (axes.col(i) + axes.col(j))) - height_;
        bend(i, j) = bend(j, i) = (ahead[i] + ahead[j] - both) / (kGap * kGap);
      }
    }
    if (!bend.allFinite()) return false;
    const Eigen::SelfAdjointEigenSolver<MatrixXd> shape(bend);
    const MatrixXd turn =
        shape.eigenvectors() * shape.eigenvalues().cwiseAbs().cwiseMax(0.01).cwiseSqrt().cwiseInverse().asDiagonal();
    slope = turn.transpose() * slope;
    axes *= turn;
    const bool is_round = shape.eigenvalues().minCoeff() > 0.25 && shape.eigenvalues().maxCoeff() < 4;

    // Far from the peak the curvature misleads, so the step is shortened or lengthened while that helps.
    const VectorXd move = axes * slope;
    double length = 1;
    double best = at(peak + move);
    for (; !(best > height_) && length * slope.norm() > 0.1; best = at(peak + length * move)) length /= 4;
    for (; length >= 1 && slope.norm() > 3; length *= 2) {
      const double further = at(peak + 2 * length * move);
      if (!(further > best)) break;
      best = further;
    }
    const double gain = best - height_;
    if (gain > 0) {
      peak += length * move;
      height_ = best;
    }
    if (!is_round || gain > 0.2) continue;
    peak_.assign(peak.begin(), peak.end());
    axes_.assign(axes.data(), axes.data() + axes.size());
    return true;
  }
  return size == 0;
}

bool Lattice::Cover(const std::function<void(double)>& add) const {
  const auto size = std::ssize(peak_);
  // On a Gaussian, the widest of these spacings costs half a percent of a variance.
  const double spacing = std::min(0.5 + 0.35 * static_cast<double>(size), 1.5);
  const double least = height_ - 9 - 0.5 * static_cast<double>(size);
  const MatrixXd steps = spacing * Eigen::Map<const MatrixXd>(axes_.data(), size, size);
  const double log_cell = size == 0 ? 0 : std::log(std::abs(steps.determinant()));
  struct Node {
    std::vector<int> place;
    double neighbour;  // The height of the node that it was reached from.
  };
  std::vector<Node> nodes{{std::vector<int>(size), height_}};
  std::set<std::vector<int>> seen{nodes[0].place};
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const Node node = nodes[next];
    const VectorXd point = Eigen::Map<const VectorXd>(peak_.data(), size) +
                           steps * Eigen::Map<const Eigen::VectorXi>(node.place.data(), size).cast<double>();
    const double height = log_density_({point.data(), peak_.size()});
    const bool is_edge = !(height > node.neighbour - 40) && node.neighbour > height_ - 5;
    if (is_edge || height > height_ + 3 || static_cast<double>(next) > 10 * Evaluations(size)) return false;
    if (height > least - 10) add(height + log_cell);
    for (Eigen::Index i = 0; i < 2 * size && height > least; ++i) {
      std::vector<int> place = node.place;
      place[i / 2] += i % 2 == 0 ? 1 : -1;
      if (seen.insert(place).second) nodes.push_back({std::move(place), height});
    }
  }
  return true;
}

}  // namespace modelc::runtime

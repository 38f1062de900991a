#include "modelc/runtime/quadrature/lattice.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

namespace modelc::runtime {

using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

Lattice::Point PointAt(const VectorXd& place) { return {place.begin(), place.end()}; }

}  // namespace

double Lattice::Evaluations(std::size_t dimensions) { return 25 * std::pow(2.8, dimensions); }

double Lattice::FewestEvaluations(std::size_t dimensions) {
  const auto size = static_cast<double>(dimensions);
  return 15 + 10 * size + 5 * size * size;
}

// Newton's method by differences, in axes that follow the curvature found so far.
bool Lattice::Climb(std::span<const double> start) {
  constexpr int kMostSteps = 50;
  constexpr double kGap = 0.3;
  constexpr double kLongestStep = 5;
  const auto size = std::ssize(start);
  const auto at = [&](const VectorXd& point) { return log_density_(std::array{PointAt(point)}); };
  VectorXd peak = Eigen::Map<const VectorXd>(start.data(), size);
  MatrixXd axes = (0.01 * (1 + 0.01 * peak.array().abs())).matrix().asDiagonal();
  double height = at(peak);
  if (!std::isfinite(height)) return false;
  for (int step = 0, idle = 0; size > 0; ++step) {
    if (step == kMostSteps) return false;
    std::vector<Point> stencil;
    for (Eigen::Index i = 0; i < size; ++i) {
      stencil.push_back(PointAt(peak + kGap * axes.col(i)));
      stencil.push_back(PointAt(peak - kGap * axes.col(i)));
      for (Eigen::Index j = 0; j < i; ++j) stencil.push_back(PointAt(peak + kGap * (axes.col(i) + axes.col(j))));
    }
    std::size_t taken = 0;
    const auto next_rise = [&] { return log_density_(std::span(stencil).subspan(taken++)) - height; };
    VectorXd slope(size), ahead(size);
    MatrixXd bend(size, size);
    for (Eigen::Index i = 0; i < size; ++i) {
      ahead[i] = next_rise();
      const double behind = next_rise();
      slope[i] = (ahead[i] - behind) / (2 * kGap);
      bend(i, i) = -(ahead[i] + behind) / (kGap * kGap);
      for (Eigen::Index j = 0; j < i; ++j)
        bend(i, j) = bend(j, i) = (ahead[i] + ahead[j] - next_rise()) / (kGap * kGap);
    }
    if (!bend.allFinite()) return false;
    const Eigen::SelfAdjointEigenSolver<MatrixXd> shape(bend);
    const MatrixXd turn =
        shape.eigenvectors() * shape.eigenvalues().cwiseAbs().cwiseMax(0.01).cwiseSqrt().cwiseInverse().asDiagonal();
    slope = turn.transpose() * slope;
    axes *= turn;
    const bool is_round = shape.eigenvalues().minCoeff() > 0.25 && shape.eigenvalues().maxCoeff() < 4;

    // Far from the peak the curvature misleads, so the step is shortened or lengthened while that helps.
    VectorXd move = axes * slope;
    // The rest of a model is not solved well at absurd scales, so no step along a log is long.
    const auto along_logs = [&](const VectorXd& vector) {
      double most = 0;
      for (Eigen::Index i = 0; i < size; ++i) most = std::max(most, logs_[i] ? std::abs(vector[i]) : 0);
      return most;
    };
    move /= std::max(along_logs(move) / kLongestStep, 1.0);
    for (auto axis : axes.colwise()) axis /= std::max(along_logs(axis), 1.0);
    double length = 1;
    double best = at(peak + move);
    for (; !(best > height) && length * slope.norm() > 0.1; best = at(peak + length * move)) length /= 4;
    for (; length >= 1 && slope.norm() > 3 && length * along_logs(move) < kLongestStep; length *= 2) {
      const double further = at(peak + 2 * length * move);
      if (!(further > best)) break;
      best = further;
    }
    const double gain = best - height;
    if (gain > 0) {
      peak += length * move;
      height = best;
    }
    // On a curved ridge the curvature never settles.
    idle = gain > 0.2 ? 0 : idle + 1;
    if (idle > (is_round ? 0 : 5)) break;
  }
  peaks_.push_back({{peak.begin(), peak.end()}, {axes.data(), axes.data() + axes.size()}, height});
  if (height > peaks_[0].height) std::swap(peaks_[0], peaks_.back());
  return true;
}

Lattice::Outcome Lattice::Cover(double fineness, double most_nodes, const std::function<void(double)>& add) const {
  const Peak& top = peaks_[0];
  const auto size = std::ssize(top.point);
  if (size == 0) {
    add(log_density_(std::array{top.point}));
    return Outcome::kCovered;
  }
  // On a Gaussian, the widest of these spacings costs half a percent of a variance.
  const double spacing = std::min(0.5 + 0.35 * static_cast<double>(size), 1.5) / fineness;
  const double least = top.height - 9 - 0.5 * static_cast<double>(size);
  const Eigen::Map<const VectorXd> centre(top.point.data(), size);
  const MatrixXd steps = spacing * Eigen::Map<const MatrixXd>(top.axes.data(), size, size);
  const double log_cell = std::log(std::abs(steps.determinant()));
  struct Node {
    std::vector<int> place;
    double neighbour;  // The height of the node that it was reached from.
  };
  std::vector<Node> nodes{{std::vector<int>(size), top.height}};
  std::vector<Point> points{top.point};
  std::set<std::vector<int>> seen{nodes[0].place};
  std::array<double, 2> halves{};  // The weights of the two colours of a chessboard.
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const Node node = nodes[next];
    const double height = log_density_(std::span(points).subspan(next));
    const bool is_cliff = height < node.neighbour - 25 && node.neighbour > top.height - 4;
    if ((is_cliff && std::isinf(height)) || height > top.height + 5 || static_cast<double>(next) > most_nodes)
      return Outcome::kFailed;
    if (is_cliff) return Outcome::kTooCoarse;
    double reach = 0;
    for (Eigen::Index i = 0; i < size; ++i)
      reach = std::max(reach, logs_[i] ? std::min(3 * std::abs(points[next][i] - centre[i]), 12.0) : 0);
    if (height + reach > least - 10) add(height + log_cell);
    halves.at(std::reduce(node.place.begin(), node.place.end()) & 1) += std::exp(height - top.height);
    for (Eigen::Index i = 0; i < 2 * size && height + reach > least; ++i) {
      std::vector<int> place = node.place;
      place[i / 2] += i % 2 == 0 ? 1 : -1;
      if (!seen.insert(place).second) continue;
      const VectorXd offset = steps * Eigen::Map<const Eigen::VectorXi>(place.data(), size).cast<double>();
      points.push_back(PointAt(centre + offset));
      nodes.push_back({std::move(place), height});
    }
  }
  for (const Peak& other : peaks_) {
    const VectorXd place = steps.lu()
                               .solve(Eigen::Map<const VectorXd>(other.point.data(), size) - centre)
                               .array()
                               .round()
                               .min(1e6)
                               .max(-1e6);
    if (other.height > top.height - 6 && !seen.contains({place.begin(), place.end()})) return Outcome::kFailed;
  }
  // Each colour is a coarser rule. On a Gaussian they differ by a tenth of this at most.
  return std::abs(halves[0] - halves[1]) < 0.02 * (halves[0] + halves[1]) ? Outcome::kCovered : Outcome::kTooCoarse;
}

// Its nodes are the peak, and the points at plus or minus root 3 along one axis or along two.
Lattice::Outcome Lattice::CoverGaussian(const std::function<void(double)>& add) const {
  const Peak& top = peaks_[0];
  const auto size = std::ssize(top.point);
  const auto d = static_cast<double>(size);
  const Eigen::Map<const MatrixXd> axes(top.axes.data(), size, size);
  const double log_volume = std::log(std::abs(axes.determinant())) + 0.5 * d * std::log(2 * std::numbers::pi);
  const std::array weights{1 + d * (d - 7) / 18, (4 - d) / 18, 1.0 / 36};
  std::vector<Point> points;
  std::vector<std::size_t> moves;
  for (int number = 0; number < std::pow(3, d); ++number) {
    VectorXd place(size);
    for (int i = 0, rest = number; i < size; ++i, rest /= 3) place[i] = (rest + 1) % 3 - 1;
    const auto moved = static_cast<std::size_t>(place.squaredNorm());
    if (moved >= weights.size() || weights.at(moved) == 0) continue;
    points.push_back(PointAt(Eigen::Map<const VectorXd>(top.point.data(), size) + std::sqrt(3) * axes * place));
    moves.push_back(moved);
  }
  for (std::size_t next = 0; next < points.size(); ++next) {
    const std::size_t moved = moves[next];
    const double height = log_density_(std::span(points).subspan(next)) + 1.5 * static_cast<double>(moved);
    if (!(std::abs(height - top.height) <= 0.35 * static_cast<double>(moved) + 0.01)) return Outcome::kTooCoarse;
    add(height + std::log(weights.at(moved)) + log_volume);
  }
  return Outcome::kCovered;
}

}  // namespace modelc::runtime

#include "modelc/runtime/mean_field/response.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "modelc/runtime/algebra.hpp"
#include "modelc/runtime/anderson.hpp"

namespace modelc::runtime {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using kernel::Index;
using Numbers = Eigen::Map<VectorXd>;

/// In standard deviations of a belief.
constexpr double kNudge = 1e-3;
/// Along one axis of the posterior: the share by which its curvature changes, and the deviations by which its skew
/// moves the mean. Up to these, variances were within 5% of sampled ones.
constexpr double kMostBend = 0.1;
constexpr double kMostSkew = 0.15;
/// With more bend than this, the skew is no guide to the mean either.
constexpr double kMostBendOfShift = 0.25;
/// A component with fewer rows is far from Gaussian, even where nothing else moves with it.
constexpr double kFewestRows = 30;

/// One continuous element, and axes along which its belief is standard.
struct Element {
  const BlockPlan* plan;
  const kernel::BlockView* view;
  Index position;
  Index first_axis = 0;
  VectorXd rest;    ///< Its natural parameters at the fixed point,
  VectorXd centre;  ///< and the means of its entries.
  // A column for each axis: one deviation along it in natural parameters and in means, and the function of the
  // entries that measures it.
  MatrixXd tilts;
  MatrixXd moves;
  MatrixXd gauges;

  Numbers Naturals() const {
    return {static_cast<double*>(view->beliefs.data) + position * view->beliefs.width, view->beliefs.width};
  }
  Numbers Means() const { return {view->expectations + position * view->width, view->entries}; }
  Index Axes() const { return tilts.cols(); }
  /// Of a matrix.
  int Side() const { return static_cast<int>(std::lround(std::sqrt(view->entries))); }
  bool IsProper() const {
    if (plan->rates) return IsPositiveSemidefinite(Side(), Naturals().data() + 1);
    return !plan->counts || Naturals().minCoeff() >= -1;
  }
  std::vector<kernel::Moments<double>> Moments() const {
    std::vector<kernel::Moments<double>> entries(view->entries);
    if (view->beliefs.show == nullptr) return {Expect(*reinterpret_cast<kernel::GaussianNatural*>(Naturals().data()))};
    view->beliefs.show(Naturals().data(), entries.data());
    return entries;
  }
};

/// The change of natural parameters that raises one entry as a factor exp(entry) would, but for its size. Zero if the
/// entries before it leave it no freedom.
VectorXd TiltOf(const Element& element, std::span<const kernel::Moments<double>> entries, Index entry) {
  VectorXd tilt = VectorXd::Zero(element.rest.size());
  const double deviation = std::sqrt(entries[entry].variance);
  const auto varies = [](const kernel::Moments<double>& other) { return other.variance > 0; };
  if (!(deviation > 0)) return tilt;
  if (element.plan->rates) {
    const Index mirror = entry % element.Side() * element.Side() + entry / element.Side();
    if (entry <= mirror) tilt[1 + entry] = tilt[1 + mirror] = -1 / deviation;
  } else if (!element.plan->counts) {
    tilt[entry] = 1 / deviation;
  } else if (entries.size() == 1 || std::ranges::any_of(entries.subspan(entry + 1), varies)) {
    tilt[entry] = entries[entry].mean / deviation;
  }
  return tilt;
}

/// By Gram and Schmidt's rule, with the covariances of the entries taken from how each tilt moves their means.
void FindAxes(Element& element) {
  element.rest = element.Naturals();
  element.centre = element.Means();
  const std::vector<kernel::Moments<double>> entries = element.Moments();
  const Index size = std::ssize(entries);
  const auto means_at = [&](const VectorXd& naturals) {
    element.Naturals() = naturals;
    VectorXd means(size);
    std::ranges::transform(element.Moments(), means.begin(), &kernel::Moments<double>::mean);
    return means;
  };
  // Each axis has its tilt, its move and its gauge below each other.
  std::vector<VectorXd> axes;
  for (Index entry = 0; entry < size; ++entry) {
    const VectorXd tilt = kNudge * TiltOf(element, entries, entry);
    const VectorXd move = (means_at(element.rest + tilt) - means_at(element.rest - tilt)) / 2;
    if (!(move[entry] > 0)) continue;
    const double scale = entries[entry].variance / move[entry];
    VectorXd axis(tilt.size() + 2 * size);
    axis << scale * tilt, scale * move, VectorXd::Unit(size, entry);
    const auto covariance = [&](const VectorXd& other) {
      return other.tail(size).dot(axis.segment(tilt.size(), size));
    };
    for (const VectorXd& earlier : axes) axis -= covariance(earlier) * earlier;
    if (covariance(axis) > 1e-12 * entries[entry].variance) axes.emplace_back(axis / std::sqrt(covariance(axis)));
  }
  element.Naturals() = element.rest;
  MatrixXd all(element.rest.size() + 2 * size, axes.size());
  for (Index i = 0; i < all.cols(); ++i) all.col(i) = axes[i];
  element.tilts = all.topRows(element.rest.size());
  element.moves = all.middleRows(element.rest.size(), size);
  element.gauges = all.bottomRows(size);
}

bool HasSmallComponent(const Sweeper& sweeper) {
  for (std::size_t block = 0; block < sweeper.plans.size(); ++block) {
    const kernel::BlockView& view = sweeper.views[block];
    if (!sweeper.plans[block].selects) continue;
    const auto chances = MatrixXd::Map(view.expectations, view.width, view.beliefs.count);
    if (chances.topRows(sweeper.plans[block].states).rowwise().sum().minCoeff() < kFewestRows) return true;
  }
  return false;
}

/// A place is a vector along the axes of all the elements, in the order of their updates.
class Response {
 public:
  explicit Response(Sweeper& sweeper) : sweeper_(sweeper) {
    for (const int block : sweeper.Order()) {
      for (Index i = 0; i < sweeper.views[block].beliefs.count && !sweeper.plans[block].local; ++i) {
        elements_.push_back({&sweeper.plans[block], &sweeper.views[block], i, size_});
        FindAxes(elements_.back());
        size_ += elements_.back().Axes();
      }
    }
  }

  Widening Run() {
    Widening widening{.log_evidence = sweeper_.Bound()};
    if (size_ == 0) return widening;
    Settle();
    drift_ = StepFrom(VectorXd::Zero(size_), /*frees=*/false);
    FindCoupling(Slopes(/*frees=*/false));
    const MatrixXd precision = -coupling_ * Slopes(/*frees=*/true);
    const Eigen::SelfAdjointEigenSolver<MatrixXd> shape(MatrixXd((precision + precision.transpose()) / 2));
    curvatures_ = shape.eigenvalues();
    root_ = shape.eigenvectors();
    if (!root_.allFinite()) {
      Settle();
      return widening;
    }
    bool is_cut = false;
    for (Index i = 0; i < size_; ++i) {
      // Along a flat valley, as between two components of one cluster, a deviation ends where the beliefs do.
      constexpr double kFlattest = 1e-8;
      double deviation = 1 / std::sqrt(std::max(curvatures_[i], kFlattest));
      const auto fits = [&] { return MoveTo(deviation * root_.col(i)) && MoveTo(-deviation * root_.col(i)); };
      for (; deviation > 1 && !fits(); deviation /= 2) is_cut = true;
      root_.col(i) *= deviation;
      widening.log_evidence += std::log(deviation);
    }
    const Skew skew = is_cut ? Skew{VectorXd::Zero(size_)} : MeasureSkew();
    Settle();
    widening.is_gaussian = skew.is_slight && !HasSmallComponent(sweeper_);
    Publish(root_ * skew.shift, widening);
    return widening;
  }

 private:
  struct Skew {
    VectorXd shift;  ///< Of the mean from the fixed point, in deviations of the posterior.
    bool is_slight = false;
  };

  VectorXd Place() const {
    VectorXd place(size_);
    for (const Element& each : elements_)
      place.segment(each.first_axis, each.Axes()) = each.gauges.transpose() * (each.Means() - each.centre);
    return place;
  }

  /// Returns whether every belief is proper there.
  bool MoveTo(const VectorXd& place) {
    for (const Element& each : elements_)
      each.Naturals() = each.rest + each.tilts * place.segment(each.first_axis, each.Axes());
    if (!std::ranges::all_of(elements_, &Element::IsProper)) return false;
    sweeper_.Refresh(kernel::Change::kBeliefs);
    return true;
  }

  void Settle() {
    MoveTo(VectorXd::Zero(size_));
    sweeper_.SweepOver(/*local=*/true);
  }

  /// How far a sweep goes from there. The local beliefs follow first if it `frees` them.
  VectorXd StepFrom(const VectorXd& place, bool frees) {
    if (!MoveTo(place)) return VectorXd::Constant(size_, std::nan(""));
    start_ = Place();
    if (frees) sweeper_.SweepOver(/*local=*/true);
    sweeper_.SweepOver(/*local=*/false);
    return Place() - start_;
  }

  /// Of that step.
  MatrixXd Slopes(bool frees) {
    MatrixXd slopes(size_, size_);
    for (Index i = 0; i < size_; ++i)
      slopes.col(i) = (StepFrom(kNudge * VectorXd::Unit(size_, i), frees) - drift_) / kNudge;
    return slopes;
  }

  // In a sweep each element also feels the steps of the earlier ones, so the force on all of them is `coupling_` times
  // their steps. It is the lower triangle of the precision that they have while the local beliefs are held. That is
  // symmetric, so each row of it follows from the rows above.
  void FindCoupling(const MatrixXd& slopes) {
    coupling_ = MatrixXd::Identity(size_, size_);
    for (const Element& each : elements_) {
      const Index end = each.first_axis + each.Axes();
      coupling_.block(end, each.first_axis, size_ - end, each.Axes()) =
          -(coupling_.middleRows(each.first_axis, each.Axes()) * slopes.rightCols(size_ - end)).transpose();
    }
  }

  /// What the force has beyond that of a Gaussian, where the floor of the valley passes that `distance` along one axis
  /// of the posterior. Both are in its deviations. It is no number if the floor cannot be found.
  VectorXd ExcessAt(Index axis, double distance) {
    constexpr int kMostSteps = 10;
    constexpr double kNear = 0.1;
    const VectorXd aim = distance * VectorXd::Unit(size_, axis);
    Anderson mixing;
    mixing.Reset(size_, size_, kMostSteps);
    VectorXd place = root_ * aim;
    for (int step = 0; step < kMostSteps && place.allFinite(); ++step) {
      VectorXd force = root_.transpose() * (coupling_ * (StepFrom(place, /*frees=*/true) - drift_));
      const VectorXd there = curvatures_.cwiseProduct(root_.transpose() * start_);
      VectorXd excess = force + there;
      force[axis] = distance - there[axis];  // A tilt moves means in a slight curve.
      if (force.norm() < kNear) return excess;
      Numbers(mixing.NextState().data(), size_) = place + root_ * force;
      place = VectorXd::Map(mixing.Mix({force.data(), static_cast<std::size_t>(size_)}).data(), size_);
    }
    return VectorXd::Constant(size_, std::nan(""));
  }

  Skew MeasureSkew() {
    constexpr double kHardlyWider = 0.9;
    Skew skew{VectorXd::Zero(size_), true};
    for (Index axis = 0; axis < size_ && curvatures_[axis] < kHardlyWider; ++axis) {
      // The points of Gauss and Hermite's rule.
      const VectorXd ahead = ExcessAt(axis, std::numbers::sqrt3);
      const VectorXd behind = ExcessAt(axis, -std::numbers::sqrt3);
      const double bend = std::abs((behind - ahead)[axis]) / (2 * std::numbers::sqrt3);
      if (!(bend <= kMostBendOfShift)) return {VectorXd::Zero(size_)};
      // The beliefs have felt the rest of the variance.
      const VectorXd shift = (1 - curvatures_[axis]) * (ahead + behind) / 6;
      skew.shift += shift;
      skew.is_slight &= bend <= kMostBend && std::abs(shift[axis]) <= kMostSkew;
    }
    return skew;
  }

  void Publish(const VectorXd& place, Widening& widening) const {
    for (const Element& each : elements_) {
      const MatrixXd spread = each.moves * root_.middleRows(each.first_axis, each.Axes());
      const Index size = each.centre.size();
      VectorXd summary(size + (each.plan->covariance ? size * size : 1));
      summary.head(size) = each.centre + each.moves * place.segment(each.first_axis, each.Axes());
      if (each.plan->covariance) {
        summary.tail(size * size) = (spread * spread.transpose()).reshaped();
      } else {
        const VectorXd variances = spread.rowwise().squaredNorm();
        summary[size] = variances.sum();
        const auto block = static_cast<int>(each.plan - sweeper_.plans.data());
        if (size > 1) widening.variances[block].emplace_back(variances.begin(), variances.end());
      }
      each.view->fit(each.Naturals().data(), summary.data());
      if (!each.IsProper() || !each.Naturals().allFinite()) each.Naturals() = each.rest;
    }
  }

  Sweeper& sweeper_;
  std::vector<Element> elements_;
  Index size_ = 0;
  VectorXd drift_;  // The step from the fixed point, which is only near one.
  VectorXd start_;  // Of the latest step.
  MatrixXd coupling_;
  MatrixXd root_;        // Each column is one deviation along an axis of the posterior,
  VectorXd curvatures_;  // and these are their precisions, from the least.
};

}  // namespace

Widening Widen(Sweeper& sweeper) { return Response(sweeper).Run(); }

}  // namespace modelc::runtime

#include "modelc/runtime/exact/joint_sites.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "modelc/runtime/exact/coupling.hpp"
#include "modelc/runtime/exact/skewness.hpp"

namespace modelc::runtime {
namespace {

using kernel::kInfinity;

/// A difference of precisions below this share of them is rounding.
constexpr double kRounding = 1e-12;
constexpr double kLeastStep = 0.02;

}  // namespace

JointSites::JointSites(LinearSolver& solver)
    : solver_(solver),
      weights_(solver.SiteWeights()),
      heard_(weights_.size()),
      heard_variances_(weights_.size()),
      posteriors_(weights_.size()),
      earlier_(weights_.size()),
      moves_(weights_.size()),
      cavities_(weights_.size(), {0, kInfinity}) {}

// Wide cavities make the first step wild for a log-concave factor, so sites then hold each entry near zero. Any other
// factor may be convex there, and is safer seen from afar.
bool JointSites::Start(const std::function<bool(Index)>& is_concave, std::span<const Squares::Weight> like) {
  if (like.size() == weights_.size()) {
    for (std::size_t site = 0; site < like.size(); ++site)
      weights_[site] = {weights_[site].constant, like[site].precision, like[site].pull};
    if (Solve()) return true;
  }
  return std::ranges::any_of(std::array{std::pair(1.0, 0.0), std::pair(1e-8, 1e-8), std::pair(0.0, 1.0)},
                             [&](std::pair<double, double> precisions) {
                               for (Index site = 0; site < std::ssize(weights_); ++site)
                                 weights_[site] = {weights_[site].constant,
                                                   is_concave(site) ? precisions.first : precisions.second, 0};
                               return Solve();
                             });
}

bool JointSites::Solve() {
  if (solver_.Solve() != Solution::kFound) return false;
  solver_.MomentsOfSites(posteriors_);
  for (std::size_t site = 0; site < weights_.size(); ++site) {
    const auto [mean, variance] = posteriors_[site];
    const Squares::Weight& weight = weights_[site];
    const double left = 1 - weight.precision * variance;
    if (left > 100 * kRounding) {
      cavities_[site] = {mean - (weight.pull - weight.precision * mean) * variance / left, variance / left};
    } else {
      cavities_[site] = {0, kInfinity};
    }
  }
  return true;
}

void JointSites::Hear(Index site, Moments posterior) {
  const auto [mean, variance] = CavityOf(site);
  heard_variances_[site] = posterior.variance;
  if (cavities_[site].variance == 0) {
    heard_[site] = {0, 0};
    return;
  }
  double precision = 1 / posterior.variance - 1 / variance;
  if (std::abs(precision) * variance < kRounding) precision = 0;
  const double pull = precision * posterior.mean + (posterior.mean - mean) / variance;
  const double blur = 1 / (1 + precision * solver_.NoiseOf(site));
  heard_[site] = {precision * blur, pull * blur};
}

bool JointSites::Advance() {
  if (!std::ranges::all_of(heard_, [](Site site) { return std::isfinite(site.precision + site.pull); })) return false;
  earlier_.swap(posteriors_);
  // From here on `heard_` holds the steps.
  for (std::size_t site = 0; site < weights_.size(); ++site)
    heard_[site] = {heard_[site].precision - weights_[site].precision, heard_[site].pull - weights_[site].pull};
  for (double taken = 0;; step_ /= 2) {
    if (step_ < kLeastStep / 8) return false;
    for (std::size_t site = 0; site < weights_.size(); ++site) {
      weights_[site].precision += (step_ - taken) * heard_[site].precision;
      weights_[site].pull += (step_ - taken) * heard_[site].pull;
    }
    taken = step_;
    if (Solve()) break;
  }
  // What a whole step would have moved, beside the same for the sweep before.
  double most = 0;
  double length = 0;
  double overlap = 0;
  for (std::size_t site = 0; site < weights_.size(); ++site) {
    const auto [mean, variance] = posteriors_[site];
    if (variance == 0) continue;
    const double shift = mean - earlier_[site].mean;
    const double precision = 1 / variance;
    const double growth = 1 - earlier_[site].variance * precision;
    const Moments move{shift * std::sqrt(precision) / step_, growth / step_};
    most = std::max({most, shift * shift * std::clamp(1.0, 1e-4 * precision, precision), growth * growth});
    length += move.mean * move.mean + move.variance * move.variance;
    overlap += move.mean * moves_[site].mean + move.variance * moves_[site].variance;
    moves_[site] = move;
  }
  const double change = std::sqrt(most) / step_;
  const double rate = change / std::exchange(change_, change);
  // The rest is one sweep behind, so the estimate is never far below the latest change.
  distance_ = ++sweeps_ == 1 ? kInfinity : change * std::clamp(step_ * rate / std::max(1 - rate, 0.01), 0.2, 100.0);
  if (change == 0) distance_ = 0;
  stalls_ = change < 0.9 * least_change_ ? 0 : stalls_ + 1;
  least_change_ = std::min(least_change_, change);
  // The step before was too long if this move turns back on it, and too short if it goes on.
  const double kept = overlap / std::exchange(length_, length);
  const double before = std::exchange(last_step_, step_);
  if (sweeps_ > 2) step_ = std::clamp(before / std::clamp(1 - kept, 0.5, 4.0), kLeastStep, 1.0);
  return true;
}

double JointSites::LogEvidence() const {
  double log = solver_.LogEvidence();
  for (std::size_t site = 0; site < weights_.size(); ++site) {
    const auto [mean, variance] = posteriors_[site];
    const Moments cavity = cavities_[site];
    if (cavity.variance == kInfinity) {
      log -= 0.5 * (kernel::kLogTwoPi + std::log(variance));
    } else if (variance > 0) {
      log += 0.5 * (std::pow(mean - cavity.mean, 2) / cavity.variance + std::log(cavity.variance / variance));
    }
  }
  return log;
}

double JointSites::NudgeOf(Index site) const {
  const double variance = heard_variances_[site];
  return variance > 0 && CavityOf(site).variance < kInfinity ? 1e-3 / std::sqrt(variance) : 0;
}

JointSites::Moments JointSites::NudgedCavityOf(Index site) const {
  Moments cavity = CavityOf(site);
  if (const double nudge = NudgeOf(site); nudge > 0) cavity.mean += nudge * cavity.variance;
  return cavity;
}

// In its tail, a factor's third derivative is its second over the width of its edge.
std::vector<JointSites::Curvature> JointSites::Curvatures(double bend) const {
  const Squares& squares = solver_.AllSquares();
  std::vector<Curvature> places;
  const int first_site = squares.places.Size() - static_cast<int>(weights_.size());
  for (int number = 0; number < squares.places.Size(); ++number) {
    const double precision = squares.weights[number].precision;
    const int site = number - first_site;
    const double steepness = site >= 0 ? 1 / std::sqrt(bend + solver_.NoiseOf(site) / 2) : 0;
    for (Index i = squares.places.starts[number]; i < squares.places.starts[number + 1]; ++i) {
      const auto place = static_cast<std::size_t>(squares.places.numbers[i]);
      if (place >= places.size()) places.resize(place + 1);
      const double size = std::abs(squares.coefficients[i]);
      places[place].second += precision * size * size;
      places[place].steepest = std::max(places[place].steepest, size * steepness);
      if (site < 0 || precision == 0) continue;
      ++places[place].sites;
      places[place].third += precision * size * size * size * steepness;
    }
  }
  return places;
}

JointSites::Roughness JointSites::Measure(double bend, std::span<const int> shared, bool many,
                                          std::span<const double> growths) const {
  constexpr int kManySites = 12;
  Roughness roughness;
  double entries = 0;
  // The series is for small skews.
  const auto add = [&](double pairs, double doubt) {
    roughness.shortfall += std::clamp(pairs, -0.5, 0.5) / 6;
    roughness.drift += std::max(std::abs(pairs), doubt);
    ++entries;
  };
  std::vector<double> thirds(growths.size());
  for (Index site = 0; site < std::ssize(weights_); ++site) {
    const double precision = weights_[site].precision;
    const double noise = solver_.NoiseOf(site);
    const double variance = heard_variances_[site];
    const bool is_nudged = !growths.empty() && NudgeOf(site) > 0;
    const double third = is_nudged ? growths[site] / variance / NudgeOf(site) / variance / variance : 0;
    if (is_nudged) thirds[site] = third * std::pow(1 - precision * noise, 3);
    double sharpness = precision == 0 ? 0 : cavities_[site].variance / (bend + noise);
    if (const double learnt = 1 - variance / CavityOf(site).variance; shared[site] > 0 && learnt > 1e-6) {
      // The noise is inside the cavity of each of its factors, which is near the posterior.
      sharpness = variance / bend;
      const double most_skew = learnt * std::sqrt(sharpness);
      if (many) roughness.wall = std::max(roughness.wall, most_skew);
      // Its factors are taken to have equal parts in its skew.
      add(0.5 * third * third * std::pow(variance, 3) * (1 - 1.0 / shared[site]), most_skew * most_skew / shared[site]);
    }
    roughness.sharpness = std::max(roughness.sharpness, sharpness);
  }
  for (const Curvature& place : Curvatures(bend)) {
    if (place.sites >= kManySites) roughness.wall = std::max(roughness.wall, place.third / std::pow(place.second, 1.5));
  }
  if (!growths.empty()) {
    for (const double pairs : SumPairsOfSkews(solver_.AllSquares(), thirds)) add(pairs, 0);
  }
  roughness.drift /= std::sqrt(std::max(entries, 1.0));
  return roughness;
}

// The greatest t / (t + p)^1.5 is 0.385 / root p.
double JointSites::MostWall(double bend) const {
  double most = 0;
  for (const Curvature& place : Curvatures(bend)) {
    if (place.steepest > 0) most = std::max(most, 0.385 * place.steepest / std::sqrt(place.second));
  }
  return most;
}

bool JointSites::IsLoose(double bend) {
  for (Index site = 0; site < std::ssize(weights_); ++site)
    weights_[site].precision = 1 / (4 * bend + solver_.NoiseOf(site));
  return IsWeaklyCoupled(solver_.AllSquares());
}

}  // namespace modelc::runtime

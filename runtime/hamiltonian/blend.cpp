#include "modelc/runtime/hamiltonian/blend.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "modelc/runtime/resampling.hpp"

namespace modelc::runtime {
namespace {

using Eigen::Dynamic;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::RowVectorXd;
using Lanes = Eigen::Array<double, kChains, 1>;
/// A point in each row.
using Block = Eigen::Array<double, kChains, Dynamic, Eigen::ColMajor, kChains, Blend::kMostUnknowns>;
using Rows = Eigen::Array<double, kChains, Dynamic, Eigen::RowMajor>;

/// A Student's t with a share of the mixture.
struct Part {
  Part(RowVectorXd place, MatrixXd shape, double weight)
      : centre(std::move(place)),
        scale(std::move(shape)),
        root(scale.llt().matrixU()),
        inverse(root.triangularView<Eigen::Upper>().solve(MatrixXd::Identity(root.rows(), root.rows()))),
        power(static_cast<int>(centre.size() + 7) / 2),
        degrees(static_cast<double>(2 * Index{power} - centre.size())),
        share(weight),
        height(std::tgamma(power) / std::tgamma(degrees / 2) /
               (std::sqrt(degrees * std::numbers::pi) * root.diagonal().array()).prod()) {}

  /// The density is the height times a power of this.
  Lanes Nearness(const Block& points) const {
    const Block gaps = points.rowwise() - centre.array();
    Lanes squares = Lanes::Zero();
    for (Index j = 0; j < gaps.cols(); ++j) {
      Lanes white = Lanes::Zero();
      for (Index i = 0; i <= j; ++i) white += inverse(i, j) * gaps.col(i);
      squares += white.square();
    }
    return degrees / (degrees + squares);
  }
  /// Times its share.
  Lanes Density(const Lanes& nearness) const {
    Lanes density = Lanes::Constant(share * height);
    for (int i = 0; i < power; ++i) density *= nearness;
    return density;
  }
  /// Adds Gaussian noise with that multiple of its scale.
  void Shake(Block::RowXpr point, double variance, Rng& rng) const {
    for (Index i = 0; i < root.rows(); ++i) point += std::sqrt(variance) * rng.Normal() * root.row(i).array();
  }

  RowVectorXd centre;
  MatrixXd scale;
  MatrixXd root;
  MatrixXd inverse;
  int power;
  double degrees;  ///< 6 or 7, so that the power is whole.
  double share;
  double height;
};

void Apportion(std::span<Part> parts, double total) {
  double sum = 0;
  for (const Part& part : parts) sum += part.share;
  for (Part& part : parts) part.share *= total / sum;
}

/// The log of a scale that may be zero has a long tail, in which the other unknowns lie elsewhere. So the parts live
/// where each coordinate is the inverse hyperbolic sine of the posterior's, which draws such tails in.
struct Warp {
  explicit Warp(const Blend::Seed& seed)
      : centre(RowVectorXd::Map(seed.centre.data(), std::ssize(seed.centre))),
        unit(1.3 * AxesOf(seed).rowwise().norm().transpose()) {}

  static MatrixXd AxesOf(const Blend::Seed& seed) {
    const auto size = std::ssize(seed.centre);
    const MatrixXd units = MatrixXd::Identity(size, size);
    MatrixXd axes = MatrixXd::Zero(size, size);
    for (Index i = 0; i < size; ++i)
      seed.metric.Drift({units.col(i).data(), seed.centre.size()}, 1, {&axes(0, i), seed.centre.size()});
    return axes;
  }
  Part PartOf(const Blend::Seed& seed) const {
    const RowVectorXd place = ((RowVectorXd::Map(seed.centre.data(), centre.size()).array() - centre) / unit).asinh();
    const MatrixXd axes = AxesOf(seed).array().colwise() / (unit * place.array().cosh()).transpose();
    return {place, axes * axes.transpose(), 1};
  }
  Block Inwards(std::span<const double> points) const {
    return ((Rows::Map(points.data(), kChains, centre.size()).rowwise() - centre).rowwise() / unit).asinh();
  }
  /// Returns the product of the slopes.
  Lanes Outwards(const Block& inner, std::span<double> points) const {
    const Block sines = inner.sinh();
    Rows::Map(points.data(), kChains, centre.size()) = (sines.rowwise() * unit).rowwise() + centre;
    return (1 + sines.square()).sqrt().rowwise().prod() * unit.prod();
  }

  Eigen::Array<double, 1, Dynamic> centre;
  Eigen::Array<double, 1, Dynamic> unit;
};

/// Weighted points from all the rounds.
using Pool = std::vector<std::pair<Block, Lanes>>;

// A step of expectation maximisation. What few points tell of a part is drawn towards its earlier shape.
void Refit(std::vector<Part>& parts, const Pool& pool) {
  struct Sums {
    Lanes weight = Lanes::Zero();
    Lanes squared_weight = Lanes::Zero();
    Lanes pull = Lanes::Zero();  // Far points pull less.
    Block gaps;
    Eigen::Array<double, kChains, Dynamic> products;
  };
  const Index size = parts[0].centre.size();
  std::vector<Sums> sums(parts.size(), {.gaps = Block::Zero(kChains, size),
                                        .products = decltype(Sums::products)::Zero(kChains, size * size)});
  std::vector<Lanes> nearness(parts.size());
  double mass = 0;
  for (const auto& [points, weights] : pool) {
    mass += weights.sum();
    Lanes total = Lanes::Constant(1e-300);
    for (std::size_t k = 0; k < parts.size(); ++k) total += parts[k].Density(nearness[k] = parts[k].Nearness(points));
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const Lanes own = parts[k].Density(nearness[k]) * (weights / total);
      const Lanes pull = own * nearness[k] * (2 * parts[k].power / parts[k].degrees);
      const Block gaps = points.rowwise() - parts[k].centre.array();
      sums[k].weight += own;
      sums[k].squared_weight += own.square();
      sums[k].pull += pull;
      for (Index i = 0; i < size; ++i) {
        const Lanes pulled = pull * gaps.col(i);
        sums[k].gaps.col(i) += pulled;
        for (Index j = 0; j <= i; ++j) sums[k].products.col(j * size + i) += pulled * gaps.col(j);
      }
    }
  }
  std::vector<Part> fitted;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const double share = sums[k].weight.sum();
    if (!(share > 1e-4 * mass)) continue;
    const RowVectorXd shift = sums[k].gaps.colwise().sum() / sums[k].pull.sum();
    const RowVectorXd products = sums[k].products.colwise().sum();
    const MatrixXd squares = MatrixXd(MatrixXd::Map(products.data(), size, size).selfadjointView<Eigen::Lower>()) -
                             sums[k].pull.sum() * shift.transpose() * shift;
    const double count = share * share / sums[k].squared_weight.sum();
    const double trust = count / (count + 3 * static_cast<double>(size));
    fitted.emplace_back(parts[k].centre + shift, trust / share * squares + (1 - trust) * parts[k].scale, share);
  }
  if (!fitted.empty()) parts = std::move(fitted);
  Apportion(parts, 1);
}

/// Adds a round to the pool, and parts at its heaviest points.
void Learn(std::span<const Block> drawn, std::span<const double> shares, Pool& pool, std::vector<Part>& parts) {
  constexpr std::size_t kNewParts = 3;
  constexpr std::size_t kMostParts = 40;
  constexpr int kSteps = 3;
  // A round counts by what it is worth, and no point for more than the root of their number.
  Eigen::ArrayXd weights = Eigen::ArrayXd::Map(shares.data(), std::ssize(shares)).min(1 / std::sqrt(shares.size()));
  weights *= weights.sum() / weights.square().sum();
  std::vector<Index> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](Index i) { return std::pair(shares[i], i); });
  const std::size_t first = pool.size();
  for (auto next = order.begin(); next != order.end() && (next == order.begin() || weights[*next] > 0.05);) {
    auto& [points, own] = pool.emplace_back(drawn[0], Lanes());
    for (Index lane = 0; lane < kChains; ++lane, ++next) {
      points.row(lane) = drawn[*next / kChains].row(*next % kChains);
      own[lane] = weights[*next];
    }
  }
  const Block& heaviest = pool[first].first;
  for (Index lane = 0; std::cmp_less(lane, kNewParts) && parts.size() < kMostParts; ++lane) {
    const Part nearest = std::ranges::max(parts, {}, [&](const Part& part) { return part.Nearness(heaviest)[lane]; });
    parts.emplace_back(heaviest.row(lane), nearest.scale, 0.05);
  }
  for (int step = 0; step < kSteps; ++step) Refit(parts, pool);
}

}  // namespace

class Blend::Mixture {
 public:
  /// Adds wide parts to the fitted ones, against tails that no round has seen: one for all, and one along each axis.
  Mixture(Warp outer, std::span<const Part> fitted) : warp(std::move(outer)) {
    constexpr double kGuards = 0.12;
    const Index size = warp.centre.size();
    RowVectorXd mean = RowVectorXd::Zero(size);
    MatrixXd spread = MatrixXd::Zero(size, size);
    for (const Part& part : fitted) mean += part.share * part.centre;
    for (const Part& part : fitted) {
      spread += part.share * (part.scale + (part.centre - mean).transpose() * (part.centre - mean));
      // A proposal loses little by being too thick, and much by being too thin.
      parts_.emplace_back(part.centre, 1.5 * part.scale, std::pow(part.share, 0.6));
    }
    Apportion(parts_, 1 - kGuards);
    parts_.emplace_back(mean, 3 * spread, kGuards / 2);
    for (Index axis = 0; axis < size; ++axis) {
      MatrixXd longer = spread;
      longer(axis, axis) *= 9;
      parts_.emplace_back(mean, longer, kGuards / 2 / static_cast<double>(size));
    }
  }

  Block Draw(Rng& rng) const {
    Block points(kChains, warp.centre.size());
    for (Index lane = 0; lane < kChains; ++lane) {
      const Part& part = parts_[Pick(rng.Uniform(), [&](std::size_t k) { return parts_[k].share; })];
      points.row(lane) = part.centre;
      part.Shake(points.row(lane), part.degrees / 2 / rng.Gamma(part.degrees / 2), rng);
    }
    return points;
  }

  // A t is a Gaussian of random variance. Given the point, this draws its part and that variance, and then takes a step
  // of an autoregression that leaves the Gaussian as it is.
  Block Step(Block points, Rng& rng) const {
    std::vector<Lanes> nearness(parts_.size());
    std::vector<Lanes> densities(parts_.size());
    Lanes total = Lanes::Zero();
    for (std::size_t k = 0; k < parts_.size(); ++k)
      total += densities[k] = parts_[k].Density(nearness[k] = parts_[k].Nearness(points));
    for (Index lane = 0; lane < kChains; ++lane) {
      const std::size_t k = Pick(rng.Uniform() * total[lane], [&](std::size_t i) { return densities[i][lane]; });
      const Part& part = parts_[k];
      const double variance = part.degrees / 2 / nearness[k][lane] / rng.Gamma(part.power);
      const double fresh = std::pow(rng.Uniform(), 2);
      points.row(lane) = part.centre.array() + std::sqrt(1 - fresh) * (points.row(lane) - part.centre.array());
      part.Shake(points.row(lane), fresh * variance, rng);
    }
    return points;
  }

  Logs Place(const Block& inner, std::span<double> points) const {
    Lanes total = Lanes::Zero();
    for (const Part& part : parts_) total += part.Density(part.Nearness(inner));
    Logs logs{};
    Lanes::Map(logs.data()) = (total / warp.Outwards(inner, points)).log();
    return logs;
  }

  const Warp warp;

 private:
  template <typename Share>
  std::size_t Pick(double left, const Share& share) const {
    std::size_t k = 0;
    while ((left -= share(k)) > 0 && k + 1 < parts_.size()) ++k;
    return k;
  }

  std::vector<Part> parts_;
};

Blend::Logs Blend::Draw(Rng& rng, std::span<double> points) const {
  return mixture_->Place(mixture_->Draw(rng), points);
}

Blend::Logs Blend::Step(Rng& rng, std::span<const double> from, std::span<double> points) const {
  return mixture_->Place(mixture_->Step(mixture_->warp.Inwards(from), rng), points);
}

std::optional<Blend> Blend::Fit(const LogDensity& density, std::span<const Seed> seeds, Rng& rng) {
  constexpr int kMostRounds = 16;
  constexpr double kGoodWorth = 0.45;
  constexpr double kLeastWorth = 0.05;
  const std::size_t size = seeds[0].centre.size();
  const Warp warp(seeds[0]);
  std::vector<Part> parts;
  for (const Seed& seed : seeds) parts.push_back(warp.PartOf(seed));
  Apportion(parts, 1);

  Blend blend;
  Pool pool;
  std::vector<Block> drawn(24 * (size + 2));
  std::vector<double> points(kChains * size);
  std::vector<double> shares;
  std::array<double, 3> worths{};  // The share of the draws that count, in the latest rounds.
  for (int round = 1;; ++round) {
    blend.mixture_ = std::make_shared<Mixture>(warp, parts);
    std::vector<double> log_ratios;
    for (Block& block : drawn) {
      const Logs proposed = blend.mixture_->Place(block = blend.mixture_->Draw(rng), points);
      Logs logs{};
      density(points, logs, {});
      std::ranges::transform(logs, proposed, std::back_inserter(log_ratios),
                             [](double log, double own) { return std::isfinite(log - own) ? log - own : -HUGE_VAL; });
    }
    if (!std::isfinite(Normalise(log_ratios, shares))) return std::nullopt;
    worths.at(round % worths.size()) = EffectiveNumber(shares) / static_cast<double>(shares.size());
    Learn(drawn, shares, pool, parts);
    if (std::ranges::min(worths) > kGoodWorth || round == kMostRounds) break;
  }
  blend.mixture_ = std::make_shared<Mixture>(warp, parts);
  return std::ranges::count_if(worths, [](double worth) { return worth > kLeastWorth; }) > 1 ? std::optional(blend)
                                                                                             : std::nullopt;
}

}  // namespace modelc::runtime

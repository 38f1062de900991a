#include "modelc/runtime/hamiltonian/tempering.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "modelc/runtime/log_add_exp.hpp"
#include "modelc/runtime/resampling.hpp"

namespace modelc::runtime {
namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();
constexpr double kDegrees = 5;
constexpr double kLogHeightOfT = -0.9686195890547241;

class Heater {
 public:
  Heater(const LogDensity& density, const Reference& reference, Population& population)
      : density_(density),
        reference_(reference),
        population_(population),
        points_(population.points),
        rng_(population.rng),
        size_(reference.Size()),
        members_(population.members),
        proposals_(kChains * size_),
        heat_(population.heat) {}

  void Step() {
    if (population_.IsMoving()) {
      population_.moves_left -= Move();
      --population_.sweeps_left;
      return;
    }
    if (members_.empty()) Start();
    std::vector<double> shares;
    const double step = NextStep(shares);
    population_.log_evidence += Weigh(step, shares);
    const bool has_died = population_.log_evidence == kNever;
    heat_ = step == 1 - heat_ || has_died ? 1 : heat_ + step;
    if (has_died) return;
    Resample(shares);
    // Until a member has moved several times in each direction.
    population_.moves_left =
        static_cast<double>(members_.size()) * (heat_ < 1 ? 1 : 2) * (2 + 1.5 * static_cast<double>(size_));
    population_.sweeps_left = 20 + 20 * size_;
  }

 private:
  using Member = Population::Member;

  void Start() {
    members_.resize(points_.size() / size_);
    for (std::size_t first = 0; first < members_.size(); first += kChains) {
      for (std::size_t i = 0; i < kChains; ++i) reference_.Draw(rng_, At(points_, first + i));
      std::ranges::copy(Measure(points_.subspan(first * size_, proposals_.size())), &members_[first]);
    }
  }

  std::span<double> At(std::span<double> all, std::size_t i) const { return all.subspan(i * size_, size_); }

  std::array<Member, kChains> Measure(std::span<double> points) const {
    std::array<double, kChains> logs{};
    density_(points, logs, {});
    std::array<Member, kChains> members{};
    for (std::size_t i = 0; i < kChains; ++i) {
      const double log_reference = reference_.LogDensity(At(points, i));
      members.at(i) = {log_reference, std::isfinite(logs.at(i) - log_reference) ? logs.at(i) - log_reference : kNever};
    }
    return members;
  }

  double Weigh(double step, std::vector<double>& shares) const {
    std::vector<double> logs(members_.size());
    std::ranges::transform(members_, logs.begin(), [&](const Member& member) { return step * member.log_ratio; });
    return Normalise(logs, shares);
  }

  /// The longest, within a factor, that leaves the living members worth 60% of their number.
  double NextStep(std::vector<double>& shares) const {
    const auto living = static_cast<double>(
        std::ranges::count_if(members_, [](const Member& each) { return each.log_ratio > kNever; }));
    double step = 1 - heat_;
    while (Weigh(step, shares) > kNever && EffectiveNumber(shares) < 0.6 * living && step > 1e-300) step *= 0.75;
    return step;
  }

  void Resample(const std::vector<double>& shares) {
    std::vector<std::uint32_t> ancestors = Systematic(shares, rng_);
    std::shuffle(ancestors.begin(), ancestors.end(), rng_);
    std::vector<double> points(points_.begin(), points_.end());
    const std::vector<Member> members = members_;
    for (std::size_t i = 0; i < ancestors.size(); ++i) {
      members_[i] = members[ancestors[i]];
      std::ranges::copy(At(points, ancestors[i]), At(points_, i).begin());
    }
  }

  /// Differential evolution: each steps along the difference of two from the other half, which follows any scale and,
  /// at full length, jumps between modes. Returns how many have moved.
  double Move() {
    const std::size_t half = members_.size() / 2;
    const double usual = 2.38 / std::sqrt(2 * static_cast<double>(size_));
    const std::array<double, 8> lengths{1, usual, usual, usual, usual, usual / 2, usual / 4, usual / 12};
    double moves = 0;
    for (std::size_t first = 0; first < members_.size(); first += kChains) {
      for (std::size_t i = 0; i < kChains; ++i) {
        const std::uint64_t bits = rng_();
        const auto other = [&](unsigned shift) {
          return At(points_, (first < half ? half : 0) + (((bits >> shift) & 0xFFFFFFU) * half >> 24U));
        };
        const double length = lengths.at(bits >> 61U) * (1 + 1e-5 * static_cast<double>((bits >> 48U) & 0xFFFU));
        const std::span<double> from = other(0);
        const std::span<double> to = other(24);
        for (std::size_t k = 0; k < size_; ++k)
          At(proposals_, i)[k] = At(points_, first + i)[k] + length * (to[k] - from[k]);
      }
      const std::array<Member, kChains> proposed = Measure(proposals_);
      for (std::size_t i = 0; i < kChains; ++i) {
        Member& member = members_[first + i];
        const double gain =
            proposed.at(i).log_reference - member.log_reference + heat_ * (proposed.at(i).log_ratio - member.log_ratio);
        if (!(gain >= 0 || std::log(rng_.Uniform()) < gain)) continue;
        member = proposed.at(i);
        std::ranges::copy(At(proposals_, i), At(points_, first + i).begin());
        ++moves;
      }
    }
    return moves;
  }

  const LogDensity& density_;
  const Reference& reference_;
  Population& population_;
  std::span<double> points_;
  Rng& rng_;
  std::size_t size_;
  std::vector<Member>& members_;
  std::vector<double> proposals_;
  double& heat_;
};

}  // namespace

void Reference::Cover(std::span<const double> points, std::size_t size) {
  Part part;
  for (std::size_t k = 0; k < size; ++k) {
    std::vector<double> values;
    for (std::size_t i = k; i < points.size(); i += size) {
      if (std::isfinite(points[i])) values.push_back(points[i]);
    }
    if (values.empty()) return;
    std::ranges::sort(values);
    const double low = values[values.size() / 10];
    const double high = values[values.size() - 1 - values.size() / 10];
    if (low == high) return;
    part.centres.push_back((low + high) / 2);
    part.scales.push_back((high - low) / 2);
    part.log_height += kLogHeightOfT - std::log(part.scales.back());
  }
  parts_.push_back(std::move(part));
}

void Reference::Draw(Rng& rng, std::span<double> point) const {
  const Part& part = parts_[rng() % parts_.size()];
  for (std::size_t k = 0; k < point.size(); ++k) {
    const double normal = rng.Normal();
    point[k] = part.centres[k] + part.scales[k] * normal / std::sqrt(rng.Gamma(kDegrees / 2) * 2 / kDegrees);
  }
}

double Reference::LogDensity(std::span<const double> point) const {
  double total = kNever;
  for (const Part& part : parts_) {
    double product = 1;
    for (std::size_t k = 0; k < point.size(); ++k) {
      const double z = (point[k] - part.centres[k]) / part.scales[k];
      product *= 1 + z * z / kDegrees;
    }
    const double own = part.log_height - (kDegrees + 1) / 2 * std::log(product);
    total = total == kNever ? own : LogAddExp(total, own);
  }
  return total - std::log(static_cast<double>(parts_.size()));
}

void Temper(const LogDensity& density, const Reference& reference, Population& population) {
  Heater(density, reference, population).Step();
}

}  // namespace modelc::runtime

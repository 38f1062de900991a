#include "modelc/density/group_integral.hpp"

#include <algorithm>

#include "modelc/runtime/widest.hpp"

namespace modelc::density {
namespace {

using kernel::LoadPack;
using kernel::StorePack;

constexpr std::size_t kLanes = Tape::kLanes;

/// It stays finite where the grid is far off, and is zero where the integrand has no value.
MODELC_INLINE Pack Ratio(const double* log, const double* log_at_centre) {
  const Pack gap = LoadPack<Pack>(log) - LoadPack<Pack>(log_at_centre);
  return kernel::Select<Pack>(gap > -700, kernel::ExpAnywhere(kernel::Select<Pack>(gap < 600, gap, 600)), 0);
}

}  // namespace

GroupIntegral::GroupIntegral(Summands& summands, std::vector<Coordinates::Normal> effects, std::size_t coordinates,
                             std::function<void(double)> spend)
    : summands_(summands),
      effects_(std::move(effects)),
      spend_(std::move(spend)),
      sums_(effects_.size() * kSums * kLanes),
      weights_(summands.Groups() * kLanes) {
  for (int i = 0; std::cmp_less(i, coordinates); ++i) {
    if (!std::ranges::binary_search(effects_, i, {}, &Coordinates::Normal::coordinate)) kept_.push_back(i);
  }
}

void GroupIntegral::Load(std::span<const double> points) {
  for (std::size_t i = 0; i < points.size(); ++i)
    summands_.Shared().Values()[kept_[i % kept_.size()] * kLanes + i / kept_.size()] = points[i];
}

void GroupIntegral::Visit(double place) {
  spend_(static_cast<double>(summands_.Size()) / 2 + 4 * static_cast<double>(effects_.size()));
  double* const values = summands_.Shared().Values();
  for (const Coordinates::Normal& effect : effects_)
    std::fill_n(values + effect.coordinate * kLanes, kLanes, effect.centre + effect.scale * place);
  summands_.Run(nullptr);
}

template <typename Hear>
void GroupIntegral::SumNodes(double offset, const Hear& hear) {
  const double* const own = summands_.Sums() + kLanes;
  for (int i = 0; i <= 2 * reach_; ++i) {
    const int node = i <= reach_ ? i : reach_ - i;
    const double place = (node + offset) * spacing_;
    Visit(place);
    runtime::WithWidest([&] {
      for (std::size_t effect = 0; effect < effects_.size(); ++effect) {
        if (node == 0) StorePack(SumOf(effect, kAtCentre), LoadPack<Pack>(own + effect * kLanes));
        const Pack ratio = Ratio(own + effect * kLanes, SumOf(effect, kAtCentre));
        AddTo(SumOf(effect, kTotal), ratio);
        hear(effect, node, place, ratio);
      }
    });
  }
}

void GroupIntegral::Integrate(std::span<double> logs) {
  std::ranges::fill(sums_, 0);
  SumNodes(0, [&](std::size_t effect, int node, double place, const Pack& ratio) __attribute__((always_inline)) {
    AddTo(SumOf(effect, kAlternating), node % 2 == 0 ? ratio : -ratio);
    AddTo(SumOf(effect, kFirst), place * ratio);
    AddTo(SumOf(effect, kSecond), place * place * ratio);
    if (std::abs(node) == reach_) AddTo(SumOf(effect, kEdges), ratio);
  });
  runtime::WithWidest([&] {
    Pack total = LoadPack<Pack>(summands_.Sums());
    for (std::size_t effect = 0; effect < effects_.size(); ++effect) {
      total += LoadPack<Pack>(SumOf(effect, kAtCentre)) +
               kernel::Log(spacing_ * effects_[effect].scale * LoadPack<Pack>(SumOf(effect, kTotal)));
    }
    StorePack(logs.data(), kernel::Select<Pack>(total < ground::kInfinity, total, -ground::kInfinity));
  });
}

bool GroupIntegral::Centre(std::size_t lane) {
  const auto variance_of = [&](std::size_t effect) {
    return MeanOf(effect, kSecond, lane) - std::pow(MeanOf(effect, kFirst, lane), 2);
  };
  bool is_centred = true;
  for (std::size_t effect = 0; effect < effects_.size(); ++effect)
    is_centred &=
        std::abs(MeanOf(effect, kFirst, lane)) < 0.3 && variance_of(effect) > 0.7 && variance_of(effect) < 1.4;
  if (is_centred) return false;
  for (std::size_t effect = 0; effect < effects_.size(); ++effect) {
    const double shift = MeanOf(effect, kFirst, lane);
    const bool is_beyond = std::abs(shift) > 0.7 * reach_ * spacing_;
    effects_[effect].centre += effects_[effect].scale * shift;
    effects_[effect].scale *= is_beyond ? 2 : std::sqrt(std::max(variance_of(effect), 0.04));
  }
  reach_ = kFirstReach;
  spacing_ = kFirstSpacing;
  return true;
}

bool GroupIntegral::Grow(std::size_t lane) {
  constexpr double kMostError = 0.1;  // A bound, in the log density. Most of an error is the same at every point.
  constexpr int kMostReach = 40;
  double coarseness = 0;
  double lost = 0;
  for (std::size_t effect = 0; effect < effects_.size(); ++effect) {
    // Every other node is a rule of twice the spacing, and halving that at least squares the error.
    coarseness += std::pow(MeanOf(effect, kAlternating, lane), 2);
    lost += MeanOf(effect, kEdges, lane);
  }
  if (coarseness < kMostError && lost < kMostError) return false;
  if (reach_ > kMostReach) {
    is_accurate_ &= !is_settled_;
    return false;
  }
  const int reach = reach_ + reach_ / 4;
  if (coarseness > lost) spacing_ *= static_cast<double>(reach_) / reach;
  reach_ = reach;
  return true;
}

// The gradient of the log of an integral is the mean of the integrand's.
void GroupIntegral::Differentiate(std::span<double> gradients) {
  std::fill_n(weights_.begin(), kLanes, 1.0 / (2 * reach_ + 1));
  for (int node = -reach_; node <= reach_; ++node) {
    Visit(node * spacing_);
    runtime::WithWidest([&] {
      for (std::size_t effect = 0; effect < effects_.size(); ++effect) {
        const std::size_t at = (effect + 1) * kLanes;
        StorePack(&weights_[at],
                  Ratio(summands_.Sums() + at, SumOf(effect, kAtCentre)) / LoadPack<Pack>(SumOf(effect, kTotal)));
      }
    });
    spend_(static_cast<double>(summands_.Size()));
    summands_.Run(weights_.data());
  }
  const std::size_t all = kept_.size() + effects_.size();
  std::vector<double> whole(all * kLanes);
  summands_.Shared().Unload(whole);
  for (std::size_t i = 0; i < gradients.size(); ++i)
    gradients[i] = whole[i / kept_.size() * all + kept_[i % kept_.size()]];
}

void GroupIntegral::Evaluate(std::span<const double> points, std::span<double> logs, std::span<double> gradients) {
  constexpr int kMostRounds = 16;
  Load(points);
  const auto adapt = [&] {
    const std::size_t best = std::ranges::max_element(logs) - logs.begin();
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if (logs[lane] > -ground::kInfinity && (is_settled_ ? Grow(lane) : lane == best && (Centre(lane) || Grow(lane))))
        return true;
    }
    return false;
  };
  Integrate(logs);
  for (int round = 0; round < kMostRounds && adapt(); ++round) Integrate(logs);
  if (!gradients.empty()) Differentiate(gradients);
}

void GroupIntegral::Complete(std::span<const double> points, std::span<double> whole, Rng* rng) {
  const std::size_t all = kept_.size() + effects_.size();
  for (std::size_t i = 0; i < points.size(); ++i) whole[i / kept_.size() * all + kept_[i % kept_.size()]] = points[i];
  if (rng == nullptr) return;
  // A node of a grid with a random offset is a draw from the integrand. Each takes the place of the one chosen so far
  // by its share of the weight, and what is left of the uniform number serves the next.
  constexpr Sum kUniform = kFirst;
  constexpr Sum kChosen = kSecond;
  Load(points);
  std::ranges::fill(sums_, 0);
  for (std::size_t effect = 0; effect < effects_.size(); ++effect)
    std::generate_n(SumOf(effect, kUniform), kLanes, [&] { return rng->Uniform(); });
  const double offset = rng->Uniform() - 0.5;
  SumNodes(offset,
           [&](std::size_t effect, int /*node*/, double place, const Pack& ratio) __attribute__((always_inline)) {
             const Pack share = ratio / LoadPack<Pack>(SumOf(effect, kTotal));
             const Pack uniform = LoadPack<Pack>(SumOf(effect, kUniform));
             StorePack(SumOf(effect, kChosen),
                       kernel::Select<Pack>(uniform < share, place, LoadPack<Pack>(SumOf(effect, kChosen))));
             StorePack(SumOf(effect, kUniform),
                       kernel::Select<Pack>(uniform < share, uniform / share, (uniform - share) / (1 - share)));
           });
  for (std::size_t effect = 0; effect < effects_.size(); ++effect) {
    const auto& [coordinate, centre, scale] = effects_[effect];
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      whole[lane * all + coordinate] = centre + scale * SumOf(effect, kChosen)[lane];
  }
}

}  // namespace modelc::density

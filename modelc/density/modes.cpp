#include "modelc/density/modes.hpp"

#include <algorithm>
#include <set>

namespace modelc::density {
namespace {

using runtime::kChains;
using runtime::LaplaceChains;

/// Labellings of the same components differ only by their priors, and poorer fits of much data by far more.
constexpr double kNearInLogMass = 20;
constexpr double kOutweighs = 3;

std::vector<Term> ContinuousDraws(const ground::Sites& sites, const Target& target) {
  std::vector<Term> values;
  for (int id = 0; id < std::ssize(sites.all); ++id) {
    const ground::Site& site = sites.all[id];
    if (site.kind == ground::Site::Kind::kDraw && !site.IsDiscrete() && target.coordinates.IsInformed(id))
      values.insert(values.end(), site.value.entries.begin(), site.value.entries.end());
  }
  return values;
}

enum class Likeness : std::uint8_t { kSame, kRelabelled, kOther };

/// What the draws round one mode cover of a value.
struct Span {
  double low = ground::kInfinity;
  double high = -ground::kInfinity;

  bool Covers(double value) const { return low <= value && value <= high; }
};

/// Whether the values at another mode can be paired off with the spans.
Likeness PairOff(std::vector<Span> spans, std::span<const double> values) {
  if (std::ranges::equal(spans, values, &Span::Covers)) return Likeness::kSame;
  std::multiset left(values.begin(), values.end());
  std::ranges::sort(spans, {}, &Span::high);
  for (const Span& span : spans) {
    const auto least = left.lower_bound(span.low);
    if (least == left.end() || !span.Covers(*least)) return Likeness::kOther;
    left.erase(least);
  }
  return Likeness::kRelabelled;
}

bool IsMirrored(std::span<const Span> spans, std::span<const double> values) {
  return std::ranges::equal(spans, values,
                            [](const Span& span, double value) { return span.Covers(value) || span.Covers(-value); });
}

/// The log weights of the states of some discrete draws, from all over the data.
std::vector<std::vector<Term>> WeightsOfRows(const Summation& summation) {
  constexpr std::size_t kRows = 32;
  std::vector<int> sites;
  sites.reserve(summation.conditionals.size());
  for (const auto& [site, table] : summation.conditionals) sites.push_back(site);
  std::ranges::sort(sites);
  std::vector<std::vector<Term>> rows;
  for (std::size_t i = 0; i < sites.size(); i += 1 + sites.size() / kRows)
    rows.push_back(summation.conditionals.at(sites[i]).logs);
  return rows;
}

/// Another labelling has the same draws in another order, or else, as where it takes 1 - p for p, the same weights of
/// each row's states. The loadings of a factor may have the other sign.
Likeness Compare(ground::Sites& sites, Target& target, std::span<const LaplaceChains> fits, Rng& rng) {
  constexpr int kDraws = 32;
  std::vector<Term> values = ContinuousDraws(sites, target);
  std::vector<std::size_t> ends{values.size()};
  for (const std::vector<Term>& row : WeightsOfRows(target.summation)) {
    values.insert(values.end(), row.begin(), row.end());
    ends.push_back(values.size());
  }
  Replay replay(sites, &target, values);
  LaplaceChains trial = fits[0];
  std::vector<Span> spans(values.size());
  std::vector<double> points;
  for (int draw = 0; draw < kDraws; ++draw) {
    runtime::ChainDraws draws;
    trial.Draw(1, draws);
    points.clear();
    for (const std::vector<double>& chain : draws) points.insert(points.end(), chain.begin(), chain.end());
    replay.Run(points, rng);
    for (std::size_t i = 0; i < values.size() * kChains; ++i) {
      const double value = replay.Value(i / kChains, static_cast<int>(i % kChains));
      auto& [low, high] = spans[i / kChains];
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }

  points.clear();
  for (std::size_t lane = 0; lane < kChains; ++lane)
    std::ranges::copy(fits[lane % fits.size()].Mode(), std::back_inserter(points));
  replay.Run(points, rng);
  Likeness likeness = Likeness::kSame;
  for (int lane = 0; lane < std::ssize(fits); ++lane) {
    const auto pair_off = [&](std::size_t first, std::size_t end) {
      std::vector<double> there;
      for (std::size_t i = first; i < end; ++i) there.push_back(replay.Value(i, lane));
      const std::span own(spans.data() + first, spans.data() + end);
      const Likeness paired = PairOff({own.begin(), own.end()}, there);
      return !target.gaussians.IsEmpty() && IsMirrored(own, there) ? std::min(paired, Likeness::kRelabelled) : paired;
    };
    Likeness of_rows = Likeness::kSame;
    for (std::size_t row = 1; row < ends.size(); ++row) of_rows = std::max(of_rows, pair_off(ends[row - 1], ends[row]));
    likeness = std::max(likeness, of_rows == Likeness::kRelabelled ? of_rows : pair_off(0, ends[0]));
  }
  return likeness;
}

/// Those that succeed, with the most mass first. Past the first few starts, it stops once three have come near the
/// most.
std::vector<LaplaceChains> FitEach(const runtime::LogDensity& density, std::span<const double> starts, std::size_t size,
                                   const Rng& rng, const std::function<bool()>& can_afford) {
  std::vector<LaplaceChains> fits;
  for (std::size_t start = 0; start * size < starts.size() && can_afford(); ++start) {
    if (start >= kChains && fits.size() > 2 && fits[2].LogMass() > fits[0].LogMass() - kOutweighs) break;
    if (auto fit = LaplaceChains::Fit(density, starts.subspan(start * size, size), rng))
      fits.push_back(std::move(*fit));
    std::ranges::sort(fits, std::greater(), &LaplaceChains::LogMass);
  }
  return fits;
}

double HeightAt(const runtime::LogDensity& density, std::span<const double> point) {
  std::vector<double> points;
  for (std::size_t lane = 0; lane < kChains; ++lane) points.insert(points.end(), point.begin(), point.end());
  std::array<double, kChains> logs{};
  density(points, logs, {});
  return logs[0];
}

}  // namespace

HighestMode FitHighestMode(ground::Sites& sites, Target& target, const runtime::LogDensity& density,
                           std::span<const double> starts, Rng rng, bool checked) {
  std::vector<LaplaceChains> fits = FitEach(density, starts, starts.size() / kChains, rng, [] { return true; });
  if (fits.empty()) return {};
  const double least = fits[0].LogMass() - kNearInLogMass;
  std::erase_if(fits, [&](const LaplaceChains& fit) { return fit.LogMass() < least; });
  if (checked && fits.size() < 2) return {};
  const Likeness likeness = checked ? Compare(sites, target, fits, rng) : Likeness::kSame;
  if (likeness == Likeness::kOther) return {};
  return {std::move(fits[0]), likeness == Likeness::kRelabelled};
}

GuidedMode FitGuidedMode(ground::Sites& sites, Target& target, const runtime::LogDensity& density,
                         std::span<const double> starts, Rng rng, const std::function<bool()>& can_afford) {
  const std::size_t size = target.coordinates.all.size();
  std::optional<LaplaceChains> own = LaplaceChains::Fit(density, starts.first(size), rng);
  std::vector<LaplaceChains> others = FitEach(density, starts.subspan(size), size, rng, can_afford);
  // A typical draw lies half a unit below the mode for each coordinate.
  const double far_above = HeightAt(density, starts.first(size)) + kNearInLogMass + static_cast<double>(size);
  if (!others.empty() && (!own || others[0].LogMass() > own->LogMass() + kOutweighs)) {
    if (others[0].Height() > far_above) return {std::move(others[0]), GuidedMode::Place::kFarAbove};
    if (own && Compare(sites, target, std::array{others[0], *own}, rng) == Likeness::kOther)
      return {std::move(others[0]), GuidedMode::Place::kBeside};
  }
  const bool has_climbed = own && own->Height() > far_above;
  return {std::move(own), has_climbed ? GuidedMode::Place::kFarAbove : GuidedMode::Place::kThere};
}

}  // namespace modelc::density

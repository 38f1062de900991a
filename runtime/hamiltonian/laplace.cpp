#include "modelc/runtime/hamiltonian/laplace.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "modelc/runtime/log_add_exp.hpp"

namespace modelc::runtime {
namespace {

double Square(std::span<const double> x) { return std::inner_product(x.begin(), x.end(), x.begin(), 0.0); }

}  // namespace

LaplaceChains::LaplaceChains(LogDensity density, std::span<const double> start, Rng rng)
    : density_(std::move(density)),
      mode_(start.begin(), start.end()),
      gaps_(mode_),
      metric_(start),
      rng_(rng),
      points_(start.size() * kChains),
      places_(points_),
      current_(points_) {
  for (double& gap : gaps_) gap = 1e-6 * (1 + std::abs(gap));
  log_ratios_.fill(-std::numeric_limits<double>::infinity());
  log_totals_ = log_ratios_;
}

double LaplaceChains::MeasureCurvature(std::span<const double> gradient) {
  const std::size_t size = mode_.size();
  std::vector<double> precision(size * size);
  std::vector<double> gradients(points_.size());
  std::array<double, kChains> logs{};
  for (std::size_t first = 0; first < size; first += kChains) {
    const std::size_t count = std::min<std::size_t>(kChains, size - first);
    for (std::size_t i = 0; i < points_.size(); ++i)
      points_[i] = mode_[i % size] + (i % size == first + i / size ? gaps_[i % size] : 0);
    density_(points_, logs, gradients);
    for (std::size_t i = 0; i < count * size; ++i)
      precision[first * size + i] = (gradient[i % size] - gradients[i]) / gaps_[first + i / size];
  }
  std::vector<double> diagonal(size);
  for (std::size_t i = 0; i < size; ++i) {
    diagonal[i] = precision[i * size + i];
    if (diagonal[i] > 0) gaps_[i] = std::max(1e-3 / std::sqrt(diagonal[i]), 1e-12 * std::abs(mode_[i]));
  }
  double damping = 0;
  while (damping < 1e12 && !metric_.SetPrecision(precision)) {
    damping = std::max(10 * damping, 1e-4);
    for (std::size_t i = 0; i < size; ++i)
      precision[i * size + i] = diagonal[i] + damping * (std::abs(diagonal[i]) + 1e-8);
  }
  return damping;
}

bool LaplaceChains::MeasureWidths() {
  const std::size_t size = mode_.size();
  widths_.assign(2 * size, 0.5);
  std::vector<double> axis(size);
  std::array<double, kChains> logs{};
  for (std::size_t first = 0; first < widths_.size(); first += kChains) {
    const std::size_t count = std::min<std::size_t>(kChains, widths_.size() - first);
    for (const double distance : {1.5, 4.0, 4.0}) {
      const auto reach = [&](std::size_t lane) { return distance * std::max(widths_[first + lane], 1.0); };
      for (std::size_t lane = 0; lane < kChains; ++lane) {
        std::ranges::copy(mode_, &points_[lane * size]);
        std::ranges::fill(axis, 0);
        if (lane < count) axis[(first + lane) / 2] = lane % 2 == 0 ? reach(lane) : -reach(lane);
        metric_.Drift(axis, 1, std::span(points_).subspan(lane * size, size));
      }
      density_(points_, logs, {});
      const auto falls = [&](std::size_t lane) { return !(height_ - logs.at(lane) <= reach(lane) * reach(lane)); };
      for (std::size_t lane = 0; lane < count; lane += 2) {
        if (falls(lane) && falls(lane + 1)) return false;
      }
      for (std::size_t lane = 0; lane < count; ++lane)
        widths_[first + lane] =
            std::fmax(widths_[first + lane], reach(lane) / std::sqrt(2 * std::max(height_ - logs.at(lane), 0.1)));
    }
  }
  is_skewed_ = std::ranges::max(widths_) > 1.17;
  for (double& width : widths_) width *= 1 + 0.1 / std::sqrt(static_cast<double>(size));
  return true;
}

bool LaplaceChains::Climb() {
  constexpr int kMostSteps = 60;
  constexpr std::array<double, kChains> kLengths{0, 1, 3, 0.5, 0.2, 0.05, 1e-2, 1e-4};
  const std::size_t size = mode_.size();
  std::vector<double> gradients(points_.size());
  std::vector<double> force(size);
  std::array<double, kChains> logs{};
  for (int step = 0; step < kMostSteps; ++step) {
    // Each lane tries one length of the step.
    for (std::size_t lane = 0; lane < kChains; ++lane) {
      const std::span<double> point = std::span(points_).subspan(lane * size, size);
      std::ranges::copy(mode_, point.begin());
      metric_.Drift(force, kLengths.at(lane), point);
    }
    density_(points_, logs, gradients);
    std::ranges::replace_if(logs, [](double log) { return std::isnan(log); }, -kernel::kInfinity);
    const std::size_t best = std::ranges::max_element(logs) - logs.begin();
    if (best == 0 && step > 0) break;
    std::copy_n(&points_[best * size], size, mode_.begin());
    height_ = logs.at(best);
    const std::span<const double> gradient = std::span(gradients).subspan(best * size, size);
    const double damping = MeasureCurvature(gradient);
    metric_.Force(gradient, force);
    if (damping == 0 && Square(force) < 0.01) return true;
  }
  return false;
}

std::optional<LaplaceChains> LaplaceChains::Fit(LogDensity density, std::span<const double> start, Rng rng) {
  LaplaceChains chains(std::move(density), start, rng);
  return chains.Climb() && chains.MeasureWidths() ? std::optional(std::move(chains)) : std::nullopt;
}

std::optional<LaplaceChains> LaplaceChains::FitBlend(const LogDensity& density, std::span<const double> starts,
                                                     Rng rng) {
  constexpr double kFarBelow = 10;
  const std::size_t size = starts.size() / kChains;
  std::vector<LaplaceChains> modes;
  for (std::size_t first = 0; first < starts.size(); first += size) {
    if (LaplaceChains chains(density, starts.subspan(first, size), rng); chains.Climb())
      modes.push_back(std::move(chains));
  }
  if (modes.empty()) return std::nullopt;
  std::ranges::sort(modes, std::greater(), &LaplaceChains::LogMass);
  std::vector<Blend::Seed> seeds;
  for (const LaplaceChains& mode : modes) {
    const auto is_near = [&](const Blend::Seed& seed) {
      std::vector<double> gap(size);
      std::ranges::transform(mode.mode_, seed.centre, gap.begin(), std::minus());
      seed.metric.Whiten(gap);
      return Square(gap) < 1;
    };
    if (mode.LogMass() > modes[0].LogMass() - kFarBelow && std::ranges::none_of(seeds, is_near))
      seeds.push_back({mode.mode_, mode.metric_});
  }
  modes[0].blend_ = Blend::Fit(density, seeds, modes[0].rng_);
  if (!modes[0].blend_) return std::nullopt;
  // A chain takes its first proposal, however far out that is.
  constexpr int kDropped = 32;
  ChainDraws dropped;
  modes[0].Draw(kDropped, dropped);
  return std::move(modes[0]);
}

std::array<double, kChains> LaplaceChains::Propose() {
  if (blend_) return blend_->Draw(rng_, points_);
  const std::size_t size = mode_.size();
  std::array<double, kChains> logs{};
  for (std::size_t lane = 0; lane < kChains; ++lane) {
    const std::span<double> place = std::span(places_).subspan(lane * size, size);
    for (double& normal : place) normal = rng_.Normal();
    logs.at(lane) = -Square(place) / 2;
    for (std::size_t i = 0; i < size; ++i) {
      const double ahead = widths_[2 * i], behind = widths_[2 * i + 1];
      place[i] = std::abs(place[i]) * (rng_.Uniform() * (ahead + behind) < ahead ? ahead : -behind);
    }
    std::ranges::copy(mode_, &points_[lane * size]);
    metric_.Drift(place, 1, std::span(points_).subspan(lane * size, size));
  }
  return logs;
}

void LaplaceChains::Weigh(std::span<double> logs) {
  for (std::size_t lane = 0; lane < kChains; ++lane) {
    if (!surrogate_ || Square(PlaceOf(lane)) > reach_) return density_(points_, logs, {});
    logs[lane] = base_ + surrogate_->At(PlaceOf(lane));
  }
}

std::pair<double, double> LaplaceChains::MeasureMisfit(const Surrogate& surrogate) {
  constexpr int kPasses = 12;
  std::array<double, kChains> logs{};
  double sum = 0;
  double squares = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    Propose();
    density_(points_, logs, {});
    for (std::size_t lane = 0; lane < kChains; ++lane) {
      const double misfit = logs.at(lane) - height_ - surrogate.At(PlaceOf(lane));
      sum += misfit / (kPasses * kChains);
      squares += misfit * misfit / (kPasses * kChains);
    }
  }
  return {height_ + sum, std::sqrt(std::abs(squares - sum * sum))};
}

// What a fit leaves over is nearly uncorrelated with the polynomials of low degree, so it moves their means far less.
double LaplaceChains::FitSurrogate(double pass) {
  constexpr double kMostMisfit = 0.03;
  constexpr int kMostDegree = 6;
  // Without it the draws take about 400 passes.
  constexpr double kMostPasses = 150;
  const std::size_t size = mode_.size();
  std::vector<double> places;
  std::vector<double> forces;
  std::vector<double> gradients(points_.size());
  std::array<double, kChains> logs{};
  double misfit = 0;
  for (int degree = 2; degree <= kMostDegree && misfit < 1 && !blend_; ++degree) {
    const double terms = Surrogate::CountTerms(size, degree);
    const double count = 3 * terms + 32;
    const double work = terms * (4 + static_cast<double>(size) / 2);
    if (count / kChains + count * terms * terms / 8 / pass > kMostPasses || 8 * work > pass) break;
    while (static_cast<double>(places.size()) < count * static_cast<double>(size)) {
      Propose();
      density_(points_, logs, gradients);
      places.insert(places.end(), places_.begin(), places_.end());
      forces.resize(places.size());
      for (std::size_t lane = 0; lane < kChains; ++lane) {
        if (!std::isfinite(logs.at(lane))) return 0;
        reach_ = std::max(reach_, 1.5 * Square(PlaceOf(lane)));
        metric_.Force(std::span(gradients).subspan(lane * size, size),
                      std::span(forces).last(points_.size()).subspan(lane * size, size));
      }
    }
    std::optional<Surrogate> fit = Surrogate::Fit(size, degree, places, forces);
    if (!fit) break;
    std::tie(base_, misfit) = MeasureMisfit(*fit);
    if (!(misfit <= kMostMisfit)) continue;
    surrogate_ = std::move(fit);
    return work;
  }
  return 0;
}

int LaplaceChains::Decide(std::array<double, kChains> proposed, bool are_fresh) {
  const std::size_t size = mode_.size();
  std::array<double, kChains> logs{};
  Weigh(logs);
  int taken = 0;
  for (std::size_t lane = 0; lane < kChains; ++lane) {
    const double log_ratio = logs.at(lane) - proposed.at(lane);
    if (are_fresh && std::isfinite(log_ratio)) log_totals_.at(lane) = LogAddExp(log_totals_.at(lane), log_ratio);
    if (std::log(rng_.Uniform()) < log_ratio - log_ratios_.at(lane) && std::isfinite(log_ratio)) {
      log_ratios_.at(lane) = log_ratio;
      std::copy_n(&points_[lane * size], size, &current_[lane * size]);
      ++taken;
    }
  }
  return taken;
}

double LaplaceChains::Draw(int count, std::span<std::vector<double>> draws) {
  const std::size_t size = mode_.size();
  double taken = 0;
  for (int draw = 0; draw < count; ++draw) {
    taken += Decide(Propose(), /*are_fresh=*/true);
    if (blend_) Decide(blend_->Step(rng_, current_, points_), /*are_fresh=*/false);
    for (std::size_t lane = 0; lane < kChains; ++lane)
      draws[lane].insert(draws[lane].end(), &current_[lane * size], &current_[lane * size] + size);
  }
  proposals_ += count;
  return taken / (count * kChains);
}

std::vector<double> LaplaceChains::LogEvidences() const {
  double log_volume = blend_ ? 0 : metric_.LogVolume();
  for (std::size_t i = 0; i < widths_.size(); i += 2)
    log_volume += 0.5 * kernel::kLogTwoPi + std::log((widths_[i] + widths_[i + 1]) / 2);
  std::vector<double> logs(log_totals_.begin(), log_totals_.end());
  for (double& log : logs) log += log_volume - std::log(proposals_);
  return logs;
}

}  // namespace modelc::runtime

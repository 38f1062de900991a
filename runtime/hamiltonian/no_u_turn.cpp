#include "modelc/runtime/hamiltonian/no_u_turn.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "modelc/runtime/hamiltonian/metric.hpp"
#include "modelc/runtime/journal.hpp"
#include "modelc/runtime/parallel.hpp"

namespace modelc::runtime {
namespace {

using Numbers = std::vector<double>;

constexpr int kDeepest = 10;
/// The numbers in the points of all chains, from which their steps are worth a thread.
constexpr std::size_t kLeastForThreads = 16'000;

double Dot(const Numbers& a, const Numbers& b) { return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0); }

struct Point {
  Numbers position;
  Numbers gradient;
  double log_density = 0;

  auto Tie() { return std::tie(position, gradient, log_density); }
};

/// A stretch of a trajectory. Its momenta are those of its first and its last step, and their sum over all.
struct Stretch {
  Point drawn;
  Numbers first;
  Numbers last;
  Numbers sum;
  double weight = 0;  ///< As a multiple of the start's.
  int depth = 0;

  auto Tie() { return std::tie(drawn, first, last, sum, weight, depth); }

  /// Appends the next one, but for its draw. Returns false if they turn back, as a whole or across their seam.
  bool Join(Stretch& next) {
    std::array<double, 6> along{};
    for (std::size_t i = 0; i < sum.size(); ++i) {
      const double early = sum[i] + next.first[i];
      const double late = last[i] + next.sum[i];
      sum[i] += next.sum[i];
      along[0] += sum[i] * first[i];
      along[1] += sum[i] * next.last[i];
      along[2] += early * first[i];
      along[3] += early * next.first[i];
      along[4] += late * last[i];
      along[5] += late * next.last[i];
    }
    std::swap(last, next.last);
    weight += next.weight;
    ++depth;
    return std::ranges::all_of(along, [](double each) { return each > 0; });
  }
};

/// Nesterov's dual averaging of the log step.
struct StepTuner {
  double centre = 0;
  double shortfall = 0;
  double average = 0;
  double count = 0;

  double Next(double missed) {
    shortfall += (missed - shortfall) / (++count + 10);
    const double log_step = centre - std::sqrt(count) * shortfall / 0.05;
    average += (log_step - average) * std::pow(count, -0.75);
    return std::exp(log_step);
  }
};

}  // namespace

/// It stops at each step for the density there.
class NoUTurn::Chain {
 public:
  Chain(Point start, Rng own) : current(std::move(start)), metric(current.gradient), rng(own) {}

  void Begin(int deepest) {
    End& end = ends_[0];
    end.position = current.position;
    end.momentum.resize(end.position.size());
    end.force.resize(end.position.size());
    for (double& each : end.momentum) each = rng.Normal();
    metric.Force(current.gradient, end.force);
    ends_[1] = end;
    whole_.first = whole_.last = whole_.sum = end.momentum;
    whole_.weight = 1;
    whole_.depth = 0;
    energy_ = 0.5 * Dot(end.momentum, end.momentum) - current.log_density;
    deepest_ = deepest;
    accepted = steps = 0;
    diverged = false;
    Double();
  }

  const Numbers& Wanted() const { return ends_.at(side_).position; }

  /// Returns whether the transition is over.
  bool Take(double log_density, std::span<const double> gradient) {
    constexpr double kDivergence = 1000;
    End& end = ends_.at(side_);
    metric.Force(gradient, end.force);
    Kick();
    const double gain = energy_ + log_density - 0.5 * Dot(end.momentum, end.momentum);
    ++steps;
    // An infinite loss is a wall, which is no fault of the step.
    diverged = gain < -kDivergence && std::isfinite(gain);
    if (!(std::abs(gain) <= kDivergence)) {
      if (gain > 0 && std::isfinite(gain)) current = {end.position, {gradient.begin(), gradient.end()}, log_density};
      return true;
    }
    Stretch& leaf = open_.at(height_++);
    leaf.drawn.position = end.position;
    leaf.drawn.gradient.assign(gradient.begin(), gradient.end());
    leaf.drawn.log_density = log_density;
    leaf.first = leaf.last = leaf.sum = end.momentum;
    leaf.weight = std::exp(std::min(gain, 600.0));
    leaf.depth = 0;
    accepted += std::min(leaf.weight, 1.0);
    for (; height_ > 1 && open_.at(height_ - 2).depth == open_.at(height_ - 1).depth; --height_) {
      Stretch& earlier = open_.at(height_ - 2);
      Stretch& later = open_.at(height_ - 1);
      if (!earlier.Join(later)) return true;
      if (rng.Uniform() * earlier.weight < later.weight) std::swap(earlier.drawn, later.drawn);
    }
    if (open_[0].depth < whole_.depth) return Leap();
    if (rng.Uniform() * whole_.weight < open_[0].weight) std::swap(current, open_[0].drawn);
    return !whole_.Join(open_[0]) || whole_.depth == deepest_ || Double();
  }

  /// Comes before a stretch of transitions.
  void Prepare(Aim aim) {
    tuner_ = {std::log(2 * step)};
    positions.clear();
    gradients_.clear();
    if (aim != Aim::kDraws) height = 0;
  }

  /// Comes after each of its `transitions`.
  void Gather(Aim aim, double acceptance, int transitions) {
    if (aim != Aim::kStep) positions.insert(positions.end(), current.position.begin(), current.position.end());
    if (aim > Aim::kStep) gradients_.insert(gradients_.end(), current.gradient.begin(), current.gradient.end());
    if (aim == Aim::kDraws) return;
    step = tuner_.Next(acceptance - accepted / steps);
    height += current.log_density / transitions;
  }

  /// Comes after the last, and lets go of what only the stretch needed.
  void Conclude(Aim aim) {
    ends_ = {};
    whole_ = {};
    open_ = {};
    if (aim == Aim::kDraws) return;
    const double volume = metric.LogVolume();
    if (aim > Aim::kStep)
      metric.Learn(std::exchange(positions, {}), std::exchange(gradients_, {}), aim == Aim::kCorrelations);
    step = metric.LogVolume() != volume ? 0.7 * std::pow(static_cast<double>(current.position.size()), -0.25)
                                        : std::exp(tuner_.average);
  }

  auto Tie() {
    return std::tie(current, metric, rng, step, accepted, steps, diverged, height, positions, gradients_, tuner_, ends_,
                    side_, whole_, open_, height_, deepest_, energy_);
  }

  Point current;
  Metric metric;
  Rng rng;
  double step = 0.25;
  double accepted = 0;  ///< The sum of the transition's chances of acceptance,
  double steps = 0;     ///< over these.
  bool diverged = false;
  double height = 0;  ///< The mean log density of the latest tuning.
  Numbers positions;  ///< After each transition of the stretch, if it needs them.

 private:
  struct End {
    Numbers position;
    Numbers momentum;
    Numbers force;

    auto Tie() { return std::tie(position, momentum, force); }
  };

  double SignedStep() const { return side_ == 0 ? step : -step; }
  void Kick() {
    End& end = ends_.at(side_);
    const double half = SignedStep() / 2;
    for (std::size_t i = 0; i < end.force.size(); ++i) end.momentum[i] += half * end.force[i];
  }
  bool Leap() {
    Kick();
    metric.Drift(ends_.at(side_).momentum, SignedStep(), ends_.at(side_).position);
    return false;
  }
  bool Double() {
    const std::size_t side = rng() & 1U;
    if (std::exchange(side_, side) != side) std::swap(whole_.first, whole_.last);
    height_ = 0;
    return Leap();
  }

  Numbers gradients_;
  StepTuner tuner_;
  std::array<End, 2> ends_;
  std::size_t side_ = 0;
  Stretch whole_;                           // Its last step is on that side.
  std::array<Stretch, kDeepest + 1> open_;  // Of the half that is growing, each less deep than the one before.
  std::size_t height_ = 0;
  int deepest_ = 0;
  double energy_ = 0;
};

NoUTurn::NoUTurn(LogDensity density, std::span<const double> starts, bool dense, std::uint64_t seed, int threads,
                 Journal& journal, double& work)
    : density_(std::move(density)),
      dense_(dense),
      threads_(starts.size() < kLeastForThreads ? 1 : threads),
      journal_(&journal),
      work_(&work) {
  const std::size_t size = starts.size() / kChains;
  std::array<double, kChains> logs{};
  Numbers gradients(starts.size());
  density_(starts, logs, gradients);
  for (std::size_t i = 0; i < kChains; ++i) {
    const auto own = [&](std::span<const double> all) { return Numbers(&all[i * size], &all[i * size] + size); };
    chains_.emplace_back(Point{own(starts), own(gradients), logs.at(i)}, Rng(seed, i + 1));
  }
}

NoUTurn::NoUTurn(NoUTurn&& other) noexcept = default;
NoUTurn& NoUTurn::operator=(NoUTurn&& other) noexcept = default;
NoUTurn::~NoUTurn() = default;

void NoUTurn::Run(int transitions, int deepest, Aim aim) {
  const std::size_t size = chains_[0].current.position.size();
  Numbers points(size * kChains);
  Numbers gradients(points.size());
  std::array<double, kChains> logs{};
  std::array<int, kChains> left{};
  left.fill(transitions);
  std::array<double, kChains> steps{};
  std::array<double, kChains> divergences{};
  for (std::size_t i = 0; i < kChains; ++i) {
    chains_[i].Prepare(aim);
    chains_[i].Begin(deepest);
    std::ranges::copy(chains_[i].Wanted(), &points[i * size]);
  }
  const auto step = [&](std::size_t i) {
    Chain& chain = chains_[i];
    if (left.at(i) == 0) return;
    if (chain.Take(logs.at(i), std::span(gradients).subspan(i * size, size))) {
      steps.at(i) += chain.steps;
      divergences.at(i) += chain.diverged ? 1 : 0;
      chain.Gather(aim, acceptance_, transitions);
      if (--left.at(i) == 0) return chain.Conclude(aim);
      chain.Begin(deepest);
    }
    std::ranges::copy(chain.Wanted(), &points[i * size]);
  };
  const auto state = std::tie(aim, acceptance_, chains_, points, left, steps, divergences, *work_);
  for (journal_->Resume(state); std::ranges::max(left) > 0; journal_->KeepIfDue(state)) {
    density_(points, logs, gradients);
    if (threads_ != 1) RunTasks(threads_, kChains, step);
    for (std::size_t i = 0; i < kChains && threads_ == 1; ++i) step(i);
  }
  journal_->Note(state);
  steps_per_draw_ = std::reduce(steps.begin(), steps.end()) / (transitions * kChains);
  divergent_share_ = std::reduce(divergences.begin(), divergences.end()) / (transitions * kChains);
}

// A mode's mass is about its height times its volume.
void NoUTurn::RescueStragglers() {
  const auto mass = [](const Chain& chain) { return chain.height + chain.metric.LogVolume(); };
  const Chain best = *std::ranges::max_element(chains_, {}, mass);
  const double least = mass(best) - 12 - 4 * std::sqrt(static_cast<double>(best.current.position.size()));
  for (Chain& chain : chains_) {
    if (mass(chain) >= least) continue;
    const Rng own = chain.rng;
    chain = best;
    chain.rng = own;
  }
}

std::span<const double> NoUTurn::PositionOf(std::size_t chain) const { return chains_[chain].current.position; }

void NoUTurn::Approach() {
  const auto size = static_cast<int>(PositionOf(0).size());
  for (const int transitions : {10, 10, 10, 10, 15, 20})
    Run(transitions, 6, dense_ && transitions > 2 * size ? Aim::kCorrelations : Aim::kScales);
  RescueStragglers();
}

void NoUTurn::WarmUp() {
  const auto size = static_cast<int>(PositionOf(0).size());
  const Aim aim = dense_ ? Aim::kCorrelations : Aim::kScales;
  Run(dense_ ? std::max(40, 3 * size) : 50, 8, aim);
  RescueStragglers();
  Run(dense_ ? std::max(90, 4 * size) : 90, kDeepest, aim);
  Run(60, kDeepest, Aim::kStep);
}

void NoUTurn::TakeCare() {
  acceptance_ = 1 - (1 - acceptance_) / 5;
  Run(200, kDeepest, Aim::kStep);
}

ChainDraws NoUTurn::Draw(int count) {
  Run(count, kDeepest, Aim::kDraws);
  ChainDraws draws;
  for (std::size_t i = 0; i < kChains; ++i) draws.at(i).swap(chains_[i].positions);
  return draws;
}

}  // namespace modelc::runtime

#include "modelc/sampling/chain.hpp"

#include <cmath>
#include <numeric>

#include "modelc/runtime/distributions/internal/linear_algebra.hpp"

namespace modelc::sampling {
namespace {

constexpr double kNever = -dist::kInfinity;

/// The steps of a run, from the latest back.
struct Lineage {
  Lineage(std::shared_ptr<Lineage> before, std::uint64_t own, std::vector<Reply> given)
      : earlier(std::move(before)), stream(own), replies(std::move(given)) {}
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;
  ~Lineage() {
    while (earlier.use_count() == 1) earlier = std::shared_ptr(std::move(earlier->earlier));  // Without recursion.
  }

  std::shared_ptr<Lineage> earlier;
  std::uint64_t stream;
  std::vector<Reply> replies;
};

double LogPrior(std::span<const double> parameters) {
  return -0.5 * std::inner_product(parameters.begin(), parameters.end(), parameters.begin(), 0.0);
}

}  // namespace

Chain::Chain(Machine& machine, Algorithm method, Rng rng)
    : machine_(machine), gibbs_(method == Algorithm::kParticleGibbs), rng_(rng) {
  constexpr int kStarts = 50;
  constexpr int kMostStarts = 2000;
  Filter({}, particles_, nullptr);
  const int count = std::min(machine.most_leading, kMostParameters);
  shape_ = Matrix::Identity(count, 0.1);
  double best = kNever;
  for (int start = 0; start < kStarts || best == kNever; ++start) {
    if (start == kMostStarts)
      throw ContradictionError(machine.last_refusal, "no run from which to start meets this constraint",
                               "check it against the data");
    std::vector<double> parameters(count);
    std::ranges::generate(parameters, [&] { return rng_.Normal(); });
    Path path = Filter(parameters, particles_, nullptr);
    if (!(path.log_evidence + LogPrior(parameters) > best)) continue;
    best = path.log_evidence + LogPrior(parameters);
    parameters_ = std::move(parameters);
    path_ = std::move(path);
  }
  for (int steps = 50; steps <= 100 + 100 * count; steps *= 2) {
    if (!gibbs_) ChooseParticles();
    Tune(steps);
  }
}

Chain::Path Chain::Filter(std::span<const double> parameters, std::size_t particles, const Path* reference) {
  const csoft::Scoped fixed(machine_.parameters, parameters);
  std::vector<Particle> all(particles, machine_.Start());
  std::vector<std::shared_ptr<Lineage>> lineages(particles);
  std::vector<double> log_weights(particles);
  std::vector<double> shares;
  Path path{0, {}, {}};
  for (std::size_t step = 0;; ++step) {
    for (std::size_t i = 0; i < particles; ++i) {
      log_weights[i] = 0;
      if (all[i].IsDone()) continue;
      // With other parameters the reference may take more steps than it did. Fresh numbers are then their prior.
      const bool follows = reference != nullptr && i == 0 && step < reference->streams.size();
      const std::uint64_t stream = follows ? reference->streams[step] : rng_();
      Rng own(seed_, stream);
      log_weights[i] = machine_.Advance(all[i], own).Shared();
      if (!machine_.replies.empty() && !all[i].IsDone()) {
        throw UnsupportedError(machine_.PlaceOf(*machine_.Code().questions[machine_.replies[0].question]),
                               "a Markov chain is given all the data, but this infer must not see what follows it",
                               "move it to the end of the model, or use a particle filter");
      }
      lineages[i] = std::make_shared<Lineage>(std::move(lineages[i]), stream, std::exchange(machine_.replies, {}));
    }
    path.log_evidence += Normalise(log_weights, shares);
    if (path.log_evidence == kNever) return path;
    if (std::ranges::all_of(all, &Particle::IsDone)) break;
    const Lottery lottery(shares);
    std::vector<std::uint32_t> ancestors(particles);  // The reference stays the first.
    for (std::uint32_t& ancestor : std::span(ancestors).subspan(reference != nullptr ? 1 : 0))
      ancestor = lottery.Draw(rng_);
    CopyAncestors(all, ancestors);
    const std::vector<std::shared_ptr<Lineage>> before = lineages;
    std::ranges::transform(ancestors, lineages.begin(), [&](std::size_t ancestor) { return before[ancestor]; });
  }
  const Lineage* chosen = lineages[Lottery(shares).Draw(rng_)].get();
  path.replies = chosen->replies;
  for (; chosen != nullptr; chosen = chosen->earlier.get()) path.streams.push_back(chosen->stream);
  std::ranges::reverse(path.streams);
  return path;
}

// The chain does best when the variance of the log evidence is about one.
void Chain::ChooseParticles() {
  constexpr int kTrials = 12;
  constexpr double kMostParticles = 1 << 14;
  std::vector<double> estimates(kTrials);
  std::ranges::generate(estimates, [&] { return Filter(parameters_, particles_, nullptr).log_evidence; });
  const double mean = std::reduce(estimates.begin(), estimates.end()) / kTrials;
  double variance = 0;
  for (const double estimate : estimates) variance += (estimate - mean) * (estimate - mean) / (kTrials - 1);
  const double factor = std::isfinite(variance) ? std::min(variance, 8.0) : 8;
  particles_ = static_cast<std::size_t>(
      std::clamp(static_cast<double>(particles_) * factor, variance < 1e-20 ? 1.0 : 8.0, kMostParticles));
  if (Path fresh = Filter(parameters_, particles_, nullptr); fresh.log_evidence != kNever) path_ = std::move(fresh);
}

bool Chain::Move() {
  std::vector<double> proposed = parameters_;
  if (!proposed.empty()) {
    const Vector moved = VectorGaussian(parameters_, dist::Scaled(shape_, std::exp(2 * log_scale_))).Sample(rng_);
    proposed.assign(moved.begin(), moved.end());
  }
  // Particle Gibbs holds the run's random numbers, and so needs only that run's own likelihood.
  if (gibbs_) path_ = Filter(parameters_, 1, &path_);
  Path path = gibbs_ ? Filter(proposed, 1, &path_) : Filter(proposed, particles_, nullptr);
  const bool moves =
      std::log(rng_.Uniform()) < path.log_evidence + LogPrior(proposed) - path_.log_evidence - LogPrior(parameters_);
  if (moves) {
    parameters_ = std::move(proposed);
    path_ = std::move(path);
  }
  return moves;
}

const std::vector<Reply>& Chain::Step() {
  constexpr int kMovesForEachPath = 8;
  for (int move = 0; move < (gibbs_ ? kMovesForEachPath : 1); ++move) Move();
  if (gibbs_) path_ = Filter(parameters_, particles_, &path_);
  return path_.replies;
}

void Chain::Tune(int steps) {
  constexpr double kBestAcceptance = 0.2;
  const int count = static_cast<int>(parameters_.size());
  Matrix visited(count, steps);
  for (int step = 0; step < steps; ++step) {
    log_scale_ += ((Move() ? 1 : 0) - kBestAcceptance) * 2 / std::sqrt(step + 10.0);
    if (gibbs_) Step();
    for (int i = 0; i < count; ++i) visited(i, step) = parameters_[i];
  }
  for (int i = 0; i < count; ++i) {
    const std::span row(&visited(i, 0), steps);
    const double mean = std::reduce(row.begin(), row.end()) / steps;
    for (double& each : row) each -= mean;
  }
  // A tenth of the old shape keeps the new one of full rank.
  const Matrix old = dist::Scaled(shape_, 0.1 * std::exp(2 * log_scale_));
  if (count > 0)
    shape_ = dist::Operation{dist::Operation::kProduct}(
        dist::Scaled(dist::TimesTranspose(visited), 4.0 / count / steps), old);
  log_scale_ = gibbs_ ? -0.5 : 0;
}

}  // namespace modelc::sampling

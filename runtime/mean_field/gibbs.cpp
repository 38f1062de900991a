#include "modelc/runtime/mean_field/gibbs.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "modelc/runtime/mean_field/chain_statistics.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/stopwatch.hpp"

namespace modelc::runtime {
namespace {

using kernel::BlockView;
using kernel::Index;

constexpr int kBatches = ChainStatistics::kBatches;
constexpr int kBurnIn = 256;
constexpr double kGreatestRHat = 1.01;
constexpr Index kMostStoredDraws = 4000;
constexpr Index kMostStoredNumbers = Index{1} << 23U;

/// Each has an instance of the program to itself, so that it does not matter which thread runs it, or when.
struct Chain {
  Crew::Helper helper;
  std::optional<Sweeper> own_sweeper;
  Sweeper* sweeper = nullptr;
  std::optional<Rng> rng;
  Ending::Kind soundness = Ending::Kind::kConverged;
  std::vector<ChainStatistics> statistics;  // By kept block.
  Draws draws;
};

class Sampler {
 public:
  Sampler(Crew& crew, Sweeper& sweeper, const Sampling& sampling, Draws& draws)
      : crew_(crew), sweeper_(sweeper), sampling_(sampling), draws_(draws), chains_(sampling.chains) {
    for (int block = 0; block < std::ssize(sweeper.plans); ++block) {
      if (sweeper.plans[block].kept) kept_.push_back(block);
    }
  }

  Ending Run() {
    Ending ending;
    ending.kind = BurnIn();
    const int wanted = sampling_.draws > 0
                           ? sampling_.draws
                           : static_cast<int>(std::min(1.5 * sampling_.effective_samples / sampling_.chains, 1e8));
    for (int length = std::max(wanted, 2 * kBatches); ending.kind == Ending::Kind::kConverged;) {
      length = (length + kBatches - 1) / kBatches * kBatches;
      ending = Round(length);
      if (ending.kind != Ending::Kind::kConverged ||
          (ending.effective_samples >= sampling_.effective_samples && ending.r_hat <= kGreatestRHat))
        break;
      // Chains that are still far apart after so long have found different modes.
      const bool apart = ending.r_hat > 1.5 && length >= sampling_.most_draws / 16;
      if (sampling_.draws > 0 || length >= sampling_.most_draws || apart)
        ending.kind = sampling_.draws > 0 ? Ending::Kind::kCutShort : Ending::Kind::kUnsettled;
      length = static_cast<int>(
          std::min<double>(length * std::clamp(1.4 * sampling_.effective_samples / ending.effective_samples, 2.0, 16.0),
                           sampling_.most_draws));
    }
    if (ending.kind <= Ending::Kind::kCutShort) Summarise();
    return ending;
  }

 private:
  /// Returns the worst soundness of the chains afterwards.
  Ending::Kind ForEachChain(const std::function<void(Chain&)>& work) {
    RunTasks(threads_, std::ssize(chains_), [&](Index number) { work(chains_[number]); });
    return std::ranges::max_element(chains_, {}, &Chain::soundness)->soundness;
  }

  // Chains with interchangeable components share a start, or they would number the components differently.
  Ending::Kind BurnIn() {
    constexpr int kTimedSweeps = 8;
    constexpr double kLeastSharedSeconds = 5e-6;  // For those, which makes a millisecond for a chain.
    for (int number = 0; number < sampling_.chains; ++number) chains_[number].rng.emplace(sampling_.seed, number);
    sweeper_.Use(*chains_[0].rng);
    sweeper_.Adapt(true);
    sweeper_.Start();
    Sweeper::State shared;
    if (sweeper_.BreakSymmetry()) sweeper_.Save(shared);
    const Stopwatch timer;
    for (int sweep = 0; sweep < kTimedSweeps; ++sweep) sweeper_.Sweep();
    if (timer.Seconds() >= kLeastSharedSeconds) threads_ = crew_.threads;

    chains_[0].sweeper = &sweeper_;
    return ForEachChain([&](Chain& chain) {
      if (chain.sweeper == nullptr) {
        chain.helper = crew_.Hire();
        chain.sweeper = &chain.own_sweeper.emplace(sweeper_, chain.helper.get());
        chain.sweeper->Use(*chain.rng);
        chain.sweeper->Adapt(true);
        shared.empty() ? chain.sweeper->Start() : chain.sweeper->Restore(shared);
      }
      constexpr int kTries = 16;
      for (int tries = 0; tries == 0 || (tries < kTries && chain.soundness == Ending::Kind::kInfeasible); ++tries) {
        for (int sweep = 0; sweep < kBurnIn; ++sweep) chain.sweeper->Sweep();
        chain.soundness = Sweeper::Soundness(chain.sweeper->Bound());
      }
      chain.sweeper->Adapt(false);
    });
  }

  void Store(Chain& chain, int block) const {
    const BlockView& view = chain.sweeper->views[block];
    for (const double* element = view.expectations; element < view.expectations + view.beliefs.count * view.width;
         element += view.width) {
      if (sweeper_.plans[block].states > 0) {
        chain.draws[block].push_back(static_cast<double>(std::max_element(element, element + view.width) - element));
      } else {
        chain.draws[block].insert(chain.draws[block].end(), element, element + view.entries);
      }
    }
  }

  /// The leading numbers of an element's expectations that are its value.
  int EntriesOf(int block) const {
    return sweeper_.plans[block].states > 0 ? sweeper_.plans[block].states : sweeper_.views[block].entries;
  }

  Ending Round(int length) {
    statistics_.clear();
    Index numbers = 1;
    for (const int block : kept_) {
      const Index count = sweeper_.views[block].beliefs.count;
      statistics_.emplace_back(count * EntriesOf(block), length / kBatches,
                               sweeper_.plans[block].covariance ? EntriesOf(block) : 0);
      statistics_.back().SetOrigin(sweeper_.views[block].expectations, EntriesOf(block), sweeper_.views[block].width);
      numbers += count * (sweeper_.plans[block].states > 0 ? 1 : EntriesOf(block));
    }
    draws_.assign(sweeper_.plans.size(), {});
    const Index stored = std::clamp<Index>(kMostStoredNumbers / numbers, sampling_.chains, kMostStoredDraws);
    const Index spacing = std::min<Index>((Index{length} * sampling_.chains + stored - 1) / stored, length);

    Ending ending{.sweeps = length, .effective_samples = static_cast<double>(length) * sampling_.chains, .r_hat = 1};
    ending.kind = ForEachChain([&](Chain& chain) {
      chain.statistics = statistics_;
      chain.draws.resize(draws_.size());
      for (int sweep = 1; sweep <= length; ++sweep) {
        chain.sweeper->Sweep();
        for (std::size_t i = 0; i < kept_.size(); ++i) {
          const BlockView& view = chain.sweeper->views[kept_[i]];
          chain.statistics[i].Add(view.expectations, EntriesOf(kept_[i]), view.width);
          if (sweep % spacing == 0) Store(chain, kept_[i]);
        }
      }
      chain.soundness = Sweeper::Soundness(chain.sweeper->Bound());
    });
    for (Chain& chain : chains_) {
      for (std::size_t i = 0; i < kept_.size(); ++i) {
        statistics_[i].Join(chain.statistics[i]);
        std::vector<double> draws = std::exchange(chain.draws[kept_[i]], {});
        std::vector<double>& all = draws_[kept_[i]];
        if (all.empty()) all.swap(draws);
        all.insert(all.end(), draws.begin(), draws.end());
      }
    }
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      for (Index quantity = 0; quantity < sweeper_.views[kept_[i]].beliefs.count * EntriesOf(kept_[i]); ++quantity) {
        if (!std::isfinite(statistics_[i].Mean(quantity))) ending.kind = Ending::Kind::kNotFinite;
        const double effective = statistics_[i].EffectiveSamples(quantity);
        if (effective <= ending.effective_samples) ending.worst_block = kept_[i];
        ending.effective_samples = std::min(ending.effective_samples, effective);
        ending.r_hat = std::max(ending.r_hat, statistics_[i].RHat(quantity));
      }
    }
    return ending;
  }

  void Summarise() {
    std::vector<double> summary;
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      const BlockView& view = sweeper_.views[kept_[i]];
      const BlockPlan& plan = sweeper_.plans[kept_[i]];
      const int entries = EntriesOf(kept_[i]);
      for (Index element = 0; element < view.beliefs.count; ++element) {
        summary.clear();
        const Index first = element * entries;
        double variance = 0;
        for (int j = 0; j < entries; ++j) {
          summary.push_back(statistics_[i].Mean(first + j));
          variance += statistics_[i].Variance(first + j);
        }
        if (plan.states > 0) {
          std::ranges::copy(summary, view.expectations + element * view.width);
          continue;
        }
        for (int j = 0; plan.covariance && j < entries * entries; ++j)
          summary.push_back(statistics_[i].Covariance(first + j / entries, j % entries));
        summary.push_back(std::max(variance, 1e-30 * (1 + summary[0] * summary[0])));
        view.fit(static_cast<double*>(view.beliefs.data) + element * view.beliefs.width, summary.data());
      }
    }
  }

  Crew& crew_;
  Sweeper& sweeper_;
  const Sampling& sampling_;
  Draws& draws_;
  std::vector<Chain> chains_;
  int threads_ = 1;
  std::vector<int> kept_;
  std::vector<ChainStatistics> statistics_;
};

}  // namespace

Ending RunGibbs(Crew& crew, Sweeper& sweeper, const Sampling& sampling, Draws& draws) {
  return Sampler(crew, sweeper, sampling, draws).Run();
}

}  // namespace modelc::runtime

#include "modelc/model_check.hpp"

#include "modelc/engine/cavity_scores.hpp"
#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/flat_reader.hpp"
#include "modelc/engine/sampled_session.hpp"
#include "modelc/ground/densities.hpp"
#include "modelc/runtime/resampling.hpp"
#include "modelc/sampling/straight_line.hpp"

namespace modelc {
namespace {

using ground::Site;
using ground::Term;

constexpr std::size_t kSimulations = 400;
/// So that the samples of all observations are never in memory at once.
constexpr std::size_t kAtOnce = 256;

void Total(WeightedSample scores, ModelCheck& check) {
  if (scores.values.empty()) return;
  const auto count = static_cast<double>(scores.values.size());
  scores.weights.assign(scores.values.size(), 1 / count);
  check.leave_one_out = count * scores.Mean();
  check.leave_one_out_error = std::sqrt(count * scores.Variance());
}

class Checker {
 public:
  Checker(ground::Sites& sites, const EngineOptions& options, Location where)
      : sites_(sites), options_{.seed = options.seed, .samples = 4096, .threads = options.threads}, where_(where) {
    for (Site& site : sites.all) {
      if (site.kind == Site::Kind::kObserved && site.value.Latest() < 0) observed_.push_back(&site);
    }
  }

  ModelCheck Run(bool simulates) {
    std::vector<Term> replicas;
    for (const auto& [same, cases] : Group()) {
      ground::Tensor replica;
      Term log_density = 0;
      for (const Site* site : cases) {
        log_density = site->guard.Choose(LogDensity(*site), log_density);
        if (sampling::FormOf(*site) == nullptr) continue;
        replica = Choose(site->guard,
                         sites_.Draw({Site::Kind::kDraw, site->where, {}, site->guard, 1, site->law, site->parameters}),
                         replica);
      }
      scores_.push_back({check_.observations.size(), cases, log_density});
      for (int i = 0; i < cases[0]->value.Size(); ++i) {
        check_.observations.push_back({cases[0]->where, cases[0]->value[i].value});
        replicas.push_back(replica.IsUndefined() ? ground::kUndefined : replica[i]);
      }
    }
    density::Posterior posterior(sites_, options_);
    Score(posterior);
    if (!simulates) return std::move(check_);
    Simulate(posterior, replicas, &CheckedObservation::from_posterior);
    for (Site* site : observed_) site->kind = Site::Kind::kSolved;
    try {
      density::Posterior prior(sites_, options_);
      Simulate(prior, replicas, &CheckedObservation::from_prior);
    } catch (const Error&) {
      for (CheckedObservation& each : check_.observations) each.from_prior.clear();
    }
    return std::move(check_);
  }

 private:
  struct Scored {
    std::size_t observation;
    std::vector<Site*> cases;
    Term log_density;
  };

  /// The sites of each observation: one, or one for each random branch that observes that value.
  std::map<std::size_t, std::vector<Site*>> Group() const {
    std::map<std::size_t, std::vector<Site*>> groups;
    const Site* before = nullptr;
    for (Site* site : observed_) {
      const bool continues = before != nullptr && !before->guard.IsKnown() && !site->guard.IsKnown() &&
                             !site->guard.IsSame(before->guard) && site->guard.Latest() == before->guard.Latest() &&
                             std::ranges::equal(site->value.entries, before->value.entries, &Term::IsSame);
      groups[groups.size() - (continues ? 1 : 0)].push_back(site);
      before = site;
    }
    return groups;
  }

  std::vector<WeightedSample> Sample(density::Posterior& posterior, std::span<const Term> asked) const {
    return posterior.Sample(asked, {400, 1e10}, where_).samples;
  }

  void Simulate(density::Posterior& posterior, std::span<const Term> replicas,
                std::vector<double> CheckedObservation::* kept) {
    for (std::size_t first = 0; first < replicas.size(); first += kAtOnce) {
      std::vector<Term> asked;
      for (const Term& each : replicas.subspan(first, std::min(kAtOnce, replicas.size() - first)))
        asked.push_back(each.IsUndefined() ? 0 : each);
      const std::vector<WeightedSample> samples = Sample(posterior, asked);
      for (std::size_t i = 0; i < samples.size() * kSimulations; ++i) {
        const std::vector<double>& values = samples[i / kSimulations].values;
        if (!replicas[first + i / kSimulations].IsUndefined())
          (check_.observations[first + i / kSimulations].*kept)
              .push_back(values[i % kSimulations * values.size() / kSimulations]);
      }
    }
  }

  /// The posterior mean of the reciprocal of a density is the reciprocal of its mean without that observation. Where a
  /// few samples carry that, the model is sampled again without it.
  double LeaveOut(const Scored& scored, std::vector<double> logs) {
    constexpr int kMostRefits = 32;
    std::vector<double> shares;
    for (double& log : logs) log = -log;
    const double estimate = -runtime::Normalise(logs, shares);
    // A bound that the observation itself pushes hides, from these samples, where the model would be without it.
    const std::vector<ground::Tensor>& given = scored.cases[0]->parameters;
    const bool pushes =
        scored.cases[0]->law->truncated && std::max(given.back().Latest(), given[given.size() - 2].Latest()) >= 0;
    if (!pushes && runtime::EffectiveNumber(shares) > 0.25 * static_cast<double>(shares.size())) return estimate;
    if (++refits_ > kMostRefits) {
      ++check_.unreliable;
      return estimate;
    }
    for (Site* site : scored.cases) site->kind = Site::Kind::kSolved;
    density::Posterior without(sites_, options_);
    const double mean = Sample(without, std::array{Exp(scored.log_density - estimate)})[0].Mean();
    for (Site* site : scored.cases) site->kind = Site::Kind::kObserved;
    return estimate + std::log(mean);
  }

  void Score(density::Posterior& posterior) {
    WeightedSample terms;
    for (std::size_t first = 0; first < scores_.size(); first += kAtOnce) {
      std::vector<Term> asked(std::min(kAtOnce, scores_.size() - first));
      for (std::size_t i = 0; i < asked.size(); ++i) asked[i] = scores_[first + i].log_density;
      std::vector<WeightedSample> samples = Sample(posterior, asked);
      for (std::size_t i = 0; i < asked.size(); ++i)
        terms.values.push_back(check_.observations[scores_[first + i].observation].leave_one_out =
                                   LeaveOut(scores_[first + i], std::move(samples[i].values)));
    }
    Total(std::move(terms), check_);
  }

  ground::Sites& sites_;
  EngineOptions options_;
  Location where_;
  std::vector<Site*> observed_;
  std::vector<Scored> scores_;
  ModelCheck check_;
  int refits_ = 0;
};

ModelCheck Check(const AnyVariable& variable, const EngineOptions& options, bool simulates, Location where) {
  constexpr detail::Index kMostSimulated = 200'000;
  const detail::Subject subject = detail::SubjectOf(variable.handle, where);
  const InferenceEngine engine(options, where);
  const detail::Session* valid = detail::FlatReader::StateOf(engine).Validate(subject.model, subject.node, where);
  const bool takes_cavities = valid != nullptr && (simulates ? valid->CountNumbers() > kMostSimulated
                                                             : valid->CanEliminate() || !valid->IsSmall());
  if (std::optional<ModelCheck> check =
          takes_cavities ? ScoreByCavities(valid->Stated(), options, where) : std::nullopt) {
    WeightedSample scores;
    for (const CheckedObservation& each : check->observations) scores.values.push_back(each.leave_one_out);
    Total(std::move(scores), *check);
    return std::move(*check);
  }
  detail::SampledSession session(*subject.model, subject.node);
  ModelCheck check;
  detail::Deeply([&] {
    session.ground.AddEvidence();
    check = Checker(session.ground.sites, options, where).Run(simulates);
  });
  return check;
}

}  // namespace

ModelCheck CheckModel(const AnyVariable& variable, const EngineOptions& options, Location where) {
  return Check(variable, options, /*simulates=*/true, where);
}

ModelCheck LeaveOneOut(const AnyVariable& variable, const EngineOptions& options, Location where) {
  return Check(variable, options, /*simulates=*/false, where);
}

}  // namespace modelc

#include "modelc/engine/tests_of_answers.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numeric>

#include "modelc/engine/tails.hpp"

namespace modelc::detail {
namespace {

struct Moments {
  double mean;
  double variance;
};

std::vector<Moments> MomentsOf(const Marginals& marginals, const ir::Variable& variable, Index position) {
  const auto of = [](const auto& scalar) { return std::vector<Moments>{{scalar.Mean(), scalar.Variance()}}; };
  if (variable.type == ir::Type::kBool) return of(marginals.One<Bernoulli>(position));
  if (variable.type == ir::Type::kInt) return of(marginals.One<Discrete>(position));
  if (variable.type == ir::Type::kReal) return of(marginals.One<Gaussian>(position));
  std::vector<Moments> all;
  const auto add = [&](const double* means, const double* variances, int count, int stride) {
    for (std::ptrdiff_t i = 0; i < count; ++i) all.push_back({means[i], variances[i * stride]});
  };
  if (variable.type == ir::Type::kMatrix) {
    const auto wishart = marginals.One<Wishart>(position);
    add(wishart.Mean().Data(), wishart.Variance().Data(), wishart.Mean().Rows() * wishart.Mean().Rows(), 1);
  } else if (variable.family == ir::Family::kDirichlet) {
    const auto dirichlet = marginals.One<Dirichlet>(position);
    add(&dirichlet.Mean()[0], &dirichlet.Variance()[0], dirichlet.Mean().Size(), 1);
  } else {
    const auto gaussian = marginals.One<VectorGaussian>(position);
    add(&gaussian.Mean()[0], gaussian.Covariance().Data(), gaussian.Mean().Size(), gaussian.Mean().Size() + 1);
  }
  const std::span<const double> own = marginals.OwnVariances(position);
  for (std::size_t i = 0; i < own.size(); ++i) all[i].variance = own[i];
  return all;
}

/// The Monte Carlo error of the variance, relative to it, from batches of successive draws. The chains of the No-U-Turn
/// sampler know a variance far less well than a mean.
double ErrorOfVariance(const WeightedSample& sample, double mean, double variance) {
  constexpr std::size_t kBatches = 64;
  std::array<double, kBatches> excess{};
  for (std::size_t i = 0; i < sample.values.size(); ++i) {
    const double gap = sample.values[i] - mean;
    excess.at(i * kBatches / sample.values.size()) += sample.weights[i] * (gap * gap / variance - 1);
  }
  return std::sqrt(std::inner_product(excess.begin(), excess.end(), excess.begin(), 0.0));
}

bool Disagree(Moments fit, const WeightedSample& sample, bool is_bool, bool may_have_missed, double errors) {
  constexpr double kHeavyTail = 50;
  const double mean = sample.Mean();
  const double variance = sample.Variance();
  const double gap = std::abs(fit.mean - mean);
  if (is_bool)
    return gap > std::max(0.003, errors * std::max(sample.error, std::sqrt(fit.variance / sample.effective_samples)));
  double kurtosis = 0;
  for (std::size_t i = 0; i < sample.values.size(); ++i)
    kurtosis += sample.weights[i] * std::pow((sample.values[i] - mean) * (sample.values[i] - mean) / variance, 2);
  // Samples say little of what they have hardly seen.
  if (fit.variance > variance && (may_have_missed || !(kurtosis < kHeavyTail))) return gap > std::sqrt(fit.variance);
  if (variance == 0) return gap > 1e-9 * std::abs(mean);
  const double error =
      std::max(std::sqrt((kurtosis - 1) / sample.effective_samples), ErrorOfVariance(sample, mean, variance));
  return gap > std::max(0.03 * std::sqrt(variance), errors * sample.error) ||
         std::abs(fit.variance / variance - 1) > std::max(0.07, errors * error);
}

/// Unrolls the subject, and gives its entries. Nothing if it cannot be sampled.
std::optional<std::vector<ground::Term>> Read(SampledSession& session, const Subject& subject, Location where) try {
  std::vector<ground::Term> entries;
  if (!subject.node) return entries;
  const int variable = session.Find(*subject.node, where);
  const Slice slice = Locate(subject.term, session.ground.LayoutOf(variable), variable, where).slice;
  for (Index position = slice.first; position < slice.end; ++position)
    std::ranges::copy(session.ground.Read(variable, position).entries, std::back_inserter(entries));
  return entries;
} catch (const UnsupportedError&) {
  return std::nullopt;
}

}  // namespace

bool HasPole(SampledSession& session, const Subject& subject, Location where) {
  const std::optional<std::vector<ground::Term>> entries = Read(session, subject, where);
  return entries && DivideThroughZero(session.ground.sites, *entries);
}

void RequireDefinedPrior(SampledSession& session, const Subject& subject, Location where) {
  constexpr int kRounds = 64;
  ground::GroundModel& model = session.ground;
  if (!Read(session, subject, where)) return;
  if (model.risks.empty()) return;
  std::vector<ground::Term> asked{1};
  for (const ground::Site& site : model.sites.all) {
    if (site.kind == ground::Site::Kind::kConstraint) asked[0] = asked[0] && (!site.guard || site.value[0]);
  }
  for (const auto& risk : model.risks) {
    const bool is_chance = risk.function->parameters[risk.parameter].domain == operators::Domain::kUnit;
    asked.push_back(model.sites.Settled(risk.guard && (risk.argument < 0 || (is_chance ? risk.argument > 1 : 0)))[0]);
  }
  density::Replay prior(model.sites, nullptr, asked);
  std::vector<double> counts(asked.size());
  Rng rng(0);
  for (int round = 0; round < kRounds; ++round) {
    prior.Run({}, rng);
    for (int lane = 0; lane < density::Tape::kLanes; ++lane) {
      for (std::size_t i = 0; i < asked.size() && prior.Value(0, lane) == 1; ++i)
        counts[i] += prior.Value(i, lane) == 1 ? 1 : 0;
    }
  }
  const std::size_t worst = std::max_element(counts.begin() + 1, counts.end()) - counts.begin();
  if (counts[worst] < std::max(3.0, 0.02 * counts[0])) return;
  const auto& risk = model.risks[worst - 1];
  const operators::Parameter& parameter = risk.function->parameters[risk.parameter];
  const bool is_chance = parameter.domain == operators::Domain::kUnit;
  const std::vector<bool> causes = model.sites.AncestorsOf(std::array{model.sites.Settled(risk.argument)[0]});
  const std::string cause =
      fmt::format("the {} of {} can be {}, and under the prior it is in about {:.0f}% of runs", parameter.name,
                  risk.function->name, is_chance ? "outside 0 to 1" : "negative", 100 * counts[worst] / counts[0]);
  const char* fix =
      is_chance ? "give it a Beta prior, or pass it through Logistic"
                : "give it a positive prior such as a Gamma, pass it through Exp, or constrain it to be positive";
  for (std::size_t id = causes.size(); id-- > 0;) {
    const ground::Site& site = model.sites.all[id];
    if (causes[id] && site.value[0].Low() < 0)
      throw ValueError(risk.where, cause, site.where, fmt::format("it depends on this {}", site.law->name), fix);
  }
  throw ValueError(risk.where, cause, fix);
}

std::unordered_map<int, double> MeansOfFewDraws(const Session& messages, SampledSession& session, Location where) {
  std::unordered_map<int, double> means;
  const std::vector<NodePtr>& nodes = messages.Stated().nodes;
  Marginals marginals;
  for (const int variable : messages.FewDraws()) {
    const bool is_held = messages.IsInBlock(variable) ? messages.Bound().graph.variables[variable].kept
                                                      : messages.CurrentProgram()->Holds(variable);
    if (variable >= std::ssize(nodes) || !is_held) continue;
    const auto own = session.ground.snapshot.ids.find(nodes[variable].get());
    if (own == session.ground.snapshot.ids.end()) continue;
    marginals.Select(messages, variable, where);
    for (Index position = 0; position < marginals.Shape().count; ++position) {
      const ground::Tensor value = session.ground.Read(own->second, position);
      if (value[0].Kind() != ground::Op::kDrawn) continue;
      const std::vector<Moments> fits = MomentsOf(marginals, messages.Bound().graph.variables[variable], position);
      for (int i = 0; i < value.Size(); ++i) means[value[i].id] = fits[i].mean;
    }
  }
  return means;
}

std::optional<std::string> FindDisagreement(const Marginals& marginals, const ir::Variable& variable,
                                            const DrawnVariable& drawn, double errors) {
  if (drawn.lacks_moments) return fmt::format("gives {} moments that it does not have", drawn.name);
  // The worst of many entries is further off by chance alone.
  errors = std::sqrt(errors * errors + std::log(std::max(static_cast<double>(drawn.entries.size()), 1.0)));
  for (Index position = drawn.slice.first; position < drawn.slice.end; ++position) {
    const std::span<const WeightedSample> samples = drawn.EntriesOf(position);
    std::vector<Moments> fits;
    try {
      fits = MomentsOf(marginals, variable, position);
    } catch (const ConvergenceError&) {
      return fmt::format("gives {} no proper posterior", drawn.name);
    }
    for (std::size_t i = 0; i < fits.size(); ++i) {
      if (!Disagree(fits[i], samples[i], variable.type == ir::Type::kBool, drawn.may_have_missed, errors)) continue;
      return fmt::format("gives {}{} the mean {:.4g} and the variance {:.3g}, but samples give {:.4g} and {:.3g}",
                         drawn.entries.size() > 1 ? "a part of " : "", drawn.name, fits[i].mean, fits[i].variance,
                         samples[i].Mean(), samples[i].Variance());
    }
  }
  return std::nullopt;
}

std::optional<std::string> FindDisagreement(double log_evidence, const Drawn& drawn) {
  if (std::abs(log_evidence - drawn.log_evidence) <= std::max(0.03, kSureErrors * drawn.report.log_evidence_error))
    return std::nullopt;
  return fmt::format("gives the log evidence {:.6g}, but samples give {:.6g}", log_evidence, drawn.log_evidence);
}

}  // namespace modelc::detail

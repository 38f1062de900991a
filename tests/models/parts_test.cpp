// Exact inference and quadrature on models that are large enough for threads.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"

namespace modelc::test {
namespace {

/// So many copies of one graph, in which each site is linked to those 1 and `reach` before it.
struct Copies {
  Copies(int count, int size, int reach) : site(count * size), link(count * (2 * size - 1 - reach)) {
    std::vector<int> firsts, seconds;
    std::vector<double> biases;
    for (int i = 0; i < count * size; ++i) {
      biases.push_back(0.5 + 0.3 * std::sin(i % size));
      for (const int gap : {1, reach}) {
        if (i % size < gap) continue;
        firsts.push_back(i - gap);
        seconds.push_back(i);
      }
    }
    first.Observe(firsts);
    second.Observe(seconds);
    bias.Observe(biases);
  }

  VariableArray<bool> Discrete() const {
    const VariableArray<bool> x(site);
    ForEach(site, [&] { x[site] = draw::Bernoulli(bias[site]); });
    ForEach(link, [&] { Potts(x[first[link]], x[second[link]], 0.5); });
    return x;
  }

  VariableArray<double> Real(const Operand<double>& variance) const {
    const VariableArray<double> x(site);
    ForEach(site, [&] { x[site] = draw::Gaussian(3 * bias[site], variance); });
    ForEach(link, [&] { draw::Gaussian(x[first[link]] - x[second[link]], 0.1).Observe(0.0); });
    return x;
  }

  Range site, link;
  VariableArray<int> first = Observed(std::vector<int>(), link), second = Observed(std::vector<int>(), link);
  VariableArray<double> bias = Observed(std::vector<double>(), site);
};

/// The posteriors and the evidence on one thread, which those on all must equal to the last bit.
template <typename Distribution, typename Query>
auto OnAnyThreads(const Query& query, EngineOptions options) {
  const auto infer = [&](int threads) {
    options.threads = threads;
    InferenceEngine engine(options);
    return std::pair{engine.Infer<Distribution>(query), engine.LogEvidence(query)};
  };
  auto alone = infer(1);
  CHECK((infer(0) == alone));
  return alone;
}

template <typename Distribution, typename T>
void CheckCopies(const VariableArray<T>& one, const VariableArray<T>& many, int count, const EngineOptions& options) {
  InferenceEngine engine(options);
  const std::vector<Distribution> own = engine.Infer<Distribution>(one);
  std::vector<Distribution> expected;
  for (int copy = 0; copy < count; ++copy) expected.insert(expected.end(), own.begin(), own.end());
  const auto [all, log_evidence] = OnAnyThreads<Distribution>(many, options);
  CheckMarginals(Flatten(all), Flatten(expected), kRounding);
  CheckClose(log_evidence / count, engine.LogEvidence(one));
}

TEST_CASE("Independent parts have the answers that each has alone") {
  CheckCopies<Gaussian>(Copies(1, 900, 30).Real(1), Copies(20, 900, 30).Real(1), 20, {.algorithm = Algorithm::kExact});
  const auto one = Copies(1, 100, 10).Discrete(), many = Copies(20, 100, 10).Discrete();
  CheckCopies<Bernoulli>(one, many, 20, {.algorithm = Algorithm::kExact});
  CheckClose(InferenceEngine().LogProbabilityOfMostProbable(many) / 20,
             InferenceEngine().LogProbabilityOfMostProbable(one));
  CHECK(InferenceEngine({.threads = 1}).Samples(many, 2) == InferenceEngine().Samples(many, 2));
}

TEST_CASE("The marginals of independent parts need the memory of one part") {
  const auto many = Copies(20, 100, 10).Discrete();
  const EngineOptions options{.algorithm = Algorithm::kExact, .memory_budget = 2 << 20};
  CheckCopies<Bernoulli>(Copies(1, 100, 10).Discrete(), many, 20, options);
  CHECK_THROWS_AS(InferenceEngine(options).Samples(many, 1), UnsupportedError);  // These need all the tables at once.
}

TEST_CASE("A large table is summed by several threads") {
  // With every site linked to every other, a state's weight depends only on how many are true.
  constexpr int kSize = 20;
  const Range i(kSize), j(kSize);
  const VariableArray<bool> x(i);
  ForEach(i, [&] { x[i] = draw::Bernoulli(0.6); });
  ForEach(i, [&] { ForEach(j, [&] { If(j < i, [&] { Potts(x[i], x[j], 0.05); }); }); });
  double total = 0, trues = 0;
  for (int count = 0; count <= kSize; ++count) {
    const double weight = std::exp(Binomial(kSize, 0.6).LogDensity(count) - 0.05 * count * (kSize - count));
    total += weight;
    trues += weight * count;
  }
  const auto [all, log_evidence] = OnAnyThreads<Bernoulli>(x, {.algorithm = Algorithm::kExact});
  for (const Bernoulli& each : all) CheckClose(each.ProbTrue(), trues / total / kSize);
  CheckClose(log_evidence, std::log(total));
}

TEST_CASE("The points of a quadrature do not depend on the threads") {
  // Half of each group's rows are successes, so by symmetry every mean is zero.
  const Range group(40), row(200);
  const auto level = draw::Gaussian(0, 1), scale = draw::HalfNormal(1);
  const VariableArray<double> effect(group);
  ForEach(group, [&] {
    effect[group] = draw::Gaussian(0, scale * scale);
    ForEach(row, [&] { ConstrainEqual(draw::BernoulliFromLogOdds(level + effect[group]), row < 100); });
  });
  const EngineOptions options{.algorithm = Algorithm::kQuadrature};
  for (const Gaussian& each : OnAnyThreads<Gaussian>(effect, options).first) CHECK(std::abs(each.Mean()) < 1e-6);
  OnAnyThreads<Gaussian>(Copies(2, 900, 30).Real(draw::GammaFromShapeAndRate(2, 2)), options);
}

TEST_CASE("The best state follows new data, when it is asked for element by element") {
  const Copies chain(1, 6, 2);
  const auto x = chain.Discrete();
  InferenceEngine engine;
  for (const double bias : {0.9, 0.1}) {
    chain.bias.Observe(std::vector(6, bias));
    for (int i = 0; i < 6; ++i) CHECK(engine.MostProbable(x[i]) == (bias > 0.5));
    CheckClose(engine.LogProbabilityOfMostProbable(x), 6 * std::log(0.9));
  }
}

}  // namespace
}  // namespace modelc::test

// The cases of reference/hard_cases.json, each under the default engine.

#include <doctest/doctest.h>

#include <modelc/modelc.hpp>
#include <optional>
#include <string>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/mistakes.hpp"
#include "models/support/random_data.hpp"
#include "models/support/reference.hpp"

namespace modelc::test {
namespace {

/// Compares with the answers "mean(element)" and "variance(element)".
void CheckElement(const Json& hard_case, const std::string& element, const Gaussian& got) {
  CAPTURE(element);
  const Json& answer = hard_case.at("answer");
  CheckGaussian(got, answer.at("mean(" + element + ")"), answer.at("variance(" + element + ")"), 1e-6);
}

std::vector<double> Column(const Json& hard_case, const char* name) {
  return hard_case.at("data").at(name).get<std::vector<double>>();
}

/// To the accuracy that the default engine promises.
void CheckMoments(const Json& hard_case, const std::string& element, const Gaussian& got) {
  CAPTURE(element);
  const double variance = hard_case.at("answer").at("variance(" + element + ")");
  CHECK(std::abs(got.Mean() - hard_case.at("answer").at("mean(" + element + ")").get<double>()) <
        0.05 * std::sqrt(variance));
  CHECK(std::abs(got.Variance() / variance - 1) < 0.1);
}

void CheckEvidence(const Json& hard_case, double got) {
  CHECK(std::abs(got - hard_case.at("answer").at("log_evidence").get<double>()) < 0.05);
}

TEST_SUITE("reference/hard_cases.json" * doctest::skip(ReferenceIsAbsent())) {
  TEST_CASE("loopy-four-node-net") {
    const Json hard_case = HardCase("loopy-four-node-net");
    const auto flip = [](const Variable<bool>& cause, double given, double otherwise) {
      const Variable<bool> effect;
      If(cause, [&] { effect.SetTo(draw::Bernoulli(given)); }).Else([&] { effect.SetTo(draw::Bernoulli(otherwise)); });
      return effect;
    };
    const Variable<bool> storm = draw::Bernoulli(0.3), outage = flip(storm, 0.85, 0.05), jam = flip(storm, 0.9, 0.15),
                         late;
    If(outage, [&] { late.SetTo(flip(jam, 0.95, 0.7)); }).Else([&] { late.SetTo(flip(jam, 0.8, 0.02)); });
    late.Observe(true);
    InferenceEngine engine;
    CHECK(engine.Infer<Bernoulli>(storm).ProbTrue() ==
          doctest::Approx(hard_case.at("answer").at("P(storm)").get<double>()));
    CheckEvidence(hard_case, engine.LogEvidence(storm));
  }

  TEST_CASE("affine-beta-binomial") {
    const Json hard_case = HardCase("affine-beta-binomial");
    const Variable<double> share = draw::Beta(2, 6);
    draw::Binomial(60, 0.85 * share + 0.05).Observe(hard_case.at("data").at("k").get<int>());
    InferenceEngine engine;
    CheckMoments(hard_case, "share", engine.Infer<Gaussian>(share));
    CheckEvidence(hard_case, engine.LogEvidence(share));
  }

  TEST_CASE("learn-beta-shapes") {
    const Json hard_case = HardCase("learn-beta-shapes");
    const Range n(Column(hard_case, "x").size());
    const Variable<double> a = draw::GammaFromShapeAndRate(2, 0.5), b = draw::GammaFromShapeAndRate(2, 0.5);
    const VariableArray<double> x(n);
    ForEach(n, [&] { x[n] = draw::Beta(a, b); });
    x.Observe(Column(hard_case, "x"));
    InferenceEngine engine;
    CheckMoments(hard_case, "a", engine.Infer<Gaussian>(a));
    CheckMoments(hard_case, "b", engine.Infer<Gaussian>(b));
  }

  TEST_CASE("ratio-with-floor") {
    const Json hard_case = HardCase("ratio-with-floor");
    const Range n(Column(hard_case, "y").size());
    const VariableArray<double> load = Observed(Column(hard_case, "load"), n), y(n);
    const Variable<double> gain = draw::GammaFromShapeAndRate(3, 1), floor = draw::GammaFromShapeAndRate(2, 1);
    ForEach(n, [&] { y[n] = draw::GaussianFromMeanAndPrecision(0, gain / Max(load[n], floor)); });
    y.Observe(Column(hard_case, "y"));
    InferenceEngine engine;
    CheckMoments(hard_case, "gain", engine.Infer<Gaussian>(gain));
    CheckMoments(hard_case, "floor", engine.Infer<Gaussian>(floor));
  }

  TEST_CASE("flat-precision-prior") {
    const Json hard_case = HardCase("flat-precision-prior");
    const Range n(Column(hard_case, "x").size());
    const Variable<double> m = draw::Gaussian(0, 100), precision = draw::GammaFromShapeAndRate(1, 0);
    const VariableArray<double> x(n);
    ForEach(n, [&] { x[n] = draw::GaussianFromMeanAndPrecision(m, precision); });
    x.Observe(Column(hard_case, "x"));
    InferenceEngine engine;
    CheckMoments(hard_case, "m", engine.Infer<Gaussian>(m));
    CheckMoments(hard_case, "precision", engine.Infer<Gaussian>(precision));
  }

  TEST_CASE("symmetric-mixture") {
    const Json hard_case = HardCase("symmetric-mixture");
    const Range k(2), n(Column(hard_case, "x").size());
    const VariableArray<double> centre(k), x(n);
    ForEach(k, [&] { centre[k] = draw::Gaussian(0, 25); });
    ForEach(n, [&] {
      const Variable<int> z = draw::DiscreteUniform(k);
      Switch(z, [&] { x[n] = draw::Gaussian(centre[z], 1); });
    });
    x.Observe(Column(hard_case, "x"));
    InferenceEngine engine;
    const Json& answer = hard_case.at("answer");
    const std::vector<Gaussian> both = engine.Infer<Gaussian>(centre);
    CHECK(std::abs(std::min(both[0].Mean(), both[1].Mean()) - answer.at("mean(min(centre))").get<double>()) < 0.025);
    CHECK(std::abs(engine.Infer<Gaussian>(Max(centre[0], centre[1])).Mean() -
                   answer.at("mean(max(centre))").get<double>()) < 0.025);
    CheckEvidence(hard_case, engine.LogEvidence(centre));
  }

  TEST_CASE("bilinear-evidence") {
    const Json hard_case = HardCase("bilinear-evidence");
    const Range i(3), j(2);
    const VariableArray<double> u(i), v(j);
    const VariableArray<double, 2> r(i, j);
    ForEach(i, [&] { u[i] = draw::Gaussian(0, 1); });
    ForEach(j, [&] { v[j] = draw::Gaussian(0, 1); });
    ForEach(i, [&] { ForEach(j, [&] { r[i][j] = draw::Gaussian(u[i] * v[j], 0.25); }); });
    r.Observe(hard_case.at("data").at("r").get<std::vector<std::vector<double>>>());
    CheckEvidence(hard_case, InferenceEngine().LogEvidence(u));
  }

  TEST_CASE("observed-softmax") {
    const Json hard_case = HardCase("observed-softmax");
    const auto shares = hard_case.at("data").at("share").get<std::vector<std::vector<double>>>();
    const Range d(shares.size()), k(3);
    const VariableArray<double> m(k);
    const VariableArray<double, 2> s(d, k);
    const VariableArray<Vector> share(d);
    ForEach(k, [&] { m[k] = draw::Gaussian(0, 1); });
    ForEach(d, [&] {
      ForEach(k, [&] { s[d][k] = draw::Gaussian(m[k], 0.5); });
      share[d] = Softmax(s[d]);
    });
    share.Observe(std::vector<Vector>(shares.begin(), shares.end()));
    const std::vector<Gaussian> means = InferenceEngine().Infer<Gaussian>(m);
    for (const int each : {0, 1, 2}) CheckMoments(hard_case, "m[" + std::to_string(each) + "]", means.at(each));
  }

  TEST_CASE("poisson-rate-can-be-negative") {
    const Json hard_case = HardCase("poisson-rate-can-be-negative");
    const Range n(4);
    const VariableArray<double> hours = Observed(Column(hard_case, "hours"), n);
    const VariableArray<int> count(n);
    const Variable<double> w = draw::Gaussian(1, 4);
    const Location use = NextLine();
    ForEach(n, [&] { count[n] = draw::Poisson(w * hours[n]); });
    count.Observe(hard_case.at("data").at("count").get<std::vector<int>>());
    InferenceEngine engine;
    CheckError<ValueError>({{use}, {"rate of Poisson can be negative", "Gaussian", "positive prior", "Exp"}},
                           [&] { engine.Infer<Gaussian>(w); });
    ConstrainPositive(w);
    CHECK(engine.Infer<Gaussian>(w).Mean() > 1);
  }

  TEST_CASE("growing-chain-recompiles, as it is written") {
    const Json hard_case = HardCase("growing-chain-recompiles");
    Variable<double> x = draw::Gaussian(0, 10);
    InferenceEngine engine;
    std::vector<Gaussian> filtered;
    for (const double value : Column(hard_case, "y")) {
      x = draw::Gaussian(x, 0.5);
      draw::Gaussian(x, 1).Observe(value);
      filtered.push_back(engine.Infer<Gaussian>(x));
    }
    CheckElement(hard_case, "x[20] | y[1..20]", filtered.at(19));
  }

  TEST_CASE("chain-from-the-middle") {
    const Json hard_case = HardCase("chain-from-the-middle");
    const auto values = hard_case.at("data").at("y").get<std::vector<double>>();
    const Range t(values.size());
    const Variable<int> anchor = Observed(hard_case.at("data").at("anchor").get<int>());
    const VariableArray<double> x(t), y(t);
    ForEach(t, [&] {
      If(t == anchor, [&] { x[t] = draw::Gaussian(2, 1); });
      If(t < anchor, [&] { x[t] = draw::Gaussian(x[t + 1], 0.5); });
      If(t > anchor, [&] { x[t] = draw::Gaussian(x[t - 1], 0.5); });
      y[t] = draw::Gaussian(x[t], 1);
    });
    y.Observe(values);

    InferenceEngine engine;
    const std::vector<Gaussian> states = engine.Infer<Gaussian>(x);
    for (const int i : {0, 3, 6}) CheckElement(hard_case, "x[" + std::to_string(i) + "]", states.at(i));
    CheckOneExactSweep(engine);
  }

  TEST_CASE("gaps-in-a-series") {
    const Json hard_case = HardCase("gaps-in-a-series");
    std::vector<std::optional<double>> values;
    for (const Json& value : hard_case.at("data").at("y")) {
      values.push_back(value.is_null() ? std::nullopt : std::optional(value.get<double>()));
    }
    const Range t(values.size());
    const VariableArray<double> x(t), y(t);
    ForEach(t, [&] {
      If(t == 0, [&] { x[t] = draw::Gaussian(0, 10); }).Else([&] { x[t] = draw::Gaussian(x[t - 1], 0.5); });
      y[t] = draw::Gaussian(x[t], 0.2);
    });
    y.Observe(values);

    InferenceEngine engine;
    const std::vector<Gaussian> states = engine.Infer<Gaussian>(x);
    for (const int i : {2, 6, 9}) CheckElement(hard_case, "x[" + std::to_string(i) + "]", states.at(i));
    CheckOneExactSweep(engine);
  }

  TEST_CASE("growing-chain-recompiles, as one step whose prior is data") {
    const Json hard_case = HardCase("growing-chain-recompiles");
    const Variable<Gaussian> prior = Observed(Gaussian(0, 10));
    const Variable<double> x = draw::Gaussian(draw::Random(prior), 0.5);
    const Variable<double> y = draw::Gaussian(x, 1);

    InferenceEngine engine;
    std::vector<Gaussian> filtered;
    for (const Json& value : hard_case.at("data").at("y")) {
      y.Observe(value.get<double>());
      prior.Observe(filtered.emplace_back(engine.Infer<Gaussian>(x)));
    }
    CheckElement(hard_case, "x[1] | y[1]", filtered.at(0));
    CheckElement(hard_case, "x[10] | y[1..10]", filtered.at(9));
    CheckElement(hard_case, "x[20] | y[1..20]", filtered.at(19));
    CHECK(engine.Report().programs == 1);
  }

  TEST_CASE("branch-value-rebound") {
    const Json data = HardCase("branch-value-rebound").at("data");
    InferenceEngine engine;
    const Range n(data.at("y").size());
    const auto faulty = Observed(data.at("faulty").get<std::vector<bool>>(), n).Named("faulty");
    const Variable<double> level = draw::Gaussian(0, 100);
    const auto y = VariableArray<double>(n).Named("y");
    y.Observe(data.at("y").get<std::vector<double>>());

    Wording wording{{}, {"faulty", "SetTo"}};
    CheckError<DefinitionError>(wording, [&] {
      ForEach(n, [&] {
        Variable<double> r;
        IfNot(faulty[n], [&] { r = draw::Gaussian(level, 1); });
        If(faulty[n], [&] { r = draw::Gaussian(0, 100); });
        wording.places = {NextLine()};
        y[n] = r;
      });
      engine.Infer<Gaussian>(level);
    });
    CheckUsable(engine);
  }

  TEST_CASE("array-without-prior") {
    const Json data = HardCase("array-without-prior").at("data");
    const Range k(2), n(data.at("y").size());
    const auto group = Observed(data.at("group").get<std::vector<int>>(), n);
    const Location declaration = NextLine();
    const VariableArray<double> level(k);
    const VariableArray<double> y(n);
    ForEach(n, [&] { y[n] = draw::Gaussian(level[group[n]], 1); });
    y.Observe(data.at("y").get<std::vector<double>>());

    InferenceEngine engine;
    CheckError<DefinitionError>({{declaration}, {"defin", "observe"}}, [&] { engine.Infer<Gaussian>(level); });
    CheckUsable(engine);
  }
}

}  // namespace
}  // namespace modelc::test

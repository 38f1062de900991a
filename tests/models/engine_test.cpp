// What the engine reuses between questions, and what it shows of its work.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/league.hpp"
#include "models/support/mistakes.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

TEST_CASE("New data of new sizes runs the same program") {
  const League league;
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
  Rng rng(1);
  int runs = 0;
  for (const int games : {30, 1, 0, 200, 7}) {
    CAPTURE(games);
    const Season season = RandomSeason(rng, 2 + games / 3, games);
    league.Observe(season);
    CheckMarginals(InferFlat(engine, league.Skill()), PlainEp(season), kIterated);
    CHECK(engine.Report().programs == 1);
    CHECK(engine.Report().runs == ++runs);
  }
}

TEST_CASE("A second engine loads the program that the first compiled") {
  InferenceEngine first;
  CheckUsable(first);
  InferenceEngine second;
  CheckUsable(second);
  CHECK(second.Report().programs == 1);
  CHECK(second.Report().compilations == 0);
}

TEST_CASE("Several variables and elements of one model take one run") {
  const Range n(2);
  const Variable<double> top = draw::Gaussian(0, 1);
  const VariableArray<double> x(n), y(n);
  ForEach(n, [&] {
    x[n] = draw::Gaussian(top, 1);
    y[n] = draw::Gaussian(x[n], 1);
  });
  y.Observe(std::vector{1.0, 3.0});

  InferenceEngine engine;
  CheckGaussian(engine.Infer<Gaussian>(top), 1, 0.5);
  CheckGaussian(engine.Infer<Gaussian>(x)[0], 1, 0.625);
  CheckGaussian(engine.Infer<Gaussian>(x[1]), 2, 0.625);
  CHECK(engine.Infer<Gaussian>(y)[1] == Gaussian::PointMass(3));
  CHECK(engine.Report().runs == 1);
  CHECK(engine.Report().programs == 1);
}

TEST_CASE("Questions alternate between two models that share only data") {
  const Variable<double> reading = Observed(2.0);
  const Variable<double> a = draw::Gaussian(0, 1), b = draw::Gaussian(0, 3);
  draw::Gaussian(a, 1).Observe(reading);
  draw::Gaussian(b, 1).Observe(reading);

  InferenceEngine engine;
  for (int round = 0; round < 2; ++round) {
    CheckGaussian(engine.Infer<Gaussian>(a), 1, 0.5);
    CheckGaussian(engine.Infer<Gaussian>(b), 1.5, 0.75);
  }
  CHECK(engine.Report().runs == 2);
  reading.Observe(4.0);
  CheckGaussian(engine.Infer<Gaussian>(a), 2, 0.5);
  CheckGaussian(engine.Infer<Gaussian>(b), 3, 0.75);
  CheckClose(engine.LogEvidence(a), LogNormal(4, 0, 2));

  ConstrainEqual(a, b);  // Now they are one model.
  CheckGaussian(engine.Infer<Gaussian>(a), 2.4, 0.3);
}

TEST_CASE("A variable is observed, observed again and made random again") {
  const Variable<double> x = draw::Gaussian(0, 1);
  const Variable<double> y = draw::Gaussian(x, 1);
  InferenceEngine engine;
  CheckGaussian(engine.Infer<Gaussian>(x), 0, 1);
  y.Observe(2.0);
  CheckGaussian(engine.Infer<Gaussian>(x), 1, 0.5);
  y.Observe(-4.0);
  CheckGaussian(engine.Infer<Gaussian>(x), -2, 0.5);
  y.ClearObservation();
  CheckGaussian(engine.Infer<Gaussian>(y), 0, 2);
  CheckClose(engine.LogEvidence(y), 0);
}

TEST_CASE("Each posterior is the next prior, for each type") {
  const Variable<Gaussian> level_prior = Observed(Gaussian(0, 1));
  const Variable<Bernoulli> fair_prior = Observed(Bernoulli(0.5));
  const Variable<Discrete> die_prior = Observed(Discrete::Uniform(3));
  const Variable<double> level = draw::Random(level_prior);
  const Variable<bool> fair = draw::Random(fair_prior);
  const Variable<int> die = draw::Random(die_prior);
  draw::Gaussian(level, 1).Observe(2.0);
  ConstrainEqualRandom(fair, Bernoulli(0.75));
  ConstrainEqualRandom(die, Discrete{0.5, 0.25, 0.25});

  InferenceEngine engine;
  for (int step = 1; step <= 20; ++step) {
    CAPTURE(step);
    const auto new_level = engine.Infer<Gaussian>(level);
    const auto new_fair = engine.Infer<Bernoulli>(fair);
    const auto new_die = engine.Infer<Discrete>(die);
    CheckGaussian(new_level, 2.0 * step / (step + 1), 1.0 / (step + 1));
    CheckClose(new_fair.LogOdds(), step * std::log(3.0));
    CheckClose(new_die[0] / new_die[2], std::pow(2.0, step));
    level_prior.Observe(new_level);
    fair_prior.Observe(new_fair);
    die_prior.Observe(new_die);
  }
  CHECK(engine.Report().programs == 3);
}

TEST_CASE("Among thousands of tiny updates, a point mass and a contradiction are still seen") {
  const Variable<Gaussian> prior = Observed(Gaussian(0, 1));
  const Variable<double> level = draw::Random(prior);
  ConstrainPositive(level);
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
  for (int step = 1; step <= 3000; ++step) {
    prior.Observe(Gaussian(0, step));
    CheckGaussian(engine.Infer<Gaussian>(level), std::sqrt(2 * step / std::numbers::pi),
                  step * (1 - 2 / std::numbers::pi));
    if (step % 1000 != 0) continue;
    prior.Observe(Gaussian::PointMass(step == 1000 ? -1 : 3));
    if (step == 1000) {
      CHECK_THROWS_AS(engine.Infer<Gaussian>(level), ContradictionError);
    } else {
      CHECK(engine.Infer<Gaussian>(level) == Gaussian::PointMass(3));
    }
  }
}

TEST_CASE("An answer does not depend on the data that came before") {
  Rng rng(3);
  const Season season = RandomSeason(rng, 10, 60);
  const League league;
  InferenceEngine engine;
  league.Observe(season);
  const auto first = engine.Infer<Gaussian>(league.Skill());
  league.Observe(RandomSeason(rng, 25, 90));
  engine.Infer<Gaussian>(league.Skill());
  league.Observe(season);
  CHECK(engine.Infer<Gaussian>(league.Skill()) == first);
}

TEST_CASE("The generated source and each pass show the user's names and lines") {
  const Range day = Range(2).Named("day");
  const Variable<double> climate = draw::Gaussian(0, 1).Named("climate");
  const auto rainfall = VariableArray<double>(day).Named("rainfall");
  const Location statement = NextLine();
  ForEach(day, [&] { rainfall[day] = draw::Gaussian(climate, 1); });
  rainfall.Observe(std::vector{1.0, 2.0});

  InferenceEngine engine;
  CheckGaussian(engine.Infer<Gaussian>(climate), 1, 1.0 / 3);
  for (const std::string& text : std::vector<std::string>{"climate", "rainfall", "day", statement.Short()}) {
    CAPTURE(text);
    CHECK(engine.GeneratedSource().find(text) != std::string::npos);
  }
  const std::vector<PassDump> passes = engine.Passes();
  REQUIRE_FALSE(passes.empty());
  for (const PassDump& dump : passes) {
    CAPTURE(dump.pass);
    CHECK(dump.text.find("climate") != std::string::npos);
  }
}

TEST_CASE("Awkward names stay text in the generated source") {
  // If any of these reached the compiler as code, the model would not compile.
  const std::vector<std::string> names{"a \"quoted\" name",
                                       "two\nlines #error",
                                       "return\r#error",
                                       "ends in \\",
                                       "ends in \\ ",
                                       "*/ closes /* opens",
                                       "class",
                                       "double",
                                       "std",
                                       "modelc",
                                       "NAN",
                                       "__LINE__",
                                       "9 lives",
                                       "",
                                       "größe",
                                       "{} {0} %s",
                                       "twin",
                                       "twin",
                                       std::string("zero\0byte", 9),
                                       std::string(5000, 'x')};
  const Variable<double> root = draw::Gaussian(0, 1);
  std::vector<VariableArray<double>> arrays;
  for (const std::string& name : names) {
    const Range n = Range(1).Named(name);
    const auto reading = Observed(std::vector{3.0}, n).Named(name);
    const VariableArray<double>& x = arrays.emplace_back(n);
    x.Named(name);
    ForEach(n, [&] {
      x[n] = draw::Gaussian(root, 1).Named(name);
      draw::Gaussian(x[n], 1).Named(name).Observe(reading[n]);
    });
  }

  InferenceEngine engine;
  const double variance = 1 / (1 + 0.5 * Length(names));
  const double mean = 1.5 * Length(names) * variance;
  CheckGaussian(engine.Infer<Gaussian>(root), mean, variance);
  for (const auto& x : arrays) CheckGaussian(engine.Infer<Gaussian>(x).at(0), (mean + 3) / 2, 0.5 + variance / 4);
}

TEST_CASE("A moved engine keeps its answers") {
  const Variable<double> x = draw::Gaussian(0, 1);
  InferenceEngine first;
  first.Infer<Gaussian>(x);
  InferenceEngine second = std::move(first);
  CheckGaussian(second.Infer<Gaussian>(x), 0, 1);
  CHECK(second.Report().runs == 1);
}

}  // namespace
}  // namespace modelc::test

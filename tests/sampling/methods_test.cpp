// Seeded statistical tests of each method, against Kalman's filter, the forward algorithm and quadrature.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kalman.hpp"
#include "models.hpp"

namespace modelc::csoft {
namespace {

using doctest::Contains;

const std::vector<double> kY{0.5, -0.3, 1.2, 2.8, 2.0, 0.1, -1.5, -0.4};

/// The mean and the variance of the estimates of the evidence over many seeds, in units of the truth.
Moments EvidenceOverSeeds(const std::string& translation, Algorithm method, std::int64_t samples, double truth) {
  constexpr int kSeeds = 200;
  double sum = 0;
  double squares = 0;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Program program(translation, {.algorithm = method, .seed = seed, .samples = samples});
    program.Run({{"y", Input(kY)}});
    const double ratio = std::exp(program.Sampling()->log_evidence) / truth;
    sum += ratio / kSeeds;
    squares += ratio * ratio / kSeeds;
  }
  return {sum, squares - sum * sum, std::sqrt((squares - sum * sum) / kSeeds)};
}

TEST_CASE("evidence is unbiased, and delayed sampling lowers its variance") {
  const std::string switching = Translated(R"(void Model(const std::vector<double>& y) {
    double x = 0;
    for (double each : y) {
      x = random(Gaussian(0.9 * x, random(Bernoulli(0.3)) ? 4 : 0.1));
      observe(Gaussian(x, 1), each);
    }
  })");
  double truth = 0;
  for (unsigned pattern = 0; pattern < 1U << kY.size(); ++pattern) {
    Filtered filter;
    for (std::size_t t = 0; t < kY.size(); ++t) {
      const bool wild = (pattern >> t & 1U) != 0;
      filter.log_evidence += std::log(wild ? 0.3 : 0.7);
      filter.Step(0.9, wild ? 4 : 0.1, kY[t]);
    }
    truth += std::exp(filter.log_evidence);
  }
  const Moments bootstrap = EvidenceOverSeeds(switching, Algorithm::kBootstrapFilter, 256, truth);
  CHECK(std::abs(bootstrap.mean - 1) < 4 * bootstrap.error);
  for (const Algorithm method : {Algorithm::kImportanceSampling, Algorithm::kAuxiliaryFilter, Algorithm::kAliveFilter,
                                 Algorithm::kParticleFilter}) {
    const Moments estimate = EvidenceOverSeeds(switching, method, 256, truth);
    CHECK(std::abs(estimate.mean - 1) < 4 * estimate.error);
    CHECK(estimate.variance < bootstrap.variance / 2);
  }
}

TEST_CASE("evidence is unbiased where constraints end most runs") {
  const std::string hidden = Translated(R"(void Model(const std::vector<double>& y) {
    bool z = false;
    for (double each : y) {
      z = random(Bernoulli(z ? 0.8 : 0.3));
      constrain(random(Bernoulli(z ? 0.9 : 0.2)) == (each > 0));
    }
  })");
  std::array<double, 2> forward{1, 0};
  for (const double y : kY) {
    const double on = 0.3 * forward[0] + 0.8 * forward[1];
    forward = {(forward[0] + forward[1] - on) * (y > 0 ? 0.2 : 0.8), on * (y > 0 ? 0.9 : 0.1)};
  }
  for (const Algorithm method : {Algorithm::kRejectionSampling, Algorithm::kBootstrapFilter,
                                 Algorithm::kAuxiliaryFilter, Algorithm::kAliveFilter}) {
    const Moments estimate = EvidenceOverSeeds(hidden, method, method == Algorithm::kRejectionSampling ? 4000 : 256,
                                               forward[0] + forward[1]);
    CHECK(std::abs(estimate.mean - 1) < 4 * estimate.error);
  }
}

TEST_CASE("every method finds a parameter's posterior, within the error that it reports") {
  const std::string translation = Translated(R"(void Model(const std::vector<double>& y) {
    const double slope = random(Beta(2, 2));
    double x = 0;
    for (double each : y) {
      x = random(Gaussian(slope * x, 1));
      if (x > 1) x += 0;  // Forces a sample, so that the particles have something to do.
      observe(Gaussian(x, 1), each);
    }
    infer(slope);
    infer(x);
  })");
  double total = 0;
  std::array<double, 2> truth{};
  for (int i = 0; i < 1000; ++i) {
    const double slope = (i + 0.5) / 1000;
    Filtered filter{slope * (1 - slope)};
    for (const double y : kY) filter.Step(slope, 1, y);
    total += std::exp(filter.log_evidence);
    truth = {truth[0] + std::exp(filter.log_evidence) * slope, truth[1] + std::exp(filter.log_evidence) * filter.mean};
  }
  for (const Algorithm method : {Algorithm::kImportanceSampling, Algorithm::kBootstrapFilter,
                                 Algorithm::kAuxiliaryFilter, Algorithm::kAliveFilter, Algorithm::kParticleFilter,
                                 Algorithm::kParticleMetropolis, Algorithm::kParticleGibbs}) {
    CAPTURE(static_cast<int>(method));
    const std::vector<Moments> answers = MomentsOf(Program(translation, {.algorithm = method}).Run({{"y", Input(kY)}}));
    for (std::size_t i = 0; i < truth.size(); ++i) {
      CHECK(std::abs(answers.at(i).mean - truth.at(i) / total) < 4 * answers[i].error);
      CHECK(answers[i].error <= 0.05 * std::sqrt(answers[i].variance));
    }
  }
}

TEST_CASE("the Markov chains are calibrated: a true parameter's rank among their draws is uniform") {
  const std::string translation = Translated(R"(void Model(const std::vector<double>& y) {
    const double level = random(Gaussian(0, 1));
    for (double each : y) observe(Gaussian(level + (random(Bernoulli(0.5)) ? 1 : -1), 0.5), each);
    infer(level);
  })");
  constexpr int kTrials = 48;
  for (const Algorithm method : {Algorithm::kParticleMetropolis, Algorithm::kParticleGibbs}) {
    std::vector<double> ranks;
    for (std::uint64_t seed = 0; seed < kTrials; ++seed) {
      Rng rng(seed, 99);
      const double level = rng.Normal();
      std::vector<double> y(2);
      for (double& each : y) {
        each = level + (rng.Uniform() < 0.5 ? 1 : -1);
        each += std::sqrt(0.5) * rng.Normal();
      }
      const std::vector<double> draws = Program(translation, {.algorithm = method, .seed = seed, .samples = 1600})
                                            .Run({{"y", Input(y)}})
                                            .at(0)
                                            .samples.at(0)
                                            .values;
      ranks.push_back(static_cast<double>(std::ranges::count_if(draws, [&](double draw) { return draw < level; })) /
                      1600);
    }
    std::ranges::sort(ranks);
    // Kolmogorov's bound, at the level 0.01.
    for (int i = 0; i < kTrials; ++i) CHECK(std::abs(ranks[i] - (i + 0.5) / kTrials) < 1.63 / std::sqrt(kTrials));
  }
}

TEST_CASE("draws on lanes have their distributions, and lanes give way where particles part") {
  const std::string translation = Translated(R"(void Model(bool parts) {
    const double x = random(Gaussian(0, 1));
    const int n = random(Poisson(x > 0 ? 0.5 : 20));
    infer(x * x);
    infer(x > 2);
    infer(x * random(Gaussian(0, 1)));
    infer(n);
    infer(n == 0);
    int heads = 0;
    for (int i = 0; i < n; ++i) heads += random(Bernoulli(0.5));
    infer(heads);
    const double rate = random(Gamma::FromShapeAndRate(3, 2));
    int born = 0;
    for (int i = 0; i < n; ++i) born += random(Poisson(rate));
    infer(born * rate);
    if (parts) constrain(std::vector<int>(n).size() == n);
  })");
  const std::array truth{
      1.0, std::erfc(std::numbers::sqrt2) / 2, 0.0, 10.25, (std::exp(-0.5) + std::exp(-20)) / 2, 5.125, 10.25 * 3};
  for (const bool parts : {false, true}) {
    Program program(translation, {.algorithm = Algorithm::kParticleFilter, .samples = 100'003});
    const std::vector<Moments> answers = MomentsOf(program.Run({{"parts", Input(parts)}}));
    CHECK(program.Sampling()->lockstep == !parts);
    for (std::size_t i = 0; i < truth.size(); ++i)
      CHECK(std::abs(answers.at(i).mean - truth.at(i)) < 4 * answers[i].error);
    CHECK(answers[0].variance == doctest::Approx(2).epsilon(0.03));
  }
}

TEST_CASE("a recursion of random depth is sampled unasked, and a seed fixes the answer") {
  const std::string translation = Translated(R"(int Trials() { return random(Bernoulli(0.5)) ? 1 : 1 + Trials(); }
    void Model() { const int trials = Trials(); observe(Gaussian(trials, 1), 3.0); infer(trials); })");
  double evidence = 0;
  double mean = 0;
  for (int k = 1; k < 40; ++k) {
    evidence += std::pow(0.5, k) * Normal(3, k, 1);
    mean += k * std::pow(0.5, k) * Normal(3, k, 1);
  }
  Program program(translation, {.seed = 1});
  const std::vector<Series> results = program.Run({});
  const Moments answer = MomentsOf(results).at(0);
  CHECK(std::abs(answer.mean - mean / evidence) < 4 * answer.error);
  CHECK(results[0].samples.at(0).Quantiles({0.05, 0.25, 0.5, 0.75, 0.95}) == std::vector<double>{1, 2, 2, 3, 4});
  CHECK(std::abs(program.Sampling()->log_evidence - std::log(evidence)) < 4 * program.Sampling()->log_evidence_error);
  CHECK(MomentsOf(program.Run({})).at(0).mean == answer.mean);
  CHECK(MomentsOf(Program(translation, {.seed = 2}).Run({})).at(0).mean != answer.mean);
  CHECK_THROWS_AS(Program(translation, {.algorithm = Algorithm::kExpectationPropagation}).Run({}), UnsupportedError);
}

TEST_CASE("few survivors are still an answer, and a precision that underflows has no weight") {
  Program rare(
      Translated("void Model() { int n = 0; while (random(Bernoulli(0.5))) ++n; constrain(n >= 7); infer(n); }"),
      {.algorithm = Algorithm::kRejectionSampling, .samples = 40'000});
  const Moments answer = MomentsOf(rare.Run({})).at(0);
  CHECK(std::abs(answer.mean - 8) < 4 * answer.error);

  // Student's t with 0.002 degrees of freedom, at 1.
  const double truth =
      std::lgamma(0.501) - std::lgamma(0.001) - 0.5 * std::log(0.002 * std::numbers::pi) - 0.501 * std::log(501);
  for (const char* first : {"", "constrain(t >= 0);"}) {
    const std::string vague =
        Translated(std::string("void Model() { double t = random(Gamma::FromShapeAndRate(0.001, 0.001));") + first +
                   "observe(Gaussian::FromMeanAndPrecision(0, t), 1.0); }");
    for (const Algorithm method : {Algorithm::kBootstrapFilter, Algorithm::kParticleFilter}) {
      Program program(vague, {.algorithm = method, .samples = 100'000});
      program.Run({});
      CHECK(std::abs(program.Sampling()->log_evidence - truth) < 0.2);
    }
  }
}

TEST_CASE("a list that grows by chance is sampled before its cases fill the memory") {
  Program program(Translated(R"(void Model() {
    std::vector<int> all{1};
    for (int t = 0; t < 5; ++t) {
      for (std::size_t i = 0, n = all.size(); i < n; ++i) if (random(Poisson(1)) > 1) all.push_back(t);
    }
    infer(all.size());
  })"));
  const Moments answer = MomentsOf(program.Run({})).at(0);
  CHECK(std::abs(answer.mean - std::pow(2 - 2 / std::numbers::e, 5)) < 4 * answer.error);
}

TEST_CASE("sampling ends with an error at the line that is at fault") {
  const auto run = [](const std::string& source, const EngineOptions& options) {
    Program(Translated(source), options).Run({});
  };
  CHECK_THROWS_WITH_AS(run("int Down() { return random(Bernoulli(0.5)) + Down(); }\nvoid Model() { infer(Down()); }",
                           {Algorithm::kImportanceSampling}),
                       Contains("model.cpp:4: error: calls nest more than 50000 deep"), SizeError);
  CHECK_THROWS_WITH_AS(run("void Model() { int k = random(Poisson(1));\nconstrain(k < 0); infer(k); }",
                           {.algorithm = Algorithm::kRejectionSampling, .samples = 1000}),
                       Contains("model.cpp:5: error: none of 1000 runs gets past this"), ContradictionError);
  CHECK_THROWS_WITH_AS(
      run("void Model() { double x = random(Gaussian(0, 1)); observe(Gaussian(x, 1e-9), 3.0);\ninfer(x); }",
          {.algorithm = Algorithm::kBootstrapFilter, .samples = 1000}),
      Contains("model.cpp:5: error: 1000 samples are worth only"), ConvergenceError);
  CHECK_THROWS_WITH_AS(run("void Model() { observe(Gaussian(0, 1), 3.0); }", {Algorithm::kRejectionSampling}),
                       Contains("cannot observe a real"), UnsupportedError);
  CHECK_THROWS_WITH_AS(run("void Model() { double x = random(Gaussian(0, 1)); infer(x); constrain(x > 0); }",
                           {Algorithm::kParticleMetropolis}),
                       Contains("this infer must not see what follows it"), UnsupportedError);
}

}  // namespace
}  // namespace modelc::csoft

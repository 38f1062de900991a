// An `infer` beside an `observe`, over more turns than a run of the engine for each could afford.

#include <cmath>
#include <numbers>

#include "kalman.hpp"
#include "models.hpp"

namespace modelc::csoft {
namespace {

using doctest::Approx;

std::vector<double> Readings(std::size_t count) {
  std::vector<double> y(count);
  for (std::size_t t = 0; t < count; ++t) y[t] = std::sin(0.1 * static_cast<double>(t * t % 1000));
  return y;
}

/// Runs a model of `y`, which must need no run of the engine.
std::vector<Moments> InOnePass(const std::string& body, const std::vector<double>& y) {
  Program program(Translated("void Model(const std::vector<double>& y) {" + body + "}"));
  int runs = 0;
  program.on_progress = [&](const Progress& progress) { runs += progress.total > 0 ? 1 : 0; };
  const std::vector<Series> results = program.Run({{"y", Input(y)}});
  CHECK(runs == 0);
  CHECK(results.at(0).report.exact);
  CHECK(program.Parts().size() == 1);
  return MomentsOf(results);
}

TEST_CASE("a linear Gaussian state is filtered as Kalman does, however the loop is written") {
  const std::vector<double> y = Readings(5000);
  for (const char* body : {
           R"(double x = random(Gaussian(0, 1e12));
              for (const double each : y) {
                x = 0.9 * x + random(Gaussian(0, 0.1));
                observe(Gaussian(x, 1), each);
                infer(x);
              })",
           R"(std::vector<double> x(y.size() + 1);
              x[y.size()] = random(Gaussian(0, 1e12));
              for (std::size_t t = y.size(); t-- > 0;) {
                x[t] = random(Gaussian(0.9 * x[t + 1], 0.1));
                observe(Gaussian(x[t], 1), y[y.size() - 1 - t]);
                infer(x[t]);
              })",
           R"(double x = random(Gaussian(0, 1e12));
              for (const double each : y) {
                if (each > 2) break;  // So that it is no plate.
                x = random(Gaussian(0.9 * x, 0.1));
                observe(Gaussian(x, 1), each);
                infer(x);
              })"}) {
    const std::vector<Moments> answers = InOnePass(body, y);
    REQUIRE(answers.size() == y.size());
    Filtered kalman{.variance = 1e12};
    double worst = 0;
    for (std::size_t t = 0; t < y.size(); ++t) {
      kalman.Step(0.9, 0.1, y[t]);
      worst =
          std::max({worst, std::abs(answers[t].mean - kalman.mean), std::abs(answers[t].variance - kalman.variance)});
    }
    CHECK_MESSAGE(worst < 1e-8, body);
  }
}

TEST_CASE("a filter may start at the end of a very long chain") {
  const std::vector<Moments> answers = InOnePass(R"(
    double x = random(Gaussian(0, 1));
    for (int i = 0; i < 3'000'000; ++i) x = random(Gaussian(0.5 * x, 0.75));  // The variance stays 1.
    for (const double each : y) {
      observe(Gaussian(x, 1), each);
      infer(x);
    })",
                                                 std::vector(5, 1.0));
  CHECK(answers.at(4).mean == Approx(5.0 / 6));
  CHECK(answers.at(4).variance == Approx(1.0 / 6));
}

TEST_CASE("a state that the data has all but ruled out can return") {
  // Each reading moves the log odds by 2 y, to -2000 and back.
  std::vector<double> y(1000, -1);
  y.resize(2001, 1);
  const std::vector<Moments> answers = InOnePass(R"(
    const bool high = random(Bernoulli(0.5));
    for (const double each : y) {
      observe(Gaussian(high ? 1 : -1, 1), each);
      infer(high);
    })",
                                                 y);
  CHECK(answers.at(0).mean == Approx(1 / (1 + std::exp(2))));
  CHECK(answers.at(1999).mean == Approx(0.5));
  CHECK(answers.at(2000).mean == Approx(1 / (1 + std::exp(-2))));
}

TEST_CASE("a flat Gaussian gives any value the weight 1") {
  const std::string body = R"(
    const bool flat = random(Bernoulli(0.5));
    for (const double each : y) {
      observe(flat ? Gaussian::Uniform() : Gaussian(0, 1), each);
      infer(flat);
    })";
  const std::vector y(5, 0.0);
  const double chance = 1 / (1 + 1 / (2 * std::numbers::pi));  // After two readings.
  CHECK(InOnePass(body, y).at(1).mean == Approx(chance));

  Program particles(Translated("void Model(const std::vector<double>& y) {" + body + "}"),
                    {.algorithm = Algorithm::kParticleFilter});
  const Moments sampled = MomentsOf(particles.Run({{"y", Input(y)}})).at(1);
  CHECK(std::abs(sampled.mean - chance) < 5 * sampled.error);
}

TEST_CASE("a chance is filtered by counting") {
  const std::vector<double> y = Readings(5000);
  const std::vector<Moments> answers = InOnePass(R"(
    const double chance = random(Beta(2, 3));
    for (const double each : y) {
      infer(chance);
      observe(Bernoulli(chance), each > 0);
    })",
                                                 y);
  const auto ones = static_cast<double>(std::count_if(y.begin(), y.end() - 1, [](double each) { return each > 0; }));
  CHECK(answers.at(0).mean == Approx(0.4));
  CHECK(answers.back().mean == Approx((2 + ones) / (5 + 4999)));
}

TEST_CASE("faults in the data of a filter are still errors") {
  Program program(Translated(R"(void Model(const std::vector<double>& noise, const std::vector<int>& seen) {
    const double x = random(Gaussian(0, 1));
    const int k = random(Discrete::Uniform(3));
    for (std::size_t t = 0; t < noise.size(); ++t) {
      observe(Gaussian(x, noise[t]), 1.0);
      constrain(k != seen[t]);
      infer(x);
      infer(k);
    }
  })"));
  const auto run = [&](const std::vector<double>& noise, const std::vector<int>& seen) {
    return MomentsOf(program.Run({{"noise", Input(noise)}, {"seen", Input(seen)}}));
  };
  CHECK_THROWS_AS(run({1, 1, -1, 1}, {0, 0, 0, 0}), ValueError);
  CHECK_THROWS_AS(run({1, 1, 1, 1}, {0, 1, 0, 2}), ContradictionError);
  const std::vector<Moments> answers = run({1, 1, 1, 1}, {0, 0, 0, 2});
  CHECK(answers.at(6).mean == Approx(0.8));
  CHECK(answers.at(7).mean == Approx(1));
}

TEST_CASE("particles filter a model that the engine would sample for each turn") {
  Program program(Translated(R"(void Model(const std::vector<double>& y) {
    double h = random(Gaussian(0, 1));
    for (const double each : y) {
      h = random(Gaussian(0.9 * h + 0.3, 0.19));
      observe(Gaussian(0, h * h + 0.01), each);
      infer(h);
    }
  })"));
  const std::vector<double> y(40, 0.05);
  const Moments first = MomentsOf(program.Run({{"y", Input(y)}})).at(0);
  REQUIRE(program.Sampling() != nullptr);
  CHECK(program.Sampling()->reason.c_str() == doctest::Contains("would be inferred afresh"));
  double total = 0;
  double moment = 0;
  for (int i = -800; i <= 800; ++i) {
    const double weight = Normal(0.01 * i, 0.3, 1) * Normal(y[0], 0, 1e-4 * i * i + 0.01);
    total += weight;
    moment += weight * 0.01 * i;
  }
  CHECK(std::abs(first.mean - moment / total) < 5 * first.error);
}

}  // namespace
}  // namespace modelc::csoft

#include <malloc.h>

#include <modelc/modelc.hpp>

#include "kalman.hpp"
#include "models.hpp"

namespace modelc::csoft {
namespace {

using doctest::Approx;
using doctest::Contains;

double Reading(int t) { return 2 * std::sin(0.3 * t) + std::cos(7.0 * t); }

TEST_CASE("a Csoft stream is Kalman's filter, in memory that does not grow") {
  const std::string translation = Translated(R"(void Model(const std::vector<double>& y, double slope, bool parts) {
    double x = 0;
    for (std::size_t t = 0; t < y.size(); ++t) {
      x = slope * x + random(Gaussian(0, 0.5));
      if (parts && t == 5) std::vector<int> list(random(Poisson(1)));
      observe(Gaussian(x, 1), y[t]);
      infer(x);
    }
  })");
  for (const Algorithm method : {Algorithm::kParticleFilter, Algorithm::kBootstrapFilter}) {
    for (const bool parts : {false, true}) {
      Program program(translation, {.algorithm = method, .samples = 320});
      Filtered truth;
      std::size_t bytes = 0;
      double squares = 0;
      constexpr int kSteps = 1500;
      for (int t = 0; t < kSteps; ++t) {
        truth.Step(0.9, 0.5, Reading(t));
        const Moments answer =
            MomentsOf(program.Feed({{"y", Input(Reading(t))}}, {{"slope", Input(0.9)}, {"parts", Input(parts)}})).at(0);
        squares += std::pow(answer.mean - truth.mean, 2) / truth.variance / kSteps;
        if (t == 1100) bytes = mallinfo2().uordblks;
      }
      CHECK(squares < 0.02);
      CHECK(mallinfo2().uordblks < bytes + 2'000'000);
      CHECK(program.Sampling()->lockstep == !parts);
      if (method == Algorithm::kParticleFilter)
        CHECK(program.Sampling()->log_evidence == Approx(truth.log_evidence).epsilon(1e-9));
    }
  }
}

TEST_CASE("a stream refuses what it cannot know, and a bad row changes nothing") {
  const auto feed = [](const std::string& body) {
    Program(Translated("void Model(std::vector<double> y) {" + body + "}")).Feed({{"y", Input(1.0)}});
  };
  CHECK_THROWS_WITH_AS(feed("infer(1.0 / y.size());"), Contains("needs the length of a stream"), UnsupportedError);
  CHECK_THROWS_WITH_AS(feed("infer(y.back());"), Contains("reads the end of a stream"), UnsupportedError);
  CHECK_THROWS_WITH_AS(feed("y[0] = 2;"), Contains("changes a stream"), UnsupportedError);

  Program program(Translated(R"(void Model(const std::vector<std::vector<int>>& rows) {
    const double rate = random(Gamma::FromShapeAndRate(1, 1));
    for (const auto& row : rows) {
      for (int count : row) observe(Poisson(rate), count);
      infer(rate);
    }
  })"));
  program.Feed({{"rows", Input(std::vector{2, 3})}});
  CHECK_THROWS_AS(program.Feed({{"rows", Input(std::vector{7, -1})}}), ContradictionError);
  CHECK_THROWS_AS(program.Feed({{"rows", Input(1.5)}}), SizeError);
  const Moments answer = MomentsOf(program.Feed({{"rows", Input(std::vector{4})}})).at(0);
  CHECK(std::abs(answer.mean - 10.0 / 4) < 4 * answer.error);
}

TEST_CASE("forgetting draws keeps what an early one has still to learn") {
  // The first state is named throughout, and a second chain is never observed.
  Program program(Translated(R"(void Model(const std::vector<double>& y) {
    const double first = random(Gaussian(0, 1));
    double x = first, unseen = 0;
    for (double each : y) {
      x = random(Gaussian(x, 1e-12));
      unseen += random(Gaussian(1, 1));
      observe(Gaussian(x, 1), each);
    }
    infer(first);
    infer(unseen);
  })"),
                  {.algorithm = Algorithm::kParticleFilter});
  const std::vector<Moments> answers = MomentsOf(program.Run({{"y", Input(std::vector(99, 2.0))}}));
  CHECK(std::abs(answers.at(0).mean - 1.98) < 4 * answers[0].error);
  CHECK(answers[0].variance == Approx(0.01).epsilon(0.1).scale(0));
  CHECK(std::abs(answers.at(1).mean - 99) < 4 * answers[1].error);
  CHECK(answers[1].variance == Approx(99).epsilon(0.1));
}

TEST_CASE("the Variable API filters a stream") {
  const Variable<double> before = draw::Gaussian(0, 2);
  const Variable<double> now = draw::Gaussian(0.9 * before, 0.5);
  const Variable<double> y = draw::Gaussian(now, 1);
  StreamingFilter filter({{before, now}});
  CHECK_THROWS_AS(filter.Infer<Gaussian>(now), QueryError);
  Filtered truth{.variance = 2};
  for (int t = 0; t < 60; ++t) {
    truth.Step(0.9, 0.5, Reading(t));
    y.Observe(Reading(t));
    filter.Step();
    const WeightedSample draws = filter.Draws(now);
    CHECK(std::abs(draws.Mean() - truth.mean) < 5 * draws.error);
    CHECK(filter.Infer<Gaussian>(now).Variance() == Approx(truth.variance).epsilon(0.1).scale(0));
  }
  CHECK(filter.LogEvidence(now) == Approx(truth.log_evidence).epsilon(1e-9));
}

}  // namespace
}  // namespace modelc::csoft

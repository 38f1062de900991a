// Many Gaussians that are linear given a few unknowns. Each expected posterior is a grid over those, with the Gaussians
// integrated out by algebra.

#include <cmath>

#include "models.hpp"
#include "models/support/box.hpp"

namespace modelc::csoft {
namespace {

using test::Box;
using Rows = std::vector<std::vector<double>>;

constexpr double kLogTwoPi = 1.8378770664093453;

std::string ModelOf(const std::string& body) {
  return Translated("void Model(const std::vector<std::vector<double>>& y) {\n" + body + "\n}\n");
}

Gaussian AsGaussian(const Moments& moments) { return {moments.mean, moments.variance}; }

double LogNormal(double gap, double variance) { return -(kLogTwoPi + std::log(variance) + gap * gap / variance) / 2; }

/// A symmetric matrix of two rows.
struct Pair {
  double first;
  double mixed;
  double second;

  double Determinant() const { return first * second - mixed * mixed; }
  Pair Inverse() const { return {second / Determinant(), -mixed / Determinant(), first / Determinant()}; }
  Pair PlusIdentity() const { return {first + 1, mixed, second + 1}; }
};

/// Pairs with the mean zero.
struct Points {
  Points(int count, const Pair& covariance) {
    Rng rng(count);
    for (int i = 0; i < count; ++i) {
      const double x = std::sqrt(covariance.first) * rng.Normal();
      const double y = covariance.mixed / covariance.first * x + rng.Normal() / std::sqrt(covariance.Inverse().second);
      rows.push_back({x, y});
      squares = {squares.first + x * x, squares.mixed + x * y, squares.second + y * y};
    }
  }
  double LogDensity(const Pair& covariance) const {
    const Pair precision = covariance.Inverse();
    return -static_cast<double>(rows.size()) * (kLogTwoPi + std::log(covariance.Determinant()) / 2) -
           (precision.first * squares.first + precision.second * squares.second) / 2 - precision.mixed * squares.mixed;
  }

  Rows rows;
  Pair squares{};
};

/// The answers are `a`, `b` and then those of `rest`.
void CheckSamplers(const std::string& body, const Rows& y, const Box& box,
                   const std::function<void(const Moments&)>& check_rest) {
  const std::string model = ModelOf("const double a = random(Uniform(0, 2)), b = random(Uniform(0, 2));\n" + body +
                                    "infer(a); infer(b); infer(rest);");
  for (const Algorithm algorithm : {Algorithm::kNoUTurnSampling, Algorithm::kLaplaceSampling}) {
    Program program(model, {.algorithm = algorithm});
    const std::vector<Moments> answers = MomentsOf(program.Run({{"y", Input(y)}}));
    box.Check(AsGaussian(answers.at(0)), test::First);
    box.Check(AsGaussian(answers.at(1)), test::Second);
    check_rest(answers.at(2));
    InferenceEngine engine({.algorithm = algorithm});
    CHECK(std::abs(engine.LogEvidence(program.Parts().at(0)) - (box.log_evidence - std::log(4))) < 0.05);
  }
}

void CheckMixture(const Moments& got, const Box& box, const std::function<Gaussian(double, double)>& given) {
  const double mean = box.Mean([&](double a, double b) { return given(a, b).Mean(); });
  Box::CheckNear(AsGaussian(got), mean, box.Mean([&](double a, double b) {
    return given(a, b).Variance() + std::pow(given(a, b).Mean() - mean, 2);
  }));
}

TEST_CASE("The states of a series are integrated out, and drawn afterwards") {
  Rng rng(1);
  Rows y;
  for (double x = 0; y.size() < 150; y.push_back({x + 0.7 * rng.Normal()})) x = 0.8 * x + rng.Normal();
  const auto filter = [&](double a, double b) {
    double log = 0, mean = 0, variance = 0;
    for (const std::vector<double>& row : y) {
      mean *= a;
      variance = a * a * variance + 1;
      log += LogNormal(row[0] - mean, variance + b * b);
      const double gain = variance / (variance + b * b);
      mean += gain * (row[0] - mean);
      variance *= 1 - gain;
    }
    return std::pair(log, Gaussian(mean, variance));
  };
  const Box box({0.4, 1.1}, {0, 1.3}, [&](double a, double b) { return filter(a, b).first; });
  for (const std::string step : {"random(Gaussian(a * rest, 1))", "a * rest + 2 * random(Gaussian(1, 0.25)) - 2"}) {
    CAPTURE(step);
    CheckSamplers(
        "double rest = 0; for (const auto& row : y) { rest = " + step + "; observe(Gaussian(rest, b * b), row[0]); }",
        y, box,
        [&](const Moments& last) { CheckMixture(last, box, [&](double a, double b) { return filter(a, b).second; }); });
  }
}

TEST_CASE("The noise of a series can be asked for, although its states stand in for it") {
  // Of 40 steps, only the last is seen well.
  const Box box({0, 2}, {0, 2},
                [](double a, double b) { return LogNormal(3, 40 * a * a + b * b) + 40 * LogNormal(0, 1e12); });
  CheckSamplers(R"(std::vector<double> noise(40);
    double x = 0;
    for (double& each : noise) {
      x += a * (each = random(Gaussian(0, 1)));
      observe(Gaussian(x, 1e12), 0.0);
    }
    observe(Gaussian(x, b * b), y[0][0]);
    const double rest = noise[20];)",
                {{3}}, box, [&](const Moments& one) {
                  CheckMixture(one, box, [](double a, double b) {
                    const double total = 40 * a * a + b * b;
                    return Gaussian(3 * a / total, 1 - a * a / total);
                  });
                });
}

TEST_CASE("The effects of groups within groups are integrated out") {
  const Points points(120, {2.5, 1, 2.5});
  const Box box({0.2, 1.8}, {0, 1.5},
                [&](double a, double b) { return points.LogDensity({a * a + b * b + 1, a * a, a * a + b * b + 1}); });
  const double sum = points.rows.back()[0] + points.rows.back()[1];
  CheckSamplers(R"(double rest = 0;
    for (const auto& row : y) {
      rest = random(Gaussian(0, a * a));
      for (const double value : row) observe(Gaussian(rest + b * random(Gaussian(0, 1)), 1), value);
    })",
                points.rows, box, [&](const Moments& last) {
                  CheckMixture(last, box, [&](double a, double b) {
                    const double variance = 1 / (1 / (a * a) + 2 / (b * b + 1));
                    return Gaussian(variance * sum / (b * b + 1), variance);
                  });
                });
}

TEST_CASE("Gaussians that a product of two of them reads keep one side among the unknowns") {
  const Points points(1500, {2, 0.6, 1.36});
  const Box box({0.7, 1.3}, {0.3, 0.9}, [&](double a, double b) {
    return points.LogDensity(Pair{a * a, a * b, b * b}.PlusIdentity()) - (a * a + b * b) / 2;
  });
  Program program(ModelOf(R"(std::vector<double> loading(2), score(y.size());
    for (double& each : loading) each = random(Gaussian(0, 1));
    for (std::size_t i = 0; i < y.size(); ++i) {
      score[i] = random(Gaussian(0, 1));
      for (int k = 0; k < 2; ++k) observe(Gaussian(loading[k] * score[i], 1), y[i][k]);
    }
    infer(loading);
    infer(score);)"));
  std::vector<Moments> answers = MomentsOf(program.Run({{"y", Input(points.rows)}}));
  // Either sign is right, if all have it.
  const double sign = std::copysign(1, answers[0].mean);
  for (Moments& answer : answers) answer.mean *= sign;
  box.Check(AsGaussian(answers.at(0)), test::First);
  box.Check(AsGaussian(answers.at(1)), test::Second);
  for (const int i : {0, 700, 1499}) {
    CheckMixture(answers.at(2 + i), box, [&](double a, double b) {
      const double variance = 1 / (1 + a * a + b * b);
      return Gaussian(variance * (a * points.rows[i][0] + b * points.rows[i][1]), variance);
    });
  }
}

TEST_CASE("Weights whose scales make funnels however they are written are integrated out, even if they are few") {
  const Rows y{{0, 0.02, 0.1, 3, -5, 8}};
  Program program(ModelOf(R"(std::vector<double> scales;
    for (const double value : y[0]) {
      const double scale = scales.emplace_back(random(HalfNormal(3))), weight = random(Gaussian(0, scale * scale));
      observe(Gaussian(weight, 1e-4), value);
    }
    infer(scales);)"),
                  {.algorithm = Algorithm::kNoUTurnSampling});
  const std::vector<Moments> answers = MomentsOf(program.Run({{"y", Input(y)}}));
  for (std::size_t i = 0; i < y[0].size(); ++i) {
    // Over the log of the scale.
    const Box box({-12, 4}, {0, 1}, [&](double a, double) {
      return a + LogNormal(std::exp(a), 9) + LogNormal(y[0][i], std::exp(2 * a) + 1e-4);
    });
    box.Check(AsGaussian(answers.at(i)), [](double a, double) { return std::exp(a); });
  }
}

TEST_CASE("The precision of correlated effects has the variance that their own doubt adds") {
  const std::string model =
      ModelOf(R"(const Matrix precision = random(Wishart::FromShapeAndRate(2, Matrix::Identity(2)));
    for (const auto& row : y) {
      const Vector effect = random(VectorGaussian::FromMeanAndPrecision(Vector::Zero(2), precision));
      observe(VectorGaussian(effect, Matrix::Identity(2)), Vector{row[0], row[1]});
    }
    infer(precision);)");
  // The first is sampled, and the second is widened.
  for (const int count : {1000, 40'000}) {
    CAPTURE(count);
    const Points points(count, {2, 0.2, 2});
    const Pair peak =
        Pair{points.squares.first / count - 1, points.squares.mixed / count, points.squares.second / count - 1}
            .Inverse();
    const auto log_density = [&](const Pair& at) {
      return points.LogDensity(at.Inverse().PlusIdentity()) + std::log(at.Determinant()) / 2 - at.first - at.second;
    };
    constexpr int kSteps = 15;
    const double step = 1.2 / std::sqrt(count);
    double total = 0;
    std::array<double, 4> sums{}, squares{};
    for (int i = -kSteps; i <= kSteps; ++i) {
      for (int j = -kSteps; j <= kSteps; ++j) {
        for (int k = -kSteps; k <= kSteps; ++k) {
          const Pair at{peak.first + i * step, peak.mixed + j * step, peak.second + k * step};
          if (at.Determinant() <= 0) continue;
          const double weight = std::exp(log_density(at) - log_density(peak));
          const std::array entries{at.first, at.mixed, at.mixed, at.second};
          total += weight;
          for (int e = 0; e < 4; ++e)
            sums.at(e) += weight * entries.at(e), squares.at(e) += weight * entries.at(e) * entries.at(e);
        }
      }
    }
    const std::vector<Moments> answers = MomentsOf(Program(model).Run({{"y", Input(points.rows)}}));
    for (int e = 0; e < 4; ++e) {
      const double mean = sums.at(e) / total;
      Box::CheckNear(AsGaussian(answers.at(e)), mean, squares.at(e) / total - mean * mean);
    }
  }
}

}  // namespace
}  // namespace modelc::csoft

// Where everything can be marginalised, one particle has the exact evidence.

#include <Eigen/Dense>
#include <cmath>
#include <numbers>

#include "models.hpp"

namespace modelc::csoft {
namespace {

using doctest::Approx;

const std::vector<double> kY{0.5, -0.3, 1.2, 0.8, 2.0};
constexpr int kCount = 5;

double EvidenceOfOne(const std::string& body) {
  Program program(Translated("void Model(const std::vector<double>& y) {\n" + body + "}"),
                  {.algorithm = Algorithm::kParticleFilter, .samples = 1});
  program.Run({{"y", Input(kY)}});
  return program.Sampling()->log_evidence;
}

/// Of y, with mean zero and that covariance.
template <typename Covariance>
double LogNormal(Covariance covariance) {
  const Eigen::MatrixXd matrix = Eigen::MatrixXd::NullaryExpr(kCount, kCount, covariance);
  const Eigen::VectorXd y = Eigen::Map<const Eigen::VectorXd>(kY.data(), kCount);
  return -0.5 *
         (kCount * std::log(2 * std::numbers::pi) + std::log(matrix.determinant()) + y.dot(matrix.inverse() * y));
}

double LogBeta(double a, double b) { return std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b); }

TEST_CASE("linear Gaussian models") {
  using Index = Eigen::Index;
  const auto noise = [](Index i, Index j) { return i == j ? 1.0 : 0.0; };
  CHECK(EvidenceOfOne("double x = random(Gaussian(1, 2)); double z = random(Gaussian(3 * x - 1, 1)); "
                      "observe(Gaussian(z / 2, 0.25), 3.0);") ==
        Approx(-0.5 * (std::log(2 * std::numbers::pi * 5) + 4.0 / 5)));
  CHECK(
      EvidenceOfOne("double mean = random(Gaussian(0, 4)); for (double each : y) observe(Gaussian(mean, 1), each);") ==
      Approx(LogNormal([&](Index i, Index j) { return 4 + noise(i, j); })));
  const double walk =
      LogNormal([&](Index i, Index j) { return 0.5 * static_cast<double>(std::min(i, j) + 1) + noise(i, j); });
  CHECK(EvidenceOfOne("double x = 0; for (double each : y) { x = random(Gaussian(x, 0.5)); observe(Gaussian(x, 1), "
                      "each); infer(x); }") == Approx(walk));
  CHECK(EvidenceOfOne("double x = 0; for (double each : y) { x += random(Gaussian(0, 0.5)); observe(Gaussian(0, 1), "
                      "each - x); }") == Approx(walk));
  // A position that moves at a constant, unknown speed.
  CHECK(EvidenceOfOne(R"(Vector s = random(VectorGaussian(Vector{0, 0}, Matrix{{1, 0}, {0, 2}}));
    for (double each : y) {
      observe(Gaussian(s[0], 1), each);
      s = random(VectorGaussian(Matrix{{1, 1}, {0, 1}} * s, Matrix{{0.5, 0}, {0, 0}}));
    })") == Approx(LogNormal([&](Index i, Index j) {
          return 1 + 2.0 * static_cast<double>(i * j) + 0.5 * static_cast<double>(std::min(i, j)) + noise(i, j);
        })));
}

TEST_CASE("a normal with unknown mean and variance") {
  // With the precision fixed at t the covariance is C / t, so the evidence is a multivariate Student's t.
  const auto spread = [](Eigen::Index i, Eigen::Index j) { return i == j ? 5.0 : 4.0; };
  const double at_one = LogNormal(spread);
  const double square = 2 * (at_one - LogNormal([&](Eigen::Index i, Eigen::Index j) { return spread(i, j) / 2; }) +
                             kCount * std::numbers::ln2 / 2);
  const double expected =
      at_one + square / 2 + 3 * std::log(2.0) - std::lgamma(3) + std::lgamma(5.5) - 5.5 * std::log(2 + square / 2);
  CHECK(EvidenceOfOne(R"(double precision = random(Gamma::FromShapeAndRate(3, 2));
    double mean = random(Gaussian(0, 4 / precision));
    for (double each : y) observe(Gaussian::FromMeanAndPrecision(mean, precision), each);)") == Approx(expected));
}

TEST_CASE("counts and waiting times") {
  CHECK(EvidenceOfOne("double rate = random(Gamma::FromShapeAndRate(2, 1)); observe(Poisson(3 * rate), 2); "
                      "observe(Exponential(rate), 0.5);") ==
        Approx(std::log(4.5) + std::lgamma(5) - 5 * std::log(4.5)));
  CHECK(EvidenceOfOne("double p = random(Beta(2, 3)); observe(Bernoulli(p), true); observe(Binomial(4, p), 1);") ==
        Approx(std::log(4.0) + LogBeta(4, 6) - LogBeta(2, 3)));
  CHECK(EvidenceOfOne(
            "Vector p = random(Dirichlet{2, 3}); observe(Discrete(p), 0); observe(Multinomial(4, p), Vector{1, 3});") ==
        Approx(std::log(4.0) + LogBeta(4, 6) - LogBeta(2, 3)));
}

TEST_CASE("the trace says which line forced a sample") {
  Program program(
      Translated(
          "void Model() {\ndouble x = random(Gaussian(0, 1));\nobserve(Gaussian(x, 1), 1.0);\nconstrain(x < 99);\n}"),
      {.algorithm = Algorithm::kParticleFilter, .samples = 1});
  program.Run({});
  std::vector<std::tuple<TraceLine::Fate, int, int>> lines;
  for (const TraceLine& line : program.Sampling()->trace)
    lines.emplace_back(line.fate, line.where.line, line.forced_at.line);
  using enum TraceLine::Fate;
  CHECK(lines == decltype(lines){{kMarginalised, 5, 0}, {kObserved, 6, 0}, {kSampled, 5, 7}});
}

}  // namespace
}  // namespace modelc::csoft

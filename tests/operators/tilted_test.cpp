// The EP operators that return tilted moments.

#include <cfenv>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "modelc/operators/bernoulli_logistic.hpp"
#include "modelc/operators/between_random_bounds.hpp"
#include "modelc/operators/binomial_logistic.hpp"
#include "modelc/operators/gamma_exp_rate.hpp"
#include "modelc/operators/gaussian_exp_variance.hpp"
#include "modelc/operators/gaussian_with_random_precision.hpp"
#include "modelc/operators/min.hpp"
#include "modelc/operators/poisson_exp.hpp"
#include "modelc/operators/product_of_gaussians.hpp"
#include "operators/tilted_rows.hpp"

using namespace modelc::operators;
using namespace rules;
using modelc::kernel::GammaMessage;
using std::log;
using std::numbers::pi;

namespace {

using Gaussian = GaussianMessage<double>;

template <typename Rule>
void CheckTilted(const Rule& rule, const std::vector<Row>& rows, double tolerance) {
  UseHostIntegration();
  CheckAtWidth<1>(rule, rows, tolerance);
  CheckAtWidth<4>(rule, rows, tolerance);
}

/// Restores the normaliser of a defined cavity, which an operator scales to be 1 at the tilted mean.
template <typename T>
auto Normalised(modelc::kernel::Tilted<T, 3> tilted, const GaussianMessage<T>& defined) {
  tilted.log_average += LogDensity(defined, tilted.of[0].mean);
  return tilted;
}

// Inputs and outputs are in the order of the reference file.
const auto kLogistic = [](auto in) { return OutputsOf(BernoulliLogistic::Tilt(in(2), Normal(in(0), in(1))), {1}); };
const auto kPoisson = [](auto in) { return OutputsOf(PoissonExp::Tilt(in(2), Normal(in(0), in(1))), {1}); };
const auto kPrecision = [](auto in) {
  const auto sample = Normal(in(0), in(1));
  const GammaMessage<decltype(in(0))> precision{in(4) - 1, in(5)};
  return OutputsOf(Normalised(GaussianWithRandomPrecision::Tilt(sample, Normal(in(2), in(3)), precision), sample));
};
template <typename Operator>
const auto kBinary = [](auto in) {
  const auto result = Normal(in(4), in(5));
  return OutputsOf(Normalised(Operator::Tilt(result, Normal(in(0), in(1)), Normal(in(2), in(3))), result), {1, 2, 0});
};
const auto kBetween = [](auto in) {
  return OutputsOf(BetweenRandomBounds::Tilt(Normal(in(0), in(1)), Normal(in(2), in(3)), Normal(in(4), in(5))));
};

/// Two inputs N(0.5, 1) and N(-1, 2), and a cavity that is 1 at the result's tilted mean.
std::vector<double> BinaryOnCells(double (*function)(double, double), const Gaussian& cavity) {
  const auto log_cavity = [&](double z) { return z * (cavity.location - 0.5 * cavity.weight * z); };
  Cloud cloud;
  for (const auto [a, outer] : Cells({-13, 13}, 70)) {
    for (const auto [b, inner] : Cells({-16, a, 16}, 70)) {
      const double z = function(a, b);
      cloud.Add(outer * inner * std::exp(LogNormal(a, 0.5, 1) + LogNormal(b, -1, 2) + log_cavity(z)), {z, a, b});
    }
  }
  std::vector<double> outputs = cloud.Outputs();
  outputs[0] -= log_cavity(outputs[1]);
  return outputs;
}

}  // namespace

TEST_CASE("The tilted operators hold to 1e-6 on the high-precision references") {
  const std::filesystem::path path = std::filesystem::path(MODELC_SHARED_DIR) / "reference/operators.json";
  if (!std::filesystem::exists(path)) {
    MESSAGE("Skipped: there is no ", path.string());
    return;
  }
  const nlohmann::json references = nlohmann::json::parse(std::ifstream(path));
  const auto rows_of = [&](const char* factor, int inputs) {
    std::vector<Row> rows;
    for (const std::vector<double> row : references.at(factor).at("rows")) {
      rows.push_back(TiltedRow({row.begin(), row.begin() + inputs}, {row.begin() + inputs, row.end()}));
    }
    return rows;
  };
  CheckTilted(kLogistic, rows_of("bernoulli_logistic", 3), 1e-6);
  CheckTilted(kPoisson, rows_of("poisson_exp", 3), 1e-6);
  CheckTilted(kPrecision, rows_of("gaussian_gamma_precision", 6), 1e-6);
  CheckTilted(kBinary<MaxOfGaussians>, rows_of("max", 6), 1e-6);
  CheckTilted(kBinary<ProductOfGaussians>, rows_of("product", 6), 1e-6);
}

TEST_CASE("BernoulliLogistic agrees with quadrature on both sides of its reflection") {
  std::vector<Row> rows = {TiltedRow({log(3), 0, 0}, {-log(4), log(3), 0})};
  for (const double variance : {0.01, 1.0, 30.0, 2000.0}) {
    for (const double share : {-3.0, -1.0, -0.55, -0.5, -0.4, -0.01, 0.0, 0.2}) {
      const double mean = share * (variance + 3);
      const double middle = mean < 0 ? std::min(mean + variance, 0.0) : mean;
      const double reach = 10 * std::sqrt(variance);
      const auto log_weight = [&](double x) {
        return LogNormal(x, mean, variance) + std::min(x, 0.0) - std::log1p(std::exp(-std::abs(x)));
      };
      rows.push_back(TiltedRow({mean, variance, 1}, OnCells({middle - reach, middle, middle + reach}, log_weight)));
    }
  }
  CheckTilted(kLogistic, rows, 5e-7);
  CheckAtWidth<16>(kLogistic, rows, 5e-7);
}

TEST_CASE("PoissonExp handles a known rate and a vanishing one") {
  CheckTilted(kPoisson,
              {TiltedRow({log(2), 0, 3}, {log(8.0 / 6) - 2, log(2), 0}), TiltedRow({-1000, 4, 1}, {-998, -996, 4}),
               TiltedRow({-1000, 4, 0}, {0, -1000, 4})},
              1e-8);
}

TEST_CASE("PoissonExp agrees with quadrature on both sides of its rule for a narrow cavity") {
  for (const double variance : {1e-4, 0.02, 0.08, 0.09}) {
    for (const double count : {0.0, 1.0, 6.0, 2000.0}) {
      const double mean = log(count + 0.5), reach = 12 / std::sqrt(1 / variance + count);
      const auto log_weight = [&](double x) {
        return LogNormal(x, mean, variance) + count * x - std::exp(x) - std::lgamma(count + 1);
      };
      CheckTilted(kPoisson,
                  {TiltedRow({mean, variance, count}, OnCells({mean - reach, mean, mean + reach}, log_weight))}, 1e-7);
    }
  }
}

TEST_CASE("BinomialLogistic agrees with quadrature, in lanes and where those give up") {
  const auto rule = [](auto in) { return OutputsOf(BinomialLogistic::Tilt(in(2), in(3), Normal(in(0), in(1))), {2}); };
  for (const double variance : {1e-4, 0.02, 0.08, 1.0, 20.0}) {
    for (const auto& [ones, trials] : {std::pair(0.0, 0.0), {0, 3}, {1, 1}, {2, 7}, {40, 40}, {300, 1000}}) {
      for (const double mean : {-6.0, 0.0, 1.5}) {
        const auto log_weight = [&, k = ones, n = trials](double x) {
          return LogNormal(x, mean, variance) + k * x - n * std::log1p(std::exp(x)) + std::lgamma(n + 1) -
                 std::lgamma(k + 1) - std::lgamma(n - k + 1);
        };
        double mode = mean;
        for (int step = 0; step < 40; ++step) {
          const double length = 40 * std::pow(0.7, step);
          mode += log_weight(mode + 1e-5) > log_weight(mode - 1e-5) ? length : -length;
        }
        const double reach = 10 * std::sqrt(variance), core = reach / 30;
        const auto expected = OnCells({mode - reach, mode - core, mode + core, mode + reach}, log_weight);
        CheckTilted(rule, {TiltedRow({mean, variance, ones, trials}, expected)}, 2e-7);
      }
    }
  }
  CheckTilted(rule, {TiltedRow({log(3), 0, 1, 2}, {log(6.0 / 16), log(3), 0})}, 1e-12);
  CHECK(BinomialLogistic::Tilt(3.0, 2.0, Normal(0.0, 1.0)).log_average == -kInfinity);
}

TEST_CASE("GaussianExpVariance agrees with quadrature, for a gap of zero too") {
  const auto rule = [](auto in) {
    return OutputsOf(GaussianExpVariance::Tilt(in(2), in(3), Normal(in(0), in(1))), {2});
  };
  std::vector<Row> rows{TiltedRow({1, 2, 3, 3}, {-0.25 - 0.5 * log(2 * pi), 0, 2}),
                        TiltedRow({log(2), 0, 1, 4}, {LogNormal(1, 4, 2), log(2), 0})};
  for (const double variance : {0.05, 3.0}) {
    for (const double sample : {-4.0, 0.9}) {
      const auto log_weight = [&](double x) { return LogNormal(x, 0.5, variance) + LogNormal(sample, 1, std::exp(x)); };
      rows.push_back(TiltedRow({0.5, variance, sample, 1}, OnCells({-15, -3, 0, 3, 15}, log_weight)));
    }
  }
  CheckTilted(rule, rows, 1e-7);
}

TEST_CASE("GammaExpRate agrees with quadrature, and with the exponential's density at zero") {
  const auto rule = [](auto in) { return OutputsOf(GammaExpRate::Tilt(in(2), in(3), Normal(in(0), in(1))), {2}); };
  std::vector<Row> rows{TiltedRow({1, 2, 0, 1}, {2, 3, 2}), TiltedRow({log(2), 0, 1, 3}, {log(4) - 2, log(2), 0})};
  CHECK(GammaExpRate::Tilt(0.0, 0.8, Normal(0.0, 1.0)).log_average == -kInfinity);
  for (const double variance : {0.05, 3.0}) {
    for (const double shape : {0.3, 6.0}) {
      const auto log_weight = [&](double x) {
        return LogNormal(x, 0.5, variance) + shape * x + (shape - 1) * log(2) - 2 * std::exp(x) - std::lgamma(shape);
      };
      rows.push_back(TiltedRow({0.5, variance, 2, shape}, OnCells({-15, -3, 0, 1, 3, 15}, log_weight)));
    }
  }
  CheckTilted(rule, rows, 1e-7);
}

TEST_CASE("Max and Min take known inputs and results") {
  // Half of N(0, 1) is rectified to 0.
  const double density = 1 / std::sqrt(2 * pi);
  const double half_variance = 1 - 2 / pi;
  CheckTilted(kBinary<MaxOfGaussians>,
              {TiltedRow({0, 1, 0, 0, 0, kInfinity}, {0, 0, 1, 0, 0, density, 0.5 - density * density}),
               TiltedRow({0, 1, 0, 0, 0, 0}, {log(0.5), -2 * density, half_variance, 0, 0, 0, 0}),
               TiltedRow({0, 0, 0, 1, 0, 0}, {log(0.5), 0, 0, -2 * density, half_variance, 0, 0}),
               TiltedRow({0, 1, 0, 0, 2, 0}, {LogNormal(2, 0, 1), 2, 0, 0, 0, 2, 0}),
               TiltedRow({3, 0, 3, 0, 1, 2}, {LogNormal(3, 1, 2), 3, 0, 3, 0, 3, 0})},
              1e-12);
  CheckTilted(kBinary<MinOfGaussians>,
              {TiltedRow({0, 1, 0, 0, 0, kInfinity}, {0, 0, 1, 0, 0, -density, 0.5 - density * density})}, 1e-12);
  CHECK(MaxOfGaussians::Tilt(Gaussian::Point(-1), Normal(0.0, 1.0), Gaussian::Point(0)).log_average == -kInfinity);
}

TEST_CASE("A result's cavity may be flat, sloping, nearly flat or improper") {
  UseHostIntegration();
  const Gaussian a = Normal(0.5, 1.0);
  const Gaussian b = Normal(-1.0, 2.0);
  const auto smaller = [](double x, double y) { return std::min(x, y); };
  const auto product = [](double x, double y) { return x * y; };
  for (const Gaussian& cavity : {Gaussian{0, 0, 1}, {0.2, 0, 1}, {0.2, 1e-18, 1}, {1e-17, -1e-17, 1}, {0.3, 0.05, 1}}) {
    CAPTURE(cavity.location);
    CAPTURE(cavity.weight);
    CheckOutputs(OutputsOf(MinOfGaussians::Tilt(cavity, a, b)), BinaryOnCells(smaller, cavity), 1e-7);
    CheckOutputs(OutputsOf(ProductOfGaussians::Tilt(cavity, a, b)), BinaryOnCells(product, cavity), 1e-6);
  }
  CheckOutputs(OutputsOf(MinOfGaussians::Tilt({0.1, -0.1, 1}, a, b)), BinaryOnCells(smaller, {0.1, -0.1, 1}), 1e-7);
  CHECK_FALSE(MinOfGaussians::Tilt({0, -1, 1}, a, b).proper);
  CHECK_FALSE(ProductOfGaussians::Tilt({0, -1, 1}, a, b).proper);
  CHECK_FALSE(ProductOfGaussians::Tilt({2, 0, 1}, a, b).proper);
}

TEST_CASE("A sharp product feels the faint chance that an input is near 0") {
  // b is 8 deviations from 0, where a is free to be a thousand times larger than elsewhere.
  Cloud cloud;
  for (const auto [t, weight] : Cells({-12, -3, 3, 12}, 2000)) {
    const double a = 1e-3 * std::sinh(t);
    const double log_weight = LogNormal(a, -2, 18) + LogNormal(-0.04, -15 * a, 6e-6 + 3.6 * a * a);
    cloud.Add(weight * 1e-3 * std::cosh(t) * std::exp(log_weight), {a});
  }
  UseHostIntegration();
  const Gaussian result = Normal(-0.04, 6e-6);
  const auto tilted = ProductOfGaussians::Tilt(result, Normal(-2.0, 18.0), Normal(-15.0, 3.6));
  CheckOutputs(OutputsOf(Normalised(tilted, result), {1}), cloud.Outputs(), 1e-7);
}

TEST_CASE("A product with a known input is linear") {
  CheckTilted(kBinary<ProductOfGaussians>,
              {TiltedRow({2, 0, 1, 1, 4, 4}, {LogNormal(4, 2, 8), 2, 0, 1.5, 0.5, 3, 2}),
               TiltedRow({1, 1, 2, 0, 4, 0}, {LogNormal(4, 2, 4), 2, 0, 2, 0, 4, 0}),
               TiltedRow({0, 0, 1, 1, 4, 4}, {LogNormal(4, 0, 4), 0, 0, 1, 1, 0, 0})},
              1e-13);
}

TEST_CASE("A random precision with a flat sample gives Student's variance") {
  CheckTilted(kPrecision,
              {TiltedRow({0, kInfinity, 1, 2, 3, 4}, {0, 1, 4, 1, 2, 0.75, 3.0 / 16}),
               TiltedRow({0, kInfinity, 1, 2, 1, 4}, {0, 1, kInfinity, 1, 2, 0.25, 1.0 / 16})},
              1e-13);
  const GammaMessage<double> precision{5, 10};
  for (const double residue : {1e-17, -1e-17}) {
    CheckOutputs(OutputsOf(GaussianWithRandomPrecision::Tilt({residue, residue, 1}, Normal(1.0, 2.0), precision)),
                 {0, 1, 4, 1, 2, 0.6, 0.06}, 1e-7);
  }
  CHECK_FALSE(GaussianWithRandomPrecision::Tilt({0, -0.2, 1}, Normal(1.0, 2.0), precision).proper);
  CHECK_FALSE(GaussianWithRandomPrecision::Tilt(Gaussian::Uniform(), Gaussian::Uniform(), precision).proper);
}

TEST_CASE("BetweenRandomBounds agrees with order statistics and with quadrature") {
  // The middle, least and greatest of three standard normals.
  const double extreme = 1.5 / std::sqrt(pi);
  const double outer = 1 + std::numbers::sqrt3 / (2 * pi) - extreme * extreme;
  const double half = std::sqrt(2 / pi);
  std::vector<Row> rows = {
      TiltedRow({0, 1, 0, 1, 0, 1}, {-log(6), 0, 1 - std::numbers::sqrt3 / pi, -extreme, outer, extreme, outer}),
      TiltedRow({0, 0, 0, 1, 0, 1}, {-log(4), 0, 0, -half, 1 - half * half, half, 1 - half * half})};

  // With the lower bound known, the value and the upper bound fill a wedge.
  for (const auto [lower, mean, variance] :
       std::vector<std::array<double, 3>>{{-1, 2, 1}, {3, -2, 0.5}, {0, 0, 1e-4}}) {
    Cloud cloud;
    const double top = std::max(lower, mean) + 9 * std::sqrt(variance);
    for (const auto [upper, outer_weight] : Cells({lower, top}, 300)) {
      for (const auto [x, weight] : Cells({lower, upper}, 50)) {
        cloud.Add(outer_weight * weight * std::exp(LogNormal(x, 0, 1) + LogNormal(upper, mean, variance)),
                  {x, lower, upper});
      }
    }
    rows.push_back(TiltedRow({0, 1, lower, 0, mean, variance}, cloud.Outputs()));
  }
  CheckTilted(kBetween, rows, 1e-7);

  const auto open = BetweenRandomBounds::Tilt(Normal(0.0, 1.0), Gaussian::Point(0), Gaussian::Point(kInfinity));
  CheckOutputs(OutputsOf(open, {0}), {-log(2), half, 1 - half * half}, 1e-7);
  CHECK(BetweenRandomBounds::Tilt(Normal(0.0, 1.0), Gaussian::Point(2), Gaussian::Point(1)).log_average == -kInfinity);
}

TEST_CASE("An input whose cavity is flat or improper has no tilted moments") {
  const Gaussian fine = Normal(0.0, 1.0);
  for (const Gaussian& bad : {Gaussian::Uniform(), Normal(0.0, -1.0)}) {
    CHECK_FALSE(BernoulliLogistic::Tilt(1.0, bad).proper);
    CHECK_FALSE(PoissonExp::Tilt(1.0, bad).proper);
    CHECK_FALSE(MaxOfGaussians::Tilt(fine, bad, fine).proper);
    CHECK_FALSE(ProductOfGaussians::Tilt(fine, fine, bad).proper);
    CHECK_FALSE(BetweenRandomBounds::Tilt(fine, bad, fine).proper);
    CHECK_FALSE(GaussianWithRandomPrecision::Tilt(fine, fine, {1, 0}).proper);
  }
}

TEST_CASE("Far tails raise neither underflow nor overflow") {
  UseHostIntegration();
  const Gaussian standard = Normal(0.0, 1.0);
  for (const double mean : {-900.0, -40.0, 0.0, 900.0}) {
    const volatile double hidden = mean;
    std::feclearexcept(FE_ALL_EXCEPT);
    const Gaussian x = Normal(static_cast<double>(hidden), 2.0);
    const volatile double sum = BernoulliLogistic::Tilt(1.0, x).log_average + PoissonExp::Tilt(2.0, x).log_average +
                                MaxOfGaussians::Tilt(standard, x, standard).log_average +
                                ProductOfGaussians::Tilt(x, standard, standard).log_average +
                                BetweenRandomBounds::Tilt(x, standard, standard).log_average +
                                GaussianWithRandomPrecision::Tilt(x, standard, {-0.999, 0.001}).log_average;
    CHECK_MESSAGE((std::isfinite(sum) && std::fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) == 0), mean);
  }
}

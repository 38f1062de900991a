// The general integrator. Its integrands here are scalar functions, run a lane at a time.

#include "modelc/operators/density.hpp"

#include <cfenv>

#include "modelc/operators/exp.hpp"
#include "modelc/runtime/kernel/special.hpp"
#include "operators/tilted_rows.hpp"

using namespace modelc::kernel;
using modelc::operators::Density;
using rules::Cells;
using rules::CheckOutputs;
using rules::Cloud;
using rules::LogNormal;
using rules::OnCells;
using rules::OutputsOf;
using std::log;
using std::numbers::pi;

namespace {

using Gaussian = GaussianMessage<double>;

template <typename... Doubles>
struct Lanewise {
  std::function<double(Doubles...)> function;

  template <typename... Blocks>
  Block operator()(const Blocks&... blocks) const {
    Block values{};
    for (int lane = 0; lane < kLanes<Block>; ++lane) values[lane] = function(blocks[lane]...);
    return values;
  }
};
using Of1 = Lanewise<double>;
using Of2 = Lanewise<double, double>;
using Of3 = Lanewise<double, double, double>;

struct Host {
  Host() { rules::UseHostIntegration(); }
};

Gaussian Normal(double mean, double variance) { return Gaussian::FromMoments(mean, variance); }
GammaMessage<double> Gamma(double shape, double rate) { return {shape - 1, rate}; }
BetaMessage<double> Beta(double a, double b) { return {a - 1, b - 1}; }
GammaMoments GammaBelief(double shape, double rate) { return {shape / rate, Digamma(shape) - log(rate), shape}; }
BetaMoments BetaBelief(double a, double b) {
  return {a / (a + b), Digamma(a) - Digamma(a + b), Digamma(b) - Digamma(a + b), a + b};
}

double LogStudent(double x, double degrees, double scale) {
  return std::lgamma((degrees + 1) / 2) - std::lgamma(degrees / 2) - log(std::sqrt(degrees * pi) * scale) -
         (degrees + 1) / 2 * std::log1p(x * x / (scale * scale * degrees));
}

auto Near(double expected, double tolerance = 1e-8) { return doctest::Approx(expected).epsilon(tolerance); }

}  // namespace

TEST_CASE_FIXTURE(Host, "Density finds a Gaussian peak of any width at any distance") {
  for (const double y : {0.0, 1.3, -9.0, 400.0, 1e6}) {
    for (const double noise : {1e-12, 1e-3, 1.0, 1e8}) {
      CAPTURE(y);
      CAPTURE(noise);
      const auto tilted = Density::Tilt<false>(Of1{[&](double x) { return LogNormal(y, x, noise); }}, {}, Normal(0, 1));
      // Far out, the rounding of a huge log density limits any method.
      const double tolerance = 1e-8 + 1e-15 * (y * y + std::abs(y) / std::sqrt(noise));
      CheckOutputs(OutputsOf(tilted), {LogNormal(y, 0, 1 + noise), y / (1 + noise), noise / (1 + noise)}, tolerance);
    }
  }
}

TEST_CASE_FIXTURE(Host, "Density handles kinks, edges, spikes and several modes") {
  struct Case {
    const char* name;
    std::function<double(double)> log_factor;
    Landmarks landmarks;
    std::vector<double> breaks;  ///< For the check.
  };
  const auto box = [](double lower, double upper) {
    return [=](double x) { return lower <= x && x <= upper ? 0 : -kInfinity; };
  };
  const std::vector<Case> cases = {
      {"kink", [](double x) { return -std::abs(x - 0.7) * 3; }, {0.7}, {-9, 0.7, 9}},
      {"unmarked kink at the mean", [](double x) { return -std::abs(x) / 50; }, {}, {-9, 0, 9}},
      {"unmarked edges", box(-0.3, 1.1), {}, {-0.3, 1.1}},
      {"distant sliver", box(20, 20.001), {20, 20.001, kInfinity}, {20, 20.001}},
      {"far edge", box(30, kInfinity), {30}, {30, 32}},
      {"outlier", [](double x) { return LogStudent(x - 11, 10, 0.01); }, {11}, {-9, 10.8, 11.2, 14}},
      {"narrow Cauchy", [](double x) { return LogStudent(x - 1, 1, 1e-4); }, {1}, {-9, 0.8, 0.997, 1.003, 1.2, 9}},
      {"spike on a floor",
       [](double x) { return log(1 + std::exp(LogNormal(x, 0.4, 1e-10))); },
       {0.4},
       {-9, 0.3999, 0.4001, 9}},
      {"ripples", [](double x) { return 3 * std::sin(5 * x); }, {}, {-9, 0, 9}}};
  for (const Case& one : cases) {
    CAPTURE(std::string(one.name));
    CheckOutputs(OutputsOf(Density::Tilt<false>(Of1{one.log_factor}, one.landmarks, Normal(0, 1))),
                 OnCells(one.breaks, [&](double x) { return LogNormal(x, 0, 1) + one.log_factor(x); }), 3e-8);
  }
  CHECK(Density::Tilt<false>(Of1{box(1, 0)}, {}, Normal(0, 1)).log_average == -kInfinity);
}

TEST_CASE_FIXTURE(Host, "Density agrees with conjugate updates of Gammas and Betas of every shape") {
  for (const double shape : {1e-3, 0.3, 2.0, 500.0, 1e9}) {
    for (const double count : {0.0, 3.0, 1e4}) {
      CAPTURE(shape);
      CAPTURE(count);
      const double after = shape + count;
      const double rate = shape + 2;
      const Of1 poisson{[&](double x) { return count * log(x) - 2 * x; }};
      CheckOutputs(OutputsOf(Density::Tilt<false>(poisson, {}, Gamma(shape, shape))),
                   {LogRising(shape, count) - shape * std::log1p(2 / shape) - count * log(rate), after / rate,
                    after / (rate * rate)},
                   3e-8);
      for (const double other : {1e-3, 4.0, shape}) {
        CAPTURE(other);
        const double total = after + other;
        const Of1 successes{[&](double x) { return count * log(x); }};
        CheckOutputs(OutputsOf(Density::Tilt<false>(successes, {}, Beta(shape, other))),
                     {LogRising(shape, count) - LogRising(shape + other, count), after / total,
                      after * other / (total * total * (total + 1))},
                     1e-6);
      }
    }
  }
}

TEST_CASE_FIXTURE(Host, "A defined variable with a flat cavity gets the density's own moments") {
  const auto student = [](double degrees, double location, double scale, const Gaussian& cavity) {
    const Of1 density{[=](double x) { return LogStudent(x - location, degrees, scale); }};
    return Density::Tilt<true>(density, {degrees, location, scale}, cavity);
  };
  const Gaussian flat = Gaussian::Uniform();
  CheckOutputs(OutputsOf(student(3, 100, 2, flat)), {0, 100, 12}, 3e-8);
  CheckOutputs(OutputsOf(student(2.5, -1, 1e-6, flat)), {0, -1, 5e-12}, 1e-7);
  CheckOutputs(OutputsOf(student(5, 0, 1e9, flat)), {0, 0, 1e18 * 5 / 3}, 3e-8);
  CheckOutputs(OutputsOf(student(2, 4, 1, flat)), {0, 4, kInfinity}, 1e-7);
  CheckOutputs(OutputsOf(student(1, 4, 1, flat)), {0, 4, kInfinity}, 1e-7);
  CheckOutputs(OutputsOf(student(9, 4, 1, {0, -1e-17, 1})), {0, 4, 9.0 / 7}, 1e-7);
  CHECK_FALSE(student(3, 0, 1, Normal(0, -2)).proper);

  const Of1 gamma{[](double x) { return -0.999 * log(x) - x - std::lgamma(1e-3); }};
  CheckOutputs(OutputsOf(Density::Tilt<true>(gamma, {}, Gamma(1, 0))), {0, 1e-3, 1e-3}, 3e-8);
  const Of1 arcsine{[](double x) { return -log(pi) - 0.5 * log(x * (1 - x)); }};
  CheckOutputs(OutputsOf(Density::Tilt<true>(arcsine, {}, Beta(1, 1))), {0, 0.5, 0.125}, 3e-8);
  CHECK_FALSE(Density::Tilt<false>(gamma, {}, Gamma(1, 0)).proper);
}

TEST_CASE_FIXTURE(Host, "A defined cavity is scaled to be 1 at the tilted mean") {
  // N(3, 2) times exp(location x - weight x^2 / 2).
  for (const Gaussian& cavity : {Gaussian{1, 0.5, 1}, {1, 1e-20, 1}, {1, 0, 1}, {0.1, -0.2, 1}, {5e8, 1e8, 1}}) {
    CAPTURE(cavity.weight);
    const double total = 1 + 2 * cavity.weight;
    const double mean = (3 + 2 * cavity.location) / total;
    const auto tilted = Density::Tilt<true>(Of1{[](double x) { return LogNormal(x, 3, 2); }}, {3, 2}, cavity);
    CheckOutputs(OutputsOf(tilted), {-0.5 * log(total) - (mean - 3) * (mean - 3) / 4, mean, 2 / total}, 3e-8);
  }
}

TEST_CASE_FIXTURE(Host, "Density nests its integrals") {
  const Of3 laplace{
      [](double x, double location, double scale) { return -std::abs(x - location) / scale - log(2 * scale); }};
  // The variance of a Laplace is 2 scale^2.
  CheckOutputs(OutputsOf(Density::Tilt<true>(laplace, {}, Gaussian::Uniform(), Normal(1, 2), Gamma(4, 2))),
               {0, 1, 12, 1, 2, 2, 1}, 1e-6);
  CheckOutputs(OutputsOf(Density::Tilt<true>(laplace, {}, Gaussian::Uniform(), Gaussian::Point(1), Gamma(0.1, 1))),
               {0, 1, 0.22, 1, 0, 0.1, 0.1}, 1e-6);

  Cloud cloud;
  for (const auto [scale, outer] : Cells({0, 0.2, 2, 20}, 40)) {
    const double near = std::min(25 * scale, 4.0);
    for (const auto [location, inner] : Cells({-12, 3 - near, 3, 3 + near, 12}, 40)) {
      const double prior = LogNormal(location, 1, 2) + 3 * log(scale) - 2 * scale + log(16.0 / 6);
      cloud.Add(outer * inner * std::exp(prior + laplace.function(3, location, scale)), {3, location, scale});
    }
  }
  CheckOutputs(OutputsOf(Density::Tilt<true>(laplace, {}, Gaussian::Point(3), Normal(1, 2), Gamma(4, 2))),
               cloud.Outputs(), 1e-6);
  CheckOutputs(OutputsOf(Density::Tilt<false>(Of2{[](double x, double y) { return x * y; }}, {}, Gaussian::Point(2),
                                              Gaussian::Point(3))),
               {6, 2, 0, 3, 0}, 0);
}

TEST_CASE_FIXTURE(Host, "TiltFunction finds every preimage of a narrow result") {
  for (const double root : {0.02, 0.3, 0.55, 0.8, 2.0, 12.0}) {
    CAPTURE(root);
    const double variance = 1e-8 * std::pow(root, 4);
    Cloud cloud;
    for (const auto [x, weight] : Cells({-1.001 * root, -0.999 * root, 0.999 * root, 1.001 * root}, 200)) {
      cloud.Add(weight * std::exp(LogNormal(x, 0.1, 1) + LogNormal(x * x, root * root, variance)), {x * x, x});
    }
    std::vector<double> expected = cloud.Outputs();
    expected[0] -= LogNormal(expected[1], root * root, variance);
    const Of1 square{[](double x) { return x * x; }};
    CheckOutputs(OutputsOf(Density::TiltFunction(square, {}, Normal(root * root, variance), Normal(0.1, 1))), expected,
                 1e-7);
  }
}

TEST_CASE_FIXTURE(Host, "TiltFunction sees both ways to a narrow maximum") {
  // Given a maximum of 0, each of two standard normals is either 0 or negative, with equal chances.
  const double mean = -1 / std::sqrt(2 * pi);
  const Of2 larger{[](double x, double y) { return std::max(x, y); }};
  const auto tilted = Density::TiltFunction(larger, {}, Normal(0, 1e-16), Normal(0, 1), Normal(0, 1));
  CheckOutputs(OutputsOf(tilted, {1, 2}), {log(1e-8), mean, 0.5 - mean * mean, mean, 0.5 - mean * mean}, 1e-6);
}

TEST_CASE_FIXTURE(Host, "TiltFunction takes a result of any family") {
  const Of1 exp{[](double x) { return std::exp(x); }};
  // A power of a log-normal shifts the Gaussian.
  for (const double power : {0.0, 2.0, -1.5}) {
    const double mean = 4 * power;
    CheckOutputs(
        OutputsOf(Density::TiltFunction(exp, {}, Gamma(power + 1, 0), Normal(0, 4))),
        {2 * power * power - power * (mean + 2), std::exp(mean + 2), std::expm1(4) * std::exp(2 * mean + 4), mean, 4},
        3e-8);
  }
  // The share of one Gamma in the sum of two is a Beta, and is independent of the sum.
  const auto share = Density::TiltFunction(Of2{[](double x, double y) { return x / (x + y); }}, {}, Beta(2, 1),
                                           Gamma(2, 1), Gamma(3, 1));
  CheckOutputs(OutputsOf(share, {0, 1}), {log(0.4 / 0.5), 0.5, 1.0 / 28, 2.5, 30 * 2.0 / 7 - 6.25}, 1e-6);
  const Of3 sum{[](double x, double y, double z) { return x + y + z; }};
  const auto linear = Density::TiltFunction(sum, {}, Normal(9, 3), Normal(1, 1), Normal(1, 1), Normal(1, 1));
  CheckOutputs(OutputsOf(linear, {0, 3}), {-0.5 * log(2) - 1.5, 6, 1.5, 2, 5.0 / 6}, 1e-6);
}

TEST_CASE_FIXTURE(Host, "Average agrees with closed forms") {
  const Of1 logarithm{[](double x) { return log(x); }};
  CHECK(Density::Average(Of1{[](double x) { return std::exp(x); }}, {}, GaussianMoments{1, 30}) == Near(std::exp(16)));
  CHECK(Density::Average(Of1{[](double x) { return 1e6 + std::abs(x); }}, {}, GaussianMoments{0, 4}) - 1e6 ==
        Near(std::sqrt(8 / pi)));
  for (const double shape : {1e-3, 1.0, 1e9}) {
    CAPTURE(shape);
    CHECK(Density::Average(logarithm, {}, GammaBelief(shape, 3)) == Near(GammaBelief(shape, 3).log));
    CHECK(Density::Average(Of1{[](double x) { return std::log1p(-x); }}, {}, BetaBelief(2, shape)) ==
          Near(BetaBelief(2, shape).log_rest, 1e-7));
  }
  CHECK(Density::Average(Of1{[](double x) { return x > 0 ? 0 : -kInfinity; }}, {0}, GaussianMoments{1, 1}) ==
        -kInfinity);

  const Of3 f{[](double x, double y, double z) { return x * x * y + z; }};
  CHECK(Density::Average(f, {}, GaussianMoments{1, 2}, GammaBelief(3, 2), BetaBelief(1, 3)) == Near(4.75, 1e-6));
  CHECK(Density::Average(f, {}, GaussianMoments{2, 0}, GammaMoments{3, log(3), kInfinity},
                         BetaMoments{0.5, -log(2), -log(2), kInfinity}) == 12.5);
}

TEST_CASE_FIXTURE(Host, "Gradient recovers conjugate messages and differentiates the rest") {
  for (const double shape : {1e-3, 2.0, 1e5}) {
    CAPTURE(shape);
    const auto gamma =
        Density::Gradient<0>(Of1{[](double x) { return 3 * log(x) - 2 * x; }}, {}, GammaBelief(shape, 5));
    CHECK(gamma.power == Near(3, 1e-6));
    CHECK(gamma.rate == Near(2, 1e-6));
    const Of1 counts{[](double x) { return 3 * log(x) + 2 * std::log1p(-x); }};
    const auto beta = Density::Gradient<0>(counts, {}, BetaBelief(shape, 4));
    CHECK(beta.ones == Near(3, 1e-6));
    CHECK(beta.zeros == Near(2, 1e-6));
  }
  // E[-y exp(x)] = -E[y] exp(m + v / 2), which is its own slope in m and twice that in v.
  const Of2 f{[](double y, double x) { return -y * std::exp(x); }};
  for (const double variance : {0.0, 0.5, 9.0}) {
    const double slope = -1.5 * std::exp(0.3 + variance / 2);
    const auto message = Density::Gradient<1>(f, {}, GammaBelief(3, 2), GaussianMoments{0.3, variance});
    CHECK(message.precision == Near(-slope, 1e-6));
    CHECK(message.mean_times_precision == Near(slope - 0.3 * slope, 1e-6));
  }
  const auto kink = Density::Gradient<0>(Of1{[](double x) { return -std::abs(x); }}, {0}, GaussianMoments{1, 2});
  CHECK(kink.precision == Near(2 * std::exp(LogNormal(0, 1, 2))));
}

TEST_CASE_FIXTURE(Host, "Push and Pull carry expectations and messages through a function") {
  const Of1 exp{[](double x) { return std::exp(x); }};
  const auto positive = Density::Push<GammaMoments>(exp, {}, GaussianMoments{1, 2});
  CHECK(positive.mean == Near(std::exp(2)));
  CHECK(positive.log == Near(1));
  CHECK(positive.shape == Near(1 / std::expm1(2)));
  CHECK(Density::Push<GammaMoments>(exp, {}, GaussianMoments{1, 0}).shape == kInfinity);
  const auto real = Density::Push<GaussianMoments>(Of1{[](double x) { return log(x); }}, {}, GammaBelief(0.01, 1));
  CHECK(real.mean == Near(Digamma(0.01)));
  CHECK(real.variance == Near(Trigamma(0.01)));
  const auto unit = Density::Push<BetaMoments>(Of1{[](double x) { return 1 - x; }}, {}, BetaBelief(2, 5));
  CHECK(unit.log == Near(BetaBelief(5, 2).log));
  CHECK(unit.log_rest == Near(BetaBelief(5, 2).log_rest));
  CHECK(unit.total == Near(7));

  const auto pulled = Density::Pull<0>(exp, {}, GammaMessage<double>{3, 2}, GaussianMoments{1, 2});
  CHECK(pulled.precision == Near(2 * std::exp(2)));
  CHECK(pulled.mean_times_precision == Near(3));
  const auto scaled =
      Density::Pull<0>(Of1{[](double x) { return 2 * x; }}, {}, GaussianNatural{3, 5}, GaussianMoments{1, 2});
  CHECK(scaled.mean_times_precision == Near(6));
  CHECK(scaled.precision == Near(20));
}

TEST_CASE_FIXTURE(Host, "A plain formula of one Gaussian takes few nodes if it can, and is as exact") {
  int calls = 0;
  const Of1 exp{[&](double x) { return ++calls, std::exp(x); }};
  for (const auto& [variance, most_calls] : {std::pair(1e-6, 16), {0.01, 16}, {0.3, 48}, {9.0, 10'000}}) {
    CAPTURE(variance);
    const GaussianMoments x{0.4, variance};
    const double mean = std::exp(x.mean + variance / 2);
    calls = 0;
    const auto pushed = Density::Push<GammaMoments>(exp, Landmarks().Plain(), x);
    CHECK(calls <= most_calls);
    CHECK(pushed.mean == Near(mean));
    CHECK(pushed.log == Near(x.mean));
    CHECK(pushed.shape == Near(1 / std::expm1(variance), 1e-7));
    CHECK(Density::Average(exp, Landmarks().Plain(), x) == Near(mean));
    CHECK(Density::Gradient<0>(exp, Landmarks().Plain(), x).precision == Near(-mean, 1e-7));
    for (const auto& message : {Density::Pull<0>(exp, Landmarks().Plain(), GammaMessage<double>{3, 2}, x),
                                modelc::operators::ExpMeanField::ToValue({3, 2}, x)}) {
      CHECK(message.precision == Near(2 * mean, 1e-7));
      CHECK(message.mean_times_precision == Near(3 + (x.mean - 1) * 2 * mean, 1e-7));
    }
    // The log of this message is 3 exp(x) - 5 exp(2 x) / 2.
    CHECK(Density::Pull<0>(exp, Landmarks().Plain(), GaussianNatural{3, 5}, x).precision ==
          Near(10 * std::exp(2 * x.mean + 2 * variance) - 3 * mean, 1e-7));
  }
  // Its log odds are x, so a message of p / (1 - p) is linear in x.
  const Of1 logistic{[](double x) { return 1 / (1 + std::exp(-x)); }};
  const auto linear =
      Density::Pull<0>(logistic, Landmarks().Plain(), BetaMessage<double>{1, -1}, GaussianMoments{1, 0.1});
  CHECK(linear.mean_times_precision == Near(1));
  CHECK(linear.precision == Near(0));
  const Of1 kink{[](double x) { return -std::abs(x); }};
  CHECK(Density::Gradient<0>(kink, Landmarks(0).Plain(), GaussianMoments{1, 2}).precision ==
        Near(2 * std::exp(LogNormal(0, 1, 2))));
}

TEST_CASE_FIXTURE(Host, "A search leaves the range flags as it found them") {
  const Of1 f{[](double x) { return -std::exp(x) - std::abs(x); }};
  std::feclearexcept(FE_ALL_EXCEPT);
  CHECK(Density::Tilt<true>(f, {}, Gaussian::Uniform()).proper);
  CHECK(std::fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) == 0);
  std::feraiseexcept(FE_UNDERFLOW);
  CHECK(Density::Tilt<true>(f, {}, Gaussian::Uniform()).proper);
  CHECK(std::fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) == FE_UNDERFLOW);
}

// The default engine on programs whose many rows share two reals, a and b, against a grid.

#include <cmath>
#include <map>
#include <numbers>

#include "models.hpp"
#include "models/support/box.hpp"

namespace modelc::csoft {
namespace {

using test::Box;

std::string ModelOf(const std::string& type, const std::string& body) {
  return Translated("void Model(const std::vector<" + type + ">& y) {\n" + body + "\ninfer(a);\ninfer(b);\n}\n");
}

void Check(const Box& box, const std::vector<Moments>& answers) {
  box.Check(Gaussian(answers.at(0).mean, answers.at(0).variance), test::First);
  box.Check(Gaussian(answers.at(1).mean, answers.at(1).variance), test::Second);
}

double Phi(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

TEST_CASE("A variance may be made of negative data, if it is positive itself") {
  Rng rng(1);
  std::vector<double> y{0};
  while (y.size() < 400) y.push_back(rng.Normal() * std::sqrt(0.5 + 0.4 * y.back() * y.back()));
  const auto model = [](const std::string& variance) {
    return Program(ModelOf("double", R"(const double a = random(Exponential(1)), b = random(Beta(1, 1));
      for (std::size_t i = 1; i < y.size(); ++i) observe(Gaussian(0, )" +
                                         variance + "), y[i]);"));
  };
  const Box box({0.2, 1}, {0, 1}, [&](double a, double b) {
    double log = -a;
    for (std::size_t i = 1; i < y.size(); ++i) {
      const double variance = a + b * y[i - 1] * y[i - 1];
      log -= (std::log(variance) + y[i] * y[i] / variance) / 2;
    }
    return log;
  });
  Check(box, MomentsOf(model("a + b * y[i - 1] * y[i - 1]").Run({{"y", Input(y)}})));
  CHECK_THROWS_WITH_AS(model("a * y[i - 1]").Run({{"y", Input(y)}}),
                       doctest::Contains("a part of a positive parameter in element"), ValueError);
}

TEST_CASE("The entries of a Dirichlet have their own variances, where the data tells more of some") {
  // The first is a Beta(41, 62), and the others share the rest uniformly.
  Program program(Translated(R"(void Model() {
    const Vector p = random(Dirichlet{1, 1, 1});
    observe(Binomial(100, p[0]), 40);
    infer(p);
  })"));
  const std::vector<Moments> answers = MomentsOf(program.Run({}));
  const Beta first(41, 62);
  const double rest = 1 - first.Mean();
  Box::CheckNear({answers.at(0).mean, answers.at(0).variance}, first.Mean(), first.Variance());
  Box::CheckNear({answers.at(2).mean, answers.at(2).variance}, rest / 2, first.Variance() / 3 + rest * rest / 12);
}

TEST_CASE("A state that each turn's draws only may change is summed out, however long the chain") {
  Rng rng(2);
  std::vector<int> y;
  for (bool on = false; y.size() < 300; y.push_back(rng.Uniform() < (on ? 0.8 : 0.1) ? 1 : 0))
    on = rng.Uniform() < 0.2 ? rng.Uniform() < 0.5 : on;
  const Box box({0, 0.6}, {0.5, 1}, [&](double a, double b) {
    double log = 0, on = 0;
    for (const int seen : y) {
      on = a / 2 + (1 - a) * on;
      const double if_on = on * (seen == 1 ? b : 1 - b), total = if_on + (1 - on) * (seen == 1 ? 0.1 : 0.9);
      log += std::log(total);
      on = if_on / total;
    }
    return log;
  });
  const std::string model = ModelOf("int", R"(const double a = random(Beta(1, 1)), b = random(Beta(1, 1));
    bool on = false;
    for (const int seen : y) {
      if (random(Bernoulli(a))) on = random(Bernoulli(0.5));
      observe(Bernoulli(on ? b : 0.1), seen == 1);
    })");
  for (const Algorithm algorithm : {Algorithm::kAutomatic, Algorithm::kNoUTurnSampling})
    Check(box, MomentsOf(Program(model, {.algorithm = algorithm}).Run({{"y", Input(y)}})));
}

TEST_CASE("Unknown cut points are found from answers that a ladder of tests gives") {
  Rng rng(3);
  std::vector<int> y;
  std::array<double, 4> counts{};
  while (y.size() < 2000) {
    const double z = rng.Normal();
    ++counts.at(y.emplace_back((z > -0.5 ? 1 : 0) + (z > 0 ? 1 : 0) + (z > 0.8 ? 1 : 0)));
  }
  const Box box({-0.7, -0.3}, {0.6, 1}, [&](double a, double b) {
    return counts[0] * std::log(Phi(a)) + counts[1] * std::log(0.5 - Phi(a)) + counts[2] * std::log(Phi(b) - 0.5) +
           counts[3] * std::log(Phi(-b)) - (a * a + b * b) / 2;
  });
  Program program(ModelOf("int", R"(const double a = random(Gaussian(0, 1)), b = random(Gaussian(0, 1));
    for (const int answer : y) {
      const double z = random(Gaussian(0, 1));
      constrain((z < a ? 0 : z < 0 ? 1 : z < b ? 2 : 3) == answer);
    })"));
  Check(box, MomentsOf(program.Run({{"y", Input(y)}})));
}

TEST_CASE("Times that are only known to lie beyond a limit count by their chance of that, in a branch too") {
  Rng rng(7);
  std::vector<double> y;  // Negative where the time is censored.
  while (y.size() < 200) {
    const double time = std::exp(1 + rng.Normal()), limit = 3 * rng.Uniform();
    y.push_back(time < limit ? time : -limit);
  }
  y.push_back(0);
  const auto answers = [&](const std::string& priors, const std::string& row) {
    return MomentsOf(
        Program(ModelOf("double", priors + "for (const double t : y) {" + row + "}")).Run({{"y", Input(y)}}));
  };
  SUBCASE("log-normal") {
    const Box box({0.4, 2}, {0.5, 1.8}, [&](double a, double b) {
      double log = -(a * a / 4 + b * b) / 2;
      for (const double t : y) {
        const double z = (std::log(std::abs(t)) - a) / b;
        log += t > 0 ? -z * z / 2 - std::log(b) : std::log(Phi(-z));
      }
      return log;
    });
    Check(box,
          answers("const double a = random(Gaussian(0, 4)), b = random(HalfNormal(1));",
                  "if (t > 0) observe(LogNormal(a, b * b), t); else constrain(random(LogNormal(a, b * b)) > -t);"));
  }
  // The share b can have an event at all, and the others never do.
  const auto cured = [&](const Box::Function& log_density, const Box::Function& survival) {
    return [&, log_density, survival](double a, double b) {
      double log = -a;
      for (const double t : y) log += t > 0 ? std::log(b) + log_density(a, t) : std::log(1 - b + b * survival(a, -t));
      return log;
    };
  };
  const auto of_cured = [&](const std::string& law) {
    return answers("const double a = random(Exponential(1)), b = random(Beta(1, 1));",
                   "const bool can = random(Bernoulli(b)); if (t > 0) { constrain(can); observe(" + law +
                       ", t); } else if (can) { constrain(random(" + law + ") > -t); }");
  };
  SUBCASE("exponential") {
    Check(Box({0, 2}, {0, 1},
              cured([](double a, double t) { return std::log(a) - a * t; },
                    [](double a, double t) { return std::exp(-a * t); })),
          of_cured("Exponential(a)"));
  }
  SUBCASE("Gaussian") {
    Check(Box({0, 3}, {0, 1},
              cured([](double a, double t) { return -(t - a) * (t - a) / 2; },
                    [](double a, double t) { return Phi(a - t); })),
          of_cured("Gaussian(a, 1)"));
  }
}

TEST_CASE("A truncated Gaussian's mass follows its parameters, whichever bounds it has") {
  Rng rng(8);
  std::vector<double> y;
  while (y.size() < 100) {
    if (const double x = 0.6 + 0.3 * rng.Normal(); x > 0 && x < 1) y.push_back(x);
  }
  for (const auto& [bounds, lower, upper] : std::vector<std::tuple<std::string, double, double>>{
           {"0, 1", 0, 1}, {"0, INFINITY", 0, INFINITY}, {"-INFINITY, 1", -INFINITY, 1}}) {
    const Box box({0, 1.6}, {0.1, 0.9}, [&](double a, double b) {
      double log = -2 * (a - 0.5) * (a - 0.5) - 8 * b * b;
      for (const double x : y)
        log -= std::pow((x - a) / b, 2) / 2 + std::log(b * (Phi((upper - a) / b) - Phi((lower - a) / b)));
      return log;
    });
    Program program(ModelOf("double", R"(const double a = random(Gaussian(0.5, 0.25)), b = random(HalfNormal(0.25));
      for (const double x : y) observe(TruncatedGaussian(a, b * b, )" +
                                          bounds + "), x);"),
                    {.algorithm = Algorithm::kNoUTurnSampling});
    Check(box, MomentsOf(program.Run({{"y", Input(y)}})));
  }
}

TEST_CASE("A mode that takes 1 - p for p is another labelling, and is not averaged over") {
  Rng rng(4);
  std::vector<double> y;
  while (y.size() < 1500) y.push_back(rng.Normal() + (rng.Uniform() < 0.3 ? 2 : -2));
  const Box box({1.85, 2.15}, {0.23, 0.37}, [&](double a, double b) {
    double log = -a * a / 18;
    for (const double x : y)
      log += std::log(b * std::pow(4 + (x - a) * (x - a), -2.5) + (1 - b) * std::pow(4 + (x + a) * (x + a), -2.5));
    return log;
  });
  Program program(ModelOf("double", R"(const double a = random(Gaussian(0, 9)), b = random(Beta(1, 1));
    for (const double x : y) observe(StudentT(4, random(Bernoulli(b)) ? a : -a, 1), x);)"));
  std::vector<Moments> answers = MomentsOf(program.Run({{"y", Input(y)}}));
  if (answers[0].mean < 0) answers[0].mean *= -1, answers[1].mean = 1 - answers[1].mean;
  Check(box, answers);
}

TEST_CASE("The mean of unseen counts and the chance of a sighting keep the variance of their ridge") {
  Rng rng(5);
  std::size_t sites = 1500;
  std::array<double, 2> means{2.4, 3.8}, chances{0.4, 0.6};
  SUBCASE("by messages") {}
  SUBCASE("by samples, with the counts summed out") { sites = 60, means = {1, 12}, chances = {0.1, 0.8}; }
  std::vector<int> y;  // Three visits to each site.
  std::map<std::array<int, 3>, double> counts;
  while (y.size() < 3 * sites) {
    std::array<int, 3> seen{};
    for (int present = Poisson(3).Sample(rng); present > 0; --present) {
      for (int& each : seen) each += rng.Uniform() < 0.5 ? 1 : 0;
    }
    y.insert(y.end(), seen.begin(), seen.end());
    std::ranges::sort(seen);
    ++counts[seen];
  }
  const Box box(means, chances, [&](double a, double b) {
    double log = -a;
    for (const auto& [seen, count] : counts) {
      double total = 0;
      for (int n = seen[2]; n < 30; ++n) {
        double term = n * std::log(a) - a + 2 * std::lgamma(n + 1);
        for (const int k : seen) term += k * std::log(b) + (n - k) * std::log1p(-b) - std::lgamma(n - k + 1);
        total += std::exp(term);
      }
      log += count * std::log(total);
    }
    return log;
  });
  Program program(ModelOf("int", R"(const double a = random(Gamma::FromShapeAndRate(1, 1)), b = random(Beta(1, 1));
    for (std::size_t site = 0; site < y.size() / 3; ++site) {
      const int present = random(Poisson(a));
      for (std::size_t visit = 0; visit < 3; ++visit) observe(Binomial(present, b), y[3 * site + visit]);
    })"));
  Check(box, MomentsOf(program.Run({{"y", Input(y)}})));
}

TEST_CASE("A change point among more states than a table holds is summed out, with a row of its own at the change") {
  constexpr int kRows = 5000;
  Rng rng(6);
  std::vector<int> y;
  std::vector<double> sums{0};
  while (y.size() < kRows) sums.push_back(sums.back() + y.emplace_back(Poisson(y.size() < 2000 ? 2 : 4).Sample(rng)));
  const Box box({1.8, 2.2}, {3.8, 4.2}, [&](double a, double b) {
    const auto at = [&](int t) {
      return sums[t] * std::log(a) - t * a + y[t] * std::log(3) + (sums.back() - sums[t + 1]) * std::log(b) -
             (kRows - t - 1) * b;
    };
    double total = 0;
    for (int t = 1950; t < 2050; ++t) total += std::exp(at(t) - at(2000));
    return at(2000) + std::log(total) - a - b;
  });
  Program program(ModelOf("int", R"(const double a = random(Exponential(1)), b = random(Exponential(1));
    const int t = random(Discrete::Uniform(5000));
    for (int i = 0; i < 5000; ++i) observe(Poisson(i < t ? a : i == t ? 3 : b), y[i]);)"));
  const std::vector<Series> results = program.Run({{"y", Input(y)}});
  Check(box, MomentsOf(results));
  CHECK(results[0].report.effective_samples > 0);
}

}  // namespace
}  // namespace modelc::csoft

#include "modelc/operators/discrete_softmax.hpp"

#include "modelc/operators/discrete_softmax_mean_field.hpp"
#include "operators/tilted_rows.hpp"

using namespace modelc::operators;
using namespace rules;

namespace {

using Terms = std::vector<Moments<double>>;

std::vector<double> TiltedOutputs(double sample, Terms terms) {
  UseHostIntegration();
  std::vector<GaussianMessage<double>> cavities;
  for (const auto [mean, variance] : terms) cavities.push_back(Normal(mean, variance));
  const auto average = DiscreteSoftmax::Tilt(sample, {cavities.data(), std::ssize(terms)});
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = MomentsOf(average.posteriors[static_cast<int>(i)]);
  CHECK(average.proper);
  std::vector<double> outputs = {average.log_average};
  for (const auto [mean, variance] : terms) outputs.insert(outputs.end(), {mean, variance});
  return outputs;
}

/// The bound on the expected log probability, maximised over a by gradient ascent.
double BoundByAscent(int sample, const Terms& terms) {
  std::vector<double> a(terms.size());
  double bound = 0;
  for (int step = 0; step < 3000; ++step) {
    const auto weight = [&](std::size_t i) { return std::exp(terms[i].mean + (0.5 - a[i]) * terms[i].variance); };
    double total = 0;
    for (std::size_t i = 0; i < a.size(); ++i) total += weight(i);
    bound = std::log(total);
    for (std::size_t i = 0; i < a.size(); ++i) {
      bound += 0.5 * a[i] * a[i] * terms[i].variance;
      a[i] += 0.02 * (weight(i) / total - a[i]);
    }
  }
  return terms[sample].mean - bound;
}

}  // namespace

TEST_CASE("Softmax of two terms is the logistic of their difference") {
  for (const Terms& terms : std::vector<Terms>{{{0, 1}, {1, 2}},
                                               {{-40, 1}, {3, 0.01}},
                                               {{30, 4}, {0, 4}},
                                               {{0, 400}, {5, 0}},
                                               {{0, 0}, {5, 900}},
                                               {{-300, 100}, {0, 200}}}) {
    const double mean = terms[0].mean - terms[1].mean;
    const double variance = terms[0].variance + terms[1].variance;
    const double middle = mean < 0 ? std::min(mean + variance, 0.0) : mean;
    const double reach = 10 * std::sqrt(variance);
    const std::vector<double> gap = OnCells({middle - reach, middle, middle + reach}, [&](double x) {
      return LogNormal(x, mean, variance) - std::log1p(std::exp(-x));
    });
    std::vector<double> expected = {gap[0]};
    for (int i = 0; i < 2; ++i) {
      const double gain = (1 - 2 * i) * terms[i].variance / variance;
      expected.insert(expected.end(),
                      {terms[i].mean + gain * (gap[1] - mean), terms[i].variance + gain * gain * (gap[2] - variance)});
    }
    CAPTURE(mean);
    CheckOutputs(TiltedOutputs(0, terms), expected, 1e-7);
  }
}

TEST_CASE("Softmax of three terms agrees with quadrature, and of many alike with symmetry") {
  Cloud cloud;
  for (const auto [a, of_a] : Cells({-7, 8}, 30)) {
    for (const auto [b, of_b] : Cells({-11, 10}, 40)) {
      for (const auto [c, of_c] : Cells({-4, 4}, 26)) {
        const double prior = std::exp(LogNormal(a, 0.5, 1) + LogNormal(b, -1, 2) + LogNormal(c, 0, 0.3));
        cloud.Add(of_a * of_b * of_c * prior / (1 + std::exp(a - b) + std::exp(c - b)), {a, b, c});
      }
    }
  }
  CheckOutputs(TiltedOutputs(1, {{0.5, 1}, {-1, 2}, {0, 0.3}}), cloud.Outputs(), 1e-7);
  CHECK(TiltedOutputs(7, Terms(20, {1, 3}))[0] == doctest::Approx(-std::log(20)).epsilon(1e-8));

  GaussianMessage<double> flat[] = {Normal(0.0, 1.0), GaussianMessage<double>::Uniform()};
  CHECK_FALSE(DiscreteSoftmax::Tilt(0, {flat, 2}).proper);
}

TEST_CASE("The mean-field softmax is the best bound of its form, and its messages are that bound's gradient") {
  for (const Terms& terms :
       std::vector<Terms>{{{0.5, 1}, {-1, 2}, {0, 0.3}}, {{3, 40}, {-2, 1e-3}, {-500, 5}}, {{1, 0}, {2, 0}, {0, 0}}}) {
    CHECK(DiscreteSoftmaxMeanField::AverageLog(1, terms.data(), 3) ==
          doctest::Approx(BoundByAscent(1, terms)).epsilon(1e-12));
    for (int i = 0; i < 3; ++i) {
      const auto slope = [&](double Moments<double>::* member) {
        Terms above = terms;
        Terms below = terms;
        above[i].*member += 1e-4;
        below[i].*member -= 1e-4;
        return (BoundByAscent(1, above) - BoundByAscent(1, below)) / 2e-4;
      };
      const auto message = DiscreteSoftmaxMeanField::ToTerm(i, 1, terms.data(), 3);
      CHECK(message.precision == doctest::Approx(-2 * slope(&Moments<double>::variance)).epsilon(1e-7));
      CHECK(message.mean_times_precision - terms[i].mean * message.precision ==
            doctest::Approx(slope(&Moments<double>::mean)).epsilon(1e-7));
    }
  }
}

#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/operators/poisson_exp.hpp"

namespace modelc::operators {

/// result = exp(terms) / sum(exp(terms)). Random terms have messages only as the parameter of a Discrete.
struct SoftmaxFunction {
  template <typename T>
  static T Value(Index entry, Entries terms) {
    T sum = 0;
    for (Index i = 0; i < terms.rows; ++i) sum += __builtin_exp(terms[i] - terms[entry]);
    return 1 / sum;
  }
  static Shape ShapeOf(const Shape* parameters) { return parameters[0]; }

  static constexpr Function kFunction{.name = "Softmax",
                                      .kind = Function::Kind::kDeterministic,
                                      .parameters = {{"result", Domain::kProbabilities}, {"score"}},
                                      .reduces = true};
};
MODELC_REGISTER(SoftmaxFunction);

/// EP for a known sample ~ Discrete(softmax(terms)).
///
/// Softmax is the chance that, of Poisson processes with the rates exp(term), the sample's has the first event. Given
/// the log s of that event's time, each term has independently given a Poisson count at the log rate term + s: 1 for
/// the sample's and 0 for the others. That leaves one integral over s, of a product of integrals that PoissonExp does.
struct DiscreteSoftmax {
  /// As in kernel::Tilted.
  struct Average {
    double log_average;
    bool proper = true;
    kernel::Terms<GaussianMessage<double>> posteriors = {};

    GaussianMessage<double> ToTerm(Index i, const GaussianMessage<double>& cavity,
                                   const kernel::Settings& settings) const {
      return Projected(MomentsOf(posteriors[i]), cavity, settings.keep_proper);
    }
  };

  [[gnu::noinline]] static Average Tilt(double sample, kernel::Terms<GaussianMessage<double>> terms) {
    const Index count = terms.count;
    double early = -kernel::kInfinity;  // Minus the s before which an event is unlikely,
    double late = -kernel::kInfinity;   // and after which one is all but certain.
    double stretch = 1;
    for (Index i = 0; i < count; ++i) {
      const Moments<double> term = MomentsOf(terms[i]);
      if (kernel::Unnormalisable(term)) return {0, false};
      const double deviation = kernel::Sqrt(term.variance);
      if (term.mean + 2 * deviation > early) {
        early = term.mean + 2 * deviation;
        stretch = kernel::Max(deviation, 1);
      }
      late = kernel::Max(late, term.mean - 6 * deviation);
    }
    // The early tail falls only as exp(s), so the coordinate u compresses it:
    // s = start + u - stretch exp(-u / stretch).
    const double start = -early - kernel::Log(static_cast<double>(count));
    const auto compression = [&](double u) { return kernel::ExpAnywhere(kernel::Min(-u / stretch, 100)); };
    const auto given = [&](Index i, double u) {
      const Moments<double> term = MomentsOf(terms[i]);
      const double s = start + u - stretch * compression(u);
      const double events = i == static_cast<Index>(sample) ? 1 : 0;
      const kernel::Tilted<double, 2> both =
          PoissonExp::Tilt(events, GaussianMessage<double>{term.mean + s, 1, term.variance});
      return kernel::Tilted<double, 1>{{{both.of[1].mean - (term.mean + s), both.of[1].variance}}, both.log_average};
    };
    const auto weigh = [&](kernel::Nodes& nodes) {
      for (int n = 0; n < nodes.count; ++n) {
        double log_weight = kernel::Log(1 + compression(nodes.at[n]));
        for (Index i = 0; i < count; ++i) log_weight += given(i, nodes.at[n]).log_average;
        nodes.LogWeight()[n] = log_weight;
      }
    };
    // The terms may be more than a line has quantities, so their moments come from a second pass over its nodes.
    kernel::Rule rule;
    kernel::Line line{.from = -3.3 * stretch,
                      .to = 3.5 - late - start,
                      .smoothness = kernel::kSmoothnessOfExp,
                      .tolerance = 1e-8,
                      .rule = &rule};
    line.SetIntegrand(weigh);
    const double log_average = kernel::services->integration->line(line).log_mass;
    if (!(kernel::Abs(log_average) < kernel::kInfinity)) return {log_average, false};

    double total = 0;
    for (int n = 0; n < rule.count; ++n) total += rule.weight[n];
    for (Index i = 0; i < count; ++i) {
      double mass = 0;
      double shift = 0;
      double squares = 0;
      for (int n = 0; n < rule.count; ++n) {
        const double weight = rule.weight[n];
        if (weight < 1e-12 * total) continue;
        const Moments<double> part = given(i, rule.at[n]).of[0];
        const double gap = part.mean - shift;  // Welford's update, which does not cancel.
        mass += weight;
        shift += gap * weight / mass;
        squares += weight * (part.variance + gap * (part.mean - shift));
      }
      terms[i] = {MomentsOf(terms[i]).mean + shift, 1, squares / mass};
    }
    return {log_average, true, terms};
  }

  static constexpr Factor kFactor{
      "DiscreteOfSoftmax", Style::kTilted, {{"Sample"}, {"Term", Family::kGaussian, Use::kTerms}}, true};
};
MODELC_REGISTER(DiscreteSoftmax);

}  // namespace modelc::operators

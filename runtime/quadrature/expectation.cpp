#include "modelc/runtime/quadrature/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "modelc/runtime/quadrature/hermite.hpp"
#include "modelc/runtime/quadrature/nest.hpp"
#include "modelc/runtime/quadrature/tally.hpp"

namespace modelc::runtime::quadrature {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The one quantity is the value less the baseline, so that a large constant does not loosen the tolerance. Its size
/// allows for the rounding of that difference.
void ReadValue(const Reading& reading, const double* values, Nodes& nodes) {
  const double rounding = 1e-7 * std::abs(reading.baseline);
  for (int i = 0; i < nodes.count; ++i) {
    const double value = reading.message != nullptr ? reading.message->LogRatio(values[i]) : values[i];
    nodes.LogWeight()[i] = 0;
    nodes.Mean(0)[i] = value - reading.baseline;
    nodes.Spread(0)[i] = std::abs(value - reading.baseline) + rounding;
  }
}

Reading ValueReading(double baseline, const Axis* message) {
  return {.read = ReadValue, .quantities = 1, .message = message, .baseline = std::isfinite(baseline) ? baseline : 0};
}

/// log(value) or log(1 - value), where a value that has rounded to an end of its range counts as just inside it.
double LogOf(int which, double value) {
  if (which == 0) return std::log(value == 0 ? std::numeric_limits<double>::min() : value);
  return value == 1 ? std::log(kEpsilon / 4) : std::log1p(-value);
}

void ReadValueAndLogs(const Reading& reading, const double* values, Nodes& nodes) {
  for (int i = 0; i < nodes.count; ++i) {
    nodes.LogWeight()[i] = 0;
    nodes.Mean(0)[i] = values[i];
    nodes.Spread(0)[i] = 0;
    for (int k = 1; k < reading.quantities; ++k) {
      nodes.Mean(k)[i] = LogOf(k - 1, values[i]);
      nodes.Spread(k)[i] = std::abs(nodes.Mean(k)[i]) + 1e-7;
    }
  }
}

/// The quantities of a regression of g on the statistics s and t.
enum Regression : unsigned char { kS, kT, kG, kGS, kGT, kST, kRegressionCount };

using Statistics = SmoothedStatistics;

/// The log of a message is a sum of the statistics of its family.
std::optional<kernel::Natural> SmoothGradient(const kernel::Integrand& f, const kernel::Marginal* message) {
  using Kind = kernel::Marginal::Kind;
  constexpr Statistics::Which kLasts[]{Statistics::kSquare, Statistics::kLog, Statistics::kLogRest};
  const std::optional<Statistics> smoothed =
      Smooth(f, message != nullptr ? kLasts[static_cast<int>(message->kind)] : Statistics::kStep);
  if (!smoothed) return std::nullopt;
  std::array<double, Statistics::kCount> factors{1};
  if (message != nullptr) {
    const auto [kind, first, second, spread] = *message;
    if (kind == Kind::kGaussian) factors = {(first - second * smoothed->centre) / spread, -0.5 * second / spread};
    if (kind == Kind::kGamma) factors = {-second, 0, first - 1};
    if (kind == Kind::kBeta) factors = {0, 0, first - 1, second - 1};
  }
  kernel::Natural natural{};
  for (int which = 0; which < Statistics::kCount; ++which) {
    const Smoothed& each = smoothed->of[which];
    natural.first += factors[which] * (each.slope - smoothed->mean * each.curvature);
    natural.second -= factors[which] * each.curvature;
  }
  return natural;
}

}  // namespace

double Average(const kernel::Integrand& f) {
  if (const auto smoothed = Smooth(f, Statistics::kStep)) return smoothed->centre + smoothed->of[0].value;
  Nest nest(f);
  const double centre = nest.AtAnchors();
  if (nest.Levels() == 0) return centre;
  const Reading reading = ValueReading(centre, nullptr);
  const Integral integral = nest.Integrate(reading);
  return std::isfinite(integral.log_mass) ? reading.baseline + integral.of[0].mean : kNaN;
}

kernel::Natural Gradient(const kernel::Integrand& f, int target, const kernel::Marginal* message) {
  if (const std::optional<kernel::Natural> natural = SmoothGradient(f, message)) return *natural;
  Nest nest(f);
  nest.MakeOutermost(target);
  double centre = nest.AtAnchors();
  Axis through{};
  if (message != nullptr) {
    through = Axis(*message);
    if (std::isfinite(centre)) through.MoveAnchor(centre);
    centre = through.LogRatio(centre);
  }
  const Reading reading = ValueReading(centre, message != nullptr ? &through : nullptr);
  const Axis& axis = nest.AxisOf(target);
  const int level = nest.Levels() - 1;

  // The statistics' own moments come from the same rule, which makes a conjugate message exact whatever its error.
  Line line = nest.LineOf(reading, level);
  line.quantities = kRegressionCount;
  line.variances = kG;
  const auto evaluate = [&](Nodes& nodes) {
    nest.Evaluate(reading, level, nodes);
    std::copy_n(nodes.Mean(0), nodes.count, nodes.Mean(kG));
    std::copy_n(nodes.Spread(0), nodes.count, nodes.Spread(kG));
    axis.Statistics(nodes, nodes.Mean(kS), nodes.Mean(kT));
    for (int i = 0; i < nodes.count; ++i) {
      const double s = nodes.Mean(kS)[i];
      const double t = nodes.Mean(kT)[i];
      nodes.Spread(kS)[i] = nodes.Spread(kT)[i] = 0;
      nodes.Mean(kGS)[i] = nodes.Mean(kG)[i] * s;
      nodes.Spread(kGS)[i] = nodes.Spread(kG)[i] * std::abs(s);
      nodes.Mean(kGT)[i] = nodes.Mean(kG)[i] * t;
      nodes.Spread(kGT)[i] = nodes.Spread(kG)[i] * std::abs(t);
      nodes.Mean(kST)[i] = s * t;
      nodes.Spread(kST)[i] = std::abs(s * t);
    }
  };
  line.SetIntegrand(evaluate);
  const Integral integral = Integrate(line);
  const auto& of = integral.of;
  const auto covariance = [&](Regression both, Regression a, Regression b) {
    return of[both].mean - of[a].mean * of[b].mean;
  };
  // Takes s out of t, and regresses on what is left.
  const double t_on_s = covariance(kST, kS, kT) / of[kS].variance;
  const double g_on_s = covariance(kGS, kG, kS) / of[kS].variance;
  const double on_t = (covariance(kGT, kG, kT) - g_on_s * covariance(kST, kS, kT)) /
                      (of[kT].variance - t_on_s * covariance(kST, kS, kT));
  return axis.MessageOf(g_on_s - on_t * t_on_s, on_t);
}

kernel::Pushed Push(const kernel::Integrand& value, int logs) {
  if (const auto smoothed = Smooth(value, static_cast<Statistics::Which>(Statistics::kSquare + logs))) {
    const auto& [step, square, log, log_rest] = smoothed->of;
    return {{smoothed->centre + step.value, square.value - step.value * step.value}, {log.value, log_rest.value}};
  }
  Nest nest(value);
  if (nest.Levels() == 0) {
    kernel::Pushed pushed{{nest.AtAnchors(), 0}};
    for (int k = 0; k < logs; ++k) pushed.logs[k] = LogOf(k, pushed.moments.mean);
    return pushed;
  }
  const Integral integral = nest.Integrate({.read = ReadValueAndLogs, .quantities = 1 + logs, .variances = 1});
  if (!std::isfinite(integral.log_mass)) return {{kNaN, kNaN}, {kNaN, kNaN}};
  return {integral.of[0], {integral.of[1].mean, integral.of[2].mean}};
}

}  // namespace modelc::runtime::quadrature

#include "modelc/report/plots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "modelc/report/html.hpp"

namespace modelc::report {
namespace {

using Point = Estimate::Point;

constexpr std::size_t kMostRows = 40;
constexpr std::size_t kExtremes = 10;
constexpr std::size_t kMostStates = 10;
constexpr int kBins = 32;
constexpr double kTail = 0.002;  // What a plotted density leaves out at each end.

/// Maps numbers to the width or the height of a plot, which is 100.
struct Axis {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void Cover(double x) {
    if (!std::isfinite(x)) return;
    low = std::min(low, x);
    high = std::max(high, x);
  }
  double operator()(double x) const {
    return high > low && !std::isnan(x) ? std::clamp(100 * ((x - low) / (high - low)), 0.0, 100.0) : 50;
  }
  std::string Html() const {
    return low > high ? ""
                      : fmt::format(R"(<div class="axis"><span>{:.4g}</span><span>{:.4g}</span></div>)", low, high);
  }
};

/// The outline of the bars. Each value weighs 1 if there are no weights.
std::vector<Point> Histogram(std::span<const double> values, std::span<const double> weights, Axis axis) {
  std::vector<double> bins(kBins);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= axis.low && values[i] <= axis.high)
      bins[std::min(static_cast<int>(axis(values[i]) * kBins / 100), kBins - 1)] += weights.empty() ? 1 : weights[i];
  }
  std::vector<Point> outline;
  for (int bin = 0; bin < kBins; ++bin) {
    for (const double edge : {bin, bin + 1})
      outline.push_back({std::lerp(axis.low, axis.high, edge / kBins), bins[bin]});
  }
  return outline;
}

template <typename Distribution>
Estimate EstimateOfDensity(const Distribution& posterior) {
  if (!posterior.IsProper()) return {.deviation = INFINITY, .low = -INFINITY, .high = INFINITY};
  Estimate estimate{.mean = posterior.Mean(),
                    .deviation = std::sqrt(posterior.Variance()),
                    .low = posterior.Quantile(0.05),
                    .high = posterior.Quantile(0.95)};
  const double first = posterior.Quantile(kTail);
  const double last = posterior.Quantile(1 - kTail);
  for (int i = 0; i <= kBins && first < last && std::isfinite(last - first); ++i) {
    const double x = std::lerp(first, last, static_cast<double>(i) / kBins);
    estimate.density.push_back({x, std::exp(posterior.LogDensity(x))});
  }
  return estimate;
}

std::string Svg(const char* style, const std::string& shapes) {
  return fmt::format(R"(<svg class="{}" viewBox="0 0 100 100" preserveAspectRatio="none">{}</svg>)", style, shapes);
}

std::string Points(std::span<const Point> points, Axis across, Axis up) {
  for (const Point& point : points) up.Cover(point.y);
  std::string text;
  for (const Point& point : points) text += fmt::format("{:.1f},{:.0f} ", across(point.x), 100 - up(point.y));
  return text;
}

std::string Area(std::span<const Point> outline, const Axis& axis) {
  if (outline.empty()) return "";
  return fmt::format(R"(<polygon points="{:.1f},100 {}{:.1f},100"/>)", axis(outline.front().x),
                     Points(outline, axis, {0, 0}), axis(outline.back().x));
}

/// From the least to the greatest value of each stretch.
std::string Band(std::span<const double> values) {
  constexpr std::size_t kMostStretches = 250;
  const std::size_t length = (values.size() + kMostStretches - 1) / kMostStretches;
  std::vector<Point> outline;
  for (std::size_t first = 0; first < values.size(); first += length) {
    const auto [least, most] = std::ranges::minmax(values.subspan(first, std::min(length, values.size() - first)));
    outline.insert(outline.begin(), {static_cast<double>(first), least});
    outline.push_back({static_cast<double>(first), most});
  }
  return fmt::format(R"(<polygon class="band" points="{}"/>)", Points(outline, {0, outline.back().x}, {}));
}

std::string CellsOfReal(const Estimate& estimate, const Axis& axis) {
  const std::string interval = fmt::format(R"(<path d="M{:.1f} 88H{:.1f}M{:.1f} 55V100"/>)", axis(estimate.low),
                                           axis(estimate.high), axis(estimate.mean));
  return fmt::format("<td>{:.5g}<td>{:.3g}<td>{:.4g} to {:.4g}<td class=\"wide\">{}", estimate.mean, estimate.deviation,
                     estimate.low, estimate.high, Svg("row", Area(estimate.density, axis) + interval));
}

/// One bar, with a part for each state.
std::string CellsOfDiscrete(const Estimate& estimate) {
  std::string parts;
  for (const auto& [state, probability] : estimate.states) {
    const std::string text = fmt::format("{}: {:.3g}", Escaped(Shortened(state, 60)), probability);
    parts += fmt::format(R"(<i style="width:{:.2f}%" title="{}">{}</i>)", 100 * probability, text,
                         probability > 0.12 ? text : "");
  }
  return fmt::format(R"(<td>{:.5g}<td class="wide"><div class="parts">{}</div>)", estimate.mean, parts);
}

std::string TableOf(const std::vector<const Estimate*>& rows) {
  Axis axis;
  for (const Estimate* row : rows) {
    if (!row->states.empty()) continue;
    axis.Cover(row->mean);
    for (const Point& point : row->density) axis.Cover(point.x);
  }
  const bool is_discrete = !rows[0]->states.empty();
  std::string html = is_discrete ? "<table><tr><th><th>mean<th class=\"wide\">probabilities"
                                 : "<table><tr><th><th>mean<th>sd<th>90% interval<th class=\"wide\">" + axis.Html();
  for (const Estimate* row : rows) {
    html += fmt::format("\n<tr><th>{}{}", Escaped(Shortened(row->label, 60)),
                        is_discrete ? CellsOfDiscrete(*row) : CellsOfReal(*row, axis));
  }
  return html + "</table>\n";
}

/// A row for each state.
std::string TableOfStates(const Estimate& estimate) {
  std::string html = "<table>";
  const auto add = [&](const std::string& state, double probability) {
    html += fmt::format(R"(<tr><th>{}<td>{:.4g}<td class="wide"><b style="width:{:.1f}%"></b>)",
                        Escaped(Shortened(state, 40)), probability, 100 * probability);
  };
  for (const auto& [state, probability] : estimate.states) add(state, probability);
  if (estimate.others > 0) add("(others)", estimate.others);
  return html + "</table>\n";
}

}  // namespace

Estimate EstimateOf(const Gaussian& posterior) { return EstimateOfDensity(posterior); }
Estimate EstimateOf(const GammaPower& posterior) { return EstimateOfDensity(posterior); }
Estimate EstimateOf(const Beta& posterior) { return EstimateOfDensity(posterior); }

Estimate EstimateOf(const Bernoulli& posterior) {
  return {.mean = posterior.Mean(), .states = {{"true", posterior.Mean()}, {"false", 1 - posterior.Mean()}}};
}

Estimate EstimateOf(const WeightedSample& posterior) {
  constexpr std::size_t kMostTraced = 400;
  const std::vector<double> quantiles = posterior.Quantiles({kTail, 0.05, 0.95, 1 - kTail});
  Estimate estimate{.mean = posterior.Mean(),
                    .deviation = std::sqrt(posterior.Variance()),
                    .low = quantiles[1],
                    .high = quantiles[2]};
  if (quantiles[0] < quantiles[3])
    estimate.density = Histogram(posterior.values, posterior.weights, {quantiles[0], quantiles[3]});
  const std::size_t count = posterior.values.size();
  for (std::size_t i = 0; i < count && count > 1; i += 1 + count / kMostTraced)
    estimate.trace.push_back({static_cast<double>(i), posterior.values[i]});
  return estimate;
}

Estimate EstimateOf(const Discrete& posterior, int lowest, std::span<const std::string> names) {
  std::vector<int> states(posterior.Size());
  std::iota(states.begin(), states.end(), 0);
  std::ranges::sort(states, {}, [&](int state) { return std::pair(-posterior[state], state); });
  Estimate estimate{.mean = lowest + posterior.Mean()};
  for (; states.size() > kMostStates; states.pop_back()) estimate.others += posterior[states.back()];
  std::ranges::sort(states);
  for (const int state : states)
    estimate.states.emplace_back(names.empty() ? std::to_string(lowest + state) : names[state], posterior[state]);
  return estimate;
}

std::string ConvergencePlot(std::span<const double> changes) {
  constexpr std::size_t kMostPoints = 500;
  constexpr double kRounding = 1e-16;
  const std::size_t length = 1 + changes.size() / kMostPoints;
  std::vector<Point> points;
  Axis up;
  for (std::size_t first = 0; first < changes.size(); first += length) {
    const std::size_t count = std::min(length, changes.size() - first);
    // A belief that was flat changes infinitely in the first sweep.
    const double change = std::ranges::max(changes.subspan(first, count));
    if (!std::isfinite(change)) continue;
    points.push_back({static_cast<double>(first + count), std::log10(std::max(change, kRounding))});
    up.Cover(std::floor(points.back().y));
    up.Cover(std::floor(points.back().y) + 1);
  }
  if (points.size() < 2) return "";
  const Axis across{1, static_cast<double>(changes.size())};
  std::string decades;
  for (int power = static_cast<int>(up.low); power <= up.high; ++power)
    decades += fmt::format("M0 {:.1f}H100", up(power));
  return fmt::format(
      R"({}<div class="history">{}{}<div></div>{}</div>)",
      Note("The greatest change of any belief, by sweep. Each line is a factor of ten."),
      Axis{std::pow(10, up.low), std::pow(10, up.high)}.Html(),
      Svg("", fmt::format(R"(<path d="{}"/><polyline points="{}"/>)", decades, Points(points, across, up))),
      across.Html());
}

void Quantity::Add(double mean, const std::function<Estimate()>& describe) {
  means_.push_back(mean);
  const bool is_early = first_.size() < kMostRows;
  if (is_early) first_.push_back(describe());
  const auto offer = [&](std::multimap<double, Estimate>& best, double key) {
    if (std::isnan(key) || (best.size() == kExtremes && key >= best.rbegin()->first)) return;
    best.emplace(key, is_early ? first_.back() : describe());
    if (best.size() > kExtremes) best.erase(std::prev(best.end()));
  };
  offer(lowest_, mean);
  offer(highest_, -mean);
}

std::string Quantity::Html() const {
  std::string remark = note.empty() ? "" : Note(note);
  if (first_.empty()) return remark;
  const Estimate& first = first_[0];
  if (Count() == 1 && first.label.empty() && !first.states.empty()) return TableOfStates(first) + remark;

  std::vector<const Estimate*> rows;
  if (Count() <= kMostRows || highest_.empty()) {
    for (const Estimate& estimate : first_) rows.push_back(&estimate);
    std::string trace;
    if (Count() == 1 && !first.trace.empty()) {
      const std::string points = Points(first.trace, {0, first.trace.back().x}, {});
      trace =
          Note("Draws, in the order in which they were taken:") + Svg("tall", "<polyline points=\"" + points + "\"/>");
    }
    return TableOf(rows) + trace + remark;
  }
  Axis axis;
  for (const double mean : means_) axis.Cover(mean);
  for (const auto& [key, estimate] : highest_) rows.push_back(&estimate);
  for (const auto& [key, estimate] : lowest_) rows.insert(rows.begin() + std::ssize(highest_), &estimate);
  std::string overview;
  if (axis.low < axis.high) {
    overview = Note(fmt::format("The means of all {} elements, in order:", Count())) + Svg("tall", Band(means_)) +
               Note("Their histogram:") + Svg("tall", Area(Histogram(means_, {}, axis), axis)) + axis.Html();
  }
  return overview + Note(fmt::format("The {0} highest and the {0} lowest of {1}:", kExtremes, Count())) +
         TableOf(rows) + remark;
}

}  // namespace modelc::report

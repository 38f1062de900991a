#include "modelc/sampling/tally.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <set>

namespace modelc::sampling {
namespace {

constexpr double kRare = 0.02;
constexpr double kFewestOfRare = 30;
constexpr double kMostStates = 1 << 20;

/// Gives each integer its probabilities, unless they range too widely.
void FindProbabilities(csoft::Series& series) {
  double low = 0;
  double high = 0;
  for (const WeightedSample& sample : series.samples) {
    low = std::min(low, std::ranges::min(sample.values));
    high = std::max(high, std::ranges::max(sample.values));
  }
  if (high - low >= kMostStates) return;
  std::vector<Discrete> all;
  for (const WeightedSample& sample : series.samples) {
    std::vector<double> weights(static_cast<std::size_t>(std::ranges::max(sample.values) - low) + 1);
    for (std::size_t i = 0; i < sample.values.size(); ++i)
      weights[static_cast<std::size_t>(sample.values[i] - low)] += sample.weights[i];
    all.emplace_back(Unchecked(), weights);
  }
  series.lowest = static_cast<int>(low);
  series.posteriors = std::move(all);
}

}  // namespace

Tally::Answer& Tally::AnswerTo(Call call, std::span<const Call> follows) {
  if (latest_ == nullptr || latest_->first != call) {
    const auto [entry, added] = answers_.try_emplace(call);
    if (added) order_.push_back(call);
    latest_ = &*entry;
  }
  std::vector<Call>& known = latest_->second.follows;
  for (const Call& earlier : follows) {
    if (earlier.first >= 0 && std::ranges::find(known, earlier) == known.end()) known.push_back(earlier);
  }
  return latest_->second;
}

void Tally::Count(std::size_t numbers, Location where) {
  constexpr std::size_t kMostNumbers = std::size_t{1} << 27U;
  numbers_ += numbers;
  if (numbers_ > kMostNumbers)
    throw SizeError(where, fmt::format("the samples of this model would hold over {} numbers", kMostNumbers),
                    "infer fewer values, or take fewer samples");
}

void Tally::Append(Tally later) {
  if (!later.order_.empty()) Count(later.numbers_, PlaceOf(later.order_.back().first));
  for (const Call& call : later.order_) {
    Answer& answer = later.answers_.at(call);
    Append(AnswerTo(call, answer.follows).element, answer.element);
  }
  batch_ += later.batch_ + 1;
  lost_ += later.lost_;
  independent_ &= later.independent_;
}

void Tally::Append(Element& element, Element& later) {
  element.parts.resize(std::max(element.parts.size(), later.parts.size()));
  for (std::size_t i = 0; i < later.parts.size(); ++i) Append(element.parts[i], later.parts[i]);
  if (later.draws.empty()) return;
  for (Draw& draw : later.draws) draw.batch += batch_ + 1;
  element.draws.insert(element.draws.end(), later.draws.begin(), later.draws.end());
  element.share += later.share;
  element.tag = later.tag;
}

void Tally::Add(const Reply& reply, double log_weight, double share) {
  Add(AnswerTo({reply.question, reply.occurrence}, {&reply.follows, 1}).element, reply.value, log_weight, share,
      PlaceOf(reply.question));
}

void Tally::Add(Element& element, const Value& value, double log_weight, double share, Location where) {
  if (value.IsCompound()) {
    element.parts.resize(std::max(element.parts.size(), value.Parts().size()));
    for (std::size_t i = 0; i < value.Parts().size(); ++i) Add(element.parts[i], value[i], log_weight, share, where);
    return;
  }
  if (!value.IsNumber()) csoft::ThrowUninitialised(where);
  const double number = value.AsDouble();
  if (!std::isfinite(number))
    throw ValueError(where, fmt::format("in some runs this is {}", number), "constrain what it is computed from");
  Count(1, where);
  element.draws.push_back({number, log_weight, static_cast<float>(share), batch_});
  element.share += share;
  element.tag = value.tag;
}

WeightedSample Tally::Weigh(const std::vector<Draw>& draws) const {
  WeightedSample sample;
  for (const Draw& draw : draws) sample.values.push_back(draw.value);
  // The draws within a group depend on each other.
  std::vector<double> groups(independent_ ? draws.size() : batch_ + 1);
  const auto group_of = [&](std::size_t i) -> double& { return groups[independent_ ? i : draws[i].batch]; };
  const auto sum_of_squares = [](const std::vector<double>& all) {
    return std::inner_product(all.begin(), all.end(), all.begin(), 0.0);
  };
  const auto weigh = [&](const auto& weight_of) {
    sample.weights.resize(draws.size());
    std::ranges::transform(draws, sample.weights.begin(), weight_of);
    const double total = std::reduce(sample.weights.begin(), sample.weights.end());
    std::ranges::fill(groups, 0);
    for (std::size_t i = 0; i < draws.size(); ++i) group_of(i) += sample.weights[i] /= total;
    return sum_of_squares(groups);
  };
  const double top = std::ranges::max(draws, {}, &Draw::log_weight).log_weight;
  double concentration = weigh([&](const Draw& draw) { return std::exp(draw.log_weight - top); });
  // Over long data the batches' estimates of the evidence drift apart, however well each filters. They then count
  // alike.
  if (!independent_ && concentration * static_cast<double>(groups.size()) > 2 &&
      std::ranges::any_of(draws, &Draw::share))
    concentration = weigh([](const Draw& draw) { return draw.share; });

  // The delta method for a ratio.
  const double mean = sample.Mean();
  std::ranges::fill(groups, 0);
  for (std::size_t i = 0; i < draws.size(); ++i) group_of(i) += sample.weights[i] * (draws[i].value - mean);
  const double squares = sum_of_squares(groups);
  sample.error = concentration < 1 ? std::sqrt(squares / (1 - concentration)) : dist::kInfinity;
  // Too few groups cannot tell their own error, and then count as one sample each.
  constexpr double kFewestGroups = 4;
  const double by_weights = 1 / sum_of_squares(sample.weights);
  sample.effective_samples =
      1 / concentration < kFewestGroups
          ? 1 / concentration
          : std::min(by_weights, squares > 0 ? sample.Variance() / (sample.error * sample.error) : by_weights);
  return sample;
}

void Tally::Summarise(Element& element, std::vector<int>& index, csoft::Series& series, Outcome& outcome) const {
  for (index.push_back(0); index.back() < std::ssize(element.parts); ++index.back())
    Summarise(element.parts[index.back()], index, series, outcome);
  index.pop_back();
  const std::vector<Draw> draws = std::move(element.draws);
  if (draws.empty()) return;
  WeightedSample sample = Weigh(draws);
  const double mean = sample.Mean();
  const double variance = sample.Variance();
  if (element.share < kRare * (batch_ + 1 - lost_)) {
    if (sample.effective_samples < kFewestOfRare) return;
  } else if (sample.effective_samples < outcome.effective_samples) {
    outcome.effective_samples = sample.effective_samples;
    outcome.weakest = series.where;
  }

  if (series.samples.empty() && element.tag == Tag::kBool) series.posteriors = std::vector<Bernoulli>();
  outcome.integers = element.tag == Tag::kInteger;
  if (auto* chances = std::get_if<std::vector<Bernoulli>>(&series.posteriors)) {
    chances->emplace_back(std::clamp(mean, 0.0, 1.0));
  } else {
    std::get<std::vector<Gaussian>>(series.posteriors).emplace_back(Unchecked(), mean, variance);
  }
  series.samples.push_back(std::move(sample));
  series.indices.insert(series.indices.end(), index.begin(), index.end());
  series.names.resize(index.size());
}

std::vector<Tally::Call> Tally::InOrder() {
  std::vector<Call> ordered;
  std::set<Call> seen;
  for (const Call& first : order_) {
    if (!seen.insert(first).second) continue;
    for (std::vector<Call> pending{first}; !pending.empty();) {
      std::vector<Call>& follows = answers_.at(pending.back()).follows;
      if (follows.empty()) {
        ordered.push_back(pending.back());
        pending.pop_back();
        continue;
      }
      if (answers_.contains(follows.back()) && seen.insert(follows.back()).second) pending.push_back(follows.back());
      follows.pop_back();
    }
  }
  return ordered;
}

Tally::Outcome Tally::Finish() && {
  Outcome outcome;
  for (const auto& [question, occurrence] : InOrder()) {
    const csoft::Node& call = *machine_.Code().questions[question];
    csoft::Series series{.name = call.parts[1].text, .where = machine_.PlaceOf(call)};
    std::vector<int> index;
    if (occurrence > 0 || answers_.contains({question, 1})) index.push_back(occurrence);
    Summarise(answers_.at({question, occurrence}).element, index, series, outcome);
    if (series.samples.empty()) continue;
    if (outcome.integers) FindProbabilities(series);
    outcome.results.push_back(std::move(series));
  }
  return outcome;
}

}  // namespace modelc::sampling

#include "modelc/model/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>
#include <utility>

#include "modelc/blocks.hpp"
#include "modelc/constraints.hpp"
#include "modelc/model/natural_parameters.hpp"
#include "modelc/model/recorder.hpp"

namespace modelc::detail {
namespace {

template <typename D>
constexpr bool kDiscrete = std::is_integral_v<ValueOf<D>>;

/// Rounding must not make a message to an element that a batch has no data on, or that could be improper.
double Change(double from, double to) { return std::abs(to - from) > 1e-13 * std::abs(from) ? to - from : 0; }

void Add(std::span<double> sum, std::span<const double> term) {
  std::ranges::transform(sum, term, sum.begin(), std::plus());
}

template <typename D>
bool CanBePrior(const D& distribution) {
  return distribution.IsProper() || (std::is_same_v<D, Gaussian> && distribution.IsUniform());
}

/// A point where a posterior's density, and so that of each of its factors, is finite and above zero.
template <typename D>
ValueOf<D> Centre(const D& posterior) {
  if constexpr (kDiscrete<D>) {
    return posterior.Mode();
  } else {
    return posterior.Mean();
  }
}

template <typename D>
class LedgerOf final : public Ledger {
 public:
  LedgerOf(const Handle& variable, const Handle& prior, typename Ledgers<D>::Reader read, Location where)
      : Ledger(variable, prior, where), read_(read) {}

  void SetPrior(Flat<D> prior, Location where) {
    RequireNoPointMass(prior.elements, "prior", where);
    ObserveRows(PriorData(), {prior.lengths, {&prior.elements}}, where);
    prior_parameters = ParametersOf(prior.elements);
    prior_ = std::move(prior);
    UseUsersStart();
  }

  const Flat<D>& Posterior(Location where) const {
    if (trained) return posterior_;
    throw QueryError(where, Name() + " has not been trained", "list it in a call of TrainInBatches first");
  }

  void Guess(InferenceEngine& engine, const Handle& twin, Location where) override {
    const std::vector<D> answer = read_(engine, twin, where).elements;
    RequireNoPointMass(answer, "posterior", where);
    guessed = ParametersOf(answer);
    if (guessed.size() != prior_parameters.size()) guessed.clear();
  }

  void StartFromPosterior(Location where) override {
    if (!std::ranges::all_of(posterior_.elements, CanBePrior<D>)) return;
    ObserveRows(StartData(), {prior_.lengths, {&posterior_.elements}}, where);
    UseOwnStart(where);
  }

 private:
  static std::vector<double> ParametersOf(const std::vector<D>& distributions) {
    std::vector<double> parameters;
    for (const D& each : distributions) AppendParameters(each, kLogZero, parameters);
    return parameters;
  }

  std::vector<D> DistributionsOf(std::span<const double> parameters) const {
    std::vector<D> distributions;
    distributions.reserve(prior_.elements.size());
    for (const D& prior : prior_.elements) distributions.push_back(TakeParameters(prior, parameters));
    return distributions;
  }

  bool ObservePrior(std::span<const double> parameters, const Location* where) const override {
    const std::vector<D> priors = DistributionsOf(parameters);
    if (!std::ranges::all_of(priors, CanBePrior<D>)) return false;
    if (where != nullptr) ObserveRows(PriorData(), {prior_.lengths, {&priors}}, *where);
    return true;
  }

  std::vector<double> TakeAnswer(InferenceEngine& engine, std::vector<double>& moves, Location where) override {
    std::vector<D> answer = read_(engine, Target(), where).elements;
    RequireNoPointMass(answer, "posterior", where);
    for (std::size_t i = 0; i < answer.size(); ++i) AppendMoves(posterior_.elements[i], answer[i], moves);
    posterior_.elements = std::move(answer);
    return ParametersOf(posterior_.elements);
  }

  bool TakeProduct(std::span<const double> parameters, std::vector<double>& moves) override {
    posterior_ = {prior_.lengths, DistributionsOf(parameters)};
    const std::vector<D>& now = posterior_.elements;
    for (std::size_t i = 0; i < now.size(); ++i) AppendMoves(marked_[i], now[i], moves);
    return std::ranges::all_of(now, CanBePrior<D>);
  }

  void MarkPosterior(bool is_prior) override {
    if (is_prior) posterior_ = prior_;
    marked_ = posterior_.elements;
  }

  std::vector<double> Normalised(std::span<const double> parameters) const override {
    return ParametersOf(DistributionsOf(parameters));
  }

  double LogRatioTo(std::span<const double> parameters) const override {
    const std::vector<D> others = DistributionsOf(parameters);
    double total = 0;
    for (std::size_t i = 0; i < others.size(); ++i) {
      const D& posterior = posterior_.elements[i];
      const ValueOf<D> centre = Centre(posterior);
      total += posterior.LogDensity(centre) - others[i].LogDensity(centre);
    }
    return total;
  }

  void RequireNoPointMass(const std::vector<D>& distributions, const char* role, Location where) const {
    if (kDiscrete<D> || std::ranges::none_of(distributions, [](const D& each) { return each.IsPointMass(); })) return;
    throw ValueError(where, fmt::format("the {} of {} is a point mass, which batches cannot share", role, Name()),
                     "make a known value data, with Observed");
  }

  typename Ledgers<D>::Reader read_;
  Flat<D> prior_;
  Flat<D> posterior_;
  std::vector<D> marked_;
};

void RequireNoOpenBlock(Location where) {
  if (!OpenScope()) return;
  throw DefinitionError(where, "a shared variable is made inside a block, but all the batches must see one variable",
                        "make it before the block, as a SharedArray if there is one for each index");
}

/// Calls `state` on the elements of the rows `target` and `prior`, in plates over the ranges that are left.
void ForEachPair(const Handle& target, const Handle& prior, std::span<const RangePtr> ranges, Location where,
                 void (*state)(const Handle&, const Handle&, Location)) {
  if (ranges.empty()) return state(target, prior, where);
  const auto plate = Block::Plate(ranges[0], where);
  const Handle index = IndexOf(ranges[0]);
  ForEachPair(Subscript(target, index, where), Subscript(prior, index, where), ranges.subspan(1), where, state);
}

}  // namespace

Handle DrawEach(const Handle& prior, Location where) {
  RequireNoOpenBlock(where);
  const Node& data = *prior.term->variable;
  if (data.rank == 0) return DrawFrom(prior, where);
  const std::vector<RangePtr> ranges(data.ranges.begin(), data.ranges.begin() + data.rank);
  Handle array = Declare(ValueKind(data.kind), ranges, where);
  ForEachPair(array, prior, ranges, where,
              [](const Handle& target, const Handle& one, Location at) { Define(target, DrawFrom(one, at), at); });
  return array;
}

void WeighEach(const Handle& variable, const Handle& weights, Location where) {
  ForEachPair(variable, weights, variable.term->variable->ranges, where, Weigh);
}

Ledger::Ledger(Handle variable, Handle prior, Location where)
    : variable_(std::move(variable)),
      prior_(std::move(prior)),
      start_(DeclareDataLike(prior_.term->kind, variable_, where)) {
  RequireNoOpenBlock(where);
}

void Ledger::BeginTraining(std::span<double> messages, Location where) {
  trained = false;
  messages_ = messages;
  cavity_ = outside_ = prior_parameters;
  ObservePrior(prior_parameters, &where);
  UseUsersStart();
  MarkPosterior(/*is_prior=*/true);
  std::vector<double> moves;
  TakeProduct(prior_parameters, moves);
  move_count_ = moves.size();
}

void Ledger::ShareGuess(const Ranks& ranks) {
  std::vector<double> guess = std::exchange(guessed, {});
  guess.resize(prior_parameters.size());
  ranks.AddUp(guess);
  for (std::size_t i = 0; i < messages_.size(); ++i) {
    const std::size_t parameter = i % guess.size();
    messages_[i] = Change(prior_parameters[parameter], guess[parameter]) / ranks.Count() / BatchCount();
  }
}

// A cavity is a sum of other messages, and no difference, which would lose a weak prior under a strong message.
void Ledger::SumLaterMessages() {
  const std::size_t size = cavity_.size();
  later_.assign(messages_.size(), 0);
  for (int batch = BatchCount() - 1; batch > 0; --batch) {
    const std::span<const double> after = std::span(later_).subspan(batch * size, size);
    std::ranges::transform(after, MessageOf(batch), &later_[(batch - 1) * size], std::plus());
  }
  earlier_ = outside_;
}

void Ledger::FindCavity(int batch) {
  cavity_ = earlier_;
  Add(cavity_, std::span(later_).subspan(batch * cavity_.size()));
}

void Ledger::BeginRound() {
  SumLaterMessages();
  MarkPosterior(/*is_prior=*/false);
}

bool Ledger::Offer(int batch, Location where) {
  FindCavity(batch);
  return ObservePrior(cavity_, &where);
}

void Ledger::Learn(int batch, InferenceEngine& engine, std::vector<double>& moves, Location where) {
  const std::vector<double> answer = TakeAnswer(engine, moves, where);
  // The logs that the engine was given, which differ from the cavity's by their normalisers.
  const std::vector<double> offered = IsDiscrete() ? Normalised(cavity_) : cavity_;
  const std::span<double> message = MessageOf(batch);
  for (std::size_t i = 0; i < message.size(); ++i) {
    // Of a state that the cavity rules out, the batch has said nothing new.
    if (!IsDiscrete() || offered[i] != kLogZero) message[i] = Change(offered[i], answer[i]);
  }
  Add(earlier_, message);
}

void Ledger::Keep(int batch, std::vector<double>& moves) {
  moves.insert(moves.end(), move_count_, 0);
  Add(earlier_, MessageOf(batch));
}

void Ledger::Reconcile(const Ranks& ranks, std::vector<double>& moves) {
  std::vector<double> own(cavity_.size());
  for (int batch = 0; batch < BatchCount(); ++batch) Add(own, MessageOf(batch));
  std::vector<double> total = own;
  ranks.AddUp(total);
  is_proper_ = std::ranges::all_of(total, [](double parameter) { return std::isfinite(parameter); });
  if (!is_proper_) return;
  // The prior comes last, so it is exact for an element that no other rank has data on.
  std::ranges::transform(total, own, outside_.begin(), std::minus());
  Add(outside_, prior_parameters);
  Add(total, prior_parameters);
  worst_gain_ = 1;
  for (std::size_t i = 1; i < total.size() && prior_.term->kind == Kind::kGaussian; i += 2) {
    if (prior_parameters[i] > 0) worst_gain_ = std::max(worst_gain_, total[i] / prior_parameters[i]);
  }
  if (IsDiscrete() && ranks.Count() > 1) RequireNoRivals(total);
  is_proper_ = TakeProduct(total, moves);
}

// A probability of zero may be one that a double could not hold, and then other ranks' evidence may outweigh it.
void Ledger::RequireNoRivals(std::span<const double> product) const {
  constexpr double kLogLeast = -700;
  constexpr double kLogNegligible = -50;
  std::vector<double> bounds(product.begin(), product.end());
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    if (prior_parameters[i] != kLogZero) bounds[i] += std::round(bounds[i] / kLogZero) * (kLogLeast - kLogZero);
  }
  if (std::ranges::equal(bounds, product)) return;
  bounds = Normalised(bounds);
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    if (product[i] > kLogZero / 2 || bounds[i] < kLogNegligible) continue;
    throw ConvergenceError(
        variable_.term->variable->where,
        fmt::format("one rank's rows rule out a value of {}, and the others' speak too strongly for it", Name()),
        "put the rows in a random order, or use one process");
  }
}

bool Ledger::HasProperCavities() {
  SumLaterMessages();
  for (int batch = 0; batch < BatchCount() && !IsDiscrete(); ++batch) {
    FindCavity(batch);
    if (!ObservePrior(cavity_, nullptr)) return false;
    Add(earlier_, MessageOf(batch));
  }
  return true;
}

void Ledger::KeepZeros(std::span<const double> plain) {
  constexpr double kFar = 1e3;
  for (std::size_t i = 0; i < messages_.size() && IsDiscrete(); ++i) {
    if (plain[i] < kLogZero / 2 || std::abs(messages_[i] - plain[i]) > kFar) messages_[i] = plain[i];
  }
}

void Ledger::EndTraining() {
  messages_ = {};
  later_ = std::vector<double>();
  trained = true;
}

void Ledger::UseOwnStart(Location where) {
  const Node& node = *variable_.term->variable;
  if (node.initial == start_.term->variable) return;
  users_start_ = node.initial;
  users_line_ = node.initialised_at;
  Initialise(variable_, start_, where);
}

void Ledger::UseUsersStart() {
  Node& node = *variable_.term->variable;
  if (node.initial != start_.term->variable) return;
  node.initial = users_start_;
  node.initialised_at = users_line_;
  variable_.anchors[0]->Resolve()->version = NextSerial();
}

template <Prior Distribution>
std::shared_ptr<Ledger> Ledgers<Distribution>::Open(const Handle& variable, const Handle& prior, Reader read,
                                                    Location where) {
  return std::make_shared<LedgerOf<Distribution>>(variable, prior, read, where);
}

template <Prior Distribution>
void Ledgers<Distribution>::SetPrior(Ledger& ledger, Flat<Distribution> prior, Location where) {
  static_cast<LedgerOf<Distribution>&>(ledger).SetPrior(std::move(prior), where);
}

template <Prior Distribution>
const Flat<Distribution>& Ledgers<Distribution>::Posterior(const Ledger& ledger, Location where) {
  return static_cast<const LedgerOf<Distribution>&>(ledger).Posterior(where);
}

template <Prior Distribution>
Flat<Distribution> Ledgers<Distribution>::Repeated(const Distribution& prior, const std::vector<RangePtr>& ranges,
                                                   Location where) {
  Flat<Distribution> flat;
  std::size_t count = 1;
  for (const RangePtr& range : ranges) {
    if (range->size_term) {
      throw SizeError(where, "the size of " + Describe(*range) + " is data, so one prior cannot fill the shared array",
                      "give nested vectors with a prior for each element");
    }
    flat.lengths.emplace_back(count, range->size);
    count *= range->size;
    if (std::cmp_greater(count, kMostElements)) {
      throw SizeError(where, fmt::format("the shared array has more than {} elements", kMostElements),
                      "give it smaller ranges");
    }
  }
  flat.elements.assign(count, prior);
  return flat;
}

template struct Ledgers<Bernoulli>;
template struct Ledgers<Discrete>;
template struct Ledgers<Gaussian>;
template struct Ledgers<Gamma>;
template struct Ledgers<Beta>;
template struct Ledgers<VectorGaussian>;
template struct Ledgers<Dirichlet>;
template struct Ledgers<Wishart>;

}  // namespace modelc::detail

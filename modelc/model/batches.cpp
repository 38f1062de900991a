// Each batch runs with its cavities for priors. Where no batch changes the posteriors, every factor of every batch sees
// the beliefs that it would see in one model of all the data, so the fixed points are that model's.

#include "modelc/batches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "modelc/engine/checkpoint.hpp"
#include "modelc/engine/digest.hpp"
#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/flat_reader.hpp"
#include "modelc/model/ledger.hpp"
#include "modelc/model/steering.hpp"
#include "modelc/ranks/packing.hpp"

namespace modelc {
namespace {

using detail::Ledger;

class Trainer {
 public:
  Trainer(InferenceEngine& engine, int batch_count, const std::function<void(int)>& load, std::vector<Ledger*> ledgers,
          const BatchOptions& options, Location where)
      : engine_(engine),
        engine_options_(detail::FlatReader::StateOf(engine).workshop.options),
        batch_count_(batch_count),
        load_(load),
        options_(options),
        ranks_(options.ranks),
        where_(where),
        ledgers_(std::move(ledgers)),
        messages_(OffsetOf(ledgers_.size())),
        steering_(ranks_, messages_.size()),
        checkpoint_(std::exchange(engine_options_.checkpoint, "")) {}
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  /// The rounds take the place of the engine's own runs in the checkpoint.
  ~Trainer() { engine_options_.checkpoint = std::move(checkpoint_); }

  BatchReport Train() {
    for (std::size_t i = 0; i < ledgers_.size(); ++i) {
      RequireOnePrior(*ledgers_[i]);
      ledgers_[i]->BeginTraining(PartOf(messages_, i), where_);
    }
    if (!checkpoint_.empty()) Resume();
    if (rounds_ == 0 && OnAnyRank(std::ranges::all_of(ledgers_, &Ledger::HasGuess))) {
      for (Ledger* ledger : ledgers_) ledger->ShareGuess(ranks_);
      Refresh();
      sets_start_ = true;
    }
    while (!Iterate()) {
      if (!checkpoint_.empty()) KeepIfDue();
      if (rounds_ >= options_.max_rounds) ThrowUnsettled();
    }
    BatchReport report{rounds_, steering_.Distance()};
    if (options_.log_evidence || options_.visit) report.log_evidence = Review();
    for (Ledger* ledger : ledgers_) ledger->EndTraining();
    return report;
  }

 private:
  std::size_t OffsetOf(std::size_t ledger) const {
    std::size_t offset = 0;
    for (std::size_t i = 0; i < ledger; ++i) offset += ledgers_[i]->PriorParameters().size() * batch_count_;
    return offset;
  }
  std::span<double> PartOf(std::span<double> messages, std::size_t ledger) const {
    return messages.subspan(OffsetOf(ledger), OffsetOf(ledger + 1) - OffsetOf(ledger));
  }
  bool OnAnyRank(bool holds) const { return ranks_.Max(holds ? 1 : 0) > 0; }

  void RequireOnePrior(const Ledger& ledger) const {
    if (ranks_.Count() == 1) return;
    const std::span<const double> prior = ledger.PriorParameters();
    const std::vector<std::string> digests =
        ranks_.Exchange(detail::Digest(detail::Packed(std::vector(prior.begin(), prior.end()))));
    if (std::ranges::count(digests, digests[0]) == ranks_.Count()) return;
    throw SizeError(where_, ledger.Name() + " does not have the same size and prior on every rank",
                    "compute them from the data of all the ranks, as with Ranks::Max, and not from one part");
  }

  /// One round. Returns whether the fixed point is near.
  bool Iterate() {
    steering_.Mark(messages_);
    for (Ledger* ledger : ledgers_) ledger->BeginRound();
    moves_.assign(ledgers_.size(), {});
    skipped_ = 0;
    exact_ = true;
    if (rounds_++ == 0 && ranks_.Count() > 1 && !sets_start_) {
      Open();
    } else {
      Pass();
    }
    sets_start_ = OnAnyRank(sets_start_ || !exact_);

    std::vector<double> all_moves;
    for (const std::vector<double>& moves : moves_) all_moves.insert(all_moves.end(), moves.begin(), moves.end());
    step_ = std::max(detail::LargestOf(all_moves, ranks_), Refresh());
    const double worst_gain = std::ranges::max(ledgers_, {}, &Ledger::WorstGain)->WorstGain();
    if (steering_.IsNear(std::move(all_moves), step_, worst_gain, options_.tolerance)) {
      if (skipped_ > 0) ThrowImproper();
      return true;
    }
    Adjust();
    return false;
  }

  /// Damps or extrapolates the round's messages, as far as leaves everything proper.
  void Adjust() {
    std::vector<double> plain = messages_;
    const auto settle = [&] {
      for (std::size_t i = 0; i < ledgers_.size(); ++i) ledgers_[i]->KeepZeros(PartOf(plain, i));
      steering_.NoteJump(Refresh());
    };
    const auto on_all = [&](const auto& test) { return !OnAnyRank(!std::ranges::all_of(ledgers_, test)); };
    const bool has_moved = steering_.Adjust(messages_);
    if (has_moved) settle();
    if (on_all(&Ledger::IsProper) && (!has_moved || on_all(&Ledger::HasProperCavities))) return;
    constexpr int kMostRetreats = 8;
    for (int retreats = 0; retreats < kMostRetreats; ++retreats) {
      std::ranges::copy(plain, messages_.begin());
      steering_.Retreat(messages_);
      settle();
      if (on_all(&Ledger::IsProper)) return;
    }
    ThrowUnsettled();
  }

  // Ranks that all started from the priors would each label a mixture's components in their own way. So they take
  // turns until one has learnt something, and the rest start from that.
  void Open() {
    int next = 0;
    while (next < ranks_.Count() && step_ == 0) {
      if (next++ == ranks_.Rank()) Pass();
      step_ = Refresh();
    }
    if (ranks_.Rank() < next) return;
    for (Ledger* ledger : ledgers_) ledger->BeginRound();
    Pass();
  }

  /// Takes this rank's batches in turn. One whose cavity is improper waits for a later round.
  void Pass() {
    for (int batch = 0; batch < batch_count_; ++batch) {
      const bool enters = Enter(batch);
      skipped_ += enters ? 0 : 1;
      for (std::size_t i = 0; i < ledgers_.size(); ++i) {
        if (!enters) {
          ledgers_[i]->Keep(batch, moves_[i]);
          continue;
        }
        ledgers_[i]->Learn(batch, engine_, moves_[i], where_);
        RequireMessagePassing();
        exact_ &= engine_.Report().exact;
      }
    }
  }

  /// Finds the posteriors from the messages. Returns their largest move since the round began, which is infinite if
  /// any is improper.
  double Refresh() {
    double largest = 0;
    for (Ledger* ledger : ledgers_) {
      std::vector<double> moves;
      ledger->Reconcile(ranks_, moves);
      if (!ledger->IsProper()) moves.push_back(dist::kInfinity);
      const double move = detail::LargestOf(moves, ranks_);
      if (move >= largest) slowest_ = ledger;
      largest = std::max(largest, move);
    }
    return largest;
  }

  // Runs start from the posteriors, so that a mixture's components keep their labels. In the first round those are the
  // cavities, where the engine starts anyway, and setting no start leaves it free to tell equal components apart.
  bool Enter(int batch) {
    for (Ledger* ledger : ledgers_) {
      if (!ledger->Offer(batch, where_)) {
        improper_ = {ledger, batch};
        return false;
      }
      if (sets_start_) ledger->StartFromPosterior(where_);
    }
    load_(batch);
    return true;
  }

  /// One of the shared variables of each model. Those that nothing links have a model each.
  std::vector<const Ledger*> OneOfEachModel() const {
    std::set<const detail::Model*> models;
    std::vector<const Ledger*> ledgers;
    for (const Ledger* ledger : ledgers_) {
      if (models.insert(ledger->Target().anchors[0]->Resolve().get()).second) ledgers.push_back(ledger);
    }
    return ledgers;
  }

  /// Of the options, the models and the data of every batch on every rank.
  std::string DigestOfProblem() const {
    std::string digest = fmt::format("{} {}", detail::DigestOf(engine_options_), options_.tolerance);
    for (int batch = 0; batch < batch_count_; ++batch) {
      load_(batch);
      for (const Ledger* ledger : OneOfEachModel()) {
        const detail::Handle& variable = ledger->Target();
        digest += DigestOf(TakeSnapshot(*variable.anchors[0]->Resolve(), variable.term->variable));
      }
    }
    for (const Ledger* ledger : ledgers_) digest += detail::Packed(ledger->Name(), ledger->PriorParameters().size());
    return detail::Digest(detail::Packed(ranks_.Exchange(detail::Digest(digest))));
  }

  // A state is the rounds so far, whether they set a start, the share and the gain, and then each rank's messages.
  static constexpr std::size_t kStateHead = 4;

  void Resume() {
    if (ranks_.Rank() == 0) file_.emplace(checkpoint_, where_);
    key_ = DigestOfProblem();
    const std::vector<double> state = file_ ? file_->Find(key_) : std::vector<double>();
    std::vector<std::string> parts;
    std::size_t end = kStateHead;
    for (const std::size_t size : detail::ValuesOfAll(ranks_, messages_.size())) {
      std::vector<double> part;
      end += size;
      if (end <= state.size()) {
        part.assign(state.begin(), state.begin() + kStateHead);
        std::ranges::copy(std::span(state).subspan(end - size, size), std::back_inserter(part));
      }
      parts.push_back(detail::Packed(part));
    }
    const auto own = detail::Unpacked<std::vector<double>>(ranks_.Deal(parts));
    timer_ = {};
    if (own.empty()) return;
    rounds_ = static_cast<int>(own[0]);
    sets_start_ = own[1] != 0;
    steering_.lessons = {own[2], own[3]};
    std::copy(own.begin() + kStateHead, own.end(), messages_.begin());
    Refresh();
  }

  void KeepIfDue() {
    if (!OnAnyRank(timer_.Seconds() >= engine_options_.checkpoint_seconds)) return;
    std::vector<double> state{static_cast<double>(rounds_), sets_start_ ? 1.0 : 0.0, steering_.lessons.share,
                              steering_.lessons.gain};
    for (const std::string& part : ranks_.Collect(detail::Packed(messages_)))
      std::ranges::copy(detail::Unpacked<std::vector<double>>(part), std::back_inserter(state));
    if (file_) file_->Store(key_, state);
    timer_ = {};
  }

  // With prior p, posterior q, and a batch's cavity c and evidence Z, the evidence of all the data is
  //
  //     p(x) / q(x) * product over the batches of Z q(x) / c(x),
  //
  // under both EP and VMP. Since q / p and the product of the q / c are both the product of the messages, up to their
  // normalisers, any x gives the same.
  std::optional<double> Review() {
    double log_evidence = 0;
    for (Ledger* ledger : ledgers_) {
      ledger->BeginRound();
      if (ranks_.Rank() == 0) log_evidence -= ledger->LogRatioToPrior();
    }
    for (int batch = 0; batch < batch_count_; ++batch) {
      if (!Enter(batch)) ThrowImproper();
      for (const Ledger* ledger : OneOfEachModel()) {
        if (options_.log_evidence) log_evidence += engine_.LogEvidence(Variable<double>(ledger->Target()), where_);
      }
      for (Ledger* ledger : ledgers_) {
        log_evidence += ledger->LogRatioToCavity();
        std::vector<double> no_moves;
        ledger->Keep(batch, no_moves);
      }
      if (options_.visit) options_.visit(batch);
    }
    ranks_.AddUp({&log_evidence, 1});
    return options_.log_evidence ? std::optional(log_evidence) : std::nullopt;
  }

  void RequireMessagePassing() const {
    const Algorithm algorithm = engine_.Report().algorithm;
    if (algorithm != Algorithm::kGibbsSampling && algorithm != Algorithm::kMaxProduct) return;
    throw UnsupportedError(where_,
                           fmt::format("{} cannot train in batches",
                                       algorithm == Algorithm::kMaxProduct ? "max-product" : "Gibbs sampling"),
                           "use Algorithm::kExpectationPropagation or kVariationalMessagePassing");
  }

  [[noreturn]] void ThrowImproper() const {
    const bool is_whole = ranks_.Count() > 1 && batch_count_ == 1;
    throw ConvergenceError(
        where_,
        fmt::format("without {} {}, the others leave {} with an improper distribution", is_whole ? "rank" : "batch",
                    is_whole ? ranks_.Rank() : improper_.second, improper_.first->Name()),
        "give it a tighter prior, put the data in a random order, or use VMP");
  }

  [[noreturn]] void ThrowUnsettled() const {
    const bool is_whole = ranks_.Count() > 1 && batch_count_ == 1;
    throw ConvergenceError(
        where_,
        fmt::format("the {} have not agreed after {} {}: in the last, {} moved by {:.3g}",
                    is_whole ? "ranks" : "batches", rounds_, rounds_ == 1 ? "round" : "rounds", slowest_->Name(),
                    step_),
        is_whole ? "allow more rounds or a wider tolerance, use fewer ranks, or put the data in a random order"
                 : "raise max_rounds or the tolerance, use larger batches, and check that a batch loads the same data "
                   "each time");
  }

  InferenceEngine& engine_;
  EngineOptions& engine_options_;
  int batch_count_;
  const std::function<void(int)>& load_;
  const BatchOptions& options_;
  Ranks ranks_;
  Location where_;
  std::vector<Ledger*> ledgers_;
  std::vector<double> messages_;  ///< This rank's: by ledger, and then by batch.
  detail::Steering steering_;
  int rounds_ = 0;
  bool sets_start_ = false;  ///< After the first round, unless every answer is exact.

  // Of the latest round.
  std::vector<std::vector<double>> moves_;  ///< By ledger.
  double step_ = 0;
  const Ledger* slowest_ = nullptr;
  bool exact_ = true;
  int skipped_ = 0;
  std::pair<const Ledger*, int> improper_{};  ///< The latest improper cavity, and its batch.

  std::string checkpoint_;
  std::optional<detail::CheckpointFile> file_;  ///< On rank 0.
  std::string key_;
  Stopwatch timer_;
};

std::vector<Ledger*> LedgersOf(const std::vector<AnyShared>& shared, Location where) {
  std::vector<Ledger*> ledgers;
  for (const AnyShared& variable : shared) {
    Ledger& ledger = variable.Accounts();
    if (std::ranges::count(ledgers, &ledger) > 0)
      throw ValueError(where, ledger.Name() + " is listed twice among the shared variables", "list it once");
    ledgers.push_back(&ledger);
  }
  return ledgers;
}

}  // namespace

BatchReport TrainInBatches(InferenceEngine& engine, int batch_count, const std::function<void(int batch)>& load,
                           const std::vector<AnyShared>& shared, const BatchOptions& options, Location where) {
  BatchReport report;
  options.ranks.Together([&] {
    if (batch_count < 1) {
      throw SizeError(where, fmt::format("there are {} batches", batch_count), "give at least one");
    }
    if (!load || shared.empty()) {
      throw ValueError(where, load ? "no variable is shared" : "the function that loads a batch is empty",
                       "give a function that observes a batch's data, and list every shared variable of the model");
    }
    if (!(options.tolerance > 0) || options.max_rounds < 1) {
      throw ValueError(where, "the tolerance or max_rounds of the batches is not above zero",
                       "give positive numbers, or leave them out");
    }
    report = Trainer(engine, batch_count, load, LedgersOf(shared, where), options, where).Train();
  });
  return report;
}

SharedProcess::SharedProcess(const SparseGaussianProcess& prior, Location where)
    : RandomFunction(prior, where), Sharing(Handle(), WhitenedPrior().Handle(), Flat::Of<0>(prior.Whitened()), where) {}

SparseGaussianProcess SharedProcess::Posterior(Location where) const {
  return Prior().WithWhitened(Sharing::Posterior(where), where);
}

void SharedProcess::SetPrior(const SparseGaussianProcess& prior, Location where) const {
  RandomFunction::SetPrior(prior, where);
  Sharing::SetPrior(prior.Whitened(), where);
}

}  // namespace modelc

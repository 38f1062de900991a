#pragma once

#include <span>

#include "modelc/batches.hpp"
#include "modelc/model/model.hpp"

namespace modelc::detail {

/// The accounts of one shared variable. Its posterior is the prior times a message from each batch, and a batch's
/// cavity is that product without its own message. They are held as natural parameters, so products are sums.
class Ledger {
 public:
  Ledger(Handle variable, Handle prior, Location where);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  virtual ~Ledger() = default;

  const Handle& Target() const { return variable_; }
  std::string Name() const { return Describe(*variable_.term->variable); }
  std::span<const double> PriorParameters() const { return prior_parameters; }

  /// Forgets any earlier training. The caller keeps the `messages`: zeros, as many as the prior has for each batch.
  void BeginTraining(std::span<double> messages, Location where);
  /// On one rank: takes the posterior of `twin`, a variable like this in another model, as a guess at the posterior.
  virtual void Guess(InferenceEngine& engine, const Handle& twin, Location where) = 0;
  bool HasGuess() const { return !guessed.empty(); }
  /// Gives all the batches of all the ranks equal messages, whose product with the prior is that guess.
  void ShareGuess(const Ranks& ranks);
  /// A round takes every batch in order: `Offer`, and then `Learn` or `Keep`.
  void BeginRound();
  /// Makes the batch's cavity the prior in the model. Returns false, and does not, if the cavity is improper.
  bool Offer(int batch, Location where);
  /// Replaces the batch's message with the ratio of the engine's answer to the cavity. Appends how far each mean,
  /// variance or probability has moved, in the units of BatchOptions::tolerance.
  void Learn(int batch, InferenceEngine& engine, std::vector<double>& moves, Location where);
  /// Appends as many zeros.
  void Keep(int batch, std::vector<double>& moves);
  /// Finds the posterior from the messages of all the ranks. Appends its moves since the round began.
  void Reconcile(const Ranks& ranks, std::vector<double>& moves);
  /// Whether that posterior was.
  bool IsProper() const { return is_proper_; }
  /// How slow a mode could be, as 1 / (1 - rate): the most that a Gaussian's precision is a multiple of its prior's.
  double WorstGain() const { return worst_gain_; }
  /// Whether each batch could be offered its cavity.
  bool HasProperCavities();
  /// Takes back what extrapolation has made of the states that some batch rules out. `plain` are the messages before.
  void KeepZeros(std::span<const double> plain);

  /// Makes the engine's next run start from the posterior.
  virtual void StartFromPosterior(Location where) = 0;
  /// The log of the posterior's density over the prior's, and over the offered cavity's, at the posterior's centre.
  double LogRatioToPrior() const { return LogRatioTo(prior_parameters); }
  double LogRatioToCavity() const { return LogRatioTo(cavity_); }
  /// Lets go of the messages, and lets the user read the posterior.
  void EndTraining();

 protected:
  /// Stands for the log of a probability of zero, so that it can be subtracted again.
  static constexpr double kLogZero = -1e9;

  /// These take the natural parameters of all the elements. Without `where`, the first only tests them.
  virtual bool ObservePrior(std::span<const double> parameters, const Location* where) const = 0;
  virtual std::vector<double> Normalised(std::span<const double> parameters) const = 0;
  virtual double LogRatioTo(std::span<const double> parameters) const = 0;
  /// Each makes something the posterior, and appends the moves.
  virtual std::vector<double> TakeAnswer(InferenceEngine& engine, std::vector<double>& moves, Location where) = 0;
  virtual bool TakeProduct(std::span<const double> parameters, std::vector<double>& moves) = 0;
  /// Moves of `TakeProduct` count from here. With `is_prior`, the posterior first becomes the prior.
  virtual void MarkPosterior(bool is_prior) = 0;

  /// Switches between the start that training sets and the user's own, if there is one.
  void UseOwnStart(Location where);
  void UseUsersStart();
  const Handle& PriorData() const { return prior_; }
  const Handle& StartData() const { return start_; }

  std::vector<double> prior_parameters;
  std::vector<double> guessed;
  bool trained = false;

 private:
  bool IsDiscrete() const { return variable_.term->kind < Kind::kReal; }
  std::span<double> MessageOf(int batch) const { return messages_.subspan(batch * cavity_.size(), cavity_.size()); }
  int BatchCount() const { return cavity_.empty() ? 0 : static_cast<int>(messages_.size() / cavity_.size()); }
  void RequireNoRivals(std::span<const double> product) const;
  void SumLaterMessages();
  void FindCavity(int batch);

  Handle variable_;
  Handle prior_;
  Handle start_;
  NodePtr users_start_;
  Location users_line_;

  std::span<double> messages_;
  std::vector<double> outside_;  ///< The prior times the messages of the other ranks.
  std::vector<double> earlier_;  ///< That, times the messages of the batches that this round has passed.
  std::vector<double> later_;    ///< For each batch, the product of the messages of those after it.
  std::vector<double> cavity_;
  std::size_t move_count_ = 0;
  bool is_proper_ = true;
  double worst_gain_ = 1;
};

/// Multiplies the model of `variable` by the data `weights`, which holds a distribution for each of its elements.
void WeighEach(const Handle& variable, const Handle& weights, Location where);

}  // namespace modelc::detail

#pragma once

// Gathers what particles give to `infer`, from independent batches, whose spread gives the Monte Carlo error.

#include <map>

#include "modelc/sampling/machine.hpp"

namespace modelc::sampling {

class Tally {
 public:
  explicit Tally(const Machine& machine) : machine_(machine) {}
  Tally(Tally&&) = default;
  Tally& operator=(Tally&&) = delete;
  ~Tally() = default;

  void StartBatch() { ++batch_; }
  /// Appends the batches of another, whose machine has the same program.
  void Append(Tally later);
  /// Says what part of the batch's shares belongs to runs that have failed.
  void Lose(double share) { lost_ += share; }
  /// `share` is the part of the particles' weight that this one has.
  void Add(const Reply& reply, double log_weight, double share);
  /// Says that runs within a batch are no longer independent.
  void Correlate() { independent_ = false; }
  std::size_t Numbers() const { return numbers_; }

  struct Outcome {
    std::vector<csoft::Series> results;
    /// Of the answers that more than a few runs reach: the least effective sample size, and the call that has it.
    double effective_samples = dist::kInfinity;
    Location weakest;
    bool integers = false;  ///< Of the latest series.
  };
  /// Calls that hardly any run reaches are left out.
  Outcome Finish() &&;

 private:
  struct Draw {
    double value;
    double log_weight;
    float share;
    int batch;
  };
  /// One number of an answer, or else its elements.
  struct Element {
    std::vector<Draw> draws;
    std::vector<Element> parts;
    double share = 0;
    Tag tag = Tag::kNothing;
  };

  void Add(Element& element, const Value& value, double log_weight, double share, Location where);
  void Append(Element& element, Element& later);
  void Count(std::size_t numbers, Location where);
  Location PlaceOf(int question) const { return machine_.PlaceOf(*machine_.Code().questions[question]); }
  WeightedSample Weigh(const std::vector<Draw>& draws) const;
  void Summarise(Element& element, std::vector<int>& index, csoft::Series& series, Outcome& outcome) const;

  const Machine& machine_;
  /// A question, and an occurrence of it.
  using Call = std::pair<int, int>;
  struct Answer {
    Element element;
    std::vector<Call> follows;  ///< The calls that came just before it in some run.
  };
  Answer& AnswerTo(Call call, std::span<const Call> follows);
  std::vector<Call> InOrder();

  std::map<Call, Answer> answers_;
  std::pair<const Call, Answer>* latest_ = nullptr;  // Most replies are to the same call as the one before.
  std::vector<Call> order_;                          // Of their first replies.
  int batch_ = -1;
  double lost_ = 0;
  bool independent_ = true;
  std::size_t numbers_ = 0;
};

}  // namespace modelc::sampling

#pragma once

#include <deque>
#include <map>
#include <span>
#include <tuple>

#include "modelc/csoft/interpreter.hpp"
#include "modelc/sampling/bytecode.hpp"
#include "modelc/sampling/particle.hpp"

namespace modelc::sampling {

/// A value that a particle has given to `infer`.
struct Reply {
  int question;
  int occurrence;
  std::pair<int, int> follows;  ///< Those two of the particle's reply before it, or -1.
  Value value;
};

/// Runs particles.
class Machine {
 public:
  Machine(const csoft::Syntax& syntax, std::span<const Location> places, const csoft::Inputs& inputs);

  Particle Start() const { return start_; }
  /// The start, with the delayed draws of a particle that has stopped at "carry", and that value in its first slot.
  Particle Continue(Particle earlier) const;
  /// Makes these parameters lists with no end, in place of what they held. A particle waits for each element.
  void OpenStreams(const csoft::Inputs& row);
  /// Gives each of them one more element, or throws and changes nothing.
  void Feed(const csoft::Inputs& row);
  void TakeBack();
  std::int64_t Fed() const { return fed_; }
  /// Runs the particle through its next constraint or observation, and returns the log of the weight of that. At the
  /// end of the model that is zero.
  Number Advance(Particle& particle, Rng& rng);

  const Bytecode& Code() const { return code_; }
  Location PlaceOf(const csoft::Node& node) const { return places_[node.place]; }

  bool delays = false;
  Ancestry* lanes = nullptr;  ///< If not null, the one particle stands for all of these.
  std::int64_t work = 0;      ///< Instructions, of all particles.
  /// If there are any, the leading real draws are not sampled: each has the quantile of one of these standard normals.
  std::span<const double> parameters;
  int most_leading = 0;
  std::vector<Reply> replies;  ///< The caller takes them.
  Location last_weighed;       ///< Where the latest constraint or observation stands,
  Location last_refusal;       ///< and the latest that a particle did not survive.
  bool met_density = false;    ///< Whether anything real has been observed.
  /// If not null, it counts what becomes of the draws and observations.
  std::vector<csoft::TraceLine>* trace = nullptr;

 private:
  // machine.cpp
  /// Returns whether it was a constraint or an observation, whose log weight is then on the stack.
  bool Execute(const Instruction& instruction);
  bool ExecuteHere(const Instruction& instruction);
  void Weigh(const Instruction& instruction);
  // branches.cpp
  /// Runs both arms of an `if` on which the lanes differ, and gives each lane what its own arm has left.
  void RunBothArms(const Instruction& branch);
  /// Runs a loop until it has ended in every lane, and gives each lane what it had when it did.
  void RunAllTurns(const Instruction& test);
  /// Runs on until the instruction `stop` is next, if that needs no weighing and stays from `first` to `last`.
  void RunWithin(int first, int last, int stop);
  // machine.cpp
  void Enter(std::size_t function, int arguments);
  void Leave();
  Value AddressOf(std::size_t position);
  void Operate(const Instruction& instruction);
  /// An operator, a conversion or a function of numbers that are at hand, or have lanes.
  Value Compute(const csoft::Node& node, std::span<const Value> parts);
  Value Apply(const csoft::Node& node, std::span<Value> parts);
  Value CallIntrinsic(const csoft::Node& node, std::span<Value> parts);
  /// A value of the interpreter, with each list as its items.
  static Value Itemise(csoft::Graph& graph, const Value& value);
  void CountStep();

  // streams.cpp
  /// Stands in for a list that arrives an element at a time.
  struct Feeding {
    std::size_t parameter;
    Value marker;
    std::deque<Value> latest = {};  // NOLINT(readability-redundant-member-init): pointers.
  };
  /// Does what the instruction needs of a stream. Returns whether that is all of its work, or it has to wait.
  bool UseStreams(const Instruction& instruction);
  Feeding* StreamAt(const Value& pointer);

  // words.cpp
  /// Pops a distribution, and draws from it or, given a value, returns the log density there.
  Value UseDistribution(const Instruction& instruction, const Value* observed);
  Value Use(const csoft::Distribution& form, std::span<Value> arguments, const csoft::Node& site,
            const Value* observed);
  Value UseOther(const Value& distribution, const csoft::Node& site, const Value* observed);
  void Infer(const Instruction& instruction);
  void Note(csoft::TraceLine::Fate fate, const csoft::Node& site, bool forced = false);
  DelayedGraph::Surroundings Around() {
    return {*rng_, graph_.where, lanes, trace != nullptr ? &on_sample_ : nullptr, &active_};
  }
  void Force(Value& value);

  const csoft::Syntax& syntax_;
  std::span<const Location> places_;
  Bytecode code_;
  csoft::Graph graph_;
  csoft::Interpreter interpreter_;  // For constants.
  csoft::Memory memory_;
  std::vector<Value> literals_;   // By instruction.
  std::vector<Value> addresses_;  // By position in a stack.
  std::map<std::int64_t, Value> globals_;
  std::vector<Feeding> streams_;
  std::int64_t fed_ = 0;
  Particle start_;
  Particle* particle_ = nullptr;
  Rng* rng_ = nullptr;
  int arms_ = 0;
  Number active_ = 1;  // The lanes that take the path which is running.
  std::function<void(const DelayedNode&)> on_sample_;
};

}  // namespace modelc::sampling

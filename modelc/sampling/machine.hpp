#pragma once

#include <map>
#include <span>
#include <tuple>

#include "modelc/csoft/interpreter.hpp"
#include "modelc/sampling/bytecode.hpp"
#include "modelc/sampling/lazy.hpp"

namespace modelc::sampling {

/// One run of a model, stopped part of the way. A copy goes on by itself.
struct Particle {
  struct Return {
    int to;
    int base;
  };

  std::vector<Value> stack;  ///< The frames, and the values that are being worked on.
  std::vector<Return> returns;
  std::vector<int> asked;  ///< How often it has passed each `infer`.
  std::pair<int, int> last_asked{-1, -1};
  DelayedGraph delayed;
  int next = 0;
  int base = 0;
  int leading = 0;  ///< How many real draws it has begun with. Negative once anything else has been drawn or weighed.
  std::int64_t steps = 0;

  bool IsDone() const { return stack.empty(); }
};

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
  void Weigh(const Instruction& instruction);
  /// Runs both arms of an `if` on which the lanes differ, and gives each lane what its own arm has left.
  void RunBothArms(const Instruction& branch, const Number& condition);
  void Enter(std::size_t function, int arguments);
  void Leave();
  Value AddressOf(std::size_t position);
  void Operate(const Instruction& instruction);
  /// An operator, a conversion or a function of numbers that are at hand, or have lanes.
  Value Compute(const csoft::Node& node, std::span<const Value> parts);
  Value Apply(const csoft::Node& node, std::span<Value> parts);
  Value CallIntrinsic(const csoft::Node& node, std::span<Value> parts);
  /// A value of the interpreter, with each list as its items.
  Value Itemise(const Value& value);
  void CountStep();

  // words.cpp
  /// Pops a distribution, and draws from it or, given a value, returns the log density there.
  Value UseDistribution(const Instruction& instruction, const Value* observed);
  Value Use(const csoft::Distribution& form, std::span<Value> arguments, const csoft::Node& site,
            const Value* observed);
  Value UseOther(const Value& distribution, const csoft::Node& site, const Value* observed);
  void Infer(const Instruction& instruction);
  void Note(csoft::TraceLine::Fate fate, const csoft::Node& site, bool forced = false);
  DelayedGraph::Surroundings Around() { return {*rng_, graph_.where, lanes, trace != nullptr ? &on_sample_ : nullptr}; }
  void Force(Value& value);

  std::span<const Location> places_;
  Bytecode code_;
  csoft::Graph graph_;
  csoft::Interpreter interpreter_;  // For constants.
  csoft::Memory memory_;
  std::vector<Value> literals_;   // By instruction.
  std::vector<Value> addresses_;  // By position in a stack.
  std::map<std::int64_t, Value> globals_;
  Particle start_;
  Particle* particle_ = nullptr;
  Rng* rng_ = nullptr;
  int arms_ = 0;
  std::function<void(const DelayedNode&)> on_sample_;
};

}  // namespace modelc::sampling

#pragma once

#include <map>
#include <string>
#include <vector>

#include "modelc/transforms/emit/spelling.hpp"

namespace modelc::ir {

/// Makes the numbers of the rest of a method packs.
void DeclareLanes(CodeWriter& out, int lanes);

/// Declares the belief of an element inside `depth` gates, or in a batch those of its lanes. Returns the name.
std::string EmitBelief(Spelling& spelling, CodeWriter& out, const Expr& element, int depth);

/// Writes the instructions of routines as statements.
class RoutineEmitter {
 public:
  explicit RoutineEmitter(Spelling& spelling) : spelling_(spelling) {}

  /// The kernel's indices must be in scope. `sites` spells each port's stored site, in a cycle.
  void Emit(CodeWriter& out, const Routine& routine, int depth, std::vector<std::string> sites = {});

  /// The same in a case of a flat gate. `beliefs` stand for those of the ports, and `cases` takes the evidence.
  void EmitCase(CodeWriter& out, const Routine& routine, const std::vector<std::string>& beliefs, std::string cases);

  /// Writes a loop of a tree or a chain, inside the regions that are `open`.
  void Emit(CodeWriter& out, const ir::Loop& loop, const Scope& scope, const Context& open);

  /// The buffer in which a routine of a tree keeps or finds the messages to its parent, if it does.
  std::optional<std::string> KeptSites(const Routine& routine);

 private:
  /// The names of what has been computed so far.
  struct Values {
    std::map<int, std::string> beliefs;   // By port.
    std::map<int, std::string> cavities;  // By port.
    std::map<std::pair<int, int>, std::string> messages;
    std::map<int, std::string> sums;  // By factor.
    std::map<int, std::string> tilts;
  };

  void Begin(CodeWriter& out, const Routine& routine);
  void Run(const std::vector<Instruction>& instructions);
  void Read(const Instruction& instruction);
  void Send(const Instruction& instruction);
  std::string Call(const Factor& factor, Slot slot);
  void Terms(const Instruction& instruction);
  void Tilt(int number);
  void WeighConjugate(const Factor& root);
  void WeighPort(int port);
  void WeighRoot();
  void Weigh(const std::string& term);

  void Comment(const Factor& factor);
  const std::string& Belief(int port);
  std::string KeptSite();
  /// The message from an argument to its factor.
  std::string Incoming(Slot slot);
  const std::string& Message(Slot slot) { return values_.messages.at({slot.factor, slot.index}); }

  Spelling& spelling_;
  std::map<std::tuple<int, int, int>, std::string> matrices_;
  std::map<std::pair<int, int>, std::string> scratch_;
  std::map<int, std::string> kept_;  // By kernel.

  ExprMap<std::string> registers_;  // Of the loop being written.

  // Of the routine being written.
  CodeWriter* out_ = nullptr;
  const Kernel* kernel_ = nullptr;
  int number_ = kNone;
  int depth_ = 0;
  int commented_ = kNone;
  std::vector<std::string> sites_;
  std::string cases_;
  Values values_;
};

}  // namespace modelc::ir

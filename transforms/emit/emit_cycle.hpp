#pragma once

#include <map>
#include <string>
#include <vector>

#include "modelc/transforms/emit/emit_routine.hpp"

namespace modelc::ir {

/// The names under which a kernel of a cycle keeps its rows and sites.
struct CycleMember {
  struct Sites {
    int variable;
    std::string name;
    int column;  ///< Where a row keeps its first site, if rows differ in how many they have.
  };

  /// Data that the terms of a ragged sum read. Its lanes lie far apart, so it is copied in the order of the sites.
  struct Copy {
    Expr element;
    std::size_t port;
    std::string name;
  };

  int number;
  std::string rows;
  std::vector<Expr> plates;
  int lanes = 1;
  /// The indices that data gives its ports. Rows run out of order, so each would be a miss of the cache otherwise.
  std::vector<Expr> carried = {};
  int column_count = 0;
  /// By port. A gate that nests has them for its selector, and then for each variable that enters it.
  std::vector<Sites> sites = {};
  std::vector<Copy> copies = {};
  std::string evidence = {};  ///< For such a gate, each row's share of the evidence.

  /// An entry of the current row, or of the first row of the current batch.
  std::string Column(int column) const {
    return fmt::format("{}.columns[row * {} + {}]", rows, column_count * lanes, column * lanes);
  }
};

/// Writes the methods that list, sweep and weigh the cycle of one scope.
class CycleEmitter {
 public:
  CycleEmitter(Spelling& spelling, RoutineEmitter& routines, CodeWriter& out, int scope);

  /// Returns the statement that iterates the cycle. The statements `start` multiply initial values in.
  std::string Emit(std::vector<std::string> start);

 private:
  CycleMember Declare(int number);
  void DeclareCopies(CycleMember& member);
  /// Where the current term's copy is, for the current lane.
  std::string Place(const CycleMember& member, const CycleMember::Copy& copy);
  void EmitCopying(const CycleMember& member);
  void OpenRow(const CycleMember& member, const char* method);
  void EmitKernel(const CycleMember& member, const Routine& routine, const char* method);
  /// Whether the variable chooses between continuous ones.
  bool Selects(int variable) const;
  /// The position of its beliefs among those of the cycle.
  std::size_t FieldOf(int variable) const;
  void EmitShifts();
  void EmitListing();
  void ListRow(const CycleMember& member, const std::map<int, std::string>& firsts, std::set<std::size_t>& unlisted);
  void EmitSweep();
  void EmitHelp();
  void EmitIteration();

  const Kernel& KernelOf(const CycleMember& member) const { return spelling_.program.messages.kernels[member.number]; }
  /// The sites that a port has in each row: one for each term of its sum, or for each case.
  Expr SizeOf(const Kernel& kernel, const Port& port) const;
  std::string TermCount(const Kernel& kernel, const Port& port) { return spelling_.SpellFactor(SizeOf(kernel, port)); }

  Spelling& spelling_;
  RoutineEmitter& routines_;
  CodeWriter& out_;
  int number_;
  const Scope& scope_;
  const Phases& phases_;
  std::string cycle_;
  std::vector<std::string> start_;
  std::vector<CycleMember> members_;
  std::vector<int> fields_;  // The variables, as the cycle numbers them.
};

}  // namespace modelc::ir

#pragma once

#include <map>
#include <string>

#include "modelc/transforms/emit/spelling.hpp"

namespace modelc::ir {

/// Writes the expressions of mean-field terms. Each call may first write statements that its result needs.
class TermEmitter {
 public:
  TermEmitter(Spelling& spelling, CodeWriter& out) : spelling_(spelling), out_(out) {}

  /// The buffer of a variable's expectations, and their type.
  const std::string& Expectations(int variable);
  std::string ExpectationsType(int variable) const;
  /// The buffer of a stored sum.
  const std::string& Totals(int variable);
  /// The pool of the term of that number.
  const std::string& Pool(int term);
  /// The observation of a pooled term, as its pool takes it.
  std::string Observation(const Term& term);

  std::string Forward(const Node& node);
  /// A sum, worked out from its terms.
  std::string Add(const Node& sum);
  std::string AverageLog(const Term& term);
  /// The natural parameters that the term sends to the leaf at `path`. `from_root` may spell what its root sends.
  std::string Message(const Term& term, const std::vector<int>& path, const std::string& from_root = "");

  /// Those that one node sends to an input. `message` is what reaches its result, or is empty at the root.
  std::string Backward(const Node& node, int input, const std::string& message);

  /// Names that stand in for the expectations of some leaves or known values.
  ExprMap<std::string> stand_ins;

 private:
  std::vector<std::string> Inputs(const Node& node, int skipped = kNone);
  std::string Integral(const Node& node, const std::string& method, const std::string& message = "");

  Spelling& spelling_;
  CodeWriter& out_;
  std::map<int, std::string> expectations_;
  std::map<int, std::string> totals_;
  std::map<int, std::string> pools_;
  std::map<int, std::string> rows_;  // By range.
  const Term* term_ = nullptr;
};

}  // namespace modelc::ir

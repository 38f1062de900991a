#pragma once

#include <map>
#include <string>
#include <vector>

#include "modelc/transforms/emit/spelling.hpp"

namespace modelc::ir {

/// Writes `Run` for exact inference: it lists the model's factors for the data. Returns the random variables, in the
/// order in which their elements are numbered.
std::vector<int> EmitListing(Spelling& spelling, CodeWriter& out);

/// What the two kinds of listing share.
struct Lister {
  /// The number of a random element, or of the first entry of a random vector.
  std::string NumberOf(const Expr& element);

  Spelling& spelling;
  CodeWriter& out;
  std::string list;
  std::map<int, std::string> firsts = {};
  /// The variables that only one sum reads, with their formulas. They get no rows of their own.
  std::map<int, Expr> terms = {};
};

/// Each writes one statement, whose context is open.
void ListTable(Lister& lister, int number);
/// If `written_out`, its readers get its definition in place of its result.
void ListLinear(Lister& lister, int number, bool written_out);

}  // namespace modelc::ir

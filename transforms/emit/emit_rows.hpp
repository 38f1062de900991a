#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "modelc/transforms/emit/emit_term.hpp"

namespace modelc::ir {

/// Writes the loops over the rows of mean-field terms.
class RowEmitter {
 public:
  /// Gets the weight of a row: the probability of its case, times the copies of its block. It is empty if 1.
  using Body = std::function<void(const std::string& weight)>;

  RowEmitter(Spelling& spelling, TermEmitter& terms, CodeWriter& out)
      : spelling_(spelling), terms_(terms), out_(out), program_(spelling.program.messages.mean_field) {}

  /// Every row of `context`. The gate at `unweighted` is a plain loop.
  void All(const Term& term, const Context& context, int unweighted, const Body& body);
  /// The rows that touch the element at the variable's own indices, or all of them if they are scattered.
  void Of(const Touch& touch, const Body& body);

  /// Has `rows` write one loop that covers only the `Piece` of that name. Unless `context` starts with a plate, the
  /// first piece has all.
  void InPiece(const std::string& piece, const Context& context, const std::function<void()>& rows);
  /// The size of that plate, if there is one.
  std::optional<std::string> SizeToCut(const Context& context) const;

  /// Statements that list the rows which `Of` has needed.
  CodeWriter listings{2};

 private:
  void Open(const Term& term, const Context& context, std::size_t first, const std::vector<Expr>& bound, int unweighted,
            std::vector<std::string> weights, const Body& body);
  void Weigh(const Region& gate, std::vector<std::string>& weights);
  /// The columns take `width` integers.
  const std::string& List(const Touch& touch, const Context& listed, const std::vector<std::string>& columns,
                          std::size_t width);

  Spelling& spelling_;
  TermEmitter& terms_;
  CodeWriter& out_;
  const MeanFieldProgram& program_;
  std::string piece_;
  std::map<std::string, std::string> lists_;  // By what they hold.
};

}  // namespace modelc::ir

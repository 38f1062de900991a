#pragma once

#include <string>

#include "modelc/transforms/emit/emit_rows.hpp"

namespace modelc::ir {

/// Writes the calls on the panel of an operator such as softmax, where each element of a block is in one score of every
/// row.
class ScoreEmitter {
 public:
  /// Declares the panel.
  ScoreEmitter(Spelling& spelling, TermEmitter& terms, RowEmitter& rows, CodeWriter& out, int block,
               const Touch& touch);

  /// Which of the element's indices picks its score.
  int Place() const { return place_; }
  /// Whether one plate numbers the rows, so that they can be visited in any order.
  bool HasPlainRows() const;

  /// Inside the plates before `Place`.
  void Fill();
  /// Before the loops over the element's rows.
  void Aim();
  /// The loop that gives the panel the element's new scores.
  void SetRows();
  /// After that loop.
  void Follow() { out_.Line("{}.Follow(crew);", panel_); }

  /// The message to the present row's score.
  std::string Message() const;
  std::string AverageLog() const { return panel_ + ".AverageLog()"; }

 private:
  std::string Row() const;

  Spelling& spelling_;
  TermEmitter& terms_;
  RowEmitter& rows_;
  CodeWriter& out_;
  int block_;
  const Touch& touch_;
  const Term& term_;
  Expr own_;
  int place_;
  std::string panel_;
};

}  // namespace modelc::ir

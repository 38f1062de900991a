#pragma once

// An operator numbers the states of its integer result from 0, and has room for those of its Dirichlet. The variable
// may have others, from another branch, another element or earlier data. Its messages are then renumbered on the way.

#include <optional>
#include <span>
#include <string>

#include "modelc/transforms/emit/spelling.hpp"

namespace modelc::ir {

class OwnStates {
 public:
  /// Nothing if the first of the arguments is no random integer, or has the operator's states.
  static std::optional<OwnStates> Of(Spelling& spelling, const Operator& op, std::span<const Expr> arguments);

  std::string ToOperator(const std::string& weights) const;
  /// The states that the operator lacks get `rest`, or else the weight zero.
  std::string ToVariable(const std::string& weights, const std::string& rest = "{}") const;

 private:
  int of_operator_ = 0;
  int of_variable_ = 0;
  std::string first_state_;
};

}  // namespace modelc::ir

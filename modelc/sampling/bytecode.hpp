#pragma once

// A model as a flat list of instructions for a stack, so that a run can stop anywhere and be copied.

#include <cstdint>
#include <vector>

#include "modelc/csoft/syntax.hpp"

namespace modelc::sampling {

enum class Code : std::uint8_t {
  kConstant,  ///< Pushes the value of the node, a literal.
  kRead,      ///< Pushes what lies at `operand` in the frame,
  kWrite,     ///< pops into there,
  kAddress,   ///< or pushes a pointer to there.
  kPop,
  kJump,
  kJumpUnless,  ///< For an `if`, the instruction before its target jumps to its end.
  kJumpIf,
  kCall,  ///< The node's function, on `operand` arguments.
  kInvoke,
  kReturn,
  kApply,     ///< The node's own work, on its `operand` parts.
  kOperator,  ///< Or a conversion.
  /// The words of Csoft. If `operand` is not 0, it is one more than the position of a distribution in their list, and
  /// the parameters lie on the stack in its place.
  kRandom,
  kObserve,  ///< With -1 it takes a log weight.
  kConstrain,
  kInfer,  ///< `operand` numbers the calls.
};

struct Instruction {
  Code code;
  int operand;
  int place;
  const csoft::Node* node;
};

struct Bytecode {
  explicit Bytecode(const csoft::Syntax& syntax);

  struct Function {
    int entry;
    int frame;  ///< Its slots, and then its cells.
  };

  std::vector<Instruction> instructions;
  std::vector<Function> functions;
  std::vector<const csoft::Node*> questions;
};

}  // namespace modelc::sampling

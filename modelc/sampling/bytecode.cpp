#include "modelc/sampling/bytecode.hpp"

#include <map>

#include "modelc/csoft/forms.hpp"

namespace modelc::sampling {
namespace {

using csoft::Form;
using csoft::Node;

class Assembler {
 public:
  Assembler(Bytecode& code, const csoft::Function& function) : code_(code), frame_(function.slots) {
    const int entry = Here();
    Count(function.body);
    Statement(function.body);
    Nothing();
    Emit(Code::kReturn, 0, function.body);
    code.functions.push_back({entry, frame_});
  }

 private:
  int Here() const { return static_cast<int>(code_.instructions.size()); }
  int Emit(Code code, std::int64_t operand, const Node& node) {
    // What cannot fail needs no place.
    code_.instructions.push_back({code, static_cast<int>(operand), code <= Code::kPop ? 0 : node.place, &node});
    return Here() - 1;
  }
  void Land(int jump) { code_.instructions[jump].operand = Here(); }
  void Nothing() {
    static const Node kNothing{.form = Form::kUninitialised};
    Emit(Code::kConstant, 0, kNothing);
  }

  void Count(const Node& node) {
    if (node.form == Form::kBind) ++bindings_[node.integer];
    for (const Node& part : node.parts) Count(part);
  }

  /// Where in the frame the pointer always points, or -1. A variable's slot is bound once, to its cell.
  int LocalOf(const Node& pointer) const {
    const auto found = pointer.form == Form::kSlot ? variables_.find(pointer.integer) : variables_.end();
    return found == variables_.end() ? -1 : found->second;
  }

  int Cell(const Node& node) {
    Expression(node.parts[0]);
    Emit(Code::kWrite, frame_, node);
    return frame_++;
  }

  int Test(const Node& node) {
    const Node& condition = node.parts[0];
    const bool negated = condition.form == Form::kOperator && condition.text == "!";
    Expression(negated ? condition.parts[0] : condition);
    return Emit(negated ? Code::kJumpIf : Code::kJumpUnless, 0, node);
  }

  void Choice(const Node& node, void (Assembler::*arm)(const Node&)) {
    const int skip = Test(node);
    (this->*arm)(node.parts[1]);
    const int end = Emit(Code::kJump, 0, node);
    Land(skip);
    (this->*arm)(node.parts[2]);
    Land(end);
  }

  /// Leaves nothing on the stack.
  void Statement(const Node& node) {
    if (node.form == Form::kSequence) {
      for (const Node& part : node.parts) Statement(part);
    } else if (node.form == Form::kIf) {
      Choice(node, &Assembler::Statement);
    } else if (node.form == Form::kLoop) {
      const int start = Here();
      const int end = Test(node);
      Statement(node.parts[1]);
      Statement(node.parts[2]);
      Emit(Code::kJump, start, node);
      Land(end);
    } else if (node.form == Form::kBlock) {
      std::vector<int> outer = std::exchange(exits_[node.integer], {});
      Statement(node.parts[0]);
      for (const int jump : std::exchange(exits_[node.integer], std::move(outer))) Land(jump);
    } else if (node.form == Form::kExit && node.integer > 0) {
      exits_[node.integer].push_back(Emit(Code::kJump, 0, node));
    } else if (node.form == Form::kExit) {
      node.parts.empty() ? Nothing() : Expression(node.parts[0]);
      Emit(Code::kReturn, 0, node);
    } else if (node.form == Form::kBind && node.parts[0].form == Form::kCell && bindings_[node.integer] == 1) {
      const int cell = Cell(node.parts[0]);
      variables_[node.integer] = cell;
    } else if (node.form == Form::kBind || (node.form == Form::kStore && LocalOf(node.parts[1]) >= 0)) {
      Expression(node.parts[0]);
      Emit(Code::kWrite, node.form == Form::kBind ? node.integer : LocalOf(node.parts[1]), node);
    } else {
      Expression(node);
      Emit(Code::kPop, 0, node);
    }
  }

  /// Returns false unless it is one of the words of Csoft.
  bool Word(const Node& node) {
    if (node.text == "constrain" || node.text == "infer") {
      Expression(node.parts[0]);
      Emit(node.text == "infer" ? Code::kInfer : Code::kConstrain, std::ssize(code_.questions), node);
      if (node.text == "infer") code_.questions.push_back(&node);
      return true;
    }
    if (node.text != "random" && node.text != "observe") return false;
    const Node& made = node.parts[0];
    if (node.text == "observe" && node.parts.size() == 1) {
      Expression(made);
      Emit(Code::kObserve, -1, node);
      return true;
    }
    const csoft::Distribution* form =
        made.form == Form::kIntrinsic ? csoft::FindDistribution(made.text, made.parts.size()) : nullptr;
    const bool direct = form != nullptr && form->draw != nullptr;
    for (const Node& part : direct ? std::span(made.parts) : std::span(&made, 1)) Expression(part);
    if (node.text == "observe") Expression(node.parts[1]);
    Emit(node.text == "random" ? Code::kRandom : Code::kObserve, direct ? form - csoft::Distributions().data() + 1 : 0,
         node);
    return true;
  }

  /// Leaves one value on the stack.
  void Expression(const Node& node) {
    const int local = node.form == Form::kLoad ? LocalOf(node.parts[0]) : LocalOf(node);
    if (node.form == Form::kLiteral || node.form == Form::kUninitialised) {
      Emit(Code::kConstant, 0, node);
    } else if (local >= 0) {
      Emit(node.form == Form::kLoad ? Code::kRead : Code::kAddress, local, node);
    } else if (node.form == Form::kSlot) {
      Emit(Code::kRead, node.integer, node);
    } else if (node.form == Form::kCell) {
      Emit(Code::kAddress, Cell(node), node);
    } else if (node.form == Form::kIf) {
      Choice(node, &Assembler::Expression);
    } else if (node.form == Form::kSequence && !node.parts.empty()) {
      for (const Node& part : std::span(node.parts).first(node.parts.size() - 1)) Statement(part);
      Expression(node.parts.back());
    } else if (node.form == Form::kBind || (node.form >= Form::kSequence && node.form <= Form::kExit)) {
      Statement(node);
      Nothing();
    } else if (node.form != Form::kIntrinsic || !Word(node)) {
      for (const Node& part : node.parts) Expression(part);
      static const std::map<Form, Code> kCodes{{Form::kCall, Code::kCall},
                                               {Form::kInvoke, Code::kInvoke},
                                               {Form::kOperator, Code::kOperator},
                                               {Form::kConvert, Code::kOperator}};
      Emit(kCodes.contains(node.form) ? kCodes.at(node.form) : Code::kApply, std::ssize(node.parts), node);
    }
  }

  Bytecode& code_;
  int frame_;
  std::map<std::int64_t, int> bindings_;
  std::map<std::int64_t, int> variables_;
  std::map<std::int64_t, std::vector<int>> exits_;
};

}  // namespace

Bytecode::Bytecode(const csoft::Syntax& syntax) {
  for (const csoft::Function& function : syntax.functions) Assembler(*this, function);
}

}  // namespace modelc::sampling

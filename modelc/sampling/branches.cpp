// The part of Machine that keeps particles in lockstep where their conditions differ.

#include "modelc/sampling/lanes.hpp"
#include "modelc/sampling/machine.hpp"

namespace modelc::sampling {
namespace {

constexpr int kDeepest = 32;

bool HasAny(const Number& mask) { return !IsWithin(mask, -1, 0.5); }

/// Where the jump is not taken.
Number PopCondition(const Instruction& jump, std::vector<Value>& stack) {
  if (stack.back().Is(Tag::kNothing)) throw Diverges{};
  const Number condition(stack.back());
  stack.pop_back();
  return jump.code == Code::kJumpIf ? 1 - condition : condition;
}

/// Takes `other` in the lanes of the mask.
void Merge(std::vector<Value>& stack, const Number& mask, const std::vector<Value>& other) {
  stack.resize(other.size());
  for (std::size_t i = 0; i < stack.size(); ++i) {
    if (!Identical(stack[i], other[i])) stack[i] = Pick(mask, std::array{stack[i], other[i]});
  }
}

}  // namespace

void Machine::RunWithin(int first, int last, int stop) {
  if (arms_ >= kDeepest) throw Diverges{};
  const csoft::Scoped deeper(arms_, arms_ + 1);
  Particle& particle = *particle_;
  const std::size_t calls = particle.returns.size();
  while (particle.returns.size() > calls || particle.next != stop) {
    const Instruction& instruction = code_.instructions[particle.next];
    const bool leaves = particle.returns.size() == calls &&
                        (particle.next < first || particle.next > last || instruction.code == Code::kReturn);
    ++particle.next;
    if (leaves || instruction.code == Code::kInfer || Execute(instruction) || particle.waits) throw Diverges{};
  }
}

void Machine::RunBothArms(const Instruction& branch) {
  Particle& particle = *particle_;
  const Number condition = PopCondition(branch, particle.stack);
  const std::array<Number, 2> masks{active_ * condition, active_ * (1 - condition)};
  if (!HasAny(masks[0])) particle.next = branch.operand;
  if (!HasAny(masks[0]) || !HasAny(masks[1])) return;
  const int first = particle.next;
  const int end = code_.instructions[branch.operand - 1].operand;
  std::vector<Value> other = particle.stack;
  for (const int arm : {0, 1}) {
    const csoft::Scoped mask(active_, masks.at(arm));
    particle.next = arm == 0 ? first : branch.operand;
    std::swap(particle.stack, other);
    RunWithin(first, end, end);
  }
  Merge(particle.stack, condition, other);
}

// Lanes that have left go on with the rest, so that a counter stays one number for all.
void Machine::RunAllTurns(const Instruction& test) {
  Particle& particle = *particle_;
  const Number condition = PopCondition(test, particle.stack);
  const int at = particle.next - 1;
  const int start = code_.instructions[test.operand - 1].operand;
  std::vector<Value> ended = particle.stack;
  const csoft::Scoped mask(active_, active_ * condition);
  while (HasAny(active_)) {
    particle.next = at + 1;
    RunWithin(start, test.operand - 1, at);
    const Number goes_on = PopCondition(test, particle.stack);
    Merge(ended, active_, particle.stack);
    active_ = active_ * goes_on;
  }
  particle.stack = std::move(ended);
  particle.next = test.operand;
}

}  // namespace modelc::sampling

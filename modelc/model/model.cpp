#include "modelc/model/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace modelc::detail {
namespace {

/// Odd while there is a change that nobody has looked for.
std::atomic<std::uint64_t> epoch = 0;

bool Same(const Term& a, const Term& b, int& budget) {
  if (&a == &b) return true;
  if (--budget < 0) return false;
  if (a.variable && b.variable && a.variable != b.variable) {
    const TermPtr first = a.variable->formula.lock();
    const TermPtr second = b.variable->formula.lock();
    return first && second && Same(*first, *second, budget);
  }
  return a.op == b.op && a.value == b.value && a.range == b.range && a.function == b.function &&
         std::ranges::equal(a.arguments, b.arguments,
                            [&](const TermPtr& left, const TermPtr& right) { return Same(*left, *right, budget); });
}

}  // namespace

std::uint64_t NextSerial() {
  static std::atomic<std::uint64_t> next = 1;
  return next.fetch_add(1, std::memory_order_relaxed);
}

void NoteNewData() {
  if (epoch.load(std::memory_order_relaxed) % 2 == 0) epoch.fetch_or(1, std::memory_order_relaxed);
}

std::uint64_t EpochOfData() {
  std::uint64_t seen = epoch.load(std::memory_order_relaxed);
  while (seen % 2 == 1 && !epoch.compare_exchange_weak(seen, seen + 1, std::memory_order_relaxed)) {
  }
  return seen + seen % 2;
}

FunctionPtr FunctionNamed(std::string_view name) {
  const ir::Callable* function = operators::FindFunction(name);
  if (function == nullptr) throw InternalError(fmt::format("no function is called {}", name));
  return {FunctionPtr(), function};
}

ir::Type TypeOf(Kind kind) {
  if (!IsDistribution(kind)) return static_cast<ir::Type>(kind);
  return std::max(ir::Type::kReal, TypeOf(ValueKind(kind)));
}

TermPtr MakeTerm(Term term) {
  for (const TermPtr& argument : term.arguments) {
    term.size += argument->size;
    term.fixed &= argument->fixed;
  }
  return std::make_shared<const Term>(std::move(term));
}

TermPtr ConstantTerm(Kind kind, double value) {
  return MakeTerm({.op = ir::Op::kConstant, .kind = kind, .value = value});
}

TermPtr IndexTerm(const RangePtr& range) {
  return MakeTerm({.op = ir::Op::kIndex, .kind = Kind::kInt, .range = range});
}

TermPtr SizeTerm(const RangePtr& range) {
  return range->size_term ? range->size_term : MakeTerm({.op = ir::Op::kSize, .kind = Kind::kInt, .range = range});
}

TermPtr ElementTerm(const NodePtr& variable, std::vector<TermPtr> indices) {
  return MakeTerm({.op = ir::Op::kElement,
                   .kind = variable->kind,
                   .arguments = std::move(indices),
                   .variable = variable,
                   .fixed = variable->is_data && variable->kind < Kind::kReal});
}

bool SameTerm(const Term& a, const Term& b) {
  int budget = 1000;
  return Same(a, b, budget);
}

std::string Describe(const Node& variable) {
  if (!variable.name.empty()) return fmt::format("'{}'", variable.name);
  return fmt::format("the {} made at {}", variable.rank > 0 ? "array" : "variable", variable.where.Short());
}

std::string Describe(const RangeNode& range) {
  return range.name.empty() ? "the range made at " + range.where.Short() : fmt::format("the range '{}'", range.name);
}

const char* TypeName(Kind kind) {
  constexpr std::array kNames{"bool",           "int",       "double",   "Vector",     "Matrix",
                              "Bernoulli",      "Discrete",  "Gaussian", "Gamma",      "Beta",
                              "VectorGaussian", "Dirichlet", "Wishart",  "GammaPower", "Poisson"};
  return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace modelc::detail

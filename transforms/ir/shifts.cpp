#include "modelc/transforms/ir/shifts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "modelc/transforms/ir/exactness.hpp"

namespace modelc::ir {
namespace {

constexpr std::size_t kMostVariables = 200;
constexpr std::size_t kMostShifts = 8;

/// A number for each variable, which is zero unless it is listed.
using Form = std::map<int, double>;

/// Collects the forms that must be zero on a shift.
class Conditions {
 public:
  explicit Conditions(const FactorGraph& graph) : graph_(graph) {}

  void Pin(const std::vector<Expr>& elements) {
    for (const Expr& element : elements) forms.push_back({{element.Id(), 1}});
  }

  void Add(const Statement& statement) {
    const bool equates = statement.kind == Statement::Kind::kAssign || statement.kind == Statement::Kind::kGaussian;
    if (!equates || !IsLinear(graph_, statement)) return Pin(graph_.RandomIn(statement));
    Form form;
    Expand(statement.target, 1, form);
    Expand(statement.arguments[0], -1, form);
    forms.push_back(std::move(form));
  }

  std::vector<Form> forms;

 private:
  void Expand(const Expr& expr, double factor, Form& form) {
    if (graph_.IsGaussian(expr)) {
      form[expr.Id()] += factor;
    } else if (expr.Is(Op::kAdd) || expr.Is(Op::kSubtract)) {
      Expand(expr[0], factor, form);
      Expand(expr[1], expr.Is(Op::kAdd) ? factor : -factor, form);
    } else if (expr.Is(Op::kMultiply) && (expr[0].Is(Op::kConstant) || expr[1].Is(Op::kConstant))) {
      const int known = expr[0].Is(Op::kConstant) ? 0 : 1;
      Expand(expr[1 - known], factor * expr[known].Value(), form);
    } else {
      Pin(graph_.RandomIn(expr));
    }
  }

  const FactorGraph& graph_;
};

/// Leaves a basis of the combinations on which the form is zero.
void Eliminate(const Form& form, std::vector<Form>& basis) {
  constexpr double kRounding = 1e-14;
  std::vector<double> values;
  for (Form& shift : basis) {
    double value = 0;
    double size = 0;
    for (const auto& [variable, factor] : form) {
      value += factor * shift[variable];
      size += std::abs(factor * shift[variable]);
    }
    values.push_back(std::abs(value) > kRounding * size ? value : 0);
  }
  const auto pivot =
      std::ranges::max_element(values, {}, [](double value) { return std::abs(value); }) - values.begin();
  if (basis.empty() || values[pivot] == 0) return;
  const Form dropped = basis[pivot];
  for (std::size_t i = 0; i < basis.size(); ++i) {
    for (const auto& [variable, entry] : values[i] == 0 ? Form() : dropped)
      basis[i][variable] -= values[i] / values[pivot] * entry;
  }
  basis.erase(basis.begin() + pivot);
}

}  // namespace

std::vector<std::vector<double>> FindShifts(const MessageProgram& program, std::span<const int> variables) {
  const FactorGraph& graph = program.graph;
  Conditions conditions(graph);
  for (const int number : program.scopes[0].cycle) {
    const Kernel& kernel = program.kernels[number];
    for (const Port& port : kernel.IsGate() ? kernel.ports : std::span<const Port>()) conditions.Pin({port.element});
    for (const Factor& factor : kernel.factors) {
      for (const int statement : factor.statements) conditions.Add(graph.statements[statement]);
    }
  }
  std::set<int> all;
  for (const Form& form : conditions.forms) {
    for (const auto& [variable, factor] : form) all.insert(variable);
  }
  if (all.size() > kMostVariables) return {};
  std::vector<Form> basis;
  basis.reserve(all.size());
  for (const int variable : all) basis.push_back({{variable, 1}});
  for (const Form& form : conditions.forms) Eliminate(form, basis);
  if (basis.size() > kMostShifts) return {};

  std::vector<std::vector<double>> shifts;
  for (Form& shift : basis) {
    shifts.emplace_back();
    for (const int variable : variables) shifts.back().push_back(shift[variable]);
  }
  return shifts;
}

}  // namespace modelc::ir

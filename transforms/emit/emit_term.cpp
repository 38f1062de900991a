#include "modelc/transforms/emit/emit_term.hpp"

#include <fmt/format.h>

#include <array>

#include "modelc/transforms/emit/own_states.hpp"

namespace modelc::ir {

using Kind = Node::Kind;

namespace {

std::string TypeOf(const Spelling& spelling, const Expr& expr, Family family) {
  if (!IsContinuous(family)) return fmt::format("Weights<{}, double>", spelling.Capacity(expr.Id()));
  return fmt::format("{}Moments{}", family == Family::kVectorGaussian ? "Vector" : NameOf(family),
                     spelling.SizeArgument(expr, family));
}

std::optional<OwnStates> Renumbering(Spelling& spelling, const Node& node) {
  if (node.kind != Kind::kOperator || node.family != Family::kKnown || node.inputs.size() != 2) return std::nullopt;
  return OwnStates::Of(spelling, *node.op, std::array{node.inputs[0].expr, node.inputs[1].expr});
}

}  // namespace

std::string TermEmitter::ExpectationsType(int variable) const {
  return TypeOf(spelling_, spelling_.graph.ElementOf(variable), spelling_.graph.variables[variable].family);
}

const std::string& TermEmitter::Expectations(int variable) {
  std::string& name = expectations_[variable];
  if (name.empty()) name = spelling_.Declare(variable, "_expected", ExpectationsType(variable));
  return name;
}

const std::string& TermEmitter::Totals(int variable) {
  std::string& name = totals_[variable];
  if (name.empty()) name = spelling_.Declare(variable, "_total", "GaussianMoments");
  return name;
}

const std::string& TermEmitter::Pool(int term) {
  std::string& name = pools_[term];
  if (name.empty()) {
    const Term& pooled = spelling_.program.messages.mean_field.terms[term];
    const Expr& sample = pooled.root.inputs[0].expr;
    name = spelling_.identifiers.Member("pool");
    if (pooled.role == Term::Role::kGroups) {
      spelling_.headers.insert("runtime/kernel/group_pool.hpp");
      spelling_.members.Line("GroupPool {};", name);
      return name;
    }
    const int states = spelling_.Capacity(pooled.context.back().expr.Id());
    if (pooled.PoolsCounts()) {
      spelling_.headers.insert("runtime/kernel/count_pool.hpp");
      spelling_.members.Line("CountPool<{}, {}> {};", states,
                             CapacityFor(spelling_.graph.ShapeOf(pooled.root.inputs[1].expr).rows), name);
    } else {
      spelling_.headers.insert("runtime/kernel/gaussian_pool.hpp");
      spelling_.members.Line("GaussianPool<{}, {}> {};", states,
                             sample.IsScalar() ? 1 : spelling_.graph.ShapeOf(sample).rows, name);
    }
  }
  return name;
}

std::string TermEmitter::Observation(const Term& term) {
  const Expr& sample = term.root.inputs[0].expr;
  if (term.PoolsCounts()) return spelling_.Spell(sample);
  if (sample.IsScalar()) return fmt::format("Column<1>{{{{{}}}}}", spelling_.Number(sample));
  return fmt::format("CopyOf<Column<{}>>({})", spelling_.graph.ShapeOf(sample).rows, spelling_.Spell(sample));
}

std::vector<std::string> TermEmitter::Inputs(const Node& node, int skipped) {
  std::vector<std::string> inputs;
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    if (i != skipped) inputs.push_back(Forward(node.inputs[i]));
  }
  return inputs;
}

std::string TermEmitter::Integral(const Node& node, const std::string& method, const std::string& message) {
  std::vector<Expr> inputs;
  inputs.reserve(node.inputs.size());
  for (const Node& input : node.inputs) inputs.push_back(input.expr);
  return fmt::format("Density::{}({}, {}, {}{})", method, spelling_.Lambda(node.formula, inputs),
                     spelling_.Landmarks(node.landmarks, node.formula), message.empty() ? "" : message + ", ",
                     fmt::join(Inputs(node), ", "));
}

std::string TermEmitter::Add(const Node& sum) {
  const std::string total = spelling_.identifiers.Local("total");
  out_.Line("GaussianMoments {}{{}};", total);
  Nest nest(spelling_, out_, {});
  nest.Enter({Plate(sum.range)});
  out_.Line("Accumulate({}, {});", total, Forward(sum.inputs[0]));
  nest.Leave();
  return total;
}

std::string TermEmitter::Forward(const Node& node) {
  if (const auto found = stand_ins.find(node.expr); found != stand_ins.end() && node.inputs.empty())
    return found->second;
  switch (node.kind) {
    case Kind::kKnown:
      return spelling_.Known(node.expr, node.family);
    case Kind::kLeaf:
      return fmt::format("{}[{}]", Expectations(node.expr.Id()), spelling_.Position(node.expr));
    case Kind::kPooled:
      return fmt::format("{}.{}({})", Pool(term_->pool),
                         term_->PoolsCounts() ? "Counts" : (node.expr.IsScalar() ? "Scalars" : "Vectors"),
                         spelling_.Spell(term_->context.back().expr));
    case Kind::kOperator:
      return fmt::format("{}ToResult{}({})", spelling_.Owner(*node.op), spelling_.SizeArgument(node.expr, node.family),
                         fmt::join(Inputs(node), ", "));
    case Kind::kFunction:
      if (node.inputs.empty()) return spelling_.Known(node.formula, node.family);
      return Integral(node, node.family == Family::kKnown
                                ? "Average"
                                : fmt::format("Push<{}>", TypeOf(spelling_, node.expr, node.family)));
    case Kind::kSum:
      return node.kept ? fmt::format("{}[{}]", Totals(node.expr[3].Id()), spelling_.Position(node.expr[3])) : Add(node);
    case Kind::kRow:
      break;
  }
  std::string& row = rows_[node.range];
  if (row.empty()) {
    row = spelling_.identifiers.Member("terms");
    spelling_.members.Line("Buffer<{}> {};", TypeOf(spelling_, node.expr, node.family), row);
    spelling_.bindings.Line("{}.Replace({});", row, spelling_.Input({Input::Kind::kRangeSize, node.range}));
  }
  Nest nest(spelling_, out_, {});
  nest.Enter({Plate(node.range)});
  out_.Line("{}[{}] = {};", row, spelling_.Index(node.range), Forward(node.inputs[0]));
  nest.Leave();
  return fmt::format("{}.Data(), {}", row, spelling_.Spell(spelling_.graph.ranges[node.range].size));
}

std::string TermEmitter::AverageLog(const Term& term) {
  term_ = &term;
  const Node& root = term.root;
  if (term.role == Term::Role::kEntropy) {
    const int id = term.target.Id();
    const std::string position = spelling_.Position(term.target);
    if (!term.target.IsContinuous()) return fmt::format("Entropy({}[{}])", Expectations(id), position);
    return fmt::format("Entropy(NaturalIn({0}[{2}]), {1}[{2}])", spelling_.Naturals(id), Expectations(id), position);
  }
  if (root.kind != Kind::kOperator) return fmt::format("Penalised({})", Forward(root));
  if (Renumbering(spelling_, root))
    return fmt::format("Penalised(Total(Product({}, {})))", Forward(root.inputs[0]), Backward(root, 0, ""));
  return fmt::format("Penalised({}AverageLog({}))", spelling_.Owner(*root.op), fmt::join(Inputs(root), ", "));
}

std::string TermEmitter::Backward(const Node& node, int input, const std::string& message) {
  const Node& target = node.inputs[input];
  if (node.kind == Kind::kRow) return message;
  if (node.kind == Kind::kFunction)
    return Integral(node, fmt::format("{}<{}>", message.empty() ? "Gradient" : "Pull", input), message);
  if (node.kind == Kind::kSum) {
    const std::string total = Forward(node);
    return fmt::format("{}ToLeft({}, KnownGaussian({}.mean - {}.mean))",
                       spelling_.Owner(operators::OperatorNamed("PlusMeanField")), message, total, Forward(target));
  }
  const operators::Argument& argument = node.op->arguments[input + (message.empty() ? 0 : 1)];
  std::vector<std::string> arguments = Inputs(node, argument.use == operators::Use::kExact ? input : kNone);
  if (!message.empty()) arguments.insert(arguments.begin(), message);
  if (target.kind == Kind::kRow) arguments.insert(arguments.begin(), spelling_.Index(target.range));
  const std::optional<OwnStates> states = Renumbering(spelling_, node);
  if (states && input > 0) arguments[0] = states->ToOperator(arguments[0]);
  const std::string call = fmt::format("{}To{}{}({})", spelling_.Owner(*node.op), argument.name,
                                       spelling_.SizeArgument(target.expr, target.family), fmt::join(arguments, ", "));
  return states && input == 0 ? states->ToVariable(call, "kImpossible") : call;
}

std::string TermEmitter::Message(const Term& term, const std::vector<int>& path, const std::string& from_root) {
  term_ = &term;
  std::string message;
  const Node* node = &term.root;
  for (const int input : path) {
    if (!message.empty() && node->kind != Kind::kRow) {
      const std::string name = spelling_.identifiers.Local("message");
      out_.Line("const auto {} = {};", name, message);
      message = name;
    }
    message = message.empty() && !from_root.empty() ? from_root : Backward(*node, input, message);
    node = &node->inputs[input];
  }
  return message;
}

}  // namespace modelc::ir

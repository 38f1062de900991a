#include "modelc/transforms/emit/emit_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace modelc::ir {
namespace {

/// The data by which the `listed` rows of a term reach variables other than `touched`, and their first few reals. Rows
/// are visited out of order, so each would be a miss of the cache if the list did not carry it.
std::vector<Expr> CarriedData(const FactorGraph& graph, const Term& term, const Context& listed, int touched) {
  constexpr int kMostReals = 2;
  const auto is_listed = [&](const Expr& index) {
    return std::ranges::count(listed, Region{Region::Kind::kPlate, index}) > 0;
  };
  std::vector<Expr> carried;
  const auto offer = [&](const Expr& data) {
    if (data.Is(Op::kElement) && data == graph.ElementOf(data.Id()) && graph.IsKnown(data) &&
        std::ranges::all_of(data.Arguments(), is_listed) && std::ranges::count(carried, data) == 0)
      carried.push_back(data);
  };
  VisitNodes(term.root, [&](const Node& node, const std::vector<int>& /*path*/) {
    if (node.kind == Node::Kind::kLeaf && node.expr.Id() != touched)
      std::ranges::for_each(node.expr.Arguments(), offer);
    if (node.kind != Node::Kind::kKnown) return;
    Visit(node.expr, [&](const Expr& part) {
      if (part.ValueType() == Type::kReal && !part.Arguments().empty() &&
          std::ranges::count(carried, Type::kReal, &Expr::ValueType) < kMostReals)
        offer(part);
    });
  });
  return carried;
}

}  // namespace

void RowEmitter::Weigh(const Region& gate, std::vector<std::string>& weights) {
  if (const auto found = program_.copies.find(gate.expr.Id()); found != program_.copies.end()) {
    weights.push_back("(" + spelling_.Number(found->second) + ")");
    return;
  }
  const std::string chance = fmt::format("{}[{}][{}]", terms_.Expectations(gate.expr.Id()),
                                         spelling_.Position(gate.expr), spelling_.StatePosition(gate.expr));
  if (program_.sampling) return out_.Line("if ({} == 0) continue;", chance);
  weights.push_back(chance);
}

void RowEmitter::InPiece(const std::string& piece, const Context& context, const std::function<void()>& rows) {
  piece_ = SizeToCut(context) ? piece : "";
  if (!piece_.empty()) return rows();
  out_.Open("if ({}.number == 0)", piece);
  rows();
  out_.Close();
}

std::optional<std::string> RowEmitter::SizeToCut(const Context& context) const {
  if (context.empty() || context[0].kind != Region::Kind::kPlate) return std::nullopt;
  return spelling_.Spell(spelling_.graph.ranges[context[0].expr.Id()].size);
}

void RowEmitter::Open(const Term& term, const Context& context, std::size_t first, const std::vector<Expr>& bound,
                      int unweighted, std::vector<std::string> weights, const Body& body) {
  if (const std::string piece = std::exchange(piece_, {}); !piece.empty()) {
    out_.Open("for (const Index {} : {}.Of({}))", spelling_.Spell(context[0].expr), piece,
              SizeToCut(context).value_or(""));
    Open(term, context, 1, bound, unweighted, std::move(weights), body);
    return out_.Close();
  }
  Nest nest(spelling_, out_, {});
  Context open;
  for (std::size_t i = first; i < context.size(); ++i) {
    const Region& region = context[i];
    if (region.kind == Region::Kind::kPlate && std::ranges::count(bound, region.expr) > 0) continue;
    open.push_back(region);
    nest.Enter(open);
    if (region.kind == Region::Kind::kGate && static_cast<int>(i) != unweighted) Weigh(region, weights);
  }
  if (term.pool != kNone) {
    weights.push_back(fmt::format("{}.Weight({})", terms_.Pool(term.pool), spelling_.Spell(term.context.back().expr)));
    // The parameters of a group with no observation may never have been checked.
    if (program_.terms[term.pool].role == Term::Role::kGroups) {
      out_.Open("if ({} > 0)", weights.back());
      body(weights.back());
      out_.Close();
      return nest.Leave();
    }
  }
  body(fmt::format("{}", fmt::join(weights, " * ")));
  nest.Leave();
}

void RowEmitter::All(const Term& term, const Context& context, int unweighted, const Body& body) {
  out_.Line("// {}", spelling_.Describe(term.statement));
  Open(term, context, 0, {}, unweighted, {}, body);
}

const std::string& RowEmitter::List(const Touch& touch, const Context& listed, const std::vector<std::string>& columns,
                                    std::size_t width) {
  const std::vector<Expr>& indices = touch.element.Arguments();
  const Expr key(Op::kElement, touch.element.ValueType(), touch.element.Id(),
                 {indices.begin(), indices.begin() + static_cast<int>(touch.keyed)});
  std::string& name =
      lists_[fmt::format("{} {} {}", spelling_.graph.Show(listed), spelling_.graph.Show(key), fmt::join(columns, ","))];
  if (!name.empty()) return name;
  name = spelling_.identifiers.Member(spelling_.Name(key.Id()) + "_rows");
  spelling_.members.Line("Listing {};", name);
  listings.Line("{}.Clear();", name);
  Nest nest(spelling_, listings, {});
  nest.Enter(listed);
  listings.Line("{}.Add({}{}{});", name, spelling_.Position(key), columns.empty() ? "" : ", ",
                fmt::join(columns, ", "));
  nest.Leave();
  listings.Line("{}.Sort({}, {});", name,
                spelling_.Input({Input::Kind::kRowCount, key.Id(), static_cast<int>(touch.keyed)}), width);
  return name;
}

void RowEmitter::Of(const Touch& touch, const Body& body) {
  const Term& term = program_.terms[touch.term];
  Context context = touch.context;
  if (term.role == Term::Role::kPool) context.pop_back();  // The pool runs over the states itself.
  if (touch.reach == Touch::Reach::kScattered) return All(term, context, touch.gate, body);

  if (term.role != Term::Role::kEntropy) out_.Line("// {}", spelling_.Describe(term.statement));
  const Expr own = spelling_.graph.ElementOf(touch.element.Id());
  const std::vector<Expr> bound(touch.element.Arguments().begin() + static_cast<int>(touch.keyed),
                                touch.element.Arguments().end());
  int braces = 0;
  for (std::size_t i = touch.keyed; i < own.Arguments().size(); ++i) {
    if (touch.element[i] == own[i]) continue;
    if (braces == 0) out_.Open("");
    braces = 1;
    out_.Line("const Index {} = {};", spelling_.Spell(touch.element[i]), spelling_.Spell(own[i]));
  }
  std::size_t first = 0;
  std::vector<std::string> weights;
  if (touch.keyed > 0) {
    first = touch.gate == kNone ? context.size() : touch.gate;
    Context listed(context.begin(), context.begin() + static_cast<int>(first));
    std::erase_if(listed, [&](const Region& region) {
      return region.kind == Region::Kind::kPlate && std::ranges::count(bound, region.expr) > 0;
    });
    std::vector<std::string> columns;
    for (const Region& region : listed) {
      if (region.kind != Region::Kind::kGuard)
        columns.push_back(region.kind == Region::Kind::kPlate ? spelling_.Spell(region.expr)
                                                              : spelling_.State(region.expr));
    }
    const std::size_t loops = columns.size();
    const std::vector<Expr> carried = CarriedData(spelling_.graph, term, listed, own.Id());
    for (const Expr& data : carried) columns.push_back(spelling_.Spell(data));
    const std::size_t width = columns.size() + std::ranges::count(carried, Type::kReal, &Expr::ValueType);
    const Expr key(Op::kElement, own.ValueType(), own.Id(),
                   {own.Arguments().begin(), own.Arguments().begin() + static_cast<int>(touch.keyed)});
    const std::string end = spelling_.identifiers.Local("end");
    out_.Open("for (const int *row = {0}.First({1}), *{2} = {0}.End({1}); row != {2}; row += {3})",
              List(touch, listed, columns, width), spelling_.Position(key), end, std::max<std::size_t>(width, 1));
    ++braces;
    std::size_t column = 0;
    for (; column < loops; ++column) out_.Line("const Index {} = row[{}];", columns[column], column);
    for (const Expr& data : carried) {
      const std::string& name = spelling_.locals[data] =
          spelling_.identifiers.Local(spelling_.Name(data.Id()) + "_here");
      if (data.ValueType() == Type::kReal) {
        out_.Line("const double {} = Listing::RealAt(row + {});", name, std::exchange(column, column + 2));
      } else {
        out_.Line("const Index {} = row[{}];", name, column++);
      }
    }
    for (const Region& region : listed) {
      if (region.kind == Region::Kind::kGate) Weigh(region, weights);
    }
  }
  Open(term, context, first, bound, touch.gate, std::move(weights), body);
  spelling_.locals.clear();
  for (; braces > 0; --braces) out_.Close();
}

}  // namespace modelc::ir

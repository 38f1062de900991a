#include "modelc/transforms/emit/emit_listing.hpp"

#include <algorithm>

#include "modelc/transforms/ir/dependencies.hpp"
#include "modelc/transforms/ir/exactness.hpp"

namespace modelc::ir {
namespace {

/// Clang takes more than linear time in the length of a function.
constexpr int kStatementsPerMethod = 16;
/// Of definitions that are written out inside each other.
constexpr int kMostDepth = 64;

/// The variables whose deterministic definitions do not go round a chain.
std::vector<bool> FindWrittenOut(FactorGraph graph) {
  std::erase_if(graph.statements,
                [](const Statement& statement) { return !statement.defines || !statement.IsDeterministic(); });
  const Dependencies dependencies(graph);
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  std::vector<int> depths(graph.variables.size());
  std::vector<bool> written_out(graph.variables.size());
  for (const int id : dependencies.order) {
    if (dependencies.recursive[id] || !graph.variables[id].IsRandom()) continue;
    for (const int definition : definitions[id]) {
      depths[id] = std::max(depths[id], 1);
      VisitReads(graph.statements[definition],
                 [&](const Expr& read) { depths[id] = std::max(depths[id], depths[read.Id()] + 1); });
    }
    depths[id] %= kMostDepth;
    written_out[id] = depths[id] > 0;
  }
  return written_out;
}

std::map<int, Expr> FindTerms(const FactorGraph& graph) {
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  const std::vector<std::vector<int>> readers = Readers(graph);
  std::map<int, Expr> terms;
  for (const Statement& sum : graph.statements) {
    if (sum.kind != Statement::Kind::kReduce || !graph.IsGaussian(sum.arguments[0])) continue;
    const int id = sum.arguments[0].Id();
    if (graph.variables[id].kept || definitions[id].size() != 1 || readers[id].size() != 1) continue;
    const Statement& term = graph.statements[definitions[id][0]];
    if (term.kind == Statement::Kind::kAssign && term.target == graph.ElementOf(id) &&
        term.arguments[0].Is(Op::kMultiply))
      terms.emplace(id, term.arguments[0]);
  }
  return terms;
}

}  // namespace

std::string Lister::NumberOf(const Expr& element) {
  std::string& first = firsts[element.Id()];
  if (first.empty())
    spelling.members.Line("Index {};", first = spelling.identifiers.Member("first_" + spelling.Name(element.Id())));
  if (element.Arguments().empty()) return first;
  const bool chooses = element.Arguments().size() == 1 && element[0].Is(Op::kSelect);
  if (element.IsScalar())
    return fmt::format(fmt::runtime(chooses ? "{} + ({})" : "{} + {}"), first, spelling.Position(element));
  return fmt::format("{} + ({}) * {}", first, spelling.Position(element), spelling.graph.ShapeOf(element).rows);
}

std::vector<int> EmitListing(Spelling& spelling, CodeWriter& out) {
  const FactorGraph& graph = spelling.graph;
  const bool linear = ExactnessOf(graph).kind == Exactness::Kind::kLinear;
  const char* const type = linear ? "LinearList" : "TableList";
  spelling.headers.insert(linear ? "runtime/kernel/linear_list.hpp" : "runtime/kernel/table_list.hpp");
  const std::vector<bool> written_out = linear ? FindWrittenOut(graph) : std::vector<bool>();
  Lister lister{spelling, out, spelling.identifiers.Member("list")};

  if (linear) lister.terms = FindTerms(graph);

  int methods = 0;
  for (int first = 0; first < std::ssize(graph.statements); first += kStatementsPerMethod) {
    out.Blank();
    if (first == 0)
      out.Line("/// Lists the factors that the data makes active. The runtime eliminates their variables.");
    out.Open("MODELC_METHOD void List{}({}& {}) __restrict", methods++, type, lister.list);
    for (int number = first; number < std::min<int>(first + kStatementsPerMethod, std::ssize(graph.statements));
         ++number) {
      const Statement& statement = graph.statements[number];
      if (graph.Derives(statement) || (statement.defines && lister.terms.contains(statement.target.Id()))) continue;
      spelling.identifiers.ForgetLocals();
      out.Line("// {}", spelling.Describe(number));
      Nest nest(spelling, out, {});
      nest.Enter(statement.context);
      if (linear) {
        ListLinear(lister, number,
                   statement.defines && statement.IsDeterministic() && written_out[statement.target.Id()]);
      } else {
        ListTable(lister, number);
      }
      nest.Leave();
    }
    out.Close();
  }

  out.Blank();
  out.Open("void Run()");
  out.Line("{0}& {1} = *static_cast<{0}*>(settings.list);", type, lister.list);
  out.Line("{}.Clear();", lister.list);
  std::vector<int> listed;
  for (const auto& [variable, first] : lister.firsts) {
    listed.push_back(variable);
    const Variable& described = graph.variables[variable];
    out.Line("{} = {}.Number({}{});", first, lister.list,
             described.dimensions.empty() ? "1" : spelling.Input({Input::Kind::kElementCount, variable}),
             described.type == Type::kVector ? fmt::format(" * {}", described.shape.rows) : "");
  }
  for (int method = 0; method < methods; ++method) out.Line("List{}({});", method, lister.list);
  out.Close();
  out.Blank();
  out.Line("void Describe(Field* /*beliefs*/) {{}}");
  return listed;
}

}  // namespace modelc::ir

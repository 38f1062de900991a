#include <algorithm>

#include "modelc/transforms/ir/matching.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

class Converter {
 public:
  explicit Converter(FactorGraph& graph) : graph_(graph), readers_(Readers(graph)) {}

  void Run() {
    for (Statement statement : graph_.statements) {
      if (!IsTabular(graph_, statement) && !graph_.Derives(statement) &&
          !MatchForEp(graph_, ApplicationOf(graph_, statement))) {
        for (const Match& match : Candidates(graph_, ApplicationOf(graph_, statement), /*mean_field=*/false)) {
          if (Convert(statement, match)) break;
        }
      }
      converted_.push_back(std::move(statement));
    }
    graph_.statements = std::move(converted_);
  }

 private:
  bool Convert(Statement& statement, const Match& match) {
    std::vector<int> misfits;
    for (int i = 0; i < std::ssize(match.arguments); ++i) {
      if (!Fits(graph_, match.arguments[i], match.op->arguments[i])) misfits.push_back(i);
    }
    if (misfits == std::vector{0} && ConvertResult(statement, match.op->arguments[0].family)) return true;

    // Integrating over all the arguments at once is more accurate than a conversion, if they are few and scalar.
    const std::vector<Expr> random = graph_.RandomIn(statement);
    const bool integrable = statement.kind != Statement::Kind::kReduce && std::ranges::all_of(random, &Expr::IsScalar);
    const int most = match.op->Approximates() ? 2 + (statement.defines && statement.IsDeterministic() ? 1 : 0) : 1;
    if (integrable && CountContinuous(random) <= most) return false;
    const auto convertible = [&](int i) {
      return match.op->arguments[i].family == Family::kGaussian && (i > 0 || !statement.defines) &&
             match.op->arguments[i].via == nullptr;
    };
    if (!std::ranges::all_of(misfits, convertible)) return false;
    for (const int i : misfits) {
      Context context = statement.context;
      if (statement.kind == Statement::Kind::kReduce && i == 1) context.push_back(Plate(statement.range));
      converted_.push_back(
          graph_.DefineTemporary("converted", Family::kGaussian, match.arguments[i], context, statement.where));
      converted_.back().prediction = statement.prediction;
      const Expr gaussian = converted_.back().target;
      const ExprMap<Expr> change{{match.arguments[i], gaussian}};
      if (i == 0) statement.target = gaussian;
      for (Expr& argument : statement.arguments) argument = Substitute(argument, change);
    }
    return true;
  }

  bool ConvertResult(Statement& statement, Family wanted) {
    if (wanted == Family::kGammaPower) {
      // Only the user sees it, and in this family it is exact.
      if (!statement.prediction || !readers_[statement.target.Id()].empty() ||
          graph_.Definitions()[statement.target.Id()].size() > 1)
        return false;
      graph_.variables[statement.target.Id()].family = wanted;
      return true;
    }
    if (wanted != Family::kInt || !graph_.IsKnown(statement.target)) return false;
    const Expr count = graph_.AddTemporary("count", Type::kInt, wanted, statement.context, statement.where);
    converted_.push_back({.target = statement.target,
                          .arguments = {count},
                          .defines = statement.defines,
                          .context = statement.context,
                          .where = statement.where});
    statement.target = count;
    statement.defines = true;
    return true;
  }

  FactorGraph& graph_;
  std::vector<std::vector<int>> readers_;
  std::vector<Statement> converted_;
};

}  // namespace

FactorGraph ConvertArguments(FactorGraph graph) {
  Converter(graph).Run();
  return graph;
}

}  // namespace modelc::ir

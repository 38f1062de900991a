#include <fmt/format.h>

#include "modelc/transforms/emit/emit_listing.hpp"
#include "modelc/transforms/ir/densities.hpp"
#include "modelc/transforms/ir/matching.hpp"

namespace modelc::ir {
namespace {

/// Writes the rows "target - value is noise", one for each entry of the target.
class LinearLister {
 public:
  LinearLister(Lister& lister, int number)
      : lister_(lister),
        spelling_(lister.spelling),
        out_(lister.out),
        graph_(spelling_.graph),
        statement_(graph_.statements[number]),
        number_(number) {}

  void Run(bool written_out) {
    const Expr& target = statement_.target;
    if (graph_.RandomIn(statement_).empty() && IsTabular(graph_, statement_)) {
      return out_.Line("{}.Weigh({}, {});", lister_.list, number_,
                       spelling_.Number(WeightingOf(graph_, statement_)->Log()));
    }
    const bool reduces = statement_.kind == Statement::Kind::kReduce;
    if (!target.IsScalar()) {
      entry_ = reduces ? spelling_.Index(statement_.range) : spelling_.identifiers.Local("entry");
      out_.Open("for (Index {0} = 0; {0} < {1}; ++{0})", entry_, graph_.ShapeOf(target).rows);
    }
    Add(Real(1), target);
    Nest nest(spelling_, out_, {});
    if (reduces && target.IsScalar()) nest.Enter({Plate(statement_.range)});
    Add(Real(-1), statement_.arguments[0]);
    nest.Leave();
    const bool noisy = !statement_.IsDeterministic();
    out_.Line("{}.Noise({}, {}{});", lister_.list, number_,
              noisy && target.IsScalar() ? spelling_.Number(statement_.arguments[1]) : "0",
              written_out ? ", /*defines=*/" + EntryOf(target) : "");
    if (target.IsScalar()) return;
    out_.Close();
    if (noisy)
      out_.Line("{}.Correlate({}, /*precision=*/{});", lister_.list, spelling_.Spell(statement_.arguments[1]),
                std::string_view(statement_.function->name).ends_with("Precision"));
  }

 private:
  std::string EntryOf(const Expr& element) {
    return lister_.NumberOf(element) + (element.IsScalar() ? "" : " + " + entry_);
  }

  void Add(const Expr& weight, const Expr& value) {
    if (graph_.IsRandom(value) && lister_.terms.contains(value.Id()))
      return Add(weight, graph_.AtIndicesOf(value, lister_.terms.at(value.Id())));
    if (graph_.IsRandom(value))
      return out_.Line("{}.Add({}, {});", lister_.list, spelling_.Number(weight), EntryOf(value));
    if (graph_.IsKnown(value) && value.IsScalar()) {
      if (!value.IsConstant(0)) out_.Line("{}.Shift({});", lister_.list, spelling_.Number(Times(weight, value)));
    } else if (value.Is(Op::kElement)) {
      out_.Line("{}.Shift({} * {}[{}]);", lister_.list, spelling_.Number(weight), spelling_.Spell(value), entry_);
    } else if (value.Is(Op::kCall)) {
      SubtractCall(value);
    } else if (value.Is(Op::kAdd) || value.Is(Op::kSubtract)) {
      Add(weight, value[0]);
      Add(value.Is(Op::kAdd) ? weight : Times(weight, Real(-1)), value[1]);
    } else if (value.Is(Op::kDivide)) {
      Add(Ratio(weight, value[1]), value[0]);
    } else {
      const int known = graph_.IsKnown(value[0]) ? 0 : 1;
      Add(Times(weight, value[known]), value[1 - known]);
    }
  }

  void SubtractCall(const Expr& call) {
    const std::string probe = spelling_.identifiers.Local("probe");
    std::vector<std::string> firsts;
    std::vector<int> sizes;
    std::vector<std::string> arguments;
    if (!call.IsScalar()) arguments.push_back(entry_);
    int offset = 0;
    for (const Expr& argument : call.Arguments()) {
      if (!graph_.IsRandom(argument)) {
        arguments.push_back(spelling_.Spell(argument));
        continue;
      }
      firsts.push_back(lister_.NumberOf(argument));
      sizes.push_back(argument.IsScalar() ? 1 : graph_.ShapeOf(argument).rows);
      arguments.push_back(argument.IsScalar() ? fmt::format("{}[{}]", probe, offset)
                                              : fmt::format("Entries{{{} + {}, {}}}", probe, offset, sizes.back()));
      offset += sizes.back();
    }
    const std::string value =
        fmt::format("{}Value<double>({})", spelling_.Owner(call.Function()), fmt::join(arguments, ", "));
    if (firsts.empty()) return out_.Line("{}.Shift(-{});", lister_.list, value);
    out_.Line("{}.SubtractAffine({{{}}}, {{{}}}, [&](const double* {}) {{ return {}; }});", lister_.list,
              fmt::join(firsts, ", "), fmt::join(sizes, ", "), probe, value);
  }

  Lister& lister_;
  Spelling& spelling_;
  CodeWriter& out_;
  const FactorGraph& graph_;
  const Statement& statement_;
  int number_;
  std::string entry_;
};

}  // namespace

void ListLinear(Lister& lister, int number, bool written_out) { LinearLister(lister, number).Run(written_out); }

}  // namespace modelc::ir

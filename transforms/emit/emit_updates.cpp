#include "modelc/transforms/emit/emit_updates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "modelc/transforms/emit/emit_block.hpp"

namespace modelc::ir {
namespace {

using Role = Term::Role;

/// Whether two touches of one row, or one touch at two indices of a sum, cannot name the same element.
bool Distinct(const Touch& a, const Touch& b, std::size_t row_regions) {
  if (&a == &b) {
    return std::all_of(a.context.begin() + static_cast<int>(row_regions), a.context.end(),
                       [&](const Region& plate) { return std::ranges::count(a.element.Arguments(), plate.expr) > 0; });
  }
  for (std::size_t i = 0; i < a.element.Arguments().size(); ++i) {
    const std::optional<Offset> here = AsOffset(a.element[i]);
    const std::optional<Offset> there = AsOffset(b.element[i]);
    if (Equal(a.element[i], b.element[i]).IsConstant(0) ||
        (here && there && here->range == there->range && here->shift != there->shift))
      return true;
  }
  return false;
}

class UpdatesEmitter {
 public:
  UpdatesEmitter(Spelling& spelling, CodeWriter& out)
      : spelling_(spelling),
        out_(out),
        program_(spelling.program.messages.mean_field),
        terms_(spelling, out),
        rows_(spelling, terms_, out) {}

  std::map<int, std::string> Run() {
    spelling_.headers.insert("runtime/kernel/mean_field.hpp");
    EmitResum();
    for (int i = 0; i < std::ssize(program_.terms); ++i) {
      if (program_.terms[i].role == Role::kPool) EmitPool(i);
      if (program_.terms[i].role == Role::kGroups) ListGroups(i);
    }
    std::map<int, std::string> results;
    for (int i = 0; i < std::ssize(program_.blocks); ++i) {
      const int variable = program_.blocks[i].variable;
      results[variable] = IsContinuous(i) ? spelling_.Naturals(variable) : terms_.Expectations(variable);
      Announce(fmt::format("{} {}.",
                           program_.blocks[i].recorded ? "Records" : (program_.sampling ? "Samples" : "Updates"),
                           spelling_.Name(variable)));
      EmitBlock(spelling_, terms_, rows_, out_, i);
    }
    EmitDispatch();
    EmitRefresh();
    EmitBound();
    EmitPrepare();
    return results;
  }

 private:
  bool IsContinuous(int block) const {
    return spelling_.graph.variables[program_.blocks[block].variable].type >= Type::kReal;
  }

  void Announce(const std::string& comment) {
    spelling_.identifiers.ForgetLocals();
    out_.Blank();
    out_.Line("/// {}", comment);
  }
  void OpenMethod(const std::string& comment, const std::string& signature) {
    Announce(comment);
    out_.Open("MODELC_METHOD {} __restrict", signature);
  }

  void EmitResum() {
    OpenMethod("Works the stored sums out from their terms.", "void Resum()");
    for (const Term& term : program_.terms) {
      if (term.role != Role::kTotal) continue;
      rows_.All(term, term.context, kNone, [&](const std::string& /*weight*/) {
        const std::string total = terms_.Add(term.root);
        out_.Line("{} = {};", terms_.Forward(term.root), total);
      });
    }
    out_.Line("totals = kFresh;");
    out_.Close();
  }

  void EmitPool(int number) {
    const Term& term = program_.terms[number];
    const Expr& selector = term.context.back().expr;
    OpenMethod("Finds the moments of each component's share of the observations.",
               fmt::format("void Pool{}()", number));
    const std::string add = spelling_.identifiers.Local("add");
    const std::string piece = spelling_.identifiers.Local("piece");
    const std::string& chances = terms_.Expectations(selector.Id());
    out_.Open("{}.Collect(crew, {}.Size(), {}, [&](Piece {}, auto {})", terms_.Pool(number), chances,
              spelling_.Spell(spelling_.graph.CountStates(selector)), piece, add);
    rows_.InPiece(piece, term.context, [&] {
      rows_.All(term, {term.context.begin(), term.context.end() - 1}, kNone, [&](const std::string& /*weight*/) {
        out_.Line("{}({}, {}[{}]);", add, terms_.Observation(term), chances, spelling_.Position(selector));
      });
    });
    out_.Close(");");
    out_.Close();
    rows_.listings.Line("{}.Reset();", terms_.Pool(number));
  }

  void ListGroups(int number) {
    const Term& term = program_.terms[number];
    const Expr& group = std::ranges::find(program_.terms, number, &Term::pool)->context.back().expr;
    CodeWriter& out = rows_.listings;
    out.Line("{}.Clear({});", terms_.Pool(number), spelling_.Spell(spelling_.graph.ranges[group.Id()].size));
    Nest nest(spelling_, out, {});
    nest.Enter(term.context);
    out.Line("{}.Add({}, {});", terms_.Pool(number), spelling_.Spell(term.target),
             spelling_.Number(term.root.inputs[0].expr));
    nest.Leave();
    out.Line("{}.Finish();", terms_.Pool(number));
  }

  void EmitDispatch() {
    out_.Blank();
    out_.Open("void Update(int block)");
    out_.Open("switch (block)");
    for (std::size_t i = 0; i < program_.blocks.size(); ++i) out_.Line("case {0}: return UpdateBlock{0}();", i);
    out_.Close();
    out_.Close();
  }

  void EmitRefresh() {
    OpenMethod("Follows a change that the engine has made.", "void Refresh(Change cause)");
    for (int i = 0; i < std::ssize(program_.blocks) && !program_.sampling; ++i) {
      const int variable = program_.blocks[i].variable;
      if (IsContinuous(i))
        out_.Line("if (cause == Change::kBeliefs) ExpectAll({}, {});", spelling_.Naturals(variable),
                  terms_.Expectations(variable));
    }
    for (int i = 0; i < std::ssize(program_.terms); ++i) {
      if (program_.terms[i].role == Role::kPool) out_.Line("if (cause == Change::kExpectations) Pool{}();", i);
    }
    out_.Line("totals = kStale;");
    out_.Line("latest_block = -1;");
    out_.Close();
  }

  void EmitBound() {
    if (!spelling_.program.target.bound) {
      out_.Blank();
      return out_.Line("static double Bound() {{ return __builtin_nan(\"\"); }}  // Nothing has asked for it.");
    }
    const std::string piece = spelling_.identifiers.Member("bound_piece");
    OpenMethod(program_.sampling ? "A piece of the log density of the sample."
                                 : "A piece of the lower bound on the log evidence.",
               fmt::format("double BoundOf(Piece {})", piece));
    const std::string bound = spelling_.identifiers.Local("bound");
    std::set<std::string> sizes{"(0)"};
    out_.Line("CompensatedSum {};", bound);
    for (const Term& term : program_.terms) {
      if (term.role != Role::kFactor && (term.role != Role::kEntropy || program_.sampling)) continue;
      const Context cut = term.NeedsScratch() ? Context() : term.context;
      sizes.insert("(" + rows_.SizeToCut(cut).value_or("0") + ")");
      rows_.InPiece(piece, cut, [&] {
        rows_.All(term, term.context, kNone, [&](const std::string& weight) {
          const std::string value = terms_.AverageLog(term);
          out_.Line("{}.Append({}{}{});", bound, weight, weight.empty() ? "" : " * ", value);
        });
      });
    }
    out_.Line("return {}.Value();", bound);
    out_.Close();

    const std::string sum = spelling_.identifiers.Member("bound_sum");
    const std::string part = spelling_.identifiers.Local("part");
    spelling_.members.Line("SharedSum {};", sum);
    out_.Open("double Bound()");
    out_.Line("if (totals < kFresh) Resum();");
    out_.Line("double {} = 0;", bound);
    out_.Line("AddUp(crew, {0}, {1}, &{2}, 1, [this](Piece {3}, double* {4}) {{ *{4} = BoundOf({3}); }});", sum,
              fmt::join(sizes, " + "), bound, piece, part);
    out_.Line("return {};", bound);
    out_.Close();
  }

  void CheckRepeats(const Block& block) {
    std::map<int, std::vector<const Touch*>> by_term;
    for (const Touch& touch : block.touches) {
      if (program_.terms[touch.term].role == Role::kFactor) by_term[touch.term].push_back(&touch);
    }
    for (const auto& [number, touches] : by_term) {
      const Term& term = program_.terms[number];
      bool distinct = true;
      for (const Touch* a : touches) {
        for (const Touch* b : touches) distinct &= Distinct(*a, *b, term.context.size());
      }
      if (distinct) continue;
      if (repeats_.empty()) spelling_.members.Line("Repeats {};", repeats_ = spelling_.identifiers.Member("repeats"));
      out_.Line("{}.Begin({}.Size());", repeats_, terms_.Expectations(block.variable));
      Nest nest(spelling_, out_, {});
      nest.Enter(term.context);
      out_.Line("{}.NextRow();", repeats_);
      for (const Touch* touch : touches) {
        nest.Enter(touch->context);
        out_.Line("{}.Visit({}, status, {});", repeats_, spelling_.Position(touch->element), term.statement);
      }
      nest.Leave();
    }
  }

  void EmitPrepare() {
    OpenMethod("Lists the rows that touch each element, and describes the variables to the engine.",
               "void Prepare(BlockView* blocks)");
    out_.Paste(rows_.listings);
    for (int i = 0; i < std::ssize(program_.blocks); ++i) {
      const Block& block = program_.blocks[i];
      const std::string& expected = terms_.Expectations(block.variable);
      CheckRepeats(block);
      if (IsContinuous(i)) {
        out_.Line("blocks[{}] = ViewOf<{}, {}>({}, {});", i, program_.sampling,
                  program_.sampling || spelling_.program.target.widens, spelling_.Naturals(block.variable), expected);
        continue;
      }
      if (block.sequential || block.recorded)
        out_.Line("{}.Fill({}::Point(0));", expected, terms_.ExpectationsType(block.variable));
      out_.Line("blocks[{}] = ViewOf({});", i, expected);
    }
    out_.Close();
  }

  Spelling& spelling_;
  CodeWriter& out_;
  const MeanFieldProgram& program_;
  TermEmitter terms_;
  RowEmitter rows_;
  std::string repeats_;
};

}  // namespace

std::map<int, std::string> EmitUpdates(Spelling& spelling, CodeWriter& out) {
  return UpdatesEmitter(spelling, out).Run();
}

}  // namespace modelc::ir

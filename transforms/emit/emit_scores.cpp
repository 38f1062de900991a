#include "modelc/transforms/emit/emit_scores.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace modelc::ir {

ScoreEmitter::ScoreEmitter(Spelling& spelling, TermEmitter& terms, RowEmitter& rows, CodeWriter& out, int block,
                           const Touch& touch)
    : spelling_(spelling),
      terms_(terms),
      rows_(rows),
      out_(out),
      block_(block),
      touch_(touch),
      term_(spelling.program.messages.mean_field.terms[touch.term]),
      own_(spelling.graph.ElementOf(touch.element.Id())),
      place_(static_cast<int>(std::ranges::find(touch.element.Arguments(), IndexOf(term_.root.inputs[1].range)) -
                              touch.element.Arguments().begin())),
      panel_(spelling.identifiers.Member(spelling.Name(own_.Id()) + "_panel")) {
  spelling_.members.Line("{}Panel {};", spelling_.Owner(*term_.root.op), panel_);
}

bool ScoreEmitter::HasPlainRows() const {
  return place_ == 0 && term_.context.size() == 1 && term_.context[0].kind == Region::Kind::kPlate;
}

void ScoreEmitter::Fill() {
  std::vector<Expr> indices = own_.Arguments();
  std::copy_n(touch_.element.Arguments().begin(), place_, indices.begin());
  Touch all = touch_;
  all.context = term_.context;
  all.element = Expr(Op::kElement, own_.ValueType(), own_.Id(), std::move(indices));
  // A panel of all the rows is still up to date if nothing else has changed since.
  out_.Open("if ({})", place_ == 0 ? fmt::format("starting || latest_block != {}", block_) : "true");
  out_.Line("{}.Clear({});", panel_, place_ == 0 ? "starting" : "true");
  out_.Open("if (!starting)");
  rows_.Of(all, [&](const std::string& /*weight*/) {
    const std::string scores = terms_.Forward(term_.root.inputs[1]);
    out_.Line("{}.Add({}, {});", panel_, terms_.Forward(term_.root.inputs[0]), scores);
  });
  out_.Close();
  out_.Close();
  out_.Line("{}.Tighten(crew);", panel_);
}

void ScoreEmitter::Aim() { out_.Line("{}.Aim({});", panel_, spelling_.Spell(own_[place_])); }

void ScoreEmitter::SetRows() {
  rows_.Of(touch_, [&](const std::string& /*weight*/) {
    const std::string score = terms_.Forward(term_.root.inputs[1].inputs[0]);
    out_.Line("{}.Set({}, {});", panel_, Row(), score);
  });
}

std::string ScoreEmitter::Message() const { return fmt::format("{}.Message({})", panel_, Row()); }

std::string ScoreEmitter::Row() const {
  return HasPlainRows() ? spelling_.Spell(touch_.context[0].expr) : panel_ + ".NextRow()";
}

}  // namespace modelc::ir

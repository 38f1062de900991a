#include "modelc/transforms/emit/emit_block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "modelc/transforms/emit/emit_scores.hpp"

namespace modelc::ir {
namespace {

using Role = Term::Role;

class BlockEmitter {
 public:
  BlockEmitter(Spelling& spelling, TermEmitter& terms, RowEmitter& rows, CodeWriter& out, int number)
      : spelling_(spelling),
        terms_(terms),
        rows_(rows),
        out_(out),
        program_(spelling.program.messages.mean_field),
        number_(number),
        block_(program_.blocks[number]),
        own_(spelling.graph.ElementOf(block_.variable)),
        expected_(terms.Expectations(block_.variable)),
        element_(spelling.identifiers.Local("element")),
        natural_(spelling.identifiers.Local("natural")) {
    for (const Touch* touch : Touches([](const Touch& each) { return each.reach == Touch::Reach::kPanel; })) {
      weight_ = touch;
      spelling_.headers.insert("runtime/kernel/panel.hpp");
      panel_ = spelling_.identifiers.Member(spelling_.Name(block_.variable) + "_panel");
      if (!block_.apart) spelling_.members.Line("Panel {};", panel_);
    }
    for (const Touch* touch : Touches([](const Touch& each) { return each.reach == Touch::Reach::kScore; })) {
      score_ = touch;
      scores_ = std::make_unique<ScoreEmitter>(spelling, terms, rows, out, number, *touch);
    }
  }

  void Run() {
    if (block_.apart) {
      first_ = spelling_.identifiers.Local("first");
      end_ = spelling_.identifiers.Local("end");
      out_.Open("{} void UpdateStretch{}(Index {}, Index {}) __restrict",
                HearsOnlyMoments() ? "MODELC_LIGHT" : "MODELC_METHOD", number_, first_, end_);
      if (weight_ != nullptr) out_.Line("Panel {};", panel_);
      Elements();
      out_.Close();
    }
    out_.Open("MODELC_METHOD void UpdateBlock{}() __restrict", number_);
    RefreshSums();
    for (const Touch* touch : Touches([&](const Touch& each) { return RoleOf(each) == Role::kPool; }))
      LoadPool(touch->term);
    if (!Scattered().empty()) out_.Line("{}.Fill({{}});", Sums());
    if (block_.apart) {
      const std::string loop = spelling_.identifiers.Member(spelling_.Name(block_.variable) + "_loop");
      spelling_.members.Line("SharedLoop {}{{.scans = {}}};", loop, !Scattered().empty());
      out_.Line("Share(crew, {0}, {1}, [this](Index {2}, Index {3}) {{ UpdateStretch{4}({2}, {3}); }});", loop,
                spelling_.Spell(spelling_.graph.ranges[own_[0].Id()].size), first_, end_, number_);
    } else {
      Elements();
    }
    if (weight_ != nullptr) out_.Line("totals = kStale;");
    if (!Deposits().empty())
      out_.Line("totals = starting ? kStale : {};", block_.conjugate && !program_.sampling ? "kMeans" : "totals");
    for (const Touch* touch : Touches([&](const Touch& each) { return RoleOf(each) == Role::kPool; }))
      out_.Line("Pool{}();", touch->term);
    out_.Line("latest_block = starting ? -1 : {};", number_);
    out_.Close();
  }

 private:
  void Elements() {
    Scatter();
    if (!own_.IsContinuous() && !own_.Arguments().empty() && !block_.sequential && !block_.recorded &&
        !program_.sampling) {
      out_.Line("ChanceQueue<{}> {}({}.Data(), scores);", spelling_.Capacity(block_.variable),
                queue_ = spelling_.identifiers.Local("queue"), expected_);
    }
    Context plates;
    for (const Expr& index : own_.Arguments()) plates.push_back(Plate(index.Id()));
    if (block_.apart) out_.Open("for (Index {0} = {1}; {0} < {2}; ++{0})", spelling_.Spell(own_[0]), first_, end_);
    Nest nest(spelling_, out_, block_.apart ? Context{plates[0]} : Context());
    if (weight_ != nullptr) {
      nest.Enter({plates.begin(), plates.end() - 1});
      FillPanel(plates.back());
    }
    if (score_ != nullptr) {
      nest.Enter({plates.begin(), plates.begin() + scores_->Place()});
      scores_->Fill();
    }
    nest.Enter(plates);
    if (plates.empty()) out_.Open("for (bool once = true; once; once = false)");
    out_.Line("const Index {} = {};", element_, spelling_.Position(own_));
    block_.recorded ? Record() : Update();
    if (plates.empty()) out_.Close();
    nest.Leave();
    if (block_.apart) out_.Close();
    if (!queue_.empty()) out_.Line("{}.Flush();", queue_);
  }

  Role RoleOf(const Touch& touch) const { return program_.terms[touch.term].role; }

  std::vector<const Touch*> Touches(const std::function<bool(const Touch&)>& wanted) const {
    std::vector<const Touch*> found;
    for (const Touch& touch : block_.touches) {
      if (wanted(touch)) found.push_back(&touch);
    }
    return found;
  }
  /// Whether its elements are components of a mixture of short vectors, which hear only their pooled observations.
  bool HearsOnlyMoments() const {
    const auto is_pooled = [&](const Touch* touch) {
      const Term& term = program_.terms[touch->term];
      return term.pool != kNone && program_.terms[term.pool].role == Role::kPool && !term.PoolsCounts();
    };
    constexpr int kShort = 8;
    const auto readers = Touches([](const Touch& touch) { return !touch.defines; });
    return !own_.IsScalar() && spelling_.graph.ShapeOf(own_).rows <= kShort && !readers.empty() &&
           std::ranges::all_of(readers, is_pooled);
  }
  std::vector<const Touch*> Deposits() const {
    return Touches([&](const Touch& touch) { return RoleOf(touch) == Role::kTotal && weight_ == nullptr; });
  }
  /// The touches that send messages, row by row of this element.
  std::vector<const Touch*> Heard(bool defining) const {
    return Touches([&](const Touch& touch) {
      const Role role = RoleOf(touch);
      const bool sends =
          role == Role::kFactor || role == Role::kPool || (role == Role::kEntropy && touch.gate != kNone);
      return sends && touch.defines == defining && touch.reach != Touch::Reach::kScattered;
    });
  }

  static std::string Weighted(const std::string& weight, const std::string& value) {
    return weight.empty() ? value : weight + " * " + value;
  }

  /// A conjugate message through a sum needs only the means of the other terms.
  void RefreshSums() {
    const char* needed = nullptr;
    for (const Touch& touch : block_.touches) {
      if (weight_ != nullptr && RoleOf(touch) == Role::kTotal) continue;
      VisitNodes(program_.terms[touch.term].root, [&](const Node& node, const std::vector<int>& path) {
        const bool on_path = touch.gate == kNone && path.size() < touch.path.size() &&
                             std::equal(path.begin(), path.end(), touch.path.begin());
        if (on_path && &touch == weight_) return;
        if (node.kept && (needed == nullptr || !on_path)) needed = on_path && block_.conjugate ? "kMeans" : "kFresh";
      });
    }
    if (needed != nullptr) out_.Line("if (totals < {}) Resum();", needed);
  }

  void LoadPool(int number) {
    const Term& term = program_.terms[number];
    const Expr& selector = term.context.back().expr;
    const std::string sample = spelling_.identifiers.Local("sample");
    out_.Open("if (!starting)");
    OpenStates(spelling_, out_, selector);
    if (term.PoolsCounts()) {
      out_.Line("{}.Load({}, {});", terms_.Pool(number), spelling_.State(selector),
                terms_.Forward(term.root.inputs[1]));
    } else {
      const std::string message = terms_.Message(term, {0});
      terms_.stand_ins[term.root.inputs[0].expr] = sample;
      out_.Line("{}.Load({}, {}, [&](const auto& {}) {{ return {}; }});", terms_.Pool(number),
                spelling_.State(selector), message, sample, terms_.AverageLog(term));
      terms_.stand_ins.clear();
    }
    out_.Close();
    out_.Close();
  }

  void FillPanel(const Region& last) {
    const Term& term = program_.terms[weight_->term];
    const std::vector<int> path(weight_->path.begin(), weight_->path.end() - 2);
    const Node& sum = NodeAt(term.root, path);
    Touch rows = *weight_;
    rows.context = term.context;
    rows.element = Substitute(rows.element, {{IndexOf(sum.range), last.expr}});
    out_.Line("{}.Clear({});", panel_, spelling_.Spell(spelling_.graph.ranges[last.expr.Id()].size));
    out_.Open("if (!starting)");
    rows_.Of(rows, [&](const std::string& /*weight*/) {
      const std::string to_sum = terms_.Message(term, path);
      out_.Line("{}.Add({}, [&](Index {}) {{ return {}; }});", panel_, to_sum, spelling_.Index(sum.range),
                terms_.Backward(sum.inputs[0], weight_->path.back(), "GaussianNatural{1, 1}"));
    });
    out_.Line("{}.Close([&](Index {}) {{ return {}[{}].mean; }});", panel_, spelling_.Spell(last.expr), expected_,
              spelling_.Position(own_));
    out_.Close();
  }

  /// Has the panel follow the element if it has `moved`, and adds its energy to `sum`.
  void WeighScores(const std::string& moved, const std::string& sum) {
    out_.Open("if ({})", moved);
    scores_->Aim();
    AddRows(*score_, sum, [&](const std::string& /*sum*/) { scores_->SetRows(); });
    scores_->Follow();
    out_.Close();
    out_.Line("{} += Penalised({});", sum, scores_->AverageLog());
  }

  std::string LastIndex() const { return spelling_.Spell(own_.Arguments().back()); }
  std::string Sums() const { return own_.IsContinuous() ? spelling_.Naturals(block_.variable) : expected_; }
  std::string SumAt(const std::string& position) const {
    return fmt::format(fmt::runtime(own_.IsContinuous() ? "NaturalIn({}[{}])" : "{}[{}]"), Sums(), position);
  }

  void Send(const Touch& touch, const std::function<std::string()>& into) {
    const Term& term = program_.terms[touch.term];
    if (&touch == weight_)
      return out_.Line("Accumulate({}, {}.Withdraw({}, {}[{}].mean));", into(), panel_, LastIndex(), expected_,
                       element_);
    const auto send = [&](const std::string& weight) {
      if (term.role == Role::kPool)
        return out_.Line("{}.Weigh({}, {});", terms_.Pool(touch.term), terms_.Observation(term), into());
      if (touch.gate != kNone) {
        const std::string value = terms_.AverageLog(term);
        return out_.Line("{}[{}] += {};", into(), spelling_.StatePosition(touch.element), Weighted(weight, value));
      }
      if (touch.reach == Touch::Reach::kListed)
        terms_.stand_ins[touch.element] = fmt::format("{}[{}]", expected_, element_);
      const std::string message = terms_.Message(term, touch.path, &touch == score_ ? scores_->Message() : "");
      terms_.stand_ins.clear();
      out_.Line("Accumulate({}, {}{}{});", into(), message, weight.empty() ? "" : ", ", weight);
    };
    if (!block_.apart || touch.reach != Touch::Reach::kScattered) return rows_.Of(touch, send);
    rows_.Of(touch, [&](const std::string& weight) {
      out_.Open("if (IsWithin({}, {}, {}))", spelling_.Spell(touch.element[0]), first_, end_);
      send(weight);
      out_.Close();
    });
  }
  void SendAll(const std::vector<const Touch*>& touches) {
    for (const Touch* touch : touches) {
      if (touch == score_) scores_->Aim();
      AddRows(*touch, natural_, [&](const std::string& sum) { Send(*touch, [&] { return sum; }); });
    }
  }

  /// Whether each element hears all the indices of the touch's first plate, in any order.
  bool CanCut(const Touch& touch) const {
    if (block_.apart || program_.sampling || touch.defines || touch.context.empty()) return false;
    if (&touch == score_) return scores_->HasPlainRows();
    return touch.reach == Touch::Reach::kDirect && !program_.terms[touch.term].NeedsScratch() &&
           std::ranges::count(touch.element.Arguments(), touch.context[0].expr) == 0;
  }

  /// `rows(sum)` writes the loop that adds a touch's rows to `sum`. It is cut into pieces if it can be.
  void AddRows(const Touch& touch, const std::string& total, const std::function<void(const std::string&)>& rows) {
    const std::optional<std::string> size = CanCut(touch) ? rows_.SizeToCut(touch.context) : std::nullopt;
    if (!size) return rows(total);
    const std::string shared = spelling_.identifiers.Member(spelling_.Name(block_.variable) + "_sum");
    const std::string piece = spelling_.identifiers.Local("piece");
    const std::string part = spelling_.identifiers.Local("part");
    const std::string sum = spelling_.identifiers.Local("sum");
    spelling_.members.Line("SharedSum {};", shared);
    out_.Open("AddUp(crew, {0}, {1}, &{2}, 1, [&](Piece {3}, decltype({2})* {4})", shared, *size, total, piece, part);
    out_.Line("auto {} = *{};", sum, part);
    rows_.InPiece(piece, touch.context, [&] { rows(sum); });
    out_.Line("*{} = {};", part, sum);
    out_.Close(");");
  }

  std::vector<const Touch*> Scattered() const {
    return Touches([](const Touch& touch) { return touch.reach == Touch::Reach::kScattered; });
  }

  void Scatter() {
    if (Scattered().empty()) return;
    out_.Open("if (!starting)");
    for (const Touch* touch : Scattered()) Send(*touch, [&] { return SumAt(spelling_.Position(touch->element)); });
    out_.Close();
  }

  void Record() {
    for (const Touch* touch : Touches([&](const Touch& each) { return RoleOf(each) == Role::kRecord; })) {
      rows_.Of(*touch, [&](const std::string& /*weight*/) {
        const std::string value = terms_.Forward(program_.terms[touch->term].root);
        if (own_.IsContinuous()) return out_.Line("{}[{}] = {};", expected_, element_, value);
        out_.Line("{}[{}] = {}::Point(Index({}) - {});", expected_, element_, terms_.ExpectationsType(block_.variable),
                  value, spelling_.Spell(spelling_.graph.FirstState(own_)));
      });
    }
  }

  /// The total weight of the cases that define the element. Its messages are relative to that.
  std::string Presence() {
    const auto cases =
        Touches([&](const Touch& touch) { return RoleOf(touch) == Role::kEntropy && touch.gate == kNone; });
    const auto plain = [](const Touch* touch) {
      return touch->keyed == 0 && touch->context.size() == touch->element.Arguments().size();
    };
    if (std::ranges::all_of(cases, plain)) return "";
    const std::string presence = spelling_.identifiers.Local("presence");
    out_.Line("double {} = 0;", presence);
    for (const Touch* touch : cases)
      rows_.Of(*touch,
               [&](const std::string& weight) { out_.Line("{} += {};", presence, weight.empty() ? "1" : weight); });
    if (!own_.IsContinuous())
      out_.Line("if ({} == 0) {}[{}] = {}::Point(0);", presence, expected_, element_,
                terms_.ExpectationsType(block_.variable));
    out_.Line("if ({} == 0) continue;", presence);
    return presence;
  }

  /// Stores the expectations, and has the stored sums follow.
  void Store(const std::string& value) {
    const std::vector<const Touch*> deposits = Deposits();
    const std::string before = spelling_.identifiers.Local("before");
    if (!deposits.empty()) out_.Line("const auto {} = {}[{}];", before, expected_, element_);
    out_.Line("{}[{}] = {};", expected_, element_, value);
    if (weight_ != nullptr) out_.Line("{}.Return({}, {}[{}].mean);", panel_, LastIndex(), expected_, element_);
    if (deposits.empty()) return;
    const std::string after = spelling_.identifiers.Local("after");
    out_.Line("const auto {} = {}[{}];", after, expected_, element_);
    out_.Open("if (!starting)");
    for (const Touch* touch : deposits) {
      rows_.Of(*touch, [&](const std::string& /*weight*/) {
        const Node& sum = program_.terms[touch->term].root;
        const std::string change = spelling_.identifiers.Local("change");
        terms_.stand_ins[touch->element] = after;
        out_.Line("auto {} = {};", change, terms_.Forward(sum.inputs[0]));
        terms_.stand_ins[touch->element] = before;
        out_.Line("Accumulate({}, {}, -1);", change, terms_.Forward(sum.inputs[0]));
        terms_.stand_ins.clear();
        if (block_.conjugate) return out_.Line("{}.mean += {}.mean;", terms_.Forward(sum), change);
        out_.Line("Accumulate({}, {});", terms_.Forward(sum), change);
      });
    }
    out_.Close();
  }

  void Gather(const std::string& presence, bool others) {
    SendAll(Heard(/*defining=*/true));
    if (others && !Heard(false).empty()) {
      out_.Open("if (!starting)");
      SendAll(Heard(false));
      out_.Close();
    }
    if (!presence.empty()) out_.Line("Raise({}, 1 / {});", natural_, presence);
  }

  void StartFromInitial() {
    const auto initials = Touches([&](const Touch& touch) { return RoleOf(touch) == Role::kInitial; });
    if (initials.empty()) return;
    out_.Open("if (starting)");
    out_.Line("{} = {{}};", natural_);
    SendAll(initials);
    out_.Close();
  }

  void Conclude() {
    if (!own_.IsContinuous()) {
      const std::string count = spelling_.Spell(spelling_.graph.CountStates(own_));
      if (!queue_.empty()) return out_.Line("{}.Put({}, {}, {});", queue_, element_, natural_, count);
      const std::string chances = fmt::format("ChancesOf({}, {}, ScoreOf({}))", natural_, count, element_);
      return Store(program_.sampling ? "Choose(" + chances + ")" : chances);
    }
    if (!program_.sampling) out_.Line("{} = {};", SumAt(element_), natural_);
    Store(fmt::format("{}({})", program_.sampling ? "Sample" : "Expect", natural_));
  }

  void Update() {
    const std::string presence = Presence();
    std::string type = terms_.ExpectationsType(block_.variable);
    if (own_.IsContinuous())
      type = own_.IsScalar() && spelling_.graph.IsGaussian(own_) ? "GaussianNatural"
                                                                 : spelling_.MessageType(block_.variable);
    out_.Line("{} {}{};", type, natural_, !Scattered().empty() ? " = " + SumAt(element_) : "{}");
    if (!block_.conjugate) return Search(presence, type);
    Gather(presence, /*others=*/true);
    StartFromInitial();
    Conclude();
  }

  void Search(const std::string& presence, const std::string& type) {
    const std::string energy = spelling_.identifiers.Local("energy");
    const std::string value = spelling_.identifiers.Local("value");
    const std::string sum = spelling_.identifiers.Local("sum");
    out_.Open("const auto {} = [&](const {}& {}) __attribute__((noinline))", energy,
              terms_.ExpectationsType(block_.variable), value);
    const std::string moved = spelling_.identifiers.Local("moved");
    if (score_ != nullptr) out_.Line("const bool {} = Differ({}[{}], {});", moved, expected_, element_, value);
    Store(value);
    out_.Line("double {} = 0;", sum);
    for (const bool defining : {true, false}) {
      if (!defining) out_.Line("if (starting) return {};", sum);
      for (const Touch* touch : Heard(defining)) {
        if (touch == score_) {
          WeighScores(moved, sum);
          continue;
        }
        AddRows(*touch, sum, [&](const std::string& into) {
          rows_.Of(*touch, [&](const std::string& weight) {
            out_.Line("{} += {};", into, Weighted(weight, terms_.AverageLog(program_.terms[touch->term])));
          });
        });
      }
    }
    out_.Line("return {}{};", sum, presence.empty() ? "" : " / " + presence);
    out_.Close(";");

    out_.Open("if (starting)");
    const std::vector<const Touch*> definitions = Heard(true);
    if (std::ranges::all_of(definitions, &Touch::conjugate)) {
      Gather(presence, /*others=*/false);
    } else {
      std::vector<Expr> landmarks{Real(1)};
      for (const Expr& landmark : program_.terms[definitions[0]->term].root.landmarks) {
        if (definitions[0]->keyed == 0 && definitions[0]->element == own_ &&
            definitions[0]->context.size() == own_.Arguments().size())
          landmarks.push_back(landmark);
      }
      out_.Line("{} = Locate<{}>({}, {});", natural_, type, spelling_.Landmarks(landmarks), energy);
    }
    StartFromInitial();
    out_.Line("{0} = Tempered({0});", natural_);
    Conclude();
    out_.Line("continue;");
    out_.Close();

    if (program_.sampling) {
      const int entries = std::max(spelling_.graph.ShapeOf(own_).rows, 1);
      const std::string widths = spelling_.Declare(block_.variable, "_widths", fmt::format("Widths<{}>", entries));
      out_.Line("Slice({0}[{1}], {2}[{1}].of, {3});", expected_, element_, widths, energy);
      rows_.listings.Line("{}.Fill({{}});", widths);
      return;
    }
    Gather(presence, /*others=*/true);
    out_.Line("Improve({}, {}, {});", SumAt(element_), natural_, energy);
  }

  Spelling& spelling_;
  TermEmitter& terms_;
  RowEmitter& rows_;
  CodeWriter& out_;
  const MeanFieldProgram& program_;
  int number_;
  const Block& block_;
  Expr own_;
  std::string expected_;
  std::string element_;
  std::string natural_;
  std::string queue_;  // Of discrete elements, if they can wait for their probabilities.
  std::string first_;  // Of the stretch of first indices that a thread updates.
  std::string end_;
  // The touch that goes through a panel, if any, is one of these.
  const Touch* weight_ = nullptr;
  const Touch* score_ = nullptr;
  std::string panel_;                     // Of the weight.
  std::unique_ptr<ScoreEmitter> scores_;  // Of the score.
};

}  // namespace

void EmitBlock(Spelling& spelling, TermEmitter& terms, RowEmitter& rows, CodeWriter& out, int number) {
  BlockEmitter(spelling, terms, rows, out, number).Run();
}

}  // namespace modelc::ir

#include "modelc/csoft/units.hpp"

#include <bit>

#include "modelc/csoft/forms.hpp"

namespace modelc::csoft {
namespace {

template <typename Visit>
void VisitReads(const Statement& statement, bool with_subject, const Visit& visit) {
  for (const Context* each : statement.context->Path()) visit(each->subject);
  if (with_subject) visit(statement.subject);
  std::ranges::for_each(statement.arguments, visit);
}

template <typename Visit>
void VisitParts(Ref expr, const Visit& visit) {
  if (IsLooseDraw(expr)) return VisitReads(expr->array->definitions[0], /*with_subject=*/false, visit);
  std::ranges::for_each(expr->arguments, visit);
}

/// Whether several units can read it without its being a variable: it is known, or in an array already, or each
/// of them has computed it.
bool IsFreelyShared(Ref expr) {
  constexpr int kLargestRecomputed = 16;
  if (expr->recomputed && expr->continuous && !expr->Is(Op::kElement) && expr->size <= kLargestRecomputed) return true;
  return !expr->random || !expr->free.empty() || expr->Is(Op::kEach) || expr->Is(Op::kReal) ||
         (expr->Is(Op::kElement) && !IsLooseDraw(expr) && std::ranges::none_of(expr->arguments, &Expr::random));
}

/// Values that are drawn in different families cannot share an array.
std::uintptr_t FamilyOf(Ref value) {
  const Distribution* distribution = IsLooseDraw(value) ? value->array->definitions[0].distribution : nullptr;
  const bool usual =
      distribution == nullptr || value->IsDiscrete() || distribution->name.find("Gaussian") != std::string_view::npos;
  return (usual ? 0 : std::bit_cast<std::uintptr_t>(distribution)) + std::bit_cast<std::uintptr_t>(value->length) +
         static_cast<std::uintptr_t>(value->kind);
}

/// Goes through a unit in one order, either to outline it or to state it again.
class Walker {
 public:
  Walker(const Units& units, const Unit& unit, Outline& outline) : units_(units), unit_(unit), outline_(&outline) {}
  Walker(const Units& units, const Unit& unit, Graph& graph, const Refs& gaps)
      : units_(units), unit_(unit), graph_(&graph), plate_(graph.context), gap_(gaps.begin()) {}

  Statement Run() {
    if (unit_.statement != nullptr) return Walk(*unit_.statement, /*with_subject=*/true);
    if (IsLooseDraw(unit_.value)) return Walk(unit_.value->array->definitions[0], /*with_subject=*/false);
    return {Statement::Act::kAssign, plate_, nullptr, {Walk(unit_.value)}, nullptr, unit_.value->where};
  }

 private:
  template <typename... Marks>
  void Note(Marks... marks) {
    const auto number = []<typename Mark>(Mark mark) {
      if constexpr (std::is_pointer_v<Mark>) {
        return std::bit_cast<std::uintptr_t>(mark);
      } else {
        return static_cast<std::uintptr_t>(mark);
      }
    };
    if (outline_ != nullptr) (outline_->shape.push_back(number(marks)), ...);
  }

  Ref Gap(Ref expr) {
    if (outline_ == nullptr) return *gap_++;
    return outline_->gaps.emplace_back(expr);
  }

  Statement Walk(Statement statement, bool with_subject) {
    Note(statement.act, statement.distribution, statement.context->depth);
    if (with_subject) Note(statement.where.line);
    const Context* context = plate_;
    for (const Context* each : statement.context->Path()) {
      Note(each->holds);
      const Ref condition = WalkIn(context, each->subject);
      if (graph_ != nullptr) context = graph_->Branch(context, condition, each->holds);
    }
    statement.context = context;
    if (with_subject) statement.subject = WalkIn(context, statement.subject);
    for (Ref& argument : statement.arguments) argument = WalkIn(context, argument);
    return statement;
  }

  Ref WalkIn(const Context* context, Ref expr) {
    if (graph_ == nullptr) return Walk(expr);
    const auto there = graph_->Visit(context);
    return Walk(expr);
  }

  Ref Walk(Ref expr) {
    Note(expr->Is(Op::kConstant), expr->kind);
    if (expr->Is(Op::kConstant)) return Gap(expr);
    if (expr != unit_.value && units_.of_value.contains(expr)) {
      Note(-1, FamilyOf(expr));
      return Gap(expr);
    }
    if (const auto found = seen_.find(expr); found != seen_.end()) {
      Note(-2, found->second.first);
      return found->second.second;
    }
    const Ref made = IsLooseDraw(expr) ? Draw(*expr->array, expr) : Compute(expr);
    return seen_.try_emplace(expr, seen_.size(), made).first->second.second;
  }

  Ref Draw(const Array& drawn, Ref expr) {
    Note(-3, drawn.length);
    Statement definition = Walk(drawn.definitions[0], /*with_subject=*/false);
    if (graph_ == nullptr) return expr;
    const auto there = graph_->Visit(definition.context);
    Array& array = graph_->NewLike(drawn);
    array.bounds = drawn.kind == Kind::kInt ? BoundsOfSample(*graph_, definition) : Interval{};
    definition.subject = graph_->Element(array, array.dimensions);
    return array.definitions.emplace_back(std::move(definition)).subject;
  }

  Ref Compute(Ref expr) {
    Note(expr->op, expr->array, expr->function, expr->arguments.size());
    if (outline_ != nullptr && expr->Is(Op::kElement) && !expr->needs.empty()) outline_->movable = false;
    Refs arguments;
    for (const Ref argument : expr->arguments) {
      const bool is_arm =
          graph_ != nullptr && expr->Is(Op::kSelect) && !arguments.empty() && (expr->IsGate() || argument->partial);
      arguments.push_back(is_arm
                              ? WalkIn(graph_->Branch(graph_->context, arguments[0], arguments.size() == 1), argument)
                              : Walk(argument));
    }
    if (graph_ == nullptr) return expr;
    if (expr->Is(Op::kBinder)) return graph_->Binder(nullptr);
    const Scoped where(graph_->where, expr->where);
    return graph_->Rebuild(expr, std::move(arguments));
  }

  const Units& units_;
  const Unit& unit_;
  Outline* outline_ = nullptr;
  Graph* graph_ = nullptr;
  const Context* plate_ = nullptr;
  Refs::const_iterator gap_;
  std::unordered_map<Ref, std::pair<std::size_t, Ref>> seen_;
};

}  // namespace

bool IsLooseDraw(Ref expr) {
  return expr->Is(Op::kElement) && expr->arguments.empty() && expr->array->definitions.size() == 1 &&
         expr->array->definitions[0].distribution != nullptr;
}

Units::Units(Graph& graph) {
  Reach reach;
  int questions = 0;
  for (Event& event : graph.events) {
    reach.Add(event.statement);
    const bool fixed = event.question != nullptr || event.statement.act == Statement::Act::kInitialise;
    all.push_back({nullptr, &event.statement, questions, fixed || !event.statement.context->Plates().empty()});
    questions += event.question != nullptr ? 1 : 0;
  }
  std::ranges::copy_if(reach.arrays, std::back_inserter(arrays), &Array::random);
  std::ranges::sort(arrays, {}, &Array::serial);
  for (Array* array : arrays) {
    for (Statement& definition : array->definitions) {
      if (!IsLooseDraw(definition.subject))
        all.push_back({nullptr, &definition, -1, definition.context->depth > 0 || array->dimensions.size() != 1});
    }
  }

  // If some of the values that one place computes are units, all of them are, so that they have one shape.
  std::set<Site> sites;
  const std::size_t statements = all.size();
  FindValues(graph, sites);
  all.resize(statements);
  of_value.clear();
  FindValues(graph, sites);
}

void Units::FindValues(Graph& graph, std::set<Site>& sites) {
  constexpr std::size_t kSeveral = std::numeric_limits<std::size_t>::max();
  constexpr int kDeepest = 24;
  struct Reader {
    std::size_t unit;
    int depth;
  };
  // An expression is newer than its parts, so its readers have all been seen by the time that its turn comes.
  const auto newer = [](Ref a, Ref b) { return a->serial > b->serial; };
  std::map<Ref, Reader, decltype(newer)> readers;
  const std::function<void(Ref, Reader)> read = [&](Ref expr, Reader reader) {
    if (!expr->random) return;
    if (IsFreelyShared(expr) && expr->free.empty()) return VisitParts(expr, [&](Ref part) { read(part, reader); });
    Reader& known = readers.try_emplace(expr, reader).first->second;
    if (known.unit != reader.unit) known.unit = kSeveral;
  };
  for (std::size_t i = 0; i < all.size(); ++i)
    VisitReads(*all[i].statement, /*with_subject=*/true,
               [&](Ref expr) { read(expr, {all[i].fixed ? kSeveral : i, 0}); });
  while (!readers.empty()) {
    auto [expr, reader] = *readers.begin();
    readers.erase(readers.begin());
    // What exists only in a branch cannot be an element of an array outside it.
    const Context* home = IsLooseDraw(expr) ? expr->array->context : graph.Birth(expr, graph.Root());
    const bool fixed = home != graph.Root() && (!expr->needs.empty() || expr->partial);
    const Site site{expr->where.file, expr->where.line, expr->where.column, expr->op};
    if (!IsFreelyShared(expr) &&
        (reader.unit == kSeveral || (!fixed && (reader.depth > kDeepest || sites.contains(site))))) {
      sites.insert(site);
      of_value[expr] = all.size();
      reader = {fixed ? kSeveral : all.size(), 0};
      all.push_back({expr, nullptr, -1, fixed});
    }
    ++reader.depth;
    VisitParts(expr, [&](Ref part) { read(part, reader); });
  }
}

Outline::Outline(const Units& units, const Unit& unit) {
  shape = {unit.stretch >= 0 ? 1U : 0U, unit.value != nullptr ? FamilyOf(unit.value) + 1 : 0};
  Walker(units, unit, *this).Run();
}

Statement Instantiate(Graph& graph, const Units& units, const Unit& unit, const Refs& gaps) {
  return Walker(units, unit, graph, gaps).Run();
}

}  // namespace modelc::csoft

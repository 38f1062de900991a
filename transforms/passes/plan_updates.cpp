#include <algorithm>
#include <map>
#include <numeric>

#include "modelc/transforms/passes/mean_field_passes.hpp"

namespace modelc::ir {
namespace {

using Role = Term::Role;

class UpdatePlanner {
 public:
  UpdatePlanner(MessageProgram& program, bool panels)
      : graph_(program.graph), program_(program.mean_field), panels_(panels) {
    for (Block& block : program_.blocks) blocks_[block.variable] = &block;
  }

  void Run() {
    for (int i = 0; i < std::ssize(program_.terms); ++i) FindTouches(i);
    for (Block& block : program_.blocks) {
      for (Touch& touch : block.touches) PlanReach(block, touch);
      if (panels_) PlanPanel(block);
      block.apart = IsApart(block);
    }
    Order();
  }

 private:
  void FindTouches(int number) {
    const Term& term = program_.terms[number];
    std::vector<Touch> touches;
    if (term.role == Role::kGroups) return;
    if (term.role == Role::kEntropy || term.role == Role::kRecord) {
      blocks_.at(term.target.Id())
          ->touches.push_back({.term = number, .element = term.target, .context = term.context, .defines = true});
      if (term.role == Role::kRecord || !blocks_.at(term.target.Id())->partial) return;
    }
    for (int i = 0; i < std::ssize(term.context); ++i) {
      const Region& region = term.context[i];
      if (region.kind != Region::Kind::kGate || program_.copies.contains(region.expr.Id())) continue;
      touches.push_back({.term = number,
                         .element = region.expr,
                         .context = term.context,
                         .gate = i,
                         .defines = term.defines && region.expr == term.target});
      blocks_.at(region.expr.Id())->selects |= ReadsParameter(term.root, term.target);
    }
    if (term.role != Role::kPool) FindLeaves(term, term.root, {.term = number, .context = term.context}, touches);

    std::map<int, int> counts;
    for (const Touch& touch : touches) ++counts[touch.element.Id()];
    for (Touch& touch : touches) {
      Block& block = *blocks_.at(touch.element.Id());
      if (term.role == Role::kFactor) block.conjugate &= touch.conjugate;
      block.sequential |= !block.conjugate || counts[block.variable] > 1 || touch.context.size() > term.context.size();
      if (term.defines && !touch.defines) read_by_definitions_.push_back(block.variable);
      block.touches.push_back(std::move(touch));
    }
  }

  void FindLeaves(const Term& term, const Node& node, Touch touch, std::vector<Touch>& touches) {
    if (node.kind == Node::Kind::kLeaf) {
      touch.element = node.expr;
      touch.defines = term.defines && node.expr == term.target;
      touches.push_back(std::move(touch));
      return;
    }
    if (node.range != kNone) touch.context.push_back(Plate(node.range));
    const bool root = touch.path.empty();
    touch.path.push_back(0);
    const bool conjugate = touch.conjugate && node.kind != Node::Kind::kFunction;
    std::vector<std::size_t> firsts;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      touch.path.back() = i;
      const operators::Use use =
          node.op == nullptr ? operators::Use::kExact : node.op->arguments[i + (root ? 0 : 1)].use;
      touch.conjugate = conjugate && use != operators::Use::kProjected && !(root && use == operators::Use::kTerms);
      const std::size_t first = touches.size();
      FindLeaves(term, node.inputs[i], touch, touches);
      if (touches.size() > first) firsts.push_back(first);
    }
    const std::string_view name = node.op == nullptr ? "" : node.op->function;
    if (firsts.size() > 1 && (name.ends_with("Product") || name.ends_with("Scalar"))) {
      const auto initialised = [&](std::size_t i) { return graph_.variables[touches[i].element.Id()].initialised; };
      if (std::ranges::none_of(firsts, initialised)) blocks_.at(touches[firsts.back()].element.Id())->multiplies = true;
    }
  }

  static bool ReadsParameter(const Node& node, const Expr& target) {
    if (node.kind == Node::Kind::kLeaf) return node.expr != target;
    return std::ranges::any_of(node.inputs, [&](const Node& input) { return ReadsParameter(input, target); });
  }

  /// The trailing indices that are those of plates, from `first` on, can be given the element's own.
  bool CanBind(const Touch& touch, std::size_t first) const {
    const std::vector<int>& dimensions = graph_.variables[touch.element.Id()].dimensions;
    const std::span<const Region> listed =
        std::span(touch.context).first(touch.gate == kNone ? touch.context.size() : touch.gate);
    for (std::size_t i = first; i < dimensions.size(); ++i) {
      const Expr& index = touch.element[i];
      if (!index.Is(Op::kIndex) || std::ranges::count(touch.element.Arguments(), index) > 1) return false;
      const bool own = index.Id() == dimensions[i];
      if (!own && (std::ranges::count(dimensions, index.Id()) > 0 ||
                   graph_.ranges[index.Id()].size != graph_.ExtentOf(touch.element, i)))
        return false;
      const auto needs = [&](const Expr& expr) { return Mentions(expr, Op::kIndex, index.Id()); };
      const auto region_needs = [&](const Region& region) {
        return needs(region.kind == Region::Kind::kPlate ? graph_.ranges[region.expr.Id()].size : region.expr);
      };
      if (first > 0 &&
          (std::ranges::any_of(listed, region_needs) || std::any_of(&touch.element[0], &touch.element[first], needs)))
        return false;
    }
    // A plate that is left as a loop must not hide one of the element's own indices, or set its size.
    return first > 0 || std::ranges::none_of(ExprsOf(touch.context, Region::Kind::kPlate), [&](const Expr& plate) {
             return std::ranges::count(touch.element.Arguments(), plate) == 0 &&
                    std::ranges::any_of(touch.element.Arguments(), [&](const Expr& index) {
                      return Mentions(graph_.ranges[index.Id()].size, Op::kIndex, plate.Id());
                    });
           });
  }

  void PlanReach(const Block& block, Touch& touch) const {
    while (!CanBind(touch, touch.keyed)) ++touch.keyed;
    if (touch.keyed == 0) return;
    const bool scatters = !block.sequential && !touch.defines && program_.terms[touch.term].role == Role::kFactor;
    touch.reach = scatters ? Touch::Reach::kScattered : Touch::Reach::kListed;
  }

  /// Whether the element is a factor of each term of a sum that runs over its last index, and of no other sum.
  bool IsWeight(const Touch& touch) const {
    const Term& term = program_.terms[touch.term];
    const std::size_t depth = touch.path.size();
    if (term.role != Role::kFactor || depth < 3 || touch.context.size() != term.context.size() + 1 ||
        touch.keyed >= touch.element.Arguments().size() || ThroughLastGate(term.context) > 0)
      return false;
    const Node& sum = NodeAt(term.root, std::span(touch.path).first(depth - 2));
    const Node& product = sum.inputs[0];
    const auto plain = [](const Node& input) { return input.inputs.empty(); };
    const int last = graph_.variables[touch.element.Id()].dimensions.back();
    return sum.kind == Node::Kind::kSum && touch.element.Arguments().back() == IndexOf(sum.range) &&
           product.op != nullptr && product.op->function == std::string_view("Product") &&
           std::ranges::all_of(product.inputs, plain) && std::ranges::count(term.context, Plate(last)) == 0;
  }

  /// Whether the element enters only the term at one of its own indices, in each row of an operator on terms, and all
  /// the elements that differ from there on have the same rows.
  bool IsScore(const Touch& touch) const {
    const Term& term = program_.terms[touch.term];
    if (term.root.inputs.size() != 2 || term.root.inputs[1].kind != Node::Kind::kRow ||
        term.root.inputs[0].kind != Node::Kind::kKnown || ThroughLastGate(term.context) > 0)
      return false;
    const int range = term.root.inputs[1].range;
    const std::vector<Expr>& indices = touch.element.Arguments();
    const auto first = std::ranges::find(indices, IndexOf(range)) - indices.begin();
    if (first == std::ssize(indices) || first < static_cast<int>(touch.keyed) ||
        Mentions(graph_.ranges[range].size, Op::kIndex))
      return false;
    const std::span<const Expr> later = std::span(indices).subspan(first);
    const auto is_later = [&](const Region& plate) { return std::ranges::count(later, plate.expr) > 0; };
    const auto hides = [&](int own) { return std::ranges::count(term.context, Plate(own)) > 0; };
    return std::ranges::all_of(std::span(touch.context).subspan(term.context.size()), is_later) &&
           std::ranges::none_of(term.context, is_later) &&
           std::ranges::none_of(std::span(graph_.variables[touch.element.Id()].dimensions).subspan(first), hides);
  }

  // A panel has the only copy of its sums, so no other term may read them while the block is updated.
  void PlanPanel(Block& block) const {
    const auto reads = [&](const Touch& touch) {
      return !touch.defines && program_.terms[touch.term].role == Role::kFactor;
    };
    if (std::ranges::count_if(block.touches, reads) != 1) return;
    Touch& touch = *std::ranges::find_if(block.touches, reads);
    if (block.conjugate && graph_.IsGaussian(touch.element) && IsWeight(touch)) touch.reach = Touch::Reach::kPanel;
    if (!block.conjugate && touch.gate == kNone && IsScore(touch)) touch.reach = Touch::Reach::kScore;
  }

  /// Whether no row reads two elements with different first indices, and no update needs shared scratch space or the
  /// generator of random numbers.
  bool IsApart(const Block& block) const {
    const std::size_t rank = graph_.variables[block.variable].dimensions.size();
    if (program_.sampling || rank == 0) return false;
    const bool has_panel = std::ranges::count(block.touches, Touch::Reach::kPanel, &Touch::reach) > 0;
    if (has_panel && rank == 1) return false;
    return std::ranges::all_of(block.touches, [&](const Touch& touch) {
      const Term& term = program_.terms[touch.term];
      const auto is_other = [&](const Touch& other) {
        return other.term == touch.term && other.element[0] != touch.element[0];
      };
      const bool in_sum = touch.context.size() > term.context.size();
      return !term.NeedsScratch() && (has_panel || !in_sum) && std::ranges::none_of(block.touches, is_other);
    });
  }

  // What starts somewhere in particular goes last, so that the others hear it first. Means go before spreads.
  void Order() {
    const auto rank = [&](int number) {
      const Block& block = program_.blocks[number];
      const Variable& variable = graph_.variables[block.variable];
      const bool location = variable.family == Family::kGaussian || variable.family == Family::kVectorGaussian;
      return std::tuple(block.recorded, variable.initialised || block.multiplies, variable.type >= Type::kReal,
                        !location, -number);
    };
    program_.order.resize(program_.blocks.size());
    std::iota(program_.order.begin(), program_.order.end(), 0);
    std::ranges::sort(program_.order, {}, rank);
    if (program_.order.empty()) return;
    Block& first = program_.blocks[program_.order[0]];
    first.needs_start = first.sequential || std::ranges::count(read_by_definitions_, first.variable) > 0;
  }

  const FactorGraph& graph_;
  MeanFieldProgram& program_;
  bool panels_;
  std::map<int, Block*> blocks_;
  std::vector<int> read_by_definitions_;
};

}  // namespace

MessageProgram PlanUpdates(MessageProgram program, bool panels) {
  UpdatePlanner(program, panels).Run();
  return program;
}

}  // namespace modelc::ir

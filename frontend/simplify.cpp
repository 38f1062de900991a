#include "simplify.hpp"

#include <map>

#include "nodes.hpp"
#include "tidy_body.hpp"

namespace modelc::csoft {
namespace {

constexpr int kMostInlinedNodes = 60;

bool NamesFunction(const Node& node) {
  return node.form == Form::kCall || node.form == Form::kGlobal ||
         (node.form == Form::kLiteral && node.type == kFunctionType && node.text == kFunctionMark);
}

/// The body of a small function of the library as an expression, if it leaves only at its end.
std::optional<Node> AsExpression(const Function& function) {
  int size = 0;
  Visit(function.body, [&](const Node&) { ++size; });
  if (size > kMostInlinedNodes) return std::nullopt;
  Node body = function.body;
  Node& last = body.form == Form::kSequence && !body.parts.empty() ? body.parts.back() : body;
  if (last.form == Form::kExit) last = Sequence(std::move(last.parts));
  if (Contains(body, [](const Node& it) { return it.form == Form::kExit || it.form == Form::kBlock; })) return {};
  return body;
}

class Inliner {
 public:
  explicit Inliner(Syntax& syntax)
      : functions_(syntax.functions), started_(functions_.size()), expressions_(functions_.size()) {}

  /// A function that is still in progress has no expression yet, so recursion stays a call.
  void Process(std::size_t index) {
    if (started_[index]) return;
    started_[index] = true;
    Function& function = functions_[index];
    const bool in_library = function.body.place == 0;
    Visit(function.body, [&](Node& node) {
      if (node.form != Form::kCall) return;
      Process(node.integer);
      if (expressions_[node.integer]) Inline(node, function);
    });
    TidyBody(function);
    if (in_library) expressions_[index] = AsExpression(function);
  }

 private:
  void Inline(Node& call, Function& caller) {
    const int first = caller.slots;
    caller.slots += functions_[call.integer].slots;
    Nodes steps;
    for (Node& argument : call.parts) steps.push_back(Bind(first + std::ssize(steps), std::move(argument)));
    steps.push_back(*expressions_[call.integer]);
    Visit(steps.back(), [&](Node& node) {
      if (node.form == Form::kSlot || node.form == Form::kBind) node.integer += first;
    });
    const int place = call.place;
    call = Typed(call.type, Sequence(std::move(steps)));
    SetPlace(call, place);
  }

  std::vector<Function>& functions_;
  std::vector<bool> started_;
  std::vector<std::optional<Node>> expressions_;
};

/// Closes the gaps among the slots that have a kBind. The others are the parameters, which come first and stay.
void PackSlots(Function& function, int parameters) {
  std::map<std::int64_t, int> packed;
  Visit(function.body, [&](Node& node) {
    if ((node.form != Form::kSlot && node.form != Form::kBind) || node.integer < parameters) return;
    node.integer = packed.try_emplace(node.integer, parameters + packed.size()).first->second;
  });
  function.slots = parameters + static_cast<int>(packed.size());
}

/// `from` and all that they name, in the order in which they are found.
std::vector<int> Reached(const Syntax& syntax, std::vector<int> from) {
  std::vector<bool> seen(syntax.functions.size());
  for (const int function : from) seen[function] = true;
  for (std::size_t i = 0; i < from.size(); ++i) {
    Visit(syntax.functions[from[i]].body, [&](const Node& node) {
      if (!NamesFunction(node) || seen[node.integer]) return;
      seen[node.integer] = true;
      from.push_back(static_cast<int>(node.integer));
    });
  }
  return from;
}

void DropUnreached(Syntax& syntax) {
  std::vector<int> roots = {0};
  std::ranges::copy_if(syntax.defaults, std::back_inserter(roots), [](int function) { return function >= 0; });
  std::vector<int> position(syntax.functions.size());
  std::vector<Function> kept;
  for (const int function : Reached(syntax, roots)) {
    position[function] = static_cast<int>(kept.size());
    kept.push_back(std::move(syntax.functions[function]));
  }
  for (Function& function : kept) {
    Visit(function.body, [&](Node& node) {
      if (NamesFunction(node)) node.integer = position[node.integer];
    });
  }
  for (int& function : syntax.defaults) function = function >= 0 ? position[function] : function;
  syntax.functions = std::move(kept);
}

}  // namespace

void Simplify(Syntax& syntax) {
  std::vector<int> parameters;
  for (const Function& function : syntax.functions) {
    std::int64_t first_bound = function.slots;
    Visit(function.body, [&](const Node& node) {
      if (node.form == Form::kBind) first_bound = std::min(first_bound, node.integer);
    });
    parameters.push_back(static_cast<int>(first_bound));
  }
  Inliner inliner(syntax);
  for (std::size_t i = 0; i < syntax.functions.size(); ++i) inliner.Process(i);
  for (std::size_t i = 0; i < syntax.functions.size(); ++i) PackSlots(syntax.functions[i], parameters[i]);
  DropUnreached(syntax);
}

}  // namespace modelc::csoft

#include "modelc/engine/subject.hpp"

#include <fmt/core.h>

#include "modelc/model/recorder.hpp"

namespace modelc::detail {

void RequireNoOpenBlock(Location where) {
  if (!OpenScope()) return;
  throw QueryError(where, "inference is asked for inside a block, where the model is unfinished",
                   "call it after the block");
}

void RequireOutsidePlates(const Node& node, Location where) {
  for (const Scope* block = node.scope.get(); block != nullptr; block = block->outer.get()) {
    if (block->kind != ir::Region::Kind::kPlate) continue;
    throw QueryError(where, Describe(node) + " was made inside ForEach, so there is one for each index",
                     "declare a VariableArray before the block, assign to it, and infer that");
  }
}

Subject SubjectOf(const Handle& handle, Location where) {
  const Term& term = *handle.term;
  if (IsDirect(term)) {
    RequireOutsidePlates(*term.variable, where);
    return {term.variable, handle.anchors[0]->Resolve(), &term};
  }
  if (term.variable && std::ssize(term.arguments) < term.variable->rank) {
    throw QueryError(where, "a row of " + Describe(*term.variable) + " can be inferred only at fixed indices",
                     "infer the whole array, or one element");
  }
  RequireNoOpenBlock(where);
  auto [node, model] = VariableFor(handle, where);
  return {std::move(node), std::move(model), nullptr};
}

Place Locate(const Term* term, const Layout& layout, int variable, Location where) {
  const std::size_t depth = term == nullptr ? 0 : term->arguments.size();
  Index position = 0;
  for (std::size_t d = 0; d < depth; ++d) {
    const auto index = static_cast<Index>(term->arguments[d]->value);
    const auto [first, size] = layout.Row(d, position);
    if (index < 0 || index >= size) {
      throw IndexError(
          where,
          fmt::format("index {} is out of range for {}, which has size {}", index, Describe(*term->variable), size),
          "indices start at 0 and end before the size");
    }
    position = first + index;
  }
  Slice slice{variable, position, position + 1};
  for (std::size_t d = depth; d < layout.sizes.size(); ++d) {
    slice.first = layout.Start(d, slice.first);
    slice.end = layout.Start(d, slice.end);
  }
  return {position, slice};
}

Place Locate(const Term* term, const Session& session, int variable, Location where) {
  const Place place = Locate(term, session.Bound().LayoutOf(variable), variable, where);
  session.RequireDefined(variable, place.slice.first, place.slice.end);
  return place;
}

}  // namespace modelc::detail

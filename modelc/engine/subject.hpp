#pragma once

// What a question is about.

#include <algorithm>
#include <memory>

#include "modelc/engine/session.hpp"

namespace modelc::detail {

struct Subject {
  NodePtr node;
  std::shared_ptr<Model> model;
  const Term* term;  ///< Gives the indices within the variable. Null for all of it.
};

/// Whether it is a variable, or a part of one at fixed indices.
inline bool IsDirect(const Term& term) {
  return term.variable &&
         std::ranges::all_of(term.arguments, [](const TermPtr& index) { return index->op == ir::Op::kConstant; });
}

/// Anything that is not direct gets a variable made for it.
Subject SubjectOf(const Handle& handle, Location where);
void RequireOutsidePlates(const Node& node, Location where);
void RequireNoOpenBlock(Location where);

/// Where a part of a variable lies.
struct Place {
  Index position;  ///< Among the variable's elements, or its rows of that depth.
  Slice slice;
};
/// Throws if it is out of range,
Place Locate(const Term* term, const Layout& layout, int variable, Location where);
/// or holds an element with no definition.
Place Locate(const Term* term, const Session& session, int variable, Location where);

}  // namespace modelc::detail

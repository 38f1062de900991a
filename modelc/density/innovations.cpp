#include "modelc/density/innovations.hpp"

#include <algorithm>

namespace modelc::density {

using ground::Op;

std::unordered_map<int, int> FindInnovations(ground::Sites& sites, std::vector<float> readers) {
  // Formulas that nest less deeply are short as they stand.
  constexpr int kLeastDepth = 2;
  ground::Terms& terms = sites.terms;
  const auto is_arithmetic = [&](int id) { return terms[id].op >= Op::kAdd && terms[id].op <= Op::kDivide; };
  for (auto id = static_cast<int>(readers.size()); id-- > 0;) {
    if (readers[id] == 0 || !is_arithmetic(id)) continue;
    for (const int part : terms.PartsOf(id)) ++readers[part];
  }
  std::unordered_map<int, int> innovations;
  std::vector<int> own(readers.size(), -1);  // The latest noise that only its one reader sees.
  std::vector<int> depths(readers.size());   // In shared formulas.
  for (int id = 0; id < std::ssize(readers); ++id) {
    const ground::Terms::Node& node = terms[id];
    // Its own density is one reader of a draw.
    if (node.op == Op::kDrawn && readers[id] == 2 && sites.all[node.latest].Follows("Gaussian")) own[id] = id;
    if (readers[id] == 0 || !is_arithmetic(id)) continue;
    for (int side = 0; side < 2; ++side) {
      const ground::Term other = terms.At(node.parts.at(1 - side));
      const bool scales = other.IsKnown() ? other.value != 0 : other.IsDiffuse();
      if (node.op <= Op::kSubtract || (scales && (node.op == Op::kMultiply || side == 0)))
        own[id] = std::max(own[id], own[node.parts.at(side)]);
      depths[id] = std::max(depths[id], depths[node.parts.at(side)]);
    }
    if (readers[id] == 1) continue;
    if (own[id] >= 0 && depths[id] >= kLeastDepth) innovations[id] = own[id];
    own[id] = -1;
    ++depths[id];
  }
  return innovations;
}

}  // namespace modelc::density

#include "modelc/csoft/expr.hpp"

#include <cmath>
#include <numeric>

namespace modelc::csoft {

bool Expr::HasAtom() const {
  return Is(Op::kSelect) && std::ranges::any_of(std::span(arguments).subspan(1), [](Ref arm) {
           return !arm->Is(Op::kUndefined) && (!arm->continuous || arm->HasAtom());
         });
}

bool Expr::IsDiffuse() const {
  if (!continuous) return false;
  if (Is(Op::kElement)) return array->definitions.size() == 1 && array->definitions[0].distribution != nullptr;
  if (Is(Op::kMultiply))
    return arguments[0]->IsDiffuse() && arguments[1]->Is(Op::kConstant) && arguments[1]->value != 0;
  return (Is(Op::kAdd) || Is(Op::kSubtract)) && arguments[0]->continuous != arguments[1]->continuous &&
         std::ranges::any_of(arguments, &Expr::IsDiffuse);
}

bool Expr::IsLate() const {
  if (!late) return false;
  late = (Is(Op::kElement) && !array->random && !array->column) || std::ranges::any_of(arguments, &Expr::IsLate);
  return late;
}

bool Context::Encloses(const Context* inner) const {
  while (inner->depth > depth) inner = inner->outer;
  return inner == this;
}

std::vector<const Context*> Context::Path() const {
  std::vector<const Context*> path(depth);
  for (const Context* each = this; each->depth > 0; each = each->outer) path[each->depth - 1] = each;
  return path;
}

Refs Context::Plates() const {
  Refs plates;
  for (const Context* each : Path()) {
    if (each->IsPlate()) plates.push_back(each->subject);
  }
  return plates;
}

Layout::Layout(std::vector<std::vector<std::size_t>> lengths) : lengths_(std::move(lengths)) {
  for (const std::vector<std::size_t>& level : lengths_) {
    std::vector<std::size_t>& starts = starts_.emplace_back(level.size() + 1);
    std::inclusive_scan(level.begin(), level.end(), starts.begin() + 1);
  }
}

Interval Column::Extremes() const {
  if (extremes) return *extremes;
  if (bools != nullptr) return {0, 1};
  if (ints != nullptr) {
    int low = std::numeric_limits<int>::max();
    int high = std::numeric_limits<int>::min();
    for (const int value : *ints) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
    return {static_cast<double>(low), static_cast<double>(high)};
  }
  Interval all{kInfinity, -kInfinity};
  for (const double value : reals != nullptr ? *reals : own) {
    if (std::isnan(value)) return {value, value};
    all = all.Hull({value, value});
  }
  return all;
}

}  // namespace modelc::csoft

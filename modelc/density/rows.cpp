#include "modelc/density/rows.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace modelc::density {
namespace {

using ground::Term;

/// Calls `visit` with each part and its factor, if the term is a sum or a known multiple. Returns whether it is.
template <typename Visit>
bool VisitLinear(const ground::Terms& terms, int id, const Visit& visit) {
  const auto& [a, b, unused] = terms[id].parts;
  const Op op = terms[id].op;
  if (op == Op::kAdd || op == Op::kSubtract) {
    visit(a, 1.0);
    visit(b, op == Op::kAdd ? 1.0 : -1.0);
    return true;
  }
  if (op != Op::kMultiply && op != Op::kDivide) return false;
  const ground::Terms::Node& known = terms[op == Op::kMultiply ? a : b];
  if (known.op != Op::kConstant || !std::isnormal(known.low)) return false;
  op == Op::kMultiply ? visit(b, known.low) : visit(a, 1 / known.low);
  return true;
}

/// Of a term that only turns NaN into minus infinity, the part that it guards. Of any other, its own number.
int Unguarded(const Term& term) {
  const bool guards = term.Kind() == Op::kSelect && term[2].Is(-ground::kInfinity) && term[0].Kind() == Op::kLess &&
                      term[0][0].Is(-ground::kInfinity) && term[0][1].IsSame(term[1]);
  return guards ? term[1].id : term.id;
}

class Builder {
 public:
  Builder(ground::Terms& terms, const Term& total) : terms_(terms), root_(terms.IdOf(total)), kinds_(root_ + 1) {
    constexpr std::size_t kFewest = 256;
    const std::size_t additions = FindSummands();
    // The tape is quicker for a few summands, unless it would add each of them many times.
    if (summands_.size() >= kFewest || additions >= kFewest + 8 * summands_.size()) {
      Classify();
    } else {
      summands_ = {{root_, 1}};
      constant_ = 0;
      kinds_[root_] = total.IsKnown() ? Kind::kLinear : Kind::kShared;
    }
  }

  void Build(Rows& out, std::span<const Term> coordinates, std::span<const int> grouped) {
    const std::vector<int> groups = FindGroups(coordinates, grouped);
    out.constant = constant_;
    out.groups = groups.empty() ? 1 : 1 + grouped.size();
    std::map<std::vector<int>, std::size_t> numbers;
    for (const auto& [id, weight] : summands_) {
      key_.clear();
      row_.formula.leaves.clear();
      row_.formula.steps.clear();
      row_.leaves.clear();
      row_.multiples.clear();
      placed_.clear();
      row_.formula.slots = 0;
      Place(id);
      const auto [number, is_new] = numbers.try_emplace(key_, out.shapes.size());
      if (is_new) out.shapes.push_back({row_.formula});
      Rows::Shape& shape = out.shapes[number->second];
      shape.rows.push_back({weight, groups.empty() ? 0 : groups[id]});
      shape.leaves.insert(shape.leaves.end(), row_.leaves.begin(), row_.leaves.end());
      shape.multiples.insert(shape.multiples.end(), row_.multiples.begin(), row_.multiples.end());
    }
    for (int id = 0; id <= root_; ++id) {
      if (kinds_[id] == Kind::kRead) out.shared.push_back(terms_.At(id));
    }
  }

 private:
  enum class Kind : std::uint8_t { kStep, kLinear, kShared, kRead };
  struct Placed {
    int id;
    int slot;
    bool varies;
  };

  /// By term, up to 2: the parts of its linear form that need steps of their own, since few other terms read them.
  std::vector<std::uint8_t> CountOwnParts() const {
    std::vector<std::uint8_t> counts(root_ + 1);  // At first, those of the readers.
    for (int id = 0; id <= root_; ++id) {
      for (const int part : terms_.PartsOf(id)) counts[part] = std::min(counts[part] + 1, 3);
    }
    for (int id = 0; id <= root_; ++id) {
      int own = 0;
      if (!VisitLinear(terms_, id, [&](int part, double) { own += counts[part]; }))
        own = terms_[id].op > Op::kCall && counts[id] < 3 ? 1 : 0;
      counts[id] = std::min(own, 2);
    }
    return counts;
  }

  /// The sum needs no guard against NaN. A guarded density stays in one row if it has several parts, since those often
  /// share steps. A summand whose weights cancel is kept, since it may have no value. Returns the steps that join them.
  std::size_t FindSummands() {
    std::size_t additions = 0;
    const std::vector<std::uint8_t> own_parts = CountOwnParts();
    std::vector<std::optional<double>> weights(root_ + 1);
    weights[root_] = 1;
    for (int id = root_; id >= 0; --id) {
      if (!weights[id]) continue;
      const double weight = *weights[id];
      const auto pass_on = [&](int part, double factor) {
        weights[part] = weights[part].value_or(0) + factor * weight;
      };
      if (VisitLinear(terms_, id, pass_on)) {
        ++additions;
        continue;
      }
      const int guarded = weight > 0 ? Unguarded(terms_.At(id)) : id;
      if (terms_[id].op == Op::kConstant) {
        constant_ += weight * terms_[id].low;
      } else if (guarded != id && own_parts[guarded] < 2) {
        pass_on(guarded, 1);
      } else {
        summands_.emplace_back(guarded, weight);
      }
    }
    std::ranges::reverse(summands_);
    return additions;
  }

  /// What one or two summands read is computed in their rows, unless that makes a row long.
  void Classify() {
    constexpr int kMany = -1;
    constexpr int kLongest = 1024;
    std::vector<std::array<int, 2>> owners(root_ + 1);  // Summands, counted from 1.
    const auto own = [&](int id, int owner) {
      auto& [first, second] = owners[id];
      if (owner == 0 || first == owner || second == owner) return;
      (first == 0 ? first : second) = first == 0 || second == 0 ? owner : kMany;
    };
    for (int i = 0; i < std::ssize(summands_); ++i) own(summands_[i].first, i + 1);
    const auto is_shared = [&](int id) { return owners[id][0] == kMany || owners[id][1] == kMany; };
    for (int id = root_; id >= 0; --id) {
      for (const int part : terms_.PartsOf(id)) {
        for (const int owner : owners[id]) own(part, owner);
      }
    }
    std::vector<int> sizes(root_ + 1, 1);
    for (int id = 0; id <= root_; ++id) {
      const Op op = terms_[id].op;
      for (const int part : terms_.PartsOf(id)) sizes[id] += sizes[part];
      bool is_linear = true;
      is_linear =
          VisitLinear(terms_, id, [&](int part, double) { is_linear &= kinds_[part] != Kind::kStep; }) && is_linear;
      kinds_[id] = is_linear || op == Op::kConstant ? Kind::kLinear : Kind::kStep;
      if (op == Op::kConstant || (op > Op::kCall && !is_shared(id) && sizes[id] <= kLongest)) continue;
      kinds_[id] = Kind::kShared;
      sizes[id] = 1;
    }
  }

  /// By term. Empty if some summand reads two of the coordinates.
  std::vector<int> FindGroups(std::span<const Term> coordinates, std::span<const int> grouped) const {
    constexpr int kMany = -1;
    if (grouped.empty()) return {};
    std::vector<int> groups(terms_.Size());
    for (int i = 0; i < std::ssize(grouped); ++i) groups[coordinates[grouped[i]].id] = i + 1;
    for (int id = 0; id <= root_; ++id) {
      for (const int part : terms_.PartsOf(id)) {
        if (groups[part] != 0) groups[id] = groups[id] == 0 || groups[id] == groups[part] ? groups[part] : kMany;
      }
    }
    if (std::ranges::any_of(summands_, [&](const auto& each) { return groups[each.first] == kMany; })) return {};
    return groups;
  }

  void Expand(int id, double factor) {
    if (terms_[id].op == Op::kConstant) {
      row_.leaves.back().constant += factor * terms_[id].low;
    } else if (kinds_[id] == Kind::kLinear) {
      VisitLinear(terms_, id, [&](int part, double own) { Expand(part, factor * own); });
    } else {
      kinds_[id] = Kind::kRead;
      row_.multiples.push_back({factor, id});
      ++row_.leaves.back().multiples;
    }
  }

  Placed Place(int id) {
    const bool is_constant = terms_[id].op == Op::kConstant;
    // Constants that happen to be equal must not make another shape.
    if (const auto found = std::ranges::find(placed_, id, &Placed::id); found != placed_.end() && !is_constant)
      return *found;
    Step step{Op::kDrawn, static_cast<std::uint8_t>(is_constant ? 0 : 1), 0, {}};
    if (kinds_[id] == Kind::kStep) {
      step = {terms_[id].op, 0, 0, {}};
      for (int i = 0; i < ArityOf(step.op); ++i) {
        const Placed part = Place(terms_[id].parts.at(i));
        step.parts.at(i) = part.slot;
        if (part.varies && Step::HasSlope(step.op)) step.varying |= 1U << i;
      }
    } else {
      row_.leaves.push_back({0, 0});
      Expand(id, 1);
    }
    if (step.KeepsOdds()) step.parts[2] = row_.formula.slots++;
    step.result = row_.formula.slots++;
    step.op == Op::kDrawn ? row_.formula.leaves.push_back(step.result) : row_.formula.steps.push_back(step);
    key_.insert(key_.end(), {static_cast<int>(step.op), step.varying, step.parts[0], step.parts[1], step.parts[2]});
    return placed_.emplace_back(Placed{id, step.result, step.varying != 0});
  }

  ground::Terms& terms_;
  int root_;
  std::vector<Kind> kinds_;
  std::vector<std::pair<int, double>> summands_;  // Terms, and their weights.
  double constant_ = 0;
  Rows::Shape row_;
  std::vector<int> key_;
  std::vector<Placed> placed_;
};

}  // namespace

Rows::Rows(ground::Terms& terms, std::span<const Term> coordinates, const Term& total, std::span<const int> grouped) {
  Builder(terms, total).Build(*this, coordinates, grouped);
}

}  // namespace modelc::density

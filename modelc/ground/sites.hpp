#pragma once

// The draws and the evidence of a model with its data, one for each index of each plate.

#include <deque>

#include "modelc/ground/functions.hpp"
#include "modelc/runtime/errors.hpp"

namespace modelc::ground {

struct Site {  // NOLINT(bugprone-exception-escape): a small vector may allocate as it moves.
  enum class Kind : std::uint8_t {
    kDraw,     ///< It is made in every run. Where its branch is not taken, nothing reads it.
    kCarried,  ///< Values that an earlier step of a stream has left.
    kSolved,   ///< A draw that an equation has fixed. Nothing reads it any more.
    kObserved,
    kWeight,      ///< Its value is a log weight,
    kConstraint,  ///< or a condition.
  };

  Kind kind;
  Location where;
  Tensor value;
  Term guard = 1;  ///< Evidence counts only where this holds,
  Term power = 1;  ///< and then so many times.
  const operators::Callable* law = nullptr;
  std::vector<Tensor> parameters = {};  // NOLINT(readability-redundant-member-init)

  bool IsEvidence() const { return kind >= Kind::kObserved; }
  bool Follows(std::string_view name) const { return law != nullptr && law->external == nullptr && law->name == name; }
  bool IsDiscrete() const { return !value[0].IsDiffuse(); }
  /// Visits all its terms but the value that it draws.
  void ForEachInput(const std::function<void(Term&)>& visit);
};

class Sites {
 public:
  explicit Sites(std::size_t most_terms) : terms(most_terms) {}

  /// Adds the draw, and returns its value.
  Tensor Draw(Site site);
  /// Makes the value equal the target wherever the guard holds. An equation of reals is solved for its latest draw,
  /// which is then observed.
  void Equate(const Site& place, const Tensor& value, const Tensor& target, bool is_real);
  void Add(Site evidence);
  /// Puts the solutions into every site. No equation may follow.
  void Settle();
  Tensor Settled(const Tensor& tensor);
  /// For each site, whether any of these terms depends on its draw, at any remove.
  std::vector<bool> AncestorsOf(std::span<const Term> roots);
  std::vector<Term> InputsOfEvidence();

  Terms terms;
  std::deque<Site> all;

 private:
  void Solve(Site place, Term value, Term target, bool is_real);
  void Pin(const Site& place, int site, const Tensor& target);
  /// Plus or minus one, which chooses between two roots for that site.
  Term DrawSignBefore(int site, Location where);
  /// With a draw that is still free as its latest.
  Term Current(Term term);

  std::unordered_map<int, Term> solutions_;  // By the term of the draw.
  Substitution settle_{
      [this](const Term& /*term*/) { return !solutions_.empty(); },
      [this](const Term& draw) { return solutions_.contains(draw.id) ? settle_(solutions_.at(draw.id)) : draw; }};
};

}  // namespace modelc::ground

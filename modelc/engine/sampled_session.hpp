#pragma once

#include <list>

#include "modelc/density/posterior.hpp"
#include "modelc/engine/drawn_variable.hpp"
#include "modelc/engine/subject.hpp"
#include "modelc/ground/ground_model.hpp"
#include "modelc/runtime/bookmark.hpp"

namespace modelc::detail {

using ground::Drawn;
using Sampler = std::function<Drawn(std::span<const ground::Term> asked)>;

/// One model with one set of data, as ground terms, and the samples that have been taken of it. Its constructor and
/// `Draw` need a deep stack.
class SampledSession {
 public:
  static constexpr std::size_t kMostTerms = std::size_t{1} << 23U;
  /// Of a model that is likely to fit in those.
  static constexpr Index kMostNumbers = kMostTerms / 3;
  /// About 30 seconds, unless the user has named the method.
  static constexpr double kMostWork = 1e10;

  /// It can also draw the `unnamed` variables.
  SampledSession(const Model& model, const NodePtr& query, std::size_t most_terms = kMostTerms,
                 std::span<const Node* const> unnamed = {});

  /// Whether the model and its data are as they were.
  bool IsCurrent(const Model& model) const;
  int Find(const Node& node, Location where) const;
  /// Samples of the subject that are at hand, or null.
  const DrawnVariable* Recall(const Subject& subject, Location where);
  /// Samples these slices together.
  std::list<DrawnVariable> Draw(std::span<const Slice> slices, const Sampler& sampler, Location where);
  void Keep(std::list<DrawnVariable> drawn) { drawn_.splice(drawn_.begin(), drawn); }
  /// The subject's elements, or all of its variable's if others have been asked for before.
  Slice SliceOf(const Subject& subject, Location where);

  /// Makes `posterior` on the first call.
  density::Posterior& PosteriorBy(const EngineOptions& options, Location where);

  ground::GroundModel ground;
  std::optional<Drawn> evidence;
  std::optional<density::Posterior> posterior;
  /// Of the same model and data, if it is linear Gaussian given a few draws.
  std::shared_ptr<Session> linear;
  bool answers_all = false;  ///< Messages would only fail again.
  bool checks_tails = true;
  bool fallback = false;  ///< Particles answer, since the density is out of reach.
  std::string reason;     ///< Why it answers in place of messages. Empty if it does not.

 private:
  std::uint64_t Changes() const;

  std::uint64_t model_version_;
  std::uint64_t changes_;
  std::vector<Index> sizes_;
  std::list<DrawnVariable> drawn_;
  std::unique_ptr<runtime::Shelf> shelf_;
};

void Deeply(const std::function<void()>& work);

}  // namespace modelc::detail

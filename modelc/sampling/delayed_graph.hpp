#pragma once

// Delayed sampling, after Murray, Lundén, Kudlicka, Broman and Schön, "Delayed Sampling and Automatic
// Rao-Blackwellization of Probabilistic Programs" (2018).
//
// Gaussians form a forest. A node is pending (it has only its distribution given its parent), marginal (it has its
// distribution given all that was observed of it and its ancestors) or realised. The marginal nodes of a tree form one
// path from its root, and only the last of them can be sampled or observed. A Gamma, a Beta or a Dirichlet is always
// marginal, since its children are sampled or observed as soon as they are made.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "modelc/runtime/distributions.hpp"
#include "modelc/sampling/number.hpp"

namespace modelc::sampling {

inline constexpr int kNoNode = -1;

/// The distribution N(slope parent + offset, noise), or with no parent N(offset, noise).
template <typename Point, typename Square>
struct Link {
  Square slope;
  Point offset;
  Square noise;
};
using ScalarLink = Link<Number, Number>;
using VectorLink = Link<Vector, Matrix>;

template <typename Point, typename Square>
struct Belief {
  Link<Point, Square> link;
  Point mean;  ///< Or the value.
  Square spread;
};

struct DelayedNode {
  enum class Family : std::uint8_t { kGaussian, kVectorGaussian, kGamma, kBeta, kDirichlet };
  /// An absorbed node is noise whose sum with `parent` has become the node `child`. Its link gives that sum's terms.
  enum class State : std::uint8_t { kPending, kMarginal, kRealised, kAbsorbed };

  Family family = Family::kGaussian;
  State state = State::kPending;
  bool is_parent = false;
  int parent = kNoNode;
  int child = kNoNode;      ///< The one that is marginal.
  int precision = kNoNode;  ///< A Gamma by which all its variances are still to be divided.
  const void* site = nullptr;
  /// A Gamma has its shape for a mean and its rate for a spread, and a Beta its two counts.
  Belief<Number, Number> scalar{};
  /// A Dirichlet has its counts for a mean.
  std::shared_ptr<const Belief<Vector, Matrix>> vector = nullptr;
};

/// The draws of one particle that are still distributions. A copy shares them until either changes.
class DelayedGraph {
 public:
  /// What a change may draw with, and whom it tells of each node that it samples.
  struct Surroundings {
    Rng& rng;
    Location where;
    Ancestry* lanes;  ///< Null unless the particles are in lockstep.
    const std::function<void(const DelayedNode&)>* on_sample = nullptr;
    const Number* active = nullptr;  ///< What other lanes draw will be thrown away.
  };

  const DelayedNode& operator[](int id) const { return (*chunks_[id / kChunk])[id % kChunk]; }
  int Size() const { return size_; }
  bool IsRealised(int id) const { return (*this)[id].state == DelayedNode::State::kRealised; }

  int Add(DelayedNode&& node);
  DelayedNode& Edit(int id);
  /// A Gaussian whose variance is the link's noise over `precision`, if that is a node. The parent must have the same
  /// precision, unless that is realised.
  DelayedNode Child(int parent, ScalarLink link, int precision);
  DelayedNode Child(int parent, VectorLink link);
  /// The node `slope` parent + `scale` noise, for a noise that nothing has used yet. Nothing if it is not that.
  std::optional<int> Absorb(int parent, const Number& slope, int noise, const Number& scale);

  /// These condition on a child that is not added, and return its log density there.
  Number Observe(const DelayedNode& child, const Number& value, const Surroundings& around);
  double Observe(const DelayedNode& child, const Vector& value, const Surroundings& around);
  void Realise(int id, const Surroundings& around);
  /// Runs `work`, which adds no node, and then takes back what it has changed.
  void Attempt(const std::function<void()>& work);
  /// Drops what the `named` nodes have no need of. Returns the new id of each old one.
  std::vector<int> Keep(std::vector<bool> named);

 private:
  static constexpr int kChunk = 4;

  /// Makes it the last marginal node of its tree.
  void Graft(int id, const Surroundings& around);
  void Marginalise(DelayedNode& node);
  /// Those that the named ones depend on or have yet to learn from. It names any whose own value they need.
  std::vector<bool> Needed(std::vector<bool>& named) const;
  void SampleLast(int id, const Surroundings& around);
  /// For a node that is marginal and last: its log density at the value, which its parent and its precision learn of.
  Number Fix(const DelayedNode& node, const Number& value);
  double Fix(const DelayedNode& node, const Vector& value, Location where);

  std::vector<std::shared_ptr<std::array<DelayedNode, kChunk>>> chunks_;
  int size_ = 0;
  std::vector<std::pair<int, DelayedNode>>* edited_ = nullptr;  // As they were, during an attempt.
};

}  // namespace modelc::sampling

#pragma once

// Views of a cycle's messages as plain vectors, whatever their families.

#include <span>
#include <vector>

#include "modelc/runtime/kernel/cycle.hpp"
#include "modelc/runtime/kernel/gaussian_message.hpp"

namespace modelc::runtime {

/// For each field of beliefs, the elements that the cycle touches.
using TouchedBeliefs = std::vector<std::vector<int>>;

TouchedBeliefs AllOf(const kernel::Cycle& cycle);
/// Whether some of its beliefs have that format.
bool Has(const kernel::Cycle& cycle, kernel::Format format);

/// Whether two neighbouring states of a discrete field have the same odds in all its elements, of which it has several.
bool HasInterchangeableStates(const kernel::Field& field);

/// What users see of the beliefs, and how far it moves from one look to the next.
class Monitor {
 public:
  struct Movement {
    double largest = 0;  ///< NaN if a belief is broken. Zero if nothing moved by more than rounding.
    double norm = 0;
  };

  /// Takes the first look.
  void Start(const kernel::Cycle& cycle, const TouchedBeliefs& touched);
  /// Takes another. Moves are in the units of EngineOptions::tolerance.
  Movement Look(const kernel::Cycle& cycle, const TouchedBeliefs& touched);

  /// Each coordinate's movement at the latest look.
  const std::vector<double>& Moves() const { return moves_; }
  /// The largest movement in each field at the latest look.
  const std::vector<double>& FieldMoves() const { return field_moves_; }
  /// How slow a mode could be, as a gain. A Gaussian's sites can outweigh what anchored it before the cycle by at most
  /// the ratio of the precisions.
  double WorstGain() const { return worst_gain_; }
  /// Whether a Gaussian belief had a negative variance at the latest look.
  bool Improper() const { return improper_; }
  /// The number, across fields, of a Gaussian belief whose variance has been shrinking without end, or -1.
  kernel::Index Collapsed() const { return collapsed_; }

 private:
  /// Some elements of one field, at which one thread looks.
  struct alignas(64) Piece {
    int field;
    std::size_t first;  ///< Among those that are touched.
    std::size_t count;
    std::size_t start;  ///< Of its coordinates.
    // What the latest look has found.
    std::size_t next = 0;
    double squares = 0;
    double largest = 0;
    double worst_gain = 0;
    bool improper = false;
    kernel::Index collapsed = -1;
  };

  void LookAt(Piece& piece, const kernel::Field& field, std::span<const int> elements, kernel::Index first_belief);
  template <typename Belief>
  void LookAtGaussians(Piece& piece, const kernel::Field& field, std::span<const int> elements,
                       kernel::Index first_belief);
  void LookAtEntries(Piece& piece, const kernel::Field& field, std::span<const int> elements);
  void LookAtGaussian(Piece& piece, double location, double precision, kernel::Index belief);
  void LookAtOdds(Piece& piece, const kernel::Field& field, std::span<const int> elements);
  void LookAtWeights(Piece& piece, const kernel::Field& field, std::span<const int> elements);

  std::vector<Piece> pieces_;
  std::vector<double> values_;
  std::vector<double> moves_;
  std::vector<double> field_moves_;
  std::vector<double> history_;  // Beside a Gaussian's two values: its early precision, and its variance at the start.
  double worst_gain_ = 1;
  int looks_ = 0;
  bool improper_ = false;
  kernel::Index collapsed_ = -1;
};

/// The length of the vector of all sites and touched beliefs.
std::size_t StateSize(const kernel::Cycle& cycle, const TouchedBeliefs& touched);

/// Copies that vector out. It holds natural parameters and log weights, in which a belief is the sum of its sites, so
/// any affine combination of two such vectors is again consistent.
void SaveState(const kernel::Cycle& cycle, const TouchedBeliefs& touched, std::span<double> state);

/// Copies it back in. Entries that are not finite, which stand for zeros and certainties, are left as they were.
void RestoreState(const kernel::Cycle& cycle, const TouchedBeliefs& touched, std::span<const double> state);

}  // namespace modelc::runtime

#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "modelc/runtime/cycle_state.hpp"

namespace modelc::runtime {

/// What users see of the beliefs, and how far it moves from one look to the next.
class Monitor {
 public:
  struct Movement {
    double largest = 0;  ///< NaN if a belief is broken. Zero if nothing moved by more than rounding.
    double norm = 0;
    double drift = 0;  ///< The largest average, over a field, of the moves of its means.
  };

  /// Takes the first look.
  void Start(const kernel::Cycle& cycle, const TouchedBeliefs& touched);
  /// Takes another. Moves are in the units of EngineOptions::tolerance.
  Movement Look(const kernel::Cycle& cycle, const TouchedBeliefs& touched);

  /// Each coordinate's movement at the latest look.
  const std::vector<double>& Moves() const { return moves_; }
  /// Hands them over, after which `Moves` means nothing until the next look.
  void SwapMoves(std::vector<double>& other) {
    moves_.swap(other);
    moves_.resize(values_.size());
  }
  /// The largest movement in each field at the latest look.
  const std::vector<double>& FieldMoves() const { return field_moves_; }
  /// How slow a mode could be, as a gain. A Gaussian's sites can outweigh what anchored it before the cycle by at most
  /// the ratio of the precisions.
  double WorstGain() const { return worst_gain_; }
  /// Whether a Gaussian belief had a negative variance at the latest look.
  bool Improper() const { return improper_; }
  /// The number, across fields, of a Gaussian belief whose variance has been shrinking without end, or -1.
  kernel::Index Collapsed() const { return collapsed_; }

  auto Tie() { return std::tie(values_, moves_, field_moves_, history_, worst_gain_, looks_, improper_, collapsed_); }

 private:
  /// Some elements of one field, at which one thread looks.
  struct alignas(64) Piece {
    int field;
    std::size_t first;  ///< Among those that are touched.
    std::size_t count;
    std::size_t start;  ///< Of its coordinates.
    // What the latest look has found.
    double squares = 0;
    double largest = 0;
    double shift = 0;  ///< The sum of the moves of its means.
    double worst_gain = 0;
    bool improper = false;
    kernel::Index collapsed = -1;
  };

  void LookAt(Piece& piece, const kernel::Field& field, std::span<const int> elements, kernel::Index first_belief);
  /// Turns the natural parameters that wait in the piece's moves into moves.
  void LookAtGaussians(Piece& piece, std::size_t count);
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

}  // namespace modelc::runtime

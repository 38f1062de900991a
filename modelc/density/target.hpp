#pragma once

#include "modelc/density/coordinates.hpp"
#include "modelc/density/linear_gaussians.hpp"
#include "modelc/density/summands.hpp"
#include "modelc/density/summation.hpp"

namespace modelc::sampling {
struct PlainForm;
}  // namespace modelc::sampling

namespace modelc::density {

/// The log density of a model's posterior over its coordinates, with the discrete draws summed out, and any linear
/// Gaussians integrated out.
struct Target {
  /// How it writes a draw whose scale is random: see Coordinates. The last also integrates out all that it can.
  enum class Form : std::uint8_t { kStandardised, kCentred, kIntegrated };

  Target(ground::Sites& sites, const Probits& probits, Form form, int reach);

  LinearGaussians gaussians;
  Coordinates coordinates;
  Summation summation;
  Term log_density;
  /// The most numerous family of Gaussians, if there are many and few other coordinates.
  std::vector<Coordinates::Normal> effects;
  Summands summands;

 private:
  Target(ground::Sites& sites, const std::vector<bool>& informed, const Probits& probits, Form form, int reach);
};

/// Draws whatever else some terms depend on, for one point in each lane.
class Replay {
 public:
  /// With no target, it draws everything from the prior. A draw that has no proper distribution is then NaN.
  Replay(ground::Sites& sites, Target* target, std::span<const Term> asked);

  void Run(std::span<const double> points, Rng& rng);
  double Value(std::size_t asked, int lane) const { return tape_.Value(asked_[asked], lane); }
  std::size_t Size() const { return tape_.Size(); }
  /// Whether some discrete draw has hardly ever left one state, so that a rare event may have been missed.
  bool MayHaveMissed() const;

 private:
  std::vector<Term> Rewritten(std::span<const Term> terms);
  std::vector<Term> InputsOf(int site);
  void DrawSummed(int site, const Summation::Table& table, int lane, Rng& rng);
  void DrawIntegrated(int site, Rng& rng);
  void DrawForward(int site, const sampling::PlainForm* form, int lane, Rng& rng);

  ground::Sites& sites_;
  Target* target_;
  std::vector<Term> asked_;
  std::unordered_map<int, std::vector<ground::Tensor>> parameters_;
  struct Changes {
    double last;
    int count;
  };
  std::unordered_map<int, Changes> changes_;
  std::vector<double> weights_;
  Tape tape_;
};

}  // namespace modelc::density

#pragma once

#include <map>
#include <tuple>

#include "modelc/density/probits.hpp"

namespace modelc::density {

/// A real between bounds, of which either may be infinite, as a function of one with none.
struct Bounded {
  Bounded(const ground::Term& free, const ground::Term& low, const ground::Term& high);

  ground::Term value;
  ground::Term log_slope;
};

/// Writes the continuous draws that the evidence depends on as functions of reals with no bounds. A constraint that is
/// linear in its latest draw becomes a bound of that draw, and so no wall.
class Coordinates {
 public:
  /// The coordinate of a Gaussian draw with no bounds, and roughly its prior.
  struct Normal {
    int coordinate;
    double centre;
    double scale;
  };

  /// With `standardises`, a draw whose scale is random is written as its location plus its scale times a coordinate.
  /// That removes a funnel where data is weak, and makes one where it is strong.
  Coordinates(ground::Sites& sites, const std::vector<bool>& informed, const Probits& probits, bool standardises);
  Coordinates(const Coordinates&) = delete;
  Coordinates& operator=(const Coordinates&) = delete;
  ~Coordinates() = default;

  /// In terms of the coordinates, and of the draws that have none.
  ground::Term Rewrite(const ground::Term& term) { return rewrite_(term); }

  bool IsInformed(int site) const { return site < std::ssize(informed_) && informed_[site]; }

  std::vector<ground::Term> all;
  std::map<std::tuple<int, int, int>, std::vector<Normal>> normals;  ///< By line, column and the variance's term.
  std::vector<ground::Term> inverses;                                ///< Each coordinate in terms of the draws.
  /// The logs of the priors, the slopes and what is left of the constraints, all rewritten.
  std::vector<ground::Term> factors;
  bool has_random_scale = false;
  bool has_walls = false;

 private:
  struct Bounds {
    ground::Term low = -ground::kInfinity;
    ground::Term high = ground::kInfinity;
  };

  /// Returns what of the condition no bound can express.
  ground::Term Absorb(const ground::Term& condition);
  const ground::Tensor& ValueOf(int site);
  ground::Term Add(int site, const ground::Term& inverse);
  void AddPrior(const ground::Site& site, const ground::Tensor& value);
  ground::Tensor Rewritten(const ground::Tensor& tensor);
  ground::Term OfScalar(int id);
  ground::Tensor OfVectorGaussian(int id);
  ground::Tensor OfDirichlet(int id);
  ground::Tensor OfWishart(int id);
  bool IsFree(int site) const;

  ground::Sites& sites_;
  const std::vector<bool> informed_;
  bool standardises_;
  std::unordered_map<int, Bounds> bounds_;
  std::unordered_map<int, ground::Tensor> values_;
  ground::Substitution rewrite_;
};

}  // namespace modelc::density

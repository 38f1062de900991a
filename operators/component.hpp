#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/operators/inner_product.hpp"
#include "modelc/runtime/kernel/dirichlet.hpp"

namespace modelc::operators {

/// result = vector[index].
struct Component : Projection {
  template <typename T>
  static T Value(Entries vector, T index) {
    return vector[static_cast<Index>(index)];
  }
  static Shape ShapeOf(const Shape* parameters) { return Shape{}.If(parameters[1].rows < parameters[0].rows); }

  template <int kSize>
  MODELC_INLINE static kernel::Column<kSize> Direction(double index) {
    kernel::Column<kSize> unit{};
    unit[static_cast<Index>(index)] = 1;
    return unit;
  }

  static constexpr Function kFunction{"Component",
                                      Function::Kind::kDeterministic,
                                      {{"result"}, {"vector", Domain::kVector}, {"index", Domain::kCount}}};
  static constexpr Factor kFactor{
      "Component",
      Style::kMessages,
      {{"Result", Family::kGaussian}, {"Vector", Family::kVectorGaussian, Use::kAlong}, {"Index"}},
      false,
      true};
};
MODELC_REGISTER(Component);

struct ComponentMeanField {
  template <int kSize>
  MODELC_INLINE static kernel::GaussianMoments ToResult(const kernel::VectorMoments<kSize>& vector, double index) {
    const auto i = static_cast<Index>(index);
    return {vector.mean[i], vector.covariance[i][i]};
  }
  template <int kSize>
  MODELC_INLINE static kernel::VectorNatural<kSize> ToVector(const kernel::GaussianNatural& result, double index) {
    return InnerProduct::ToLeft<kSize>(result, {Component::Direction<kSize>(index), {}});
  }

  static constexpr Factor kFactor{
      "Component", Style::kMeanField, {{"Result", Family::kGaussian}, {"Vector", Family::kVectorGaussian}, {"Index"}}};
};
MODELC_REGISTER(ComponentMeanField);

/// One probability of a Dirichlet, which is a Beta. A message to it says nothing of how the rest is shared.
struct DirichletComponent {
  template <int kStates>
  static kernel::Spread<kStates> Summary(const kernel::DirichletMessage<kStates>& vector, Index index,
                                         const kernel::BetaNatural& part) {
    Weights<kStates, double> others = vector.Counts();
    others[index] = 0;
    const double rest = Total(others);
    const Moments<double> x = MomentsOf(part);
    const double rest_square = (1 - x.mean) * (1 - x.mean) + x.variance;
    kernel::Spread<kStates> summary{{}, x.variance};
    for (int i = 0; i < kStates; ++i) {
      const double share = others[i] / rest;
      summary.mean[i] = i == index ? x.mean : share * (1 - x.mean);
      summary.variance += share * share * x.variance + rest_square * share * (1 - share) / (rest + 1);
    }
    return summary;
  }

  template <int kStates>
  static kernel::BetaNatural ToResult(const kernel::DirichletMessage<kStates>& vector, double index) {
    const double power = vector.powers[static_cast<Index>(index)];
    return {power, Total(vector.Counts()) - power - 2};
  }
  template <int kStates>
  static kernel::DirichletMessage<kStates> ToVector(const kernel::BetaNatural& result,
                                                    const kernel::DirichletMessage<kStates>& vector, double index) {
    return Projected(Summary(vector, static_cast<Index>(index), Product(result, ToResult(vector, index))), vector,
                     false);
  }

  static constexpr Factor kFactor{
      "Component",
      Style::kMessages,
      {{"Result", Family::kBeta}, {"Vector", Family::kDirichlet, Use::kProjected}, {"Index"}}};
};
MODELC_REGISTER(DirichletComponent);

}  // namespace modelc::operators

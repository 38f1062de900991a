#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/along.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"

namespace modelc::operators {

/// result = left' right. Under VMP both may be random.
struct InnerProduct {
  template <typename T>
  static T Value(Entries left, Entries right) {
    T sum = 0;
    for (Index i = 0; i < left.rows; ++i) sum += left[i] * right[i];
    return sum;
  }
  static Shape ShapeOf(const Shape* parameters) { return Shape{}.If(parameters[0] == parameters[1]); }

  template <int kSize>
  MODELC_INLINE static kernel::GaussianMoments ToResult(const kernel::VectorMoments<kSize>& left,
                                                        const kernel::VectorMoments<kSize>& right) {
    return {Inner(left.mean, right.mean),
            Inner(left.covariance, SecondMoments(right)) + Inner(left.mean, Times(left.mean, right.covariance))};
  }
  template <int kSize>
  MODELC_INLINE static kernel::VectorNatural<kSize> ToLeft(const kernel::GaussianNatural& result,
                                                           const kernel::VectorMoments<kSize>& right) {
    return {Multiple(right.mean, result.mean_times_precision), Multiple(SecondMoments(right), result.precision)};
  }
  template <int kSize>
  MODELC_INLINE static kernel::VectorNatural<kSize> ToRight(const kernel::GaussianNatural& result,
                                                            const kernel::VectorMoments<kSize>& left) {
    return ToLeft(result, left);
  }

  static constexpr Function kFunction{
      "InnerProduct",
      Function::Kind::kDeterministic,
      {{"result"}, {"first vector", Domain::kVector}, {"second vector", Domain::kVector}}};
  static constexpr Factor kFactor{
      "InnerProduct",
      Style::kMeanField,
      {{"Result", Family::kGaussian}, {"Left", Family::kVectorGaussian}, {"Right", Family::kVectorGaussian}}};

 private:
  template <int kSize>
  MODELC_INLINE static kernel::Square<kSize> SecondMoments(kernel::VectorMoments<kSize> x) {
    AddOuter(x.covariance, x.mean);
    return x.covariance;
  }
};
MODELC_REGISTER(InnerProduct);

/// The same for a known direction, which has no covariance to multiply by.
struct ProjectionMeanField {
  template <int kSize>
  MODELC_INLINE static kernel::GaussianMoments ToResult(const kernel::VectorMoments<kSize>& vector, Entries direction) {
    const auto x = kernel::CopyOf<kernel::Column<kSize>>(direction);
    return {Inner(vector.mean, x), Inner(x, Times(x, vector.covariance))};
  }
  template <int kSize>
  MODELC_INLINE static kernel::VectorNatural<kSize> ToVector(const kernel::GaussianNatural& result, Entries direction) {
    const auto x = kernel::CopyOf<kernel::Column<kSize>>(direction);
    kernel::VectorNatural<kSize> message;
    message.location = Multiple(x, result.mean_times_precision);
#pragma GCC unroll 8
    for (int i = 0; i < kSize; ++i) message.precision[i] = Multiple(x, result.precision * x[i]);
    return message;
  }

  static constexpr Factor kFactor{"InnerProduct",
                                  Style::kMeanField,
                                  {{"Result", Family::kGaussian}, {"Vector", Family::kVectorGaussian}, {"Direction"}}};
};
MODELC_REGISTER(ProjectionMeanField);

/// EP's messages for a known direction, along which the vector is the result itself.
struct Projection {
  template <int kSize>
  MODELC_INLINE static kernel::Column<kSize> Direction(Entries direction) {
    return kernel::CopyOf<kernel::Column<kSize>>(direction);
  }
  template <typename T>
  MODELC_INLINE static GaussianMessage<T> ToResult(const GaussianMessage<T>& vector) {
    return vector;
  }
  template <typename T>
  MODELC_INLINE static GaussianMessage<T> ToVector(const GaussianMessage<T>& result) {
    return result;
  }

  static constexpr Factor kFactor{
      "InnerProduct",
      Style::kMessages,
      {{"Result", Family::kGaussian}, {"Vector", Family::kVectorGaussian, Use::kAlong}, {"Direction"}},
      false,
      true};
};
MODELC_REGISTER(Projection);

}  // namespace modelc::operators

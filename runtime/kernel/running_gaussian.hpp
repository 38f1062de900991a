#pragma once

#include "modelc/runtime/kernel/gaussian_belief.hpp"

namespace modelc::kernel {

/// The belief that one step of a chain hands to the next. It stays in homogeneous coordinates, so the next step need
/// not wait for a division.
class RunningGaussian {
 public:
  using Message = GaussianMessage<double>;
  using Site = GaussianBelief<double>;

  RunningGaussian() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the stored belief.
  MODELC_INLINE RunningGaussian(const Site& stored) : product_(stored.Whole()), flat_(false) {}
  MODELC_INLINE operator Site() const { return SiteOf(product_); }  // NOLINT(google-explicit-constructor)

  MODELC_INLINE static Site SiteOf(const Message& message) { return Site::SiteOf</*kAwaited=*/false>(message); }
  MODELC_INLINE Message Whole() const { return product_; }
  MODELC_INLINE Message Without(const Site& site) const { return Product(product_, Site::Change(site, {}).Whole()); }
  MODELC_INLINE Message Without(const Site& site, Status& status) const {
    const Message cavity = Without(site);
    Site::CheckCavity(cavity.weight, Abs(cavity.spread) * site.precision, status);
    return cavity;
  }

  MODELC_INLINE void Absorb(const Message& message, Status& status, int statement) {
    constexpr double kFar = 1e30;
    product_ = flat_ ? message : Product(product_, message);
    flat_ = false;
    const double spread = Abs(product_.spread);
    if (!(spread > 1 / kFar && spread + Abs(product_.weight) + Abs(product_.location) < kFar)) [[unlikely]] {
      Site plain;
      plain.Absorb(product_, status, statement);
      product_ = plain.Whole();
    }
  }

 private:
  Message product_ = Message::Uniform();
  bool flat_ = true;  // The compiler knows it, and spares the product with a flat message.
};

}  // namespace modelc::kernel

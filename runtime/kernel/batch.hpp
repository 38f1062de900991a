#pragma once

// The beliefs behind one port of a batch of rows. They have the members of a single belief, on packs.

#include "modelc/runtime/kernel/discrete_belief.hpp"
#include "modelc/runtime/kernel/gaussian_belief.hpp"

namespace modelc::kernel {

/// Each lane's index of one plate. As a copy it is known not to change, so addresses are worked out once.
template <typename T>
class Indices {
 public:
  MODELC_INLINE explicit Indices(const int* listed) { __builtin_memcpy(of_, listed, sizeof of_); }
  /// Successive ones, of which the last fills the lanes that are left.
  MODELC_INLINE Indices(Index first, int live) {
    for (int lane = 0; lane < kLanes<T>; ++lane) of_[lane] = static_cast<int>(first) + (lane < live ? lane : live - 1);
  }
  MODELC_INLINE Index operator[](int lane) const { return of_[lane]; }

 private:
  int of_[kLanes<T>];
};

/// The sum of the first `live` lanes.
template <typename T>
MODELC_INLINE double SumLive(T pack, int live) {
  return SumLanes(Select<T>(FirstLanes<T>(live), pack, 0));
}

/// The sum of the lanes of each, which share their last steps.
template <typename T>
MODELC_INLINE Pack<2> SumsOfLanes(T a, T b) {
  if constexpr (kLanes<T> == 1) {
    return Pack<2>{a, b};
  } else if constexpr (kLanes<T> == 2) {
    return Pack<2>{a[0], b[0]} + Pack<2>{a[1], b[1]};
  } else {
    return SumsOfLanes(Folded(a), Folded(b));
  }
}

/// A sum revisits its sites backwards, which hides from the CPU that the next batch's follow them.
template <typename Site>
MODELC_INLINE void PrefetchAfter(const Site& site) {
  for (unsigned line = 0; line < sizeof site; line += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(&site) + 4096 + line);
}

/// One belief for each lane. Each lane multiplies in only its own change, so lanes may share a crowded belief.
template <template <typename> typename Belief, typename T>
class Scattered {
 public:
  using Site = Belief<T>;
  using Message = typename Site::Message;

  template <typename Function>
  MODELC_INLINE Scattered(Belief<double>* beliefs, int live, Function position) : live_(live) {
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes<T>; ++lane) at_[lane] = beliefs + position(lane);
  }

  MODELC_INLINE Message Whole() const { return Load().Whole(); }
  MODELC_INLINE Message Without(const Site& site) const { return Load().Without(site); }
  MODELC_INLINE Message Without(const Site& site, Status& status) const { return Load().Without(site, status); }

  MODELC_INLINE void Absorb(const GaussianMessage<T>& message, Status& status, int statement) const {
#pragma GCC unroll 1
    for (int lane = 0; lane < live_; ++lane)
      at_[lane]->Absorb({message.location[lane], message.weight[lane], message.spread[lane]}, status, statement);
  }
  MODELC_INLINE void Replace(Site& site, const Message& message, Status& status, int /*statement*/) const {
    if constexpr (Site::kFormat == Format::kGaussian) {
      Add(__builtin_bit_cast(Pair, Site::Exchange(site, message, status)));
    } else {
      const Site fresh = Site::SiteOf(message);
      if constexpr (Site::kFormat == Format::kOdds) {
        const T odds = Select<T>(FirstLanes<T>(live_), Site::Change(site, fresh).odds, 1);
#pragma GCC unroll 16
        for (int lane = 0; lane < kLanes<T>; ++lane) at_[lane]->Multiply({odds[lane]});
      } else {
        const auto before = __builtin_bit_cast(Pair, site);
        const auto after = __builtin_bit_cast(Pair, fresh);
        Add({after.first - before.first, after.second - before.second});
      }
      site = fresh;
    }
    PrefetchAfter(site);
  }

 private:
  /// The natural parameters of a Gaussian or a Beta.
  struct Pair {
    T first;
    T second;
  };
  typedef Pack<2> Unaligned __attribute__((aligned(8), may_alias));  // NOLINT(modernize-use-using)

  MODELC_INLINE Unaligned& Numbers(int lane) const { return *reinterpret_cast<Unaligned*>(at_[lane]); }
  MODELC_INLINE void Add(const Pair& change) const {
    const auto live = FirstLanes<T>(live_);
    const T first = Select<T>(live, change.first, 0);
    const T second = Select<T>(live, change.second, 0);
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes<T>; ++lane) Numbers(lane) += Pack<2>{first[lane], second[lane]};
  }
  MODELC_INLINE Site Load() const {
    if constexpr (Site::kFormat == Format::kOdds) {
      return {Gather<T>([&](int lane) { return at_[lane]->odds; })};
    } else {
      return __builtin_bit_cast(Site, (Pair{Gather<T>([&](int lane) { return Numbers(lane)[0]; }),
                                            Gather<T>([&](int lane) { return Numbers(lane)[1]; })}));
    }
  }

  Belief<double>* at_[kLanes<T>];
  int live_;
};

/// One Gaussian that all the lanes share, such as a weight of a regression. Their changes are summed.
template <typename T>
class Shared {
 public:
  using Site = GaussianBelief<T>;
  using Message = GaussianMessage<T>;

  MODELC_INLINE Shared(GaussianBelief<double>& belief, int live) : belief_(belief), live_(live) {}

  MODELC_INLINE Message Whole() const { return Load().Whole(); }
  MODELC_INLINE Message Without(const Site& site) const { return Load().Without(site); }
  MODELC_INLINE Message Without(const Site& site, Status& status) const { return Load().Without(site, status); }

  MODELC_INLINE void Replace(Site& site, const Message& message, Status& status, int /*statement*/) const {
    const Site change = Site::Exchange(site, message, status);
    PrefetchAfter(site);
    const auto live = FirstLanes<T>(live_);
    const Pack<2> sums =
        SumsOfLanes(Select<T>(live, change.mean_times_precision, 0), Select<T>(live, change.precision, 0));
    StorePack(&belief_.mean_times_precision, LoadPack<Pack<2>>(&belief_.mean_times_precision) + sums);
  }

 private:
  MODELC_INLINE Site Load() const { return {Splat<T>(belief_.mean_times_precision), Splat<T>(belief_.precision)}; }

  GaussianBelief<double>& belief_;
  int live_;
};

}  // namespace modelc::kernel

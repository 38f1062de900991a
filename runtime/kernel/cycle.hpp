#pragma once

// The part of a model that is left once its trees are collected. Its kernels are listed when data is bound.

#include "modelc/runtime/kernel/buffer.hpp"

namespace modelc::kernel {

/// What the compiler knows of a kernel in a cycle.
struct KernelTraits {
  int statement;     ///< Its last statement, for errors.
  int columns;       ///< Integers in each row: its loop indices, the indices that data gives it, and its lengths.
  int lengths;       ///< Its ports whose number of sites varies.
  int lanes;         ///< Rows in each batch.
  int cost;          ///< Roughly, the nanoseconds of each site's update.
  int group;         ///< Kernels of one group take turns, index by index of their outermost plate.
  bool chain;        ///< It reads what other rows of its group define, so sweeps go both ways.
  bool returns;      ///< It holds chains along an inner plate, so each of its steps runs both ways.
  bool approximate;  ///< Its messages to continuous variables depend on their own cavities.
  bool truncates;    ///< It holds a hard constraint on a Gaussian.
};

/// The instances of one kernel that the data makes active.
struct Rows {
  /// Ports that every row shares are listed for this many rows only, which shows the cycle and that they are crowded.
  static constexpr int kSharedRows = 256;

  KernelTraits traits{};
  Buffer<int> columns;  ///< Row by row. Once arranged: batch by batch, then column by column, then lane by lane.
  Buffer<int> listed;   ///< Room for them while they are arranged.
  Buffer<int> touched;  ///< The beliefs that the rows touch, numbered across the cycle's fields.
  Buffer<int> ends;     ///< Where each row's part of `touched` ends.
  Buffer<int> counts;   ///< The live lanes of each batch. The other lanes repeat the first.

  /// Makes room for the numbers of `count` more beliefs that the open row touches.
  [[gnu::noinline]] int* Touch(Index count) {
    touched.Resize(touched.Size() + count);
    return touched.end() - count;
  }
  /// Ends a row. The first `kTouches` values are further beliefs that it touches, and the rest are its columns.
  template <int kTouches = 0, typename... Values>
  [[gnu::noinline]] void Add(Values... values) {
    constexpr Index kColumns = sizeof...(values) - kTouches;
    if (!touched.HasRoom(kTouches) || !columns.HasRoom(kColumns) || !ends.HasRoom(1)) [[unlikely]] {
      services->books->grow(*this, kTouches, kColumns);
      return Add<kTouches>(values...);  // So that the usual path saves no registers round a call.
    }
    // Unlike a fold expression, a list has no limit on its length.
    const int all[]{static_cast<int>(values)..., 0};
    touched.template Put<kTouches>(all);
    columns.template Put<kColumns>(all + kTouches);
    const auto end = static_cast<int>(touched.Size());
    ends.template Put<1>(&end);
  }
  /// Rows, or batches once a SIMD kernel is arranged.
  Index Size() const { return traits.lanes == 1 ? ends.Size() : counts.Size(); }
  /// Once they are arranged: turns a column of lengths into one of first sites. Returns the number of sites.
  Index NumberSites(int column) { return services->books->number_sites(*this, column); }
  void Borrow(const Rows& rows) {
    columns.Borrow(rows.columns.Data());
    counts.Borrow(rows.counts.Data());
  }
  /// Whether the next row should list `count` beliefs that all rows share.
  bool ListsShared(Index count) const { return count < 2 || ends.Size() < kSharedRows; }
};

/// Which rows a field of sites belongs to.
struct SiteOwner {
  int kernel;
  int column;  ///< Where each row keeps its first site, or -1 if all have as many.
  int field;   ///< Of their beliefs.
};

struct Cycle {
  Buffer<Rows*> kernels;
  Buffer<Field> beliefs;
  Buffer<Field> sites;
  Buffer<SiteOwner> owners;
  Buffer<int> selectors;  ///< The fields that choose between random components, which may be interchangeable.
  Buffer<int> unlisted;   ///< Those that more rows touch than list them.
  Buffer<Index> firsts;   ///< The number of each field's first belief.
  Index belief_count = 0;
  /// Ways to move the fields of beliefs that no kernel feels, each with a number for each field.
  const double* shifts = nullptr;
  unsigned shift_count = 0;
  // These belong to the precompiled runtime. A cycle with a crew can be divided among threads.
  void* solver = nullptr;
  void* crew = nullptr;

  Cycle() = default;
  Cycle(const Cycle&) = delete;
  Cycle& operator=(const Cycle&) = delete;
  ~Cycle() {
    if (solver != nullptr) services->release(*this);
  }

  void Clear() { services->books->clear(*this); }
  void AddKernel(Rows& rows, const KernelTraits& traits) { services->books->add_kernel(*this, rows, traits); }
  /// Returns the number of the first belief.
  template <typename Belief>
  MODELC_INLINE Index AddBeliefs(const Buffer<Belief>& buffer, int variable, bool selects = false) {
    return AddField(FieldOf(buffer, variable), selects);
  }
  Index AddField(const Field& field, bool selects = false) { return services->books->add_field(*this, field, selects); }
  Index FieldNumberOf(Index belief) const {
    Index field = 0;
    for (Index count = firsts.Size(); count > 1; count -= count / 2)
      field += firsts[field + count / 2] <= belief ? count / 2 : 0;
    return field;
  }
  /// Makes `count` flat sites.
  template <typename Site>
  [[gnu::noinline]] void AddSites(Buffer<Site>& buffer, Index count, SiteOwner owner) {
    buffer.Replace(count);
    const Site flat{};
    services->books->add_sites(*this, FieldOf</*kShown=*/false>(buffer), &flat, owner);
  }

  Steps Arrange() { return services->arrange(*this); }
  bool Initialise() { return services->initialise(*this); }
  bool Advance(const Settings& settings, Status& status) { return services->advance(*this, settings, status); }
};

}  // namespace modelc::kernel

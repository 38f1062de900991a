#include "modelc/runtime/bookkeeping.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "modelc/runtime/kernel/cycle.hpp"
#include "modelc/runtime/kernel/mean_field.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Field;
using kernel::Index;
using kernel::Rows;

// What has been filled is the source of ever longer copies, up to a length that stays in the cache.
void Fill(void* elements, Index count, const void* value, Index bytes) {
  constexpr Index kLongestCopy = 8192;
  char* const start = static_cast<char*>(elements);
  if (count > 0) std::memcpy(start, value, bytes);
  for (Index filled = bytes, copy = bytes; filled < count * bytes; filled += copy) {
    if (copy < kLongestCopy) copy = filled;
    std::memcpy(start + filled, start, std::min(copy, count * bytes - filled));
  }
}

void Clear(Cycle& cycle) {
  cycle.kernels.Resize(0);
  cycle.beliefs.Resize(0);
  cycle.sites.Resize(0);
  cycle.owners.Resize(0);
  cycle.selectors.Resize(0);
  cycle.unlisted.Resize(0);
  cycle.firsts.Resize(0);
  cycle.belief_count = 0;
}

void AddKernel(Cycle& cycle, Rows& rows, const kernel::KernelTraits& traits) {
  rows.traits = traits;
  rows.columns.Resize(0);
  rows.touched.Resize(0);
  rows.ends.Resize(0);
  cycle.kernels.Append(&rows);
}

Index AddField(Cycle& cycle, const Field& field, bool selects) {
  if (selects) cycle.selectors.Append(static_cast<int>(cycle.beliefs.Size()));
  cycle.beliefs.Append(field);
  cycle.firsts.Append(cycle.belief_count);
  cycle.belief_count += field.count;
  return cycle.belief_count - field.count;
}

void AddSites(Cycle& cycle, const Field& sites, const void* flat, const kernel::SiteOwner& owner) {
  kernel::SharedLoop loop;
  Share(cycle.crew, loop, sites.count, [&](Index first, Index end) {
    Fill(static_cast<double*>(sites.data) + first * sites.width, end - first, flat,
         sites.width * Index{sizeof(double)});
  });
  cycle.owners.Append(owner);
  cycle.sites.Append(sites);
}

void Grow(Rows& rows, Index touches, Index columns) {
  rows.touched.MakeRoom(touches);
  rows.columns.MakeRoom(columns);
  rows.ends.MakeRoom(1);
}

Index NumberSites(Rows& rows, int column) {
  Index sites = 0;
  for (Index row = 0; row < rows.Size(); ++row)
    sites +=
        std::exchange(rows.columns[(row * rows.traits.columns + column) * rows.traits.lanes], static_cast<int>(sites));
  return sites;
}

// A counting sort.
void Sort(kernel::Listing& listing, Index keys, int columns) {
  auto& [listed, sorted, starts] = listing;
  const int room = std::max(columns, 1);
  starts.Assign(keys + 2, 0);
  for (Index i = 0; i < listed.Size(); i += columns + 1) starts[listed[i] + 2] += room;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  sorted.Resize(starts[keys + 1]);
  for (Index i = 0; i < listed.Size(); i += columns + 1) {
    Index& next = starts[listed[i] + 1];
#pragma GCC unroll 1
    for (int column = 0; column < columns; ++column) sorted[next + column] = listed[i + 1 + column];
    next += room;
  }
}

}  // namespace

const kernel::Bookkeeping& HostBookkeeping() {
  static constexpr kernel::Bookkeeping kBookkeeping{Fill,     Clear, AddKernel,   AddField,
                                                    AddSites, Grow,  NumberSites, Sort};
  return kBookkeeping;
}

}  // namespace modelc::runtime

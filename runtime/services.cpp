#include "modelc/runtime/services.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "modelc/runtime/algebra.hpp"
#include "modelc/runtime/bookkeeping.hpp"
#include "modelc/runtime/fixed_point.hpp"
#include "modelc/runtime/huge_pages.hpp"
#include "modelc/runtime/integration.hpp"
#include "modelc/runtime/mean_field/chances.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Index;

FixedPoint& SolverOf(Cycle& cycle) {
  if (cycle.solver == nullptr) cycle.solver = new FixedPoint();
  return *static_cast<FixedPoint*>(cycle.solver);
}

void Reserve(kernel::Memory& memory, Index bytes) {
  constexpr std::align_val_t kAlignment{128};  // Of the widest pack.
  kernel::Memory grown;
  if (bytes > 0) {
    grown.bytes = std::max(bytes, 2 * memory.bytes);
    grown.data = operator new(grown.bytes, kAlignment);
    AdviseHugePages(grown.data, bytes);
    if (memory.data != nullptr) std::memcpy(grown.data, memory.data, memory.bytes);
  }
  operator delete(memory.data, kAlignment);
  memory = grown;
}

}  // namespace

const kernel::Services& HostServices() {
  static const kernel::Services kServices{
      .reserve = Reserve,
      .arrange = [](Cycle& cycle) { return SolverOf(cycle).Arrange(cycle); },
      .advance = [](Cycle& cycle, const kernel::Settings& settings,
                    kernel::Status& status) { return SolverOf(cycle).Advance(cycle, settings, status); },
      .release = [](Cycle& cycle) { delete static_cast<FixedPoint*>(cycle.solver); },
      .initialise = [](Cycle& cycle) { return SolverOf(cycle).Initialise(cycle); },
      .share =
          [](void* crew, kernel::SharedLoop& loop, Index count, void* closure, void (*work)(void*, Index, Index)) {
            crew == nullptr ? work(closure, 0, count) : static_cast<Crew*>(crew)->Share(loop, count, closure, work);
          },
      .delegate = [](void* crew, Index count, kernel::Status& status,
                     kernel::Stretch work) { static_cast<Crew*>(crew)->Delegate(count, status, work); },
      .add_up =
          [](void* crew, kernel::SharedSum& sum, Index rows, double* total, Index width, void* closure,
             void (*work)(void*, kernel::Piece, double*)) {
            static_cast<Crew*>(crew)->AddUp(sum, rows, std::span(total, width), closure, work);
          },
      .exponentiate = Exponentiate,
      .books = &HostBookkeeping(),
      .algebra = &HostAlgebra(),
      .integration = &HostIntegration()};
  static const kernel::Services* const kInstalled = kernel::services = &kServices;  // For this side's own buffers.
  return *kInstalled;
}

}  // namespace modelc::runtime

#pragma once

// The few operations of MPI that ranks need, on all the processes that mpirun has started.

#include <cstdint>
#include <span>
#include <vector>

#include "modelc/runtime/errors.hpp"

namespace modelc::detail {

/// What each rank tells the others before an operation.
struct Notice {
  enum class Purpose : std::uint8_t { kWait, kAddUp, kMax, kExchange, kCollect, kDeal, kFail, kLeave };

  Purpose purpose;
  std::int64_t number;
};

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Loads Open MPI on the first call, so that no other program needs it or waits for it. Throws UnsupportedError.
  static Transport& Open(Location where = {});

  /// The notices of all. It sleeps while it waits, since a slower rank may need the core.
  virtual std::vector<Notice> Post(Notice own) = 0;
  virtual void AddUp(std::span<double> numbers) = 0;
  virtual void Broadcast(std::span<char> bytes, int from) = 0;
  virtual void Send(std::span<const char> bytes, int to) = 0;
  virtual void Receive(std::span<char> bytes, int from) = 0;

  int rank = 0;
  int count = 1;
};

}  // namespace modelc::detail

#include "modelc/ranks/transport.hpp"

#ifdef MODELC_MPI_LIBRARY

#include <dlfcn.h>
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>

namespace modelc::detail {
namespace {

/// MPI counts in ints.
template <typename T, typename Operation>
void InPieces(std::span<T> all, const Operation& operation) {
  constexpr std::size_t kPiece = std::size_t{1} << 26U;
  for (std::size_t first = 0; first < all.size(); first += kPiece)
    operation(&all[first], static_cast<int>(std::min(kPiece, all.size() - first)));
}

/// A program that links MPI itself has its own copies of the library's objects, which come first.
template <typename Pointer>
Pointer Find(const char* symbol) {
  return reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, symbol));
}

#define MODELC_MPI(function) Find<decltype(&(function))>(#function)

// A failure inside MPI ends all the ranks, so no call here returns one.
class OpenMpi final : public Transport {
 public:
  explicit OpenMpi(Location where) {
    if (dlopen(MODELC_MPI_LIBRARY, RTLD_NOW | RTLD_GLOBAL) == nullptr) {
      throw UnsupportedError(where, std::string("Open MPI cannot be loaded: ") + dlerror(),
                             "install it on every machine, or run without mpirun");
    }
    world_ = Find<MPI_Comm>("ompi_mpi_comm_world");
    byte_ = Find<MPI_Datatype>("ompi_mpi_byte");
    MODELC_MPI(MPI_Initialized)(&was_started_);
    int provided = 0;
    if (was_started_ == 0) MODELC_MPI(MPI_Init_thread)(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MODELC_MPI(MPI_Comm_dup)(world_, &world_);
    MODELC_MPI(MPI_Comm_rank)(world_, &rank);
    MODELC_MPI(MPI_Comm_size)(world_, &count);

    // MPI_Finalize first deletes the attributes of this communicator, whoever calls it.
    const auto leave = [](MPI_Comm, int, void* self, void*) { return static_cast<OpenMpi*>(self)->Leave(); };
    int key = 0;
    MODELC_MPI(MPI_Comm_create_keyval)(Find<MPI_Comm_copy_attr_function*>("OMPI_C_MPI_COMM_NULL_COPY_FN"), leave, &key,
                                       nullptr);
    MODELC_MPI(MPI_Comm_set_attr)(Find<MPI_Comm>("ompi_mpi_comm_self"), key, this);
  }

  ~OpenMpi() override {
    int has_ended = 0;
    MODELC_MPI(MPI_Finalized)(&has_ended);
    if (was_started_ == 0 && has_ended == 0) MODELC_MPI(MPI_Finalize)();
  }

  std::vector<Notice> Post(Notice own) override {
    using std::chrono::steady_clock;
    std::vector<Notice> all(count);
    MPI_Request request = nullptr;
    MODELC_MPI(MPI_Iallgather)(&own, sizeof own, byte_, all.data(), sizeof own, byte_, world_, &request);
    const auto test = MODELC_MPI(MPI_Test);
    const steady_clock::time_point start = steady_clock::now();
    for (int done = 0; test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      const steady_clock::duration pause = (steady_clock::now() - start) / 16;
      std::this_thread::sleep_for(std::min<steady_clock::duration>(pause, std::chrono::milliseconds(2)));
    }
    return all;
  }

  void AddUp(std::span<double> numbers) override {
    InPieces(numbers, [&](double* piece, int size) {
      const auto reduce = MODELC_MPI(MPI_Allreduce);
      reduce(MPI_IN_PLACE, piece, size, Find<MPI_Datatype>("ompi_mpi_double"), Find<MPI_Op>("ompi_mpi_op_sum"), world_);
    });
  }
  void Broadcast(std::span<char> bytes, int from) override {
    InPieces(bytes, [&](char* piece, int size) { MODELC_MPI(MPI_Bcast)(piece, size, byte_, from, world_); });
  }
  void Send(std::span<const char> bytes, int to) override {
    InPieces(bytes, [&](const char* piece, int size) { MODELC_MPI(MPI_Send)(piece, size, byte_, to, 0, world_); });
  }
  void Receive(std::span<char> bytes, int from) override {
    InPieces(bytes, [&](char* piece, int size) {
      MODELC_MPI(MPI_Recv)(piece, size, byte_, from, 0, world_, MPI_STATUS_IGNORE);
    });
  }

 private:
  /// Answers whatever the others still ask, until they leave too.
  int Leave() {
    const auto leaves = [](const Notice& notice) { return notice.purpose == Notice::Purpose::kLeave; };
    while (!std::ranges::all_of(Post({Notice::Purpose::kLeave, 0}), leaves)) {
    }
    return MPI_SUCCESS;
  }

  MPI_Comm world_ = nullptr;
  MPI_Datatype byte_ = nullptr;
  int was_started_ = 0;
};

}  // namespace

Transport& Transport::Open(Location where) {
  static OpenMpi transport(where);
  return transport;
}

}  // namespace modelc::detail

#else

modelc::detail::Transport& modelc::detail::Transport::Open(Location where) {
  throw UnsupportedError(where, "mpirun has started several processes, but modelc was built without Open MPI",
                         "install libopenmpi-dev and build modelc again, or run without mpirun");
}

#endif

#pragma once

// What the engine and a generated program know of each other.

#include "modelc/runtime/kernel/pack.hpp"

// Clang optimises a body again for each caller that it is inlined into, which doubles the time to compile.
#define MODELC_METHOD [[gnu::noinline]]
// For code that visits no data, and so takes longer to optimise than it will ever run.
#ifdef __clang__
#define MODELC_LIGHT [[gnu::noinline, clang::optnone]]
#else
#define MODELC_LIGHT [[gnu::noinline]]
#endif

namespace modelc::kernel {

/// How one attempt at convergence runs.
struct Settings {
  double tolerance = 1e-6;
  int max_sweeps = 1000;
  double step = 1;                  ///< The share of each sweep's change that is kept. Below 1 it damps.
  bool accelerate = true;           ///< Whether slow modes are extrapolated.
  bool keep_proper = false;         ///< Whether a site that would widen its belief keeps only the mean.
  double jitter = 0;                ///< Under max-product, the size of the random log weights that break ties.
  int sweeps = 0;                   ///< If above zero, exactly this many are run.
  const Settings* surer = nullptr;  ///< What an island tries next by itself, before all must start again.
  void* list = nullptr;             ///< For exact inference: the TableList or the LinearList that a run fills.
};

/// What went wrong in a run, and what it found.
struct Status {
  static constexpr int kNone = -1;

  int impossible = kNone;  ///< The first statement that left no possible state.
  bool imprecise = false;  ///< Plain beliefs met a point mass, a NaN or a cavity lost to cancellation.
  bool improper = false;   ///< An update was skipped in the latest sweep, because a cavity was improper.
  bool stuck = false;      ///< A cycle reached no fixed point.
  bool iterated = false;   ///< Some cycle was no tree, so the answer is approximate.
  bool settled = true;     ///< False if a fixed number of sweeps ended short of the tolerance.
  int repeats = kNone;     ///< A statement that reads one element twice, where the algorithm needs them independent.
  int sweeps = 1;
  double distance = 0;
  double rate = 0;                           ///< The factor by which a sweep shrinks the slowest mode.
  int unsettled[3] = {kNone, kNone, kNone};  ///< The variables that moved most in a stuck cycle.
  double log_evidence = 0;
  /// During a leap, a plain Gaussian site goes beyond its new message by this multiple of its change. The runtime
  /// moves the beliefs as far after the sweep.
  double leap = 0;

  void RuleOut(int statement) {
    if (impossible == kNone) impossible = statement;
  }
  /// Takes in what another part of the run has found.
  void Join(const Status& part) {
    RuleOut(part.impossible);
    imprecise |= part.imprecise;
    improper |= part.improper;
    stuck |= part.stuck;
    iterated |= part.iterated;
    settled &= part.settled;
    sweeps = part.sweeps > sweeps ? part.sweeps : sweeps;
    distance = Max(distance, part.distance);
    rate = Max(rate, part.rate);
    if (unsettled[0] == kNone) __builtin_memcpy(unsettled, part.unsettled, sizeof unsettled);
    log_evidence += part.log_evidence;
  }
  /// The status with which such a part starts.
  Status Fork() const {
    Status part = *this;
    part.log_evidence = 0;
    return part;
  }
  void Skip() { improper = true; }
  void Weigh(double log_weight, int statement) {
    if (log_weight == -kInfinity) RuleOut(statement);
    log_evidence += log_weight;
  }
};

/// How an array of beliefs or sites is stored. kMoments is an exact result: the means, and then their covariances.
enum class Format : unsigned char {
  kGaussian,
  kCarefulGaussian,
  kOdds,
  kLogOdds,
  kWeights,
  kLogWeights,
  kNatural,
  kMoments
};

template <typename T>
struct Moments;

/// An array of beliefs or sites.
struct Field {
  Format format;
  int width;  ///< Doubles in each element.
  void* data;
  Index count;
  int variable;  ///< For beliefs.
  /// For beliefs of the format kNatural: `show` writes the mean and variance of each of an element's entries.
  int entries = 0;
  void (*show)(void* belief, Moments<double>* entries) = nullptr;
};

struct Memory {
  void* data = nullptr;
  Index bytes = 0;  ///< Zero unless it owns them.

  void Borrow(void* other);
  void Free();
};

/// `count` rows of one kernel, from `first`, forwards or backwards. For a SIMD kernel they are batches of rows.
struct Step {
  int kernel;
  int first;
  int count;
  int stride;

  struct Cursor {
    Index row;
    Index stride;

    Index operator*() const { return row; }
    void operator++() { row += stride; }
    bool operator!=(const Cursor& other) const { return row != other.row; }
  };
  Cursor begin() const { return {first, stride}; }                        // NOLINT(readability-identifier-naming)
  Cursor end() const { return {first + Index{count} * stride, stride}; }  // NOLINT(readability-identifier-naming)
};

struct Steps {
  const Step* first;
  const Step* last;

  const Step* begin() const { return first; }  // NOLINT(readability-identifier-naming)
  const Step* end() const { return last; }     // NOLINT(readability-identifier-naming)
};

/// Part of a sweep, which one thread runs.
struct Task {
  Steps steps;
  void* const* beliefs;  ///< For each field of the cycle.
};

struct Cycle;
struct Integration;
struct KernelTraits;
struct Listing;
struct MeanFieldInterface;
struct Rows;
struct SiteOwner;

/// The bodies of members of Buffer, Rows, Cycle and Listing that are the same in every program, and so compiled once.
struct Bookkeeping {
  void (*fill)(void* elements, Index count, const void* value, Index bytes);
  void (*clear)(Cycle& cycle);
  void (*add_kernel)(Cycle& cycle, Rows& rows, const KernelTraits& traits);
  Index (*add_field)(Cycle& cycle, const Field& field, bool selects);
  void (*add_sites)(Cycle& cycle, const Field& sites, const void* flat, const SiteOwner& owner);
  /// Makes room for one more row.
  void (*grow)(Rows& rows, Index touches, Index columns);
  Index (*number_sites)(Rows& rows, int column);
  void (*sort)(Listing& listing, Index keys, int columns);
};

/// Dense linear algebra on square matrices, row by row.
struct Algebra {
  /// Inverts a symmetric matrix. Returns its log determinant, or NaN unless it is positive definite. A singular one
  /// has 1e-9 of its diagonal added first, and at least 1e-30.
  double (*invert)(int size, const double* matrix, double* inverse);
  /// Replaces each of the `count` vectors b by the solution of matrix x = b.
  void (*solve)(int size, const double* matrix, double* vectors, int count);
  /// The upper triangle u with u' u = matrix.
  void (*root)(int size, const double* matrix, double* root);
};

/// A stream of random numbers.
struct Random {
  void* generator;
  double (*uniform)(void* generator);
  double (*normal)(void* generator);
  double (*log_gamma)(void* generator, double shape);
  /// One step of slice sampling from x. The last call of `log_density` is at the new point.
  void (*slice)(void* generator, double x, double& width, bool adapt, void* function,
                double (*log_density)(void*, double));

  double Uniform() const { return uniform(generator); }
  double Normal() const { return normal(generator); }
  /// The logarithm of a draw from Gamma(shape, 1).
  double LogGamma(double shape) const { return log_gamma(generator, shape); }
};

/// A loop whose stretches can run on any threads, since its result does not depend on how it is cut.
struct SharedLoop {
  bool scans = false;  ///< Each stretch has a cost that does not shrink with it, so they had better be few.
  // The runtime's notes on whether threads are worth waking.
  double seconds = 0;
  unsigned calls = 0;
};

/// One of the pieces into which a sum over rows is cut. They depend on the data, and never on the threads.
struct Piece {
  Index number;
  Index count;

  /// Its share of the indices below `size`.
  MODELC_INLINE Step Of(Index size) const {
    const Index first = size * number / count;
    return {0, static_cast<int>(first), static_cast<int>(size * (number + 1) / count - first), 1};
  }
};

/// A sum whose pieces can run on any threads.
struct SharedSum {
  SharedLoop loop;
  Memory parts;

  SharedSum() = default;
  SharedSum(const SharedSum&) = delete;
  SharedSum& operator=(const SharedSum&) = delete;
  ~SharedSum() { parts.Free(); }
};

/// `count` rows of `capacity` log weights, of which the first `states` count.
struct LogRows {
  double* logs;
  Index count;
  Index capacity;
  Index states;
};

using Stretch = void (*)(void* program, const void* lead, Index first, Index end, Status& status);

/// The precompiled part of the runtime. A sweep calls it only to factorise, to integrate and to solve a loopy case
/// of a gate. Buffers grow only while data is bound or a gate meets its largest case.
struct Services {
  /// Keeps the contents. Zero bytes frees the memory.
  void (*reserve)(Memory& memory, Index bytes);
  /// Orders the cycle's rows and packs them into batches. Returns the steps of one sweep that `advance` leaves.
  Steps (*arrange)(Cycle& cycle);
  /// Called before each sweep. Returns false once the fixed point is near or out of reach.
  bool (*advance)(Cycle& cycle, const Settings& settings, Status& status);
  void (*release)(Cycle& cycle);
  /// Called before the beliefs are multiplied by their initial values, which are divided out after the first sweep.
  /// Returns false if there is nothing to iterate, and so nothing to initialise.
  bool (*initialise)(Cycle& cycle);
  /// Calls `work(closure, first, end)` on stretches that cover the numbers below `count`. With no crew there is one.
  void (*share)(void* crew, SharedLoop& loop, Index count, void* closure, void (*work)(void*, Index, Index));
  /// The same for stretches that need scratch space and a status. `work` gets an instance of the program for those.
  void (*delegate)(void* crew, Index count, Status& status, Stretch work);
  /// Adds a sum over `rows` to the `width` numbers of `total`. `work(closure, piece, part)` adds one piece to `part`.
  void (*add_up)(void* crew, SharedSum& sum, Index rows, double* total, Index width, void* closure,
                 void (*work)(void*, Piece, double*));
  /// Writes each row's probabilities, and if `tops` is set its greatest log weight. It spoils the logs.
  void (*exponentiate)(const LogRows& rows, double* chances, double* tops);
  const Bookkeeping* books;
  const Algebra* algebra;
  const Integration* integration;
};

/// The symbol `modelc_program` of a generated library.
struct ProgramInterface {
  void* (*create)(const Services* services, void* crew);
  void (*destroy)(void* program);
  /// Takes data and sizes, in the order of the program's inputs. Says where each stored variable's beliefs will be.
  void (*bind)(void* program, const void* const* arrays, const Index* numbers, Field* beliefs);
  void (*run)(void* program, const Settings& settings, Status& status);
  /// Has another instance run a task on the rows and sites of `lead`.
  void (*help)(void* program, const void* lead, const Task& task, Status& status);
  /// For VMP and Gibbs sampling. Under VMP, `run` then predicts what nothing observed depends on.
  const MeanFieldInterface* mean_field;
};

/// Set once, by the first program that a library creates.
inline const Services* services = nullptr;

[[gnu::noinline]] inline void Memory::Free() {
  if (bytes > 0) services->reserve(*this, 0);
}

[[gnu::noinline]] inline void Memory::Borrow(void* other) {
  Free();
  data = other;
}

template <typename Work>
MODELC_INLINE void Share(void* crew, SharedLoop& loop, Index count, Work work) {
  services->share(crew, loop, count, &work,
                  [](void* closure, Index first, Index end) { (*static_cast<Work*>(closure))(first, end); });
}

/// Adds to `count` values made of doubles. `work(piece, part)` adds one piece of the rows to the values at `part`.
template <typename Total, typename Work>
MODELC_INLINE void AddUp(void* crew, SharedSum& sum, Index rows, Total* total, Index count, Work work) {
  constexpr Index kWidth = sizeof(Total) / sizeof(double);  // NOLINT(bugprone-sizeof-expression): it may be one.
  services->add_up(crew, sum, rows, reinterpret_cast<double*>(total), count * kWidth, &work,
                   [](void* closure, Piece piece, double* part) {
                     (*static_cast<Work*>(closure))(piece, reinterpret_cast<Total*>(part));
                   });
}

/// Runs the method `kStretch` of a generated class on stretches that cover the numbers below `count`.
template <auto kStretch, typename Program>
MODELC_INLINE void Delegate(Program& main_program, Index count) {
  services->delegate(main_program.crew, count, main_program.status,
                     [](void* program, const void* lead, Index first, Index end, Status& status) {
                       Program& self = *static_cast<Program*>(program);
                       const auto* other = program == lead ? nullptr : static_cast<const Program*>(lead);
                       if (other != nullptr) self.settings = other->settings;
                       self.status = status;
                       (self.*kStretch)(other, first, end);
                       status = self.status;
                     });
}

/// The interface of the generated class `Program`.
template <typename Program>
constexpr ProgramInterface InterfaceOf(const MeanFieldInterface* mean_field = nullptr) {
  return {[](const Services* host, void* crew) -> void* {
            const Services* unset = nullptr;
            if (__atomic_load_n(&services, __ATOMIC_ACQUIRE) == nullptr)
              __atomic_compare_exchange_n(&services, &unset, host, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
            auto* program = new Program();
            program->crew = crew;
            return program;
          },
          [](void* program) { delete static_cast<Program*>(program); },
          [](void* program, const void* const* arrays, const Index* numbers, Field* beliefs) {
            static_cast<Program*>(program)->Bind(arrays, numbers);
            static_cast<Program*>(program)->Describe(beliefs);
          },
          [](void* program, const Settings& settings, Status& status) {
            Program& self = *static_cast<Program*>(program);
            self.settings = settings;
            self.status = {};
            self.Run();
            status = self.status;
          },
          [](void* program, const void* lead, const Task& task, Status& status) {
            if constexpr (requires { &Program::Help; }) {
              Program& self = *static_cast<Program*>(program);
              self.settings = static_cast<const Program*>(lead)->settings;
              self.status = status;
              self.Help(*static_cast<const Program*>(lead), task);
              status = self.status;
            }
          },
          mean_field};
}

/// The base of a generated class. Its memory comes from the engine, so that a library needs no C++ runtime.
struct ProgramBase {
  Settings settings;
  Status status;
  void* crew = nullptr;  ///< The runtime's threads.

  static void* operator new(decltype(sizeof 0) bytes) {
    Memory memory;
    services->reserve(memory, static_cast<Index>(bytes));
    return memory.data;
  }
  static void operator delete(void* data) {
    Memory memory{data, 0};
    services->reserve(memory, 0);
  }
};

}  // namespace modelc::kernel

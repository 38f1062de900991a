#pragma once

// The third IR: loops, the instructions in their bodies, and what is stored.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "modelc/transforms/ir/message_program.hpp"

namespace modelc::ir {

enum class Inference : std::uint8_t { kPropagation, kMaxProduct, kVariational, kGibbs };

/// The choices that change generated code but not the model.
struct Target {
  Inference inference = Inference::kPropagation;
  bool exact = false;  ///< The program lists the model's factors, for the runtime to eliminate.
  int lanes = 1;
  bool fuse = true;
  bool evidence = false;
  bool bound = true;         ///< Whether VMP can work out its lower bound.
  bool widens = false;       ///< Whether the runtime can give the beliefs of VMP other variances.
  bool careful = false;      ///< Gaussian beliefs hold point masses and survive cancellation. Nothing is batched.
  bool log_weights = false;  ///< Discrete messages are held as logarithms.
};

struct Instruction {
  enum class Code : std::uint8_t {
    kRead,          ///< The whole belief of `port`, to which the kernel has sent nothing yet.
    kReadBySite,    ///< Its belief without the stored site.
    kReadByResend,  ///< Its belief without the message that the kernel sent, which has just been computed again.
    kReadByKept,    ///< Its belief without the message that the kernel sent and kept.
    kSend,          ///< The message from the factor to its argument `slot`.
    kAbsorb,        ///< Multiplies that message into the belief of `port`.
    kKeep,          ///< The same, and stores it for the way back.
    kReplace,       ///< The same, in place of the stored site.
    kAddTerms,      ///< Runs `body` for each term of the sum `slot`, and adds them up.
    kRevisitTerms,  ///< Runs `body` for each term again, last first.
    kWeighPort,     ///< Adds the port's term to the evidence.
    kWeighRoot,     ///< Adds the log average of the kernel's first factor.
    kTilt,          ///< Makes all the messages of the factor of `slot` at once.
  };

  Code code;
  int port = kNone;
  Slot slot = {};
  bool rescale = false;  ///< For kSend.
  std::vector<Instruction> body = {};
};

/// What one kernel does in one phase. A gate has no instructions.
struct Routine {
  int kernel;
  std::vector<Instruction> instructions = {};
};

/// The two beliefs of a chain that one step touches, held in registers so that no step waits on a store.
struct Window {
  Expr current;        ///< The element that the step defines.
  Expr parent;         ///< Its neighbour towards the root.
  bool covers;         ///< The loop is over all of the chain. Otherwise each of its steps has a parent.
  bool fresh = false;  ///< Nothing has been sent to the chain's variable yet, so its beliefs need no reset and no load.
};

/// Routines that share as much of their loop nests as their contexts do.
struct Loop {
  std::vector<Routine> routines;
  int descending = kNone;    ///< A range that runs backwards.
  bool independent = false;  ///< It only sends messages that depend on no belief, so it can run at any earlier time.
  int chain_range = kNone;
  std::optional<Window> window = {};
  bool apart = false;  ///< The turns of its outermost plate touch different beliefs, and are worth a thread's while.
  int lanes = 1;       ///< So many of those run at once.
};

struct Phases {
  std::vector<Loop> collect;
  std::vector<Routine> sweep;
  std::vector<Routine> weigh;  ///< The evidence of the cycle.
  std::vector<Loop> distribute;
  std::vector<Loop> predict;
  std::vector<Loop> initialise;
  std::vector<Routine> cases;  ///< All that the inside of a flat gate has.
};

struct KernelStorage {
  int lanes = 1;
  /// Whether its table is the same for every index, and is kept as a matrix. For each factor.
  std::vector<bool> matrices = {};
};

struct LoopProgram {
  MessageProgram messages;
  Target target;
  std::vector<Phases> scopes = {};
  /// From storage planning: the variables that have beliefs, and for each the deepest gate that it enters.
  std::vector<int> stored = {};
  std::vector<int> entered_depth = {};
  std::vector<KernelStorage> kernels = {};
};

std::string Print(const LoopProgram& program);
void Verify(const LoopProgram& program);

}  // namespace modelc::ir

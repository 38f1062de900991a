#pragma once

// A gate runs each case as a small program of its own, on copies of the beliefs that the case touches, and then mixes
// the cases' posteriors by their evidence.

#include "modelc/runtime/kernel/cycle.hpp"
#include "modelc/runtime/kernel/discrete_belief.hpp"
#include "modelc/runtime/kernel/mixture.hpp"

namespace modelc::kernel {

/// The weights of the cases of the gate that is running at one depth.
class Cases {
 public:
  /// Starts a gate whose selector has the cavity `chances`.
  template <int kStates, typename W>
  void Begin(const Weights<kStates, W>& chances, Index count, Status& status) {
    outer_log_evidence_ = status.log_evidence;
    outer_improper_ = status.improper;
    status.improper = false;
    log_chance_.Resize(count);
    log_evidence_.Assign(count, -kInfinity);
    for (Index i = 0; i < count; ++i) log_chance_[i] = Log(chances[i]);
  }
  Index Count() const { return log_chance_.Size(); }
  bool Allowed(Index i) const { return log_chance_[i] != -kInfinity; }
  bool Possible(Index i) const { return log_evidence_[i] != -kInfinity; }

  /// Starts a case, whose evidence then gathers in `status`.
  void Open(Status& status) {
    stuck_ = status.stuck;
    improper_ = status.improper;
    status.log_evidence = 0;
  }
  /// Ends it, with the cavities' terms of its evidence. A contradiction rules out only this case.
  void Close(Index i, double cavity_terms, Status& status) {
    if (status.impossible == Status::kNone) {
      log_evidence_[i] = status.log_evidence + cavity_terms;
      return;
    }
    status.impossible = Status::kNone;
    status.stuck = stuck_;
    status.improper = improper_;
  }

  /// Ends the last case. Returns whether the cases can be mixed.
  [[gnu::noinline]] bool Weigh(Status& status, int statement) {
    LogWeight total;
    for (Index i = 0; i < Count(); ++i) total = total + LogWeight::FromLog(log_chance_[i] + log_evidence_[i]);
    log_total_ = total.log;
    const bool proper = !status.improper;
    status.log_evidence = outer_log_evidence_;
    status.improper |= outer_improper_;
    if (log_total_ == -kInfinity) status.RuleOut(statement);
    if (proper && __builtin_isnan(log_total_)) status.imprecise = status.stuck = true;
    return proper && log_total_ > -kInfinity;
  }
  /// The log of the gate's average under the cavities.
  double LogTotal() const { return log_total_; }
  /// The log posterior probability of a case.
  double LogShare(Index i) const { return log_chance_[i] + log_evidence_[i] - log_total_; }

  template <int kStates, typename W>
  Weights<kStates, W> ToSelector() const {
    double top = -kInfinity;
    for (const double each : log_evidence_) top = Max(each, top);
    Weights<kStates, W> message{};
    for (Index i = 0; i < Count(); ++i) message[i] = WeightFromLog<W>(log_evidence_[i] - top);
    return message;
  }

 private:
  Buffer<double> log_chance_;
  Buffer<double> log_evidence_;
  double log_total_ = 0;
  double outer_log_evidence_ = 0;
  bool outer_improper_ = false;
  bool stuck_ = false;  // As they were before the open case.
  bool improper_ = false;
};

/// The elements of one variable that the running gate touches. Each enters once, however many indices name it.
template <typename Belief>
class Entrance {
 public:
  using Message = typename Belief::Message;
  using Site = typename Belief::Site;

  /// The copies that a case works on, indexed like the variable. Only the entered ones are ever set or read.
  Buffer<Belief> local;

  [[gnu::noinline]] void Bind(Index size) {
    local.Resize(size);
    slot_of_.Assign(size, kNone);
    slots_.Resize(0);
  }

  void Begin() {
    for (const Slot& slot : slots_) slot_of_[slot.element] = kNone;
    slots_.Resize(0);
    visits_.Resize(0);
    next_visit_ = 0;
  }

  /// Notes that case `i` reads or defines an element. Cases must come in order.
  [[gnu::noinline]] void Enter(Index i, Index element, bool defines) {
    if (slot_of_[element] == kNone) {
      slot_of_[element] = static_cast<int>(slots_.Size());
      slots_.Append({element, kNone, kNone, false, false, {}});
    }
    Slot& slot = slots_[slot_of_[element]];
    slot.defined |= defines;
    if (slot.last_visit != kNone && visits_[slot.last_visit].of_case == i) return;
    visits_.Append({slot_of_[element], slot.last_visit, i, {}});
    slot.last_visit = static_cast<int>(visits_.Size() - 1);
  }

  Index Size() const { return slots_.Size(); }
  /// Adds the entered elements, numbered from `first`, to the row being listed.
  void List(Rows& rows, Index first) const {
    for (const Slot& slot : slots_) {
      if (!slot.selector) *rows.Touch(1) = static_cast<int>(first + slot.element);
    }
  }

  /// Marks the element, if entered, as the gate's own selector: each case then knows its value.
  void MarkSelector(Index element) {
    if (slot_of_[element] != kNone) slots_[slot_of_[element]].selector = true;
  }

  /// Reads the cavities. Returns false if a prior is improper, which leaves the cases' weights undefined.
  [[gnu::noinline]] bool Load(const Belief* beliefs, const Site* sites, Status& status) {
    bool proper = true;
    for (Index i = 0; i < Size(); ++i) {
      Slot& slot = slots_[i];
      const Belief& belief = beliefs[slot.element];
      slot.cavity = ForCases(slot.defined ? belief.Without(sites[i]) : belief.Without(sites[i], status));
      proper &= slot.defined || Proper(slot.cavity);
    }
    status.improper |= !proper;
    return proper;
  }

  /// Starts the copies of case `i` at their cavities.
  [[gnu::noinline]] void Open(Index i, Status& status, int statement) {
    while (next_visit_ < visits_.Size() && visits_[next_visit_].of_case < i) ++next_visit_;
    for (Index v = next_visit_; v < visits_.Size() && visits_[v].of_case == i; ++v) {
      const Slot& slot = slots_[visits_[v].slot];
      Belief& copy = local[slot.element] = Belief{};
      if constexpr (requires { slot.cavity.of; }) {
        copy.Absorb(slot.selector ? Message::Point(i) : slot.cavity, status, statement);
      } else {
        copy.Absorb(slot.cavity, status, statement);
      }
    }
  }

  /// Keeps the posteriors of case `i`, and returns the cavities' terms of its evidence.
  [[gnu::noinline]] double Close(Index i, Status& status) {
    double log_evidence = 0;
    if (status.impossible != Status::kNone) return log_evidence;
    for (Index v = next_visit_; v < visits_.Size() && visits_[v].of_case == i; ++v) {
      Slot& slot = slots_[visits_[v].slot];
      if (slot.selector) continue;
      const Message& posterior = visits_[v].posterior = local[slot.element].Whole();
      if (slot.reference == kNone) slot.reference = static_cast<int>(v);
      status.improper |= !Proper(posterior);
      log_evidence += slot.defined ? LogRatio(slot.cavity, posterior, visits_[slot.reference].posterior)
                                   : -UseTerm(slot.cavity, posterior);
    }
    return log_evidence;
  }

  /// Sends each element the mixture of its posteriors. Returns the ports' terms of the evidence.
  [[gnu::noinline]] double Mix(const Cases& cases, Belief* beliefs, Site* sites, const Settings& settings,
                               Status& status, int statement) {
    double log_evidence = 0;
    for (Index i = 0; i < Size(); ++i) {
      const Slot& slot = slots_[i];
      if (slot.selector) continue;
      Belief& belief = beliefs[slot.element];
      const double log_touched = LogTouched(cases, slot);
      if (log_touched == -kInfinity) {
        belief.Replace(sites[i], Belief{}.Whole(), status, statement);
        continue;
      }
      // An element that only some cases define is reported given those cases.
      const double log_total = slot.defined ? log_touched : 0;
      Mixture<Message> mixture;
      for (int v = slot.last_visit; v != kNone; v = visits_[v].previous) {
        const Visit& visit = visits_[v];
        if (cases.Possible(visit.of_case))
          mixture.Add(Portion<double>::FromLog(cases.LogShare(visit.of_case) - log_total), visit.posterior);
      }
      if (!slot.defined) mixture.Add(Portion<double>::FromLog(LogUntouched(cases, slot, log_touched)), slot.cavity);
      belief.Replace(sites[i], mixture.Over(slot.cavity, settings), status, statement);
      log_evidence += slot.defined ? -LogRatio(slot.cavity, belief.Whole(), visits_[slot.reference].posterior)
                                   : UseTerm(slot.cavity, belief.Whole());
    }
    return log_evidence;
  }

  // A repeated block is a gate of one case. Its sites hold all the copies, and the case is run as one of them.

  /// After `Load`: puts back all the copies but one. Less than one copy is taken out whole, or a cavity could be
  /// improper.
  void KeepOtherCopies(const Belief* beliefs, double copies) {
    for (Slot& slot : slots_) {
      if (slot.defined || copies <= 1) continue;
      slot.cavity = ForCases(
          Product(Power(slot.cavity, 1 / copies), Power(Message(beliefs[slot.element].Whole()), 1 - 1 / copies)));
    }
  }

  /// In place of `Mix`. Returns one copy's terms of the evidence.
  [[gnu::noinline]] double Repeat(Belief* beliefs, Site* sites, double copies, const Settings& settings, Status& status,
                                  int statement) {
    double log_evidence = 0;
    for (Index i = 0; i < Size(); ++i) {
      const Slot& slot = slots_[i];
      const Message& posterior = visits_[slot.last_visit].posterior;
      Mixture<Message> only;
      only.Add({1, 0}, posterior);
      const Message message = only.Over(slot.cavity, settings);
      Belief& belief = beliefs[slot.element];
      belief.Replace(sites[i], slot.defined ? message : Power(message, copies), status, statement);
      if (!slot.defined)
        log_evidence += UseTerm(slot.cavity, posterior) + LogRatio(message, Message(belief.Whole()), posterior);
    }
    return log_evidence;
  }

 private:
  static constexpr int kNone = -1;

  struct Slot {
    Index element;
    int last_visit;
    int reference;  ///< The visit at whose posterior a defined element's cavity counts as 1.
    bool defined;
    bool selector;
    Message cavity;
  };
  /// One case's use of one slot.
  struct Visit {
    int slot;
    int previous;
    Index of_case;
    Message posterior;
  };

  double LogTouched(const Cases& cases, const Slot& slot) const {
    LogWeight total;
    for (int v = slot.last_visit; v != kNone; v = visits_[v].previous) {
      total = total + LogWeight::FromLog(cases.LogShare(visits_[v].of_case));
    }
    return total.log;
  }

  /// The cases that leave the slot alone. Taking the others from 1 would lose a tiny rest, so that is summed.
  double LogUntouched(const Cases& cases, const Slot& slot, double log_touched) const {
    if (!kMaximises && log_touched < -0.01) return __builtin_log(-__builtin_expm1(log_touched));
    LogWeight total;
    int v = slot.last_visit;
    for (Index i = cases.Count() - 1; i >= 0; --i) {
      if (v != kNone && visits_[v].of_case == i) {
        v = visits_[v].previous;
      } else {
        total = total + LogWeight::FromLog(cases.LogShare(i));
      }
    }
    return total.log;
  }

  Buffer<int> slot_of_;
  Buffer<Slot> slots_;
  Buffer<Visit> visits_;
  Index next_visit_ = 0;
};

}  // namespace modelc::kernel

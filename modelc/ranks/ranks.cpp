// Every operation begins with a notice from each rank. One that has failed or ended posts that in place of the next
// notice, whichever it would have been, so the others always hear of it and never wait.

#include "modelc/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <new>
#include <typeinfo>

#include "modelc/engine/permanent.hpp"
#include "modelc/ranks/packing.hpp"
#include "modelc/ranks/transport.hpp"
#include "modelc/runtime/distributions.hpp"

namespace modelc {
namespace {

using detail::Notice;
using detail::Transport;
using Purpose = Notice::Purpose;

/// The latest error that all the ranks have thrown, and that none need tell the others of again.
std::exception_ptr& AgreedError() {
  static std::exception_ptr error;
  return error;
}

std::string Describe(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const Error& error) {
  const Location& where = error.Where();
  return detail::Packed(std::string(typeid(error).name()), std::string(where.file), where.line, where.column,
                        error.Cause(), error.Fix());
} catch (const std::bad_alloc&) {
  return Describe(std::make_exception_ptr(SizeError({}, "out of memory", "use more ranks or machines")));
} catch (const std::exception& error) {
  return Describe(std::make_exception_ptr(Error({}, error.what(), "correct what threw that")));
} catch (...) {
  return Describe(std::make_exception_ptr(std::runtime_error("something other than an exception was thrown")));
}

template <typename... Kinds>
std::exception_ptr Revive(std::string_view bytes, int rank) {
  std::string kind;
  std::string file;
  Location where;
  std::string cause;
  std::string fix;
  detail::Unpack(bytes, kind, file, where.line, where.column, cause, fix);
  where.file = detail::Permanent(file);
  const bool has_positions = kind == typeid(IndexError).name() || kind == typeid(ValueError).name();
  if (rank > 0)
    cause += fmt::format("\nnote: this was on rank {}{}", rank, has_positions ? ", which counts its rows from 0" : "");
  std::exception_ptr error = std::make_exception_ptr(Error(where, cause, fix));
  ((error = kind == typeid(Kinds).name() ? std::make_exception_ptr(Kinds(where, cause, fix)) : error), ...);
  return error;
}

/// Returns the number that each rank has posted. With a `failure`, or if another rank has one, it throws.
std::vector<std::int64_t> Meet(Purpose purpose, std::int64_t number = 0, const std::exception_ptr& failure = nullptr) {
  Transport& transport = Transport::Open();
  std::string bytes = failure ? Describe(failure) : "";
  const std::vector<Notice> notices = transport.Post({purpose, failure ? std::ssize(bytes) : number});
  const auto first = [&](Purpose kind) {
    return static_cast<int>(std::ranges::find(notices, kind, &Notice::purpose) - notices.begin());
  };
  std::exception_ptr error;
  if (const int gone = first(Purpose::kLeave); gone < transport.count) {
    error = failure ? failure
                    : std::make_exception_ptr(Error({}, fmt::format("rank {} has ended before the others", gone),
                                                    "run what may fail inside Ranks::Together, to see its error"));
  } else if (const int culprit = first(Purpose::kFail); culprit < transport.count) {
    bytes.resize(notices[culprit].number);
    transport.Broadcast(bytes, culprit);
    error = culprit == transport.rank
                ? failure
                : Revive<DefinitionError, SizeError, IndexError, ValueError, ContradictionError, QueryError,
                         UnsupportedError, ConvergenceError, CompilerError, ExportError, FileError>(bytes, culprit);
  } else if (std::ranges::count(notices, purpose, &Notice::purpose) < transport.count) {
    error = std::make_exception_ptr(
        Error({}, "the ranks have come to different operations", "make the same calls on every rank, in one order"));
  }
  if (error) std::rethrow_exception(AgreedError() = error);
  std::vector<std::int64_t> numbers(notices.size());
  std::ranges::transform(notices, numbers.begin(), &Notice::number);
  return numbers;
}

/// Makes room for what the ranks will send. They meet again afterwards, in case some rank has none.
std::vector<std::string> RoomFor(Purpose purpose, std::string_view own, bool receives) {
  std::vector<std::string> parts;
  for (const std::int64_t size : Meet(purpose, std::ssize(own))) {
    if (receives) parts.emplace_back(size, '\0');
  }
  if (receives) parts[Transport::Open().rank] = own;
  Meet(purpose);
  return parts;
}

}  // namespace

Ranks Ranks::World(Location where) {
  const char* size = std::getenv("OMPI_COMM_WORLD_SIZE");
  Ranks world;
  if (size == nullptr || std::string_view(size) == "1") return world;
  const Transport& transport = Transport::Open(where);
  world.rank_ = transport.rank;
  world.count_ = transport.count;
  return world;
}

Ranks::Share Ranks::ShareOf(std::int64_t total) const {
  const std::int64_t rest = total % count_;
  return {total / count_ * rank_ + std::min<std::int64_t>(rank_, rest), total / count_ + (rank_ < rest ? 1 : 0)};
}

void Ranks::Together(const std::function<void()>& work) const {
  if (count_ == 1) return work();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
    if (failure == AgreedError()) throw;
  }
  Meet(failure ? Purpose::kFail : Purpose::kWait, 0, failure);
}

void Ranks::AddUp(std::span<double> numbers) const {
  if (count_ == 1) return;
  const std::vector<std::int64_t> sizes = Meet(Purpose::kAddUp, std::ssize(numbers));
  if (std::ranges::count(sizes, sizes[0]) < count_)
    throw SizeError({}, "the ranks add up lists of different lengths", "give each rank as many numbers");
  Transport::Open().AddUp(numbers);
}

double Ranks::Max(double number) const {
  if (count_ == 1) return number;
  for (const std::int64_t bits : Meet(Purpose::kMax, std::bit_cast<std::int64_t>(number))) {
    const auto other = std::bit_cast<double>(bits);
    if (other > number || std::isnan(other)) number = other;
  }
  return number;
}

std::vector<std::string> Ranks::Exchange(std::string_view bytes) const {
  if (count_ == 1) return {std::string(bytes)};
  std::vector<std::string> parts = RoomFor(Purpose::kExchange, bytes, /*receives=*/true);
  for (int from = 0; from < count_; ++from) Transport::Open().Broadcast(parts[from], from);
  return parts;
}

std::vector<std::string> Ranks::Collect(std::string_view bytes) const {
  if (count_ == 1) return {std::string(bytes)};
  std::vector<std::string> parts = RoomFor(Purpose::kCollect, bytes, rank_ == 0);
  if (rank_ > 0) Transport::Open().Send(bytes, 0);
  for (int from = 1; from < std::ssize(parts); ++from) Transport::Open().Receive(parts[from], from);
  return parts;
}

std::string Ranks::Deal(const std::vector<std::string>& parts) const {
  if (rank_ == 0 && std::ssize(parts) != count_)
    throw SizeError({}, fmt::format("{} parts are dealt to {} ranks", parts.size(), count_), "give one for each");
  if (count_ == 1) return parts[0];
  std::vector<double> sizes(count_);
  for (int to = 0; rank_ == 0 && to < count_; ++to) sizes[to] = static_cast<double>(parts[to].size());
  AddUp(sizes);
  std::string own = rank_ == 0 ? parts[0] : std::string(static_cast<std::size_t>(sizes[rank_]), '\0');
  Meet(Purpose::kDeal);
  for (int to = 1; rank_ == 0 && to < count_; ++to) Transport::Open().Send(parts[to], to);
  if (rank_ > 0) Transport::Open().Receive(own, 0);
  return own;
}

template <typename Distribution>
std::vector<Distribution> Ranks::Gather(const std::vector<Distribution>& posteriors) const {
  constexpr bool kPlain = std::is_trivially_copyable_v<Distribution>;
  constexpr bool kDiscrete = std::is_same_v<Distribution, Discrete>;
  std::string own;
  for (const Distribution& each : posteriors) {
    if constexpr (kPlain) {
      detail::Pack(own, each);
    } else if constexpr (kDiscrete) {
      detail::Pack(own, each.Probs());
    } else {
      detail::Pack(own, ToJson(each));
    }
  }
  std::vector<Distribution> all;
  std::conditional_t<kPlain, Distribution, std::conditional_t<kDiscrete, std::vector<double>, std::string>> packed;
  for (const std::string& part : Collect(own)) {
    for (std::string_view rest = part; !rest.empty();) {
      detail::Unpack(rest, packed);
      if constexpr (kPlain) {
        all.push_back(packed);
      } else if constexpr (kDiscrete) {
        all.push_back(Discrete::FromNormalised(Unchecked(), packed));
      } else {
        all.push_back(FromJson<Distribution>(packed));
      }
    }
  }
  return all;
}

template std::vector<Bernoulli> Ranks::Gather(const std::vector<Bernoulli>&) const;
template std::vector<Discrete> Ranks::Gather(const std::vector<Discrete>&) const;
template std::vector<Gaussian> Ranks::Gather(const std::vector<Gaussian>&) const;
template std::vector<Gamma> Ranks::Gather(const std::vector<Gamma>&) const;
template std::vector<Beta> Ranks::Gather(const std::vector<Beta>&) const;
template std::vector<VectorGaussian> Ranks::Gather(const std::vector<VectorGaussian>&) const;
template std::vector<Dirichlet> Ranks::Gather(const std::vector<Dirichlet>&) const;
template std::vector<Wishart> Ranks::Gather(const std::vector<Wishart>&) const;

}  // namespace modelc

#include "modelc/runtime/journal.hpp"

#include "modelc/runtime/bookmark.hpp"

namespace modelc::runtime {
namespace {

/// A shelf holds doubles.
std::vector<double> AsWords(std::string_view bytes) {
  std::vector<double> words((bytes.size() + sizeof(double) - 1) / sizeof(double));
  bytes.copy(reinterpret_cast<char*>(words.data()), bytes.size());
  return words;
}

}  // namespace

bool Journal::IsDue() const { return IsOn() && timer_.Seconds() >= shelf_->seconds; }

// All the stages lie on the shelf as one state, under the key of the first.
std::string_view Journal::Open(std::string_view start) {
  std::string key = shelf_->KeyOf(AsWords(start));
  if (begun_ == 0) {
    const std::vector<double> words = shelf_->Find(key);
    std::string_view bytes(reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes());
    stages_.resize(detail::Unpacked<std::size_t>(bytes));
    detail::Unpack(bytes, stages_);
  }
  // From where this process takes another turn than the earlier one, the stages of that are of no use.
  if (begun_ == stages_.size() || stages_[begun_].key != key) {
    stages_.resize(begun_);
    stages_.push_back({std::move(key), ""});
  }
  return stages_[begun_++].state;
}

void Journal::Write() {
  const std::vector<double> words = AsWords(detail::Packed(stages_));
  shelf_->Store(stages_[0].key, words);
  timer_ = {};
}

}  // namespace modelc::runtime

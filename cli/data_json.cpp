// Reads parameters from the fields of a JSON object, as Stan lays out its data.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/data_readers.hpp"
#include "csv/rows.hpp"

namespace modelc::cli {
namespace {

using csv::InputError;

/// Takes the parser's events as they come, so that no tree of the whole file is built.
class JsonReader final : public nlohmann::json::json_sax_t {
 public:
  JsonReader(const network::Source& source, std::span<Values> values) : source_(source), values_(values) {}

  std::vector<std::string> Read() try {
    nlohmann::json::sax_parse(source_.Text().text, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    return std::move(others_);
  } catch (const InputError& error) {
    std::string place = field_ != nullptr ? field_->Parameter().name : "";
    for (const std::size_t index : counts_) place += fmt::format("[{}]", index);
    source_.Fail(place.empty() ? error.cause : place + ": " + error.cause, error.fix);
  }

  bool null() override {
    return Element([&] { field_->AddMissing("null"); });
  }
  bool boolean(bool truth) override {
    return Element([&] {
      field_->TakesText() ? field_->AddText(truth ? "true" : "false", numbers_) : field_->AddNumber(truth ? 1 : 0);
    });
  }
  bool number_integer(number_integer_t number) override { return Number(number); }
  bool number_unsigned(number_unsigned_t number) override { return Number(number); }
  bool number_float(number_float_t number, const string_t& spelling) override {
    return Element([&] { field_->TakesText() ? field_->AddText(spelling, numbers_) : field_->AddNumber(number); });
  }
  bool string(string_t& text) override {
    return Element([&] {
      const csoft::Parameter& parameter = field_->Parameter();
      const bool plain_real = parameter.element == csoft::Parameter::Element::kReal && !parameter.optional;
      if (plain_real && std::isnan(network::ParseNumber(text).value_or(0))) return field_->AddNumber(NAN);
      field_->AddText(text, numbers_);
      if (numbers_.comma.line != 0) {
        throw InputError(0, fmt::format("'{}' has a comma", numbers_.comma.first), "write it as a JSON number");
      }
    });
  }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(std::size_t /*size*/) override {
    if (field_ != nullptr) {
      throw InputError(0, fmt::format("this is an object, which {} cannot take", field_->Parameter().type),
                       "write a value or an array");
    }
    ++depth_;
    return true;
  }
  bool key(string_t& name) override {
    if (depth_ > 1) return true;
    const auto found = std::ranges::find(values_, name, [](const Values& one) { return one.Parameter().name; });
    if (found == values_.end()) {
      others_.push_back(name);
    } else {
      found->Claim(source_.Name());
      field_ = &*found;
    }
    return true;
  }
  bool end_object() override {
    --depth_;
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    RequireObject();
    if (field_ != nullptr) {
      if (counts_.size() == field_->Rank()) FailInShape("an array", "one value");
      counts_.push_back(0);
    }
    ++depth_;
    return true;
  }
  bool end_array() override {
    --depth_;
    if (field_ == nullptr) return true;
    const std::size_t length = counts_.back();
    counts_.pop_back();
    field_->AddLength(counts_.size(), length);
    return Advance();
  }

  bool parse_error(std::size_t at, const std::string& token, const nlohmann::json::exception& error) override {
    // The message starts with the library's code for it and the place.
    const std::string message = error.what();
    const std::size_t start = message.find(" - ");
    const std::string cause = message.substr(start != std::string::npos ? start + 3 : message.find("] ") + 2);
    source_.Fail(source_.Text().at + at - 1, "the JSON is not valid: " + cause.substr(0, cause.find("; last read")),
                 token.ends_with('N') || token.ends_with('I') ? R"(write NaN and infinity as "NaN" and "Inf")"
                                                              : "correct it here");
  }

 private:
  template <typename Integer>
  bool Number(Integer number) {
    return Element(
        [&] { field_->TakesText() ? field_->AddText(fmt::to_string(number), numbers_) : field_->AddNumber(number); });
  }

  template <typename Add>
  bool Element(const Add& add) {
    RequireObject();
    if (field_ == nullptr) return true;
    if (counts_.size() < field_->Rank()) FailInShape("one value", "an array");
    numbers_.line = 1;
    add();
    return Advance();
  }

  bool Advance() {
    if (counts_.empty()) {
      field_ = nullptr;
    } else {
      ++counts_.back();
    }
    return true;
  }

  void RequireObject() const {
    if (depth_ > 0) return;
    throw InputError(0, "the JSON is not an object", R"(give each parameter a field, as in {"n": 2, "y": [1.5, 3]})");
  }

  [[noreturn]] void FailInShape(const char* found, const char* needed) const {
    throw InputError(0, fmt::format("this is {}, but {} needs {} here", found, field_->Parameter().type, needed),
                     "nest the arrays as deeply as the parameter's type does");
  }

  const network::Source& source_;
  std::span<Values> values_;
  NumberReader numbers_{0};
  std::vector<std::string> others_;
  std::size_t depth_ = 0;
  Values* field_ = nullptr;          // Null outside the fields that are parameters.
  std::vector<std::size_t> counts_;  // The elements so far of each of its open arrays.
};

}  // namespace

std::vector<std::string> ReadJsonData(const network::Source& source, std::span<Values> values) {
  return JsonReader(source, values).Read();
}

}  // namespace modelc::cli

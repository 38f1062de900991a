#include "cli/network_answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <string>
#include <utility>

#include "cli/output.hpp"

namespace modelc::cli {
namespace {

using Texts = std::vector<std::string>;

/// The nodes that were asked for, with their names and states passed through `spell` once.
class Queried {
 public:
  Queried(const Network& network, const std::vector<int>& queries, std::string (*spell)(std::string_view))
      : queries_(queries) {
    for (const int node : queries) {
      names.push_back(spell(network.nodes[node].name));
      std::ranges::transform(network.nodes[node].states, std::back_inserter(states.emplace_back()), spell);
    }
  }

  /// Their part of a state for every node.
  Texts Pick(const std::vector<int>& all) const {
    Texts picked;
    for (std::size_t i = 0; i < queries_.size(); ++i) picked.push_back(states[i][all[queries_[i]]]);
    return picked;
  }

  /// Their states at one entry of their joint distribution.
  Texts Combination(std::size_t entry) const {
    Texts combination(states.size());
    for (std::size_t i = states.size(); i-- > 0; entry /= states[i].size()) {
      combination[i] = states[i][entry % states[i].size()];
    }
    return combination;
  }

  Texts names;
  std::vector<Texts> states;

 private:
  const std::vector<int>& queries_;
};

/// Given the evidence.
double ProbabilityOf(const Explanation& explanation, const Answer& answer) {
  return std::min(std::exp(explanation.log_probability - answer.log_evidence), 1.0);
}

class TablePrinter : public AnswerPrinter {
 public:
  TablePrinter(const Network& network, const std::vector<int>& queries)
      : nodes_(network, queries, [](std::string_view text) { return std::string(text); }) {}

  void Show(const Answer& answer, int case_number) override {
    if (std::exchange(started_, true)) Print("\n");
    if (case_number > 0) Print(fmt::format("case {}\n", case_number));
    std::visit([&](const auto& result) { Print(Aligned(Grid(result))); }, answer.result);
    if (const auto* explanation = std::get_if<Explanation>(&answer.result)) {
      Print(fmt::format("probability given the evidence: {:.6g}\n", ProbabilityOf(*explanation, answer)));
    }
    // Rounding leaves the log of a certain event near zero, on either side.
    const double log_evidence = std::abs(answer.log_evidence) < 1e-12 ? 0 : answer.log_evidence;
    Print(fmt::format("log evidence: {:.10g}\nanswer: {}\n", log_evidence, answer.exact ? "exact" : "approximate"));
  }

 private:
  std::vector<Texts> Grid(const Marginals& marginals) const {
    std::vector<Texts> rows = {{"name", "state", "probability"}};
    for (std::size_t i = 0; i < marginals.size(); ++i) {
      for (int state = 0; state < marginals[i].Size(); ++state) {
        rows.push_back({nodes_.names[i], nodes_.states[i][state], fmt::format("{:.6g}", marginals[i][state])});
      }
    }
    return rows;
  }

  std::vector<Texts> Grid(const JointDiscrete& joint) const {
    std::vector<Texts> rows = {nodes_.names};
    rows[0].emplace_back("probability");
    for (std::size_t entry = 0; entry < joint.probs.size(); ++entry) {
      rows.emplace_back(nodes_.Combination(entry)).push_back(fmt::format("{:.6g}", joint.probs[entry]));
    }
    return rows;
  }

  std::vector<Texts> Grid(const Explanation& explanation) const {
    std::vector<Texts> rows = {{"name", "state"}};
    const Texts states = nodes_.Pick(explanation.states);
    for (std::size_t i = 0; i < states.size(); ++i) rows.push_back({nodes_.names[i], states[i]});
    return rows;
  }

  std::vector<Texts> Grid(const Samples& samples) const {
    std::vector<Texts> rows = {nodes_.names};
    for (const std::vector<int>& sample : samples) rows.push_back(nodes_.Pick(sample));
    return rows;
  }

  Queried nodes_;
  bool started_ = false;
};

class CsvPrinter : public AnswerPrinter {
 public:
  CsvPrinter(const NetworkRequest& request, const Network& network, const std::vector<int>& queries)
      : nodes_(network, queries, request.joint ? CsvQuoted : CsvField),
        header_(fmt::format("name,state,probability{}{}\n", request.samples > 0 ? ",sample" : "",
                            request.cases_file ? ",case" : "")) {}

  void Show(const Answer& answer, int case_number) override {
    Print(std::exchange(header_, ""));
    const std::string ending = case_number > 0 ? fmt::format(",{}\n", case_number) : "\n";
    std::visit([&](const auto& result) { PrintRows(result, answer, ending); }, answer.result);
  }

  void Finish() override { Print(header_); }

 private:
  void PrintRows(const Marginals& marginals, const Answer& /*answer*/, const std::string& ending) const {
    for (std::size_t i = 0; i < marginals.size(); ++i) {
      for (int state = 0; state < marginals[i].Size(); ++state) {
        PrintRow(nodes_.names[i], nodes_.states[i][state], marginals[i][state], ending);
      }
    }
  }

  /// The name and the state are each a CSV record, in one field.
  void PrintRows(const JointDiscrete& joint, const Answer& /*answer*/, const std::string& ending) const {
    const auto field = [](const Texts& texts) { return CsvField(fmt::format("{}", fmt::join(texts, ","))); };
    const std::string name = field(nodes_.names);
    for (std::size_t entry = 0; entry < joint.probs.size(); ++entry) {
      PrintRow(name, field(nodes_.Combination(entry)), joint.probs[entry], ending);
    }
  }

  void PrintRows(const Explanation& explanation, const Answer& answer, const std::string& ending) const {
    PrintStates(explanation.states, ProbabilityOf(explanation, answer), ending);
  }

  void PrintRows(const Samples& samples, const Answer& /*answer*/, const std::string& ending) const {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      PrintStates(samples[i], 1.0 / samples.size(), fmt::format(",{}{}", i + 1, ending));
    }
  }

  void PrintStates(const std::vector<int>& all, double probability, const std::string& ending) const {
    const Texts states = nodes_.Pick(all);
    for (std::size_t i = 0; i < states.size(); ++i) PrintRow(nodes_.names[i], states[i], probability, ending);
  }

  static void PrintRow(std::string_view name, std::string_view state, double probability, std::string_view ending) {
    fmt::memory_buffer row;
    fmt::format_to(fmt::appender(row), "{},{},{}{}", name, state, probability, ending);
    Print({row.data(), row.size()});
  }

  Queried nodes_;
  std::string header_;  ///< Until it is printed.
};

/// One object, or for a file of cases an array of them.
class JsonPrinter : public AnswerPrinter {
 public:
  JsonPrinter(const NetworkRequest& request, const Network& network, const std::vector<int>& queries)
      : nodes_(network, queries, JsonString), array_(request.cases_file.has_value()) {}

  void Show(const Answer& answer, int case_number) override {
    const char* before = std::exchange(started_, true) ? ",\n" : "[";
    Print(array_ ? fmt::format("{}{{\"case\": {}, ", before, case_number) : "{");
    Print(fmt::format(R"("log_evidence": {}, "exact": {}, )", JsonNumber(answer.log_evidence), answer.exact));
    std::visit([&](const auto& result) { PrintMember(result, answer); }, answer.result);
    Print("}");
  }

  void Finish() override { Print(!array_ ? "\n" : started_ ? "]\n" : "[]\n"); }

 private:
  static std::string Array(const Texts& items) { return fmt::format("[{}]", fmt::join(items, ", ")); }

  /// An array with each item on a line of its own.
  template <typename Item>
  static void PrintLines(std::size_t count, const Item& item) {
    Print("[");
    for (std::size_t i = 0; i < count; ++i) Print((i == 0 ? "\n  " : ",\n  ") + item(i));
    Print("]");
  }

  void PrintMember(const Marginals& marginals, const Answer& /*answer*/) const {
    Print(R"("marginals": )");
    PrintLines(marginals.size(), [&](std::size_t i) {
      Texts probabilities;
      std::ranges::transform(marginals[i].Probs(), std::back_inserter(probabilities), JsonNumber);
      return fmt::format(R"({{"name": {}, "states": {}, "probabilities": {}}})", nodes_.names[i],
                         Array(nodes_.states[i]), Array(probabilities));
    });
  }

  void PrintMember(const JointDiscrete& joint, const Answer& /*answer*/) const {
    Print(fmt::format(R"("names": {}, "joint": )", Array(nodes_.names)));
    PrintLines(joint.probs.size(), [&](std::size_t entry) {
      return fmt::format(R"({{"states": {}, "probability": {}}})", Array(nodes_.Combination(entry)),
                         JsonNumber(joint.probs[entry]));
    });
  }

  void PrintMember(const Explanation& explanation, const Answer& answer) const {
    Print(fmt::format(R"("names": {}, "most_probable": {{"states": {}, "probability": {}, "log_joint": {}}})",
                      Array(nodes_.names), Array(nodes_.Pick(explanation.states)),
                      JsonNumber(ProbabilityOf(explanation, answer)), JsonNumber(explanation.log_probability)));
  }

  void PrintMember(const Samples& samples, const Answer& /*answer*/) const {
    Print(fmt::format(R"("names": {}, "samples": )", Array(nodes_.names)));
    PrintLines(samples.size(), [&](std::size_t i) { return Array(nodes_.Pick(samples[i])); });
  }

  Queried nodes_;
  bool array_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<AnswerPrinter> MakePrinter(const NetworkRequest& request, const Network& network,
                                           const std::vector<int>& queries) {
  if (request.format == Format::kCsv) return std::make_unique<CsvPrinter>(request, network, queries);
  if (request.format == Format::kJson) return std::make_unique<JsonPrinter>(request, network, queries);
  return std::make_unique<TablePrinter>(network, queries);
}

}  // namespace modelc::cli

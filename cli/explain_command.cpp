#include "cli/explain_command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/model_results.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"

namespace modelc::cli {
namespace {

/// What is said of one program, and the calls that it answers.
struct Account {
  std::string source;
  std::string text;
  std::vector<std::string> calls;
};

std::string Section(std::string_view title, std::string_view text) {
  return fmt::format("\n## {}\n\n{}", title, PrintableLines(text));
}

std::string TextAfter(std::string_view pass, const std::vector<PassDump>& passes) {
  const auto found = std::ranges::find(passes, pass, &PassDump::pass);
  return found != passes.end() ? found->text : "";
}

std::string Overview(const InferenceEngine& engine) {
  const std::vector<PassDump> passes = engine.Passes();
  const InferenceReport& report = engine.Report();
  const std::string algorithm =
      Section("Algorithm", fmt::format("answer: {}\nwhy: {}", Describe(report), report.reason));
  if (report.samples > 0) {
    return Section("Factor graph", TextAfter("coalesce", passes)) + algorithm +
           Section("Schedule", "Each step of the sampler passes over the whole graph.") +
           Section("Generated source", "There is none. Name --algorithm ep or vmp to see that of message passing.");
  }
  const std::string schedule = TextAfter("vectorise", passes);
  return Section("Factor graph", TextAfter("convert", passes)) + algorithm +
         Section("Schedule",
                 schedule.empty() ? "The order of elimination is planned from the data, at run time." : schedule) +
         Section("Generated source", engine.GeneratedSource());
}

std::string Overview(const csoft::SamplingReport& report) {
  constexpr std::array kFates{"marginalised", "observed", "sampled"};
  std::string trace;
  for (const csoft::TraceLine& line : report.trace) {
    trace += fmt::format("{}:{}: {} {} time{}{}\n", line.where.Short(), line.where.column,
                         kFates.at(static_cast<std::size_t>(line.fate)), line.count, line.count == 1 ? "" : "s",
                         line.forced_at.line > 0 ? ", because " + line.forced_at.Short() + " needs its value" : "");
  }
  return "# The whole model\n" + Section("Algorithm", Describe(report)) + Section("One run", trace);
}

std::string ChosenPasses(const InferenceEngine& engine, const std::vector<std::string>& wanted) {
  std::string text;
  std::vector<std::string> names;
  for (const PassDump& dump : engine.Passes()) {
    names.push_back(dump.pass);
    if (std::ranges::count(wanted, dump.pass) + std::ranges::count(wanted, "all") > 0) {
      text += Section("After " + dump.pass, dump.text);
    }
  }
  for (const std::string& name : wanted) {
    if (name == "all" || std::ranges::count(names, name) > 0) continue;
    Warn(fmt::format("this program has no pass '{}'", name), fmt::format("name one of {}", fmt::join(names, ", ")));
  }
  return text;
}

}  // namespace

int ExplainModel(ExplainRequest request) {
  DefaultTo(ReadDirectives(request.file).algorithm, request);
  return WithModel(request, [&](csoft::Program& program) {
    const auto has_value = [&](const csoft::Parameter& each) {
      return each.has_default || request.sources.settings.contains(each.name);
    };
    const bool made_up = request.data_files.empty() && !std::ranges::all_of(program.Parameters(), has_value);
    if (made_up) Tell("note: the data is made up; real data, given with --data, may lead to another algorithm");
    program.on_unrolled = [](Location where, const std::string& cause) {
      Tell(fmt::format("{}: note: this loop runs turn by turn, because {}", where.Short(), cause));
    };
    std::vector<Account> accounts;
    program.on_answer = [&](InferenceEngine& engine, std::span<const csoft::Series> results) {
      const std::string& source = engine.GeneratedSource();
      auto account = std::ranges::find(accounts, source, &Account::source);
      if (account == accounts.end()) {
        const std::string text = request.passes.empty() ? Overview(engine) : ChosenPasses(engine, request.passes);
        account = accounts.insert(account, {source, text});
      }
      for (const csoft::Series& series : results) {
        const std::string call = fmt::format("infer({}) at {}", series.name, series.where.Short());
        if (std::ranges::count(account->calls, call) == 0) account->calls.push_back(call);
      }
    };
    program.Run(made_up ? MakeUpData(request, program) : ReadData(request, program));
    HideProgress();
    if (program.Sampling() != nullptr) return Print(Overview(*program.Sampling()));
    for (const Account& account : accounts) {
      const char* gap = &account == accounts.data() ? "" : "\n";
      Print(PrintableLines(fmt::format("{}# {}", gap, fmt::join(account.calls, ", "))) + account.text);
    }
    if (accounts.empty()) Print("The model infers nothing that is random, so it needs no program.\n");
  });
}

}  // namespace modelc::cli

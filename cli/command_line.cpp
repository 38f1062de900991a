// The options of every subcommand. CLI11 is slow to compile, so this is the only file that includes it.

#include "cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <map>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "cli/check_command.hpp"
#include "cli/completion.hpp"
#include "cli/explain_command.hpp"
#include "cli/export_command.hpp"
#include "cli/network_command.hpp"
#include "cli/option_names.hpp"
#include "cli/output.hpp"
#include "cli/ready_models.hpp"
#include "cli/run_command.hpp"
#include "cli/upkeep_commands.hpp"

namespace modelc::cli {
namespace {

/// Takes only decimal digits: left to itself, CLI11 reads 010 as eight and lets -1 wrap round.
CLI::Validator WholeNumber(std::uint64_t least, std::uint64_t most) {
  const auto check = [=](std::string& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || number < least || number > most) {
      return "'" + text + "' is not a whole number from " + std::to_string(least) + " to " + std::to_string(most);
    }
    text = std::to_string(number);
    return std::string();
  };
  return {check, ""};
}

std::string Footer(const std::string& examples) {
  return "Examples:\n" + examples + R"(

Exit status:
  0    Success
  1    An error in the model, the data or the inference, or in reading or writing a file
  2    Options that make no sense
  130  Stopped by Ctrl-C)";
}

/// An option that takes one value each time it is given.
CLI::Option* AddRepeated(CLI::App& command, const char* name, std::vector<std::string>& values, const char* type,
                         const char* help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
}

/// `format` is a Format, or an optional one.
void AddFormat(CLI::App& command, auto& format) {
  static const std::map<std::string, Format> kFormats = {
      {"table", Format::kTable}, {"csv", Format::kCsv}, {"json", Format::kJson}};
  command
      .add_option_function<std::string>(
          "--format", [&format](const std::string& name) { format = kFormats.at(name); }, "By default a table")
      ->transform(CLI::IsMember(kFormats, CLI::ignore_case));
}

CLI::Option* AddNumber(CLI::App& command, const char* name, auto& number, std::uint64_t least, const char* help) {
  const std::uint64_t most = std::numeric_limits<std::remove_reference_t<decltype(number)>>::max();
  return command.add_option(name, number, help)->type_name("N")->transform(WholeNumber(least, most));
}

void AddMemory(CLI::App& command, std::int64_t& bytes) {
  const auto set = [&bytes](std::int64_t mib) { bytes = mib << 20; };
  command.add_option_function<std::int64_t>("--memory", set, "The budget for exact inference")
      ->type_name("MIB")
      ->transform(WholeNumber(0, 1 << 30));
}

CLI::Option* AddReport(CLI::App& command, std::string& file) {
  return command.add_option("--report", file, "Write an HTML page with the graph, the posteriors and the code")
      ->type_name("FILE");
}

/// An option that gives one parameter some text each time.
void AddAssignments(CLI::App& command, const char* option, const char* type, const char* help,
                    const std::function<bool(const std::string&, const std::string&)>& assign) {
  const auto add = [=](const std::vector<std::string>& assignments) {
    for (const std::string& text : assignments) {
      const std::size_t sign = text.find('=');
      if (sign == std::string::npos) throw CLI::ValidationError(option, std::string("it takes ") + type);
      if (!assign(text.substr(0, sign), text.substr(sign + 1)))
        throw CLI::ValidationError(option, "it names '" + text.substr(0, sign) + "' twice");
    }
  };
  command.add_option_function<std::vector<std::string>>(option, add, help)->allow_extra_args(false)->type_name(type);
}

void AddData(CLI::App& command, ModelRequest& request) {
  DataOptions& data = request.data;
  command.add_option("--data", request.data_files, "CSV or JSON with Model's parameters by name; - is standard input")
      ->type_name("FILE");
  Sources& sources = request.sources;
  AddAssignments(command, "--column", "NAME=COLUMN,...", "Fill a parameter from these columns",
                 [&sources](const std::string& name, const std::string& list) {
                   return sources.columns.emplace(name, CLI::detail::split(list, ',')).second;
                 });
  AddAssignments(command, "--set", "NAME=VALUE", "Give a parameter one value",
                 [&sources](const std::string& name, const std::string& value) {
                   return sources.settings.emplace(name, value).second;
                 });
  AddRepeated(command, "--category", data.categories, "NAME", "Read an integer parameter as names, even 1860 or NA")
      ->delimiter(',');
  const auto add_lists = [&data](const std::vector<std::string>& lists) {
    for (const std::string& list : lists) {
      if (data.same.emplace_back(CLI::detail::split(list, ',')).size() < 2)
        throw CLI::ValidationError("--same", "it takes two or more names, with commas between them");
    }
  };
  command.add_option_function<std::vector<std::string>>("--same", add_lists, "Give these categories one numbering")
      ->allow_extra_args(false)
      ->type_name("NAME,NAME");
  AddRepeated(command, "--apart", data.apart, "NAME", "Give this category a numbering of its own")->delimiter(',');
  const auto set_mark = [&data](const std::string& name) { data.decimal_mark = name == "comma" ? ',' : '.'; };
  command.add_option_function<std::string>("--decimal", set_mark, "The decimal mark; the other separates thousands")
      ->type_name("")
      ->transform(CLI::IsMember({"point", "comma"}, CLI::ignore_case));
}

/// With `samples`, it offers the methods of sampling too.
void AddEngine(CLI::App& command, EngineOptions& engine, bool samples) {
  std::vector<std::string> names;
  for (const AlgorithmName& name : kAlgorithmNames) {
    if (samples || name.algorithm <= Algorithm::kExact) names.emplace_back(name.option);
  }
  if (samples)
    AddNumber(command, "--samples", engine.samples, 1,
              "If the model is sampled; by default as many as make it precise");
  const auto set_algorithm = [&engine](const std::string& name) {
    engine.algorithm = std::ranges::find(kAlgorithmNames, name, &AlgorithmName::option)->algorithm;
  };
  command.add_option_function<std::string>("--algorithm", set_algorithm, "By default the best that suits the model")
      ->type_name("")
      ->transform(CLI::IsMember(names, CLI::ignore_case));
  AddNumber(command, "--seed", engine.seed, 0, "Fixes every random choice");
  AddNumber(command, "--sweeps", engine.sweeps, 1, "Run exactly this many, converged or not");
  AddNumber(command, "--max-sweeps", engine.max_sweeps, 1, "Give up after this many");
  const auto set_tolerance = [&engine](double tolerance) {
    if (!(tolerance > 0)) throw CLI::ValidationError("--tolerance", "it must be above zero");
    engine.tolerance = tolerance;
  };
  command
      .add_option_function<double>("--tolerance", set_tolerance, "The distance from the fixed point at which to stop")
      ->type_name("X");
  AddMemory(command, engine.memory_budget);
  AddNumber(command, "--threads", engine.threads, 1, "By default one for each core; the answers are the same");
}

void AddModel(CLI::App& command, ModelRequest& request) {
  const auto set_file = [&request](const std::string& name) { request.file = FindModel(name); };
  command
      .add_option_function<std::string>("MODEL", set_file, "A C++ file that defines Model, or one of 'modelc models'")
      ->type_name("FILE")
      ->required();
  AddRepeated(command, "-I", request.source.include_directories, "FOLDER", "Look for headers here too");
  AddRepeated(command, "-D", request.source.definitions, "NAME[=VALUE]", "Define a macro");
  AddData(command, request);
  AddEngine(command, request.engine, command.get_name() != "export");
}

/// What `run` and `predict` share.
void AddAnswering(CLI::App& command, RunRequest& request) {
  AddModel(command, request);
  AddFormat(command, request.format);
  command.add_option("-o,--output", request.output, "Write the results here; .csv or .json also sets the format")
      ->type_name("FILE");
  command.add_option("--draws", request.draws, "Write the weighted samples of a sampled model here, as CSV")
      ->type_name("FILE");
  AddReport(command, request.report);
}

void AddPredict(CLI::App& app, RunRequest& request, int& status) {
  CLI::App& command = *app.add_subcommand("predict", "Predict for new rows, from what a model has learned");
  AddAnswering(command, request);
  command.add_option("--load", request.load, "What 'modelc run --save' wrote")
      ->type_name("FILE")
      ->required()
      ->check([](const std::string& file) { return file.empty() ? "it takes the name of a file" : ""; });
  command.footer(Footer("  modelc predict ratings --load league.json --data fixtures.csv"));
  command.callback([&] { status = RunModel(request); });
}

void AddRun(CLI::App& app, RunRequest& request, int& status) {
  CLI::App& command = *app.add_subcommand("run", "Print the posteriors that a Csoft model asks for");
  AddAnswering(command, request);
  command.add_option("--save", request.save, "Write what it has learned here, for 'modelc predict'")->type_name("FILE");
  command.add_option("--checkpoint", request.engine.checkpoint, "Keep a long run's state here, and go on from it")
      ->type_name("FILE");
  command.add_option("--checkpoint-seconds", request.engine.checkpoint_seconds, "The time between two checkpoints")
      ->type_name("X")
      ->check(CLI::NonNegativeNumber)
      ->needs("--checkpoint");
  command.add_flag("--stream", request.streams, "Filter CSV rows from standard input as they come, and print CSV")
      ->excludes("--checkpoint")
      ->excludes("--output")
      ->excludes("--draws")
      ->excludes("--report", "--save", "--column", "--set")
      ->excludes("--format");
  request.data.ranks = Ranks::World();
  command.footer(Footer(R"(  modelc run heights.cpp
  modelc run ratings.cpp --data games.csv --output skills.csv
  modelc run schools.cpp --data schools.json --algorithm gibbs --seed 1 --format json)"));
  command.callback([&] { status = RunModel(request); });
}

void AddExplain(CLI::App& app, ExplainRequest& request, int& status) {
  CLI::App& command = *app.add_subcommand("explain", "Show a Csoft model's factor graph, algorithm, schedule and code");
  AddModel(command, request);
  AddRepeated(command, "--pass", request.passes, "NAME", "Show the model after this pass instead, or after 'all'")
      ->delimiter(',');
  command.footer(Footer(R"(  modelc explain ratings.cpp
  modelc explain ratings.cpp --data games.csv --algorithm ep
  modelc explain ratings.cpp --pass model --pass schedule)"));
  command.callback([&] { status = ExplainModel(request); });
}

void AddCheck(CLI::App& app, CheckRequest& request, int& status) {
  CLI::App& command =
      *app.add_subcommand("check", "Test how well a Csoft model predicts its data, and its answers against samples");
  AddModel(command, request);
  command.add_option("--draws", request.draws, "Write simulations from the prior and the posterior here, as CSV")
      ->type_name("FILE");
  command.footer(Footer(R"(  modelc check schools.cpp --data schools.json
  modelc check heights.cpp --algorithm vmp --draws simulated.csv)"));
  command.callback([&] { status = CheckModel(request); });
}

void AddExport(CLI::App& app, ExportRequest& request, int& status) {
  CLI::App& command = *app.add_subcommand("export", "Write a Csoft model as C++ that needs no compiler at run time");
  AddModel(command, request);
  command.add_option("-o,--output", request.output, "Write PATH.hpp and PATH.cpp; by default MODEL_model")
      ->type_name("PATH");
  command.add_option("--class", request.class_name, "By default the name of the files, in CamelCase")
      ->type_name("NAME");
  AddNumber(command, "--states", request.states, 1, "Make room for this many states of each random integer");
  command.add_option("--depfile", request.depfile, "List the model's source files here, for Make")->type_name("FILE");
  command.footer(Footer(R"(  modelc export ratings.cpp
  modelc export ratings.cpp --data games.csv --class league::Ratings --output generated/ratings)"));
  command.callback([&] { status = ExportModel(request); });
}

void AddNetwork(CLI::App& app, NetworkRequest& request, int& status) {
  CLI::App& command = *app.add_subcommand("network", "Answer questions about a Bayesian or Markov network");
  command.add_option("FILE", request.file, "BIF, XMLBIF, Hugin NET, GeNIe XDSL or UAI, plain or gzipped")->required();
  AddRepeated(command, "--evidence", request.evidence, "NAME=STATE", "Observe a node");
  command.add_option("--evidence-file", request.evidence_file, "Observe what a UAI evidence file lists")
      ->type_name("FILE");
  AddRepeated(command, "--soft", request.soft, "NAME=W1,W2,...", "Weight a node's states by their likelihoods");
  CLI::Option* query = AddRepeated(command, "--query", request.queries, "NAME", "Print only this node");
  CLI::Option* cases =
      command.add_option("--cases", request.cases_file, "Answer each row of a CSV file whose header names nodes")
          ->type_name("FILE");
  AddRepeated(command, "--ignore-column", request.ignored_columns, "NAME", "Leave a column of the cases unread")
      ->needs(cases);
  CLI::Option* joint =
      command.add_flag("--joint", request.joint, "The joint distribution of the queries")->needs(query);
  CLI::Option* most_probable =
      command.add_flag("--most-probable", request.most_probable, "The most probable states of all nodes together")
          ->excludes(joint);
  AddNumber(command, "--samples", request.samples, 1, "Draws from the posterior")->excludes(joint, most_probable);
  AddNumber(command, "--seed", request.engine.seed, 0, "Fixes the draws");
  AddMemory(command, request.engine.memory_budget);
  AddFormat(command, request.format);
  AddReport(command, request.report)->excludes(cases);
  command.footer(Footer(R"(  modelc network asia.bif --evidence xray=no --query lung
  modelc network asia.bif --cases patients.csv --format csv)"));
  command.callback([&] { status = RunNetwork(request); });
}

void AddModels(CLI::App& app, std::string& name) {
  CLI::App& command = *app.add_subcommand("models", "List the ready models, or print the source of one");
  command.add_option("MODEL", name, "One of the list")->type_name("NAME");
  command.footer(Footer("  modelc models\n  modelc models ratings > my_ratings.cpp"));
  command.callback([&] { ShowReadyModels(name); });
}

/// The subcommands of `app` must all have been added when this one runs.
void AddUpkeep(CLI::App& app, int& status) {
  app.add_subcommand("doctor", "Check the compiler, the headers, the cache and the CPU")
      ->footer(Footer("  modelc doctor"))
      ->callback([&] { status = RunDoctor(); });

  CLI::App& cache = *app.add_subcommand("cache", "Show where compiled models are kept, and their size");
  const CLI::Option* clear = cache.add_flag("--clear")->description("Remove them all");
  cache.footer(Footer("  modelc cache --clear"))->callback([clear] { RunCache(clear->count() > 0); });

  CLI::App& completion =
      *app.add_subcommand("completion", "Print a script that completes these commands in bash or zsh");
  completion.footer(Footer("  source <(modelc completion)"))->callback([&app] {
    std::vector<CommandWords> commands;
    for (const CLI::App* command : app.get_subcommands(nullptr)) {
      CommandWords& words = commands.emplace_back(CommandWords{command->get_name()});
      for (const CLI::Option* option : command->get_options()) {
        words.takes_model |= option->get_name() == "MODEL";
        for (const std::string& name : option->get_lnames())
          words.options.emplace_back("--" + name, option->get_type_name());
      }
    }
    Print(CompletionScript(commands, ReadyModelNames()));
  });
}

}  // namespace

int RunCommandLine(int argc, char** argv) {
  CLI::App app("A compiler for probabilistic models", "modelc");
  app.set_version_flag("--version", "modelc " MODELC_VERSION);
  int status = 0;
  app.footer(Footer(R"(  modelc run ratings.cpp --data games.csv
  modelc explain ratings.cpp
  modelc network asia.bif --evidence xray=no --query lung)"));
  app.require_subcommand(0, 1);
  RunRequest run;
  AddRun(app, run, status);
  RunRequest predict;
  AddPredict(app, predict, status);
  std::string ready_model;
  AddModels(app, ready_model);
  ExplainRequest explain;
  AddExplain(app, explain, status);
  CheckRequest check;
  AddCheck(app, check, status);
  ExportRequest exported;
  AddExport(app, exported, status);
  NetworkRequest network;
  AddNetwork(app, network, status);
  AddUpkeep(app, status);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
  } catch (const CLI::Success& help) {
    std::ostringstream text;
    app.exit(help, text);
    Print(text.str());
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    Tell(std::string("error: ") + error.what() + "\nfix: see 'modelc " + command + "--help'");
    return 2;
  }
  return status;
}

}  // namespace modelc::cli

// Runs Clang, and checks the signature of `Model`, or of `Predict` if the macro MODELC_PREDICT is defined.

#include "read_model.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <clang/Tooling/Tooling.h>

#include "modelc/engine/embedded_headers.hpp"
#include "translator.hpp"

namespace modelc::detail {

// CMakeLists.txt embeds these.
std::vector<EmbeddedHeader> ModelHeaders();
std::vector<EmbeddedHeader> LibraryHeaders();

}  // namespace modelc::detail

namespace modelc::csoft {
namespace {

using namespace clang;

/// Where the embedded headers seem to be.
constexpr const char* kHeaderFolder = "/modelc-csoft";

struct Reading {
  Syntax syntax;
  std::map<FileID, int> files;
};

/// Notes the user's files as they are entered.
class FileRecorder : public PPCallbacks {
 public:
  FileRecorder(const SourceManager& sources, Reading& reading) : sources_(sources), reading_(reading) {}

  void LexedFileChanged(FileID id, LexedFileChangeReason reason, SrcMgr::CharacteristicKind kind, FileID /*previous*/,
                        SourceLocation /*location*/) override {
    const OptionalFileEntryRef entry = sources_.getFileEntryRefForID(id);
    if (reason != LexedFileChangeReason::EnterFile || SrcMgr::isSystem(kind) || !entry) return;
    std::vector<SourceFile>& files = reading_.syntax.files;
    const auto known = std::ranges::find(files, entry->getName().str(), &SourceFile::name);
    reading_.files[id] = static_cast<int>(known - files.begin());
    if (known == files.end()) files.push_back({entry->getName().str(), sources_.getBufferData(id).str()});
  }

 private:
  const SourceManager& sources_;
  Reading& reading_;
};

void Report(ASTContext& context, SourceLocation location, const std::string& cause, const std::string& fix) {
  DiagnosticsEngine& diagnostics = context.getDiagnostics();
  diagnostics.Report(location, diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << cause;
  llvm::errs() << "fix: " << fix << "\n";
}

const FunctionDecl* FindModel(ASTContext& context, const std::string& name) {
  const auto found = context.getTranslationUnitDecl()->lookup(&context.Idents.get(name));
  if (found.empty()) {
    const SourceManager& sources = context.getSourceManager();
    Report(context, sources.getLocForStartOfFile(sources.getMainFileID()), "there is no function '" + name + "'",
           "define 'void " + name + "(...)' outside any namespace, with the data as its parameters");
    return nullptr;
  }
  const NamedDecl* first = found.front()->getUnderlyingDecl();
  const auto* declared = dyn_cast<FunctionDecl>(first);
  const FunctionDecl* model = declared != nullptr ? declared->getDefinition() : nullptr;
  if (!found.isSingleResult()) {
    const NamedDecl* last = *std::max_element(
        found.begin(), found.end(), [](const Decl* a, const Decl* b) { return a->getLocation() < b->getLocation(); });
    Report(context, last->getLocation(), "'" + name + "' is overloaded", "keep one, and give the others other names");
  } else if (declared == nullptr) {
    Report(context, first->getLocation(), "'" + name + "' is not a plain function",
           "define 'void " + name + "(...)' with a type, not 'auto', for each parameter");
  } else if (model == nullptr || !model->hasBody()) {
    Report(context, first->getLocation(), "'" + name + "' has no body",
           "define it in this file or in a header that it includes");
  } else if (!model->getReturnType()->isVoidType()) {
    Report(context, model->getLocation(), "nothing receives the value that '" + name + "' returns",
           "make it return void, and pass the value to 'infer'");
  } else {
    return model;
  }
  return nullptr;
}

/// Fills in the shape of a parameter, and returns the type of its elements, or kNone if data cannot fill it.
Scalar Describe(QualType type, Parameter& parameter, Translator& translator, ASTContext& context) {
  const StringRef name = translator.LibraryName(type);
  const auto argument = [&](int index) {
    return cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl())->getTemplateArgs()[index];
  };
  if (!parameter.optional) {
    if (name == "Vector" || name == "Matrix") {
      parameter.extents.insert(parameter.extents.end(), name == "Matrix" ? 2 : 1, -1);
      return Scalar::kDouble;
    }
    if (name == "vector") parameter.extents.push_back(-1);
    if (name == "array") parameter.extents.push_back(static_cast<int>(argument(1).getAsIntegral().getExtValue()));
    parameter.optional = name == "optional";
    if (name == "vector" || name == "array" || name == "optional") {
      return Describe(argument(0).getAsType(), parameter, translator, context);
    }
  }
  if (name != "string" && !type->isArithmeticType() && !type->isEnumeralType()) return Scalar::kNone;
  const Scalar scalar = translator.ScalarOf(type);
  parameter.element = scalar == Scalar::kBool   ? Parameter::Element::kBool
                      : scalar == Scalar::kText ? Parameter::Element::kText
                      : IsReal(scalar)          ? Parameter::Element::kReal
                                                : Parameter::Element::kInt;
  return scalar;
}

void AddParameter(const ParmVarDecl* declaration, Translator& translator, ASTContext& context, Syntax& syntax) {
  const QualType type = declaration->getType().getNonReferenceType().getUnqualifiedType();
  Parameter parameter{.name = declaration->getNameAsString(),
                      .type = type.getAsString(context.getPrintingPolicy()),
                      .has_default = declaration->hasDefaultArg()};
  const Scalar scalar = Describe(type, parameter, translator, context);
  if (parameter.name.empty()) {
    Report(context, declaration->getBeginLoc(), "this parameter of 'Model' has no name",
           "name it as the column or the field of the data that fills it");
  } else if (scalar == Scalar::kNone) {
    Report(context, declaration->getLocation(),
           "data cannot fill '" + parameter.name + "', whose type is '" + parameter.type + "'",
           "use a bool, an integer, an enum, a double, a std::string or a std::optional of one, a Vector, a Matrix, "
           "or std::vector and std::array of these; give each field of a struct a parameter of its own");
  }
  syntax.types.push_back(scalar);
  syntax.parameter_places.push_back(translator.PlaceOf(declaration->getLocation()));
  syntax.defaults.push_back(parameter.has_default ? translator.AddInitialiser(declaration, declaration->getDefaultArg())
                                                  : -1);
  syntax.parameters.push_back(std::move(parameter));
}

class Consumer : public SemaConsumer {
 public:
  explicit Consumer(Reading& reading) : reading_(reading) {}

  void InitializeSema(Sema& sema) override { sema_ = &sema; }

  void HandleTranslationUnit(ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    const FunctionDecl* model =
        FindModel(context, sema_->getPreprocessor().isMacroDefined("MODELC_PREDICT") ? "Predict" : "Model");
    if (model == nullptr) return;
    // Nothing calls Model, so Clang has not yet instantiated the templates that its default arguments need.
    for (const ParmVarDecl* it : model->parameters()) {
      if (it->hasDefaultArg()) sema_->MarkDeclarationsReferencedInExpr(const_cast<Expr*>(it->getDefaultArg()));
    }
    sema_->PerformPendingInstantiations();
    Translator translator(context, reading_.files, reading_.syntax);
    translator.AddModel(model);
    for (const ParmVarDecl* it : model->parameters()) AddParameter(it, translator, context, reading_.syntax);
    translator.Finish();
  }

 private:
  Reading& reading_;
  Sema* sema_ = nullptr;
};

class Action : public ASTFrontendAction {
 public:
  explicit Action(Reading& reading) : reading_(reading) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<FileRecorder>(compiler.getSourceManager(), reading_));
    return std::make_unique<Consumer>(reading_);
  }

 private:
  Reading& reading_;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> FilesWithHeaders() {
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (const auto& headers : {detail::ModelHeaders(), detail::LibraryHeaders()}) {
    for (const auto& [path, text] : headers) {
      memory->addFile(Twine(kHeaderFolder) + "/" + path, 0, llvm::MemoryBuffer::getMemBuffer(text));
    }
  }
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  files->pushOverlay(memory);
  return files;
}

}  // namespace

std::optional<Syntax> ReadModel(const std::string& file, const std::vector<std::string>& flags) {
  // Clang looks for the standard library from the first word, which need not exist.
  // The GNU dialect has the plain 128-bit integers that std::views::iota wants. Its extra names are taken away.
  std::vector<std::string> command = {
      "/usr/bin/clang++",       "-fsyntax-only",   "-std=gnu++20",  "-fno-gnu-keywords", "-Ulinux", "-Uunix", "-w",
      "-Wno-invalid-constexpr", "-ferror-limit=5", "-resource-dir", CLANG_RESOURCE_DIR};
  command.insert(command.end(), {"-isystem", kHeaderFolder, "--system-header-prefix=modelc/", "-include",
                                 "bits/stand_ins.h", "-xc++", file});
  command.insert(command.end(), flags.begin(), flags.end());
  Reading reading;
  const auto files = llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), FilesWithHeaders());
  tooling::ToolInvocation invocation(std::move(command), std::make_unique<Action>(reading), files.get());
  if (!invocation.run()) return std::nullopt;
  return std::move(reading.syntax);
}

}  // namespace modelc::csoft

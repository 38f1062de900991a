#pragma once

// Turns Clang's typed tree into the syntax. Each of the files named below defines one part of the class.
//
// "The library" is every system header, modelc's own among them.

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "nodes.hpp"

namespace modelc::csoft {

class Translator {
 public:
  /// `files` gives the position in `syntax.files` of each of the user's files.
  Translator(clang::ASTContext& context, const std::map<clang::FileID, int>& files, Syntax& syntax);

  // statements.cpp. Functions are queued when they are first named, and `Finish` translates them.
  void AddModel(const clang::FunctionDecl* model);
  /// The function that computes a constant's value, or a parameter's default.
  int AddInitialiser(const clang::VarDecl* variable, const clang::Expr* value);
  void Finish();
  int PlaceOf(clang::SourceLocation location);

  // objects.cpp.
  Scalar ScalarOf(clang::QualType type);
  /// The name of a class of the library, without its arguments, or else "". Strings and their views are "string".
  llvm::StringRef LibraryName(clang::QualType type) const;

 private:
  /// Translates a part when its turn comes.
  using Later = std::function<Node()>;
  /// What is known of the function that is being translated.
  struct Frame {
    int slots = 0;
    int self = -1;                                  ///< The slot of `this`.
    const clang::CXXRecordDecl* closure = nullptr;  ///< In a lambda, whose own object is in the slot 0.
    std::map<const clang::ValueDecl*, int> variables;
    int depth = 0;  ///< The label of the innermost block.
    int break_label = 0;
    int continue_label = 0;
  };
  /// A base, by its class, or a field.
  struct Member {
    const clang::NamedDecl* declaration;
    clang::QualType type;
  };
  struct Initialiser {
    const clang::NamedDecl* member;  ///< Null for the whole object.
    Node value;
  };
  /// The functions that one declaration may give.
  enum class Variant : std::uint8_t { kPlain, kZeroed, kModel };

  // statements.cpp.
  int Queue(const clang::NamedDecl* declaration, Variant variant, Later body);
  int FunctionOf(const clang::FunctionDecl* function, bool zeroed = false);
  Node Body(const clang::FunctionDecl* function, bool zeroed);
  Node Statement(const clang::Stmt* statement);
  Node Unplaced(const clang::Stmt* statement);
  Node Declare(const clang::VarDecl* variable);
  Node Hold(const clang::VarDecl* variable, Node value);
  Node Block(const Later& body);
  Node Loop(const Later& condition, const Later& body, const Later& step);
  Node EachCharacter(const clang::CXXForRangeStmt* loop);
  Node Switch(const clang::SwitchStmt* statement);
  Node Placed(clang::SourceLocation location, Node node);
  bool InLibrary(clang::SourceLocation location) const;
  int NewSlot() { return frame_.slots++; }
  /// Binds a value to a new slot, and returns a node that reads it.
  Node Keep(Node value, Nodes& steps);

  // expressions.cpp.
  /// A pointer for a glvalue, and else the value.
  Node Evaluate(const clang::Expr* expression);
  Node Value(const clang::Expr* expression);
  Node Discard(const clang::Expr* expression);
  std::optional<Node> Fold(const clang::Expr* expression);
  Node Compute(const clang::Expr* expression);
  Node Refer(const clang::ValueDecl* declaration);
  Node Global(const clang::VarDecl* variable);
  std::optional<Node> Captured(const clang::ValueDecl* variable);
  Node Cast(const clang::CastExpr* cast);
  Node Unary(const clang::UnaryOperator* unary);
  Node Step(const clang::UnaryOperator* unary, bool gives_old_value);
  Node Binary(const clang::BinaryOperator* binary);
  Node Arithmetic(clang::BinaryOperatorKind kind, Node left, Node right, Scalar type);
  Node Compare(clang::BinaryOperatorKind kind, Node left, Node right);

  // objects.cpp.
  bool IsDistribution(clang::QualType type) const;
  bool IsOpaque(clang::QualType type) const;
  bool IsEmpty(clang::QualType type);
  bool IsWrapper(const clang::CXXRecordDecl* record);
  const std::vector<Member>& Members(const clang::CXXRecordDecl* record);
  std::optional<int> IndexOf(const clang::CXXRecordDecl* record, const clang::NamedDecl* member);
  Node Part(Node pointer, const clang::CXXRecordDecl* record, const clang::NamedDecl* member);
  Node Field(Node pointer, const clang::FieldDecl* field);
  Node Load(Node pointer, clang::QualType type);
  Node Store(Node value, Node pointer, clang::QualType type);
  std::optional<Node> Objection(clang::QualType type);
  Node Blank(clang::QualType type, bool zeroed);
  Node Repeat(Nodes first, std::int64_t size, Node element);
  Node Assemble(const clang::CXXRecordDecl* record, std::vector<Initialiser> initialisers, bool zeroed,
                std::optional<Node> body);
  Node Braces(const clang::Expr* whole, llvm::ArrayRef<clang::Expr*> parts, const clang::Expr* filler);
  Node Closure(const clang::LambdaExpr* lambda);
  Node Construct(const clang::CXXConstructExpr* construction, bool zeroed);
  Node ConstructorBody(const clang::CXXConstructorDecl* constructor, Nodes prologue, bool zeroed);

  // calls.cpp.
  void FindStandIns();
  Node CallExpression(const clang::CallExpr* call);
  /// Arguments are pointers for `this` and for references.
  Node Call(const clang::FunctionDecl* callee, Nodes arguments, bool zeroed = false);
  /// The meaning of a call, if that is not to run the callee's body. Only then does it take the arguments.
  std::optional<Node> Replace(const clang::FunctionDecl* callee, Nodes& arguments);
  std::optional<Node> Copy(const clang::CXXMethodDecl* callee, Nodes& arguments);
  std::optional<Node> Builtin(const clang::FunctionDecl* callee, Nodes& arguments);
  std::optional<Node> StandIn(const clang::FunctionDecl* callee, Nodes& arguments);
  std::optional<Node> Word(const clang::FunctionDecl* callee, Nodes& arguments);
  Node Primitive(const clang::FunctionDecl* callee, Nodes arguments);
  Node Print(const clang::FunctionDecl* callee, Nodes arguments);
  Nodes ByValue(const clang::FunctionDecl* callee, Nodes arguments);
  bool IsIgnored(clang::QualType parameter) const;

  clang::ASTContext& context_;
  const std::map<clang::FileID, int>& files_;
  Syntax& syntax_;
  Frame frame_;
  const clang::CallExpr* read_only_ = nullptr;  ///< The last call whose result was seen to be only read.
  std::map<std::tuple<int, int, int>, int> places_;
  std::map<std::pair<const clang::Decl*, Variant>, int> functions_;
  std::deque<Later> bodies_;  ///< One for each of `syntax_.functions`.
  std::map<const clang::CXXRecordDecl*, std::vector<Member>> members_;
  std::map<std::string, const clang::FunctionDecl*> stand_ins_;
};

/// `const char*` and `const char[N]` are held as the text itself.
inline bool IsCText(clang::QualType type) {
  if (!type->isPointerType() && !type->isArrayType()) return false;
  const clang::QualType element = type->isPointerType() ? type->getPointeeType() : type.getCanonicalType();
  const clang::Type* letter = type->isPointerType() ? element.getTypePtr() : type->getArrayElementTypeNoTypeQual();
  return element.isConstQualified() && (letter->isSpecificBuiltinType(clang::BuiltinType::Char_S) ||
                                        letter->isSpecificBuiltinType(clang::BuiltinType::Char_U));
}

inline Node UnsupportedCharacters() {
  return Unsupported("a model cannot treat text as an array of char, or point into it",
                     "use a std::string, and read its characters by index");
}

inline Node UnsupportedLibrary() {
  return Unsupported("a model cannot use this part of the standard library",
                     "use numbers, structs, std::vector, std::array, std::map, std::optional or std::string");
}

inline Node UnsupportedMemory(bool in_library) {
  return Unsupported(in_library ? "a model cannot use this part of the library, which manages memory with 'new'"
                                : "a model cannot use 'new' or 'delete'",
                     "hold the values in variables, or in a std::vector, std::map or std::optional");
}

/// The name of the outermost namespace round a declaration, or else "".
inline llvm::StringRef OuterNamespace(const clang::Decl* declaration) {
  llvm::StringRef name;
  for (const clang::DeclContext* it = declaration->getDeclContext(); it != nullptr; it = it->getParent()) {
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(it)) name = space->getName();
  }
  return name;
}

inline std::string Quoted(const clang::NamedDecl* declaration) { return "'" + declaration->getNameAsString() + "'"; }

inline Node UnsupportedVirtual(const clang::CXXMethodDecl* method) {
  return Unsupported("a model cannot call the virtual function " + Quoted(method) + " through a pointer or a reference",
                     "pass the object to a template, or choose with an enum and a switch");
}

}  // namespace modelc::csoft

// std::function as the record {function, closure}.
#pragma once

#include <bits/invoke.h>
#include <bits/primitives.h>

namespace std {

/// <future> specialises it.
template <typename Callable>
struct __is_location_invariant : false_type {};

template <typename Signature>
class function;

template <typename Result, typename... Arguments>
class function<Result(Arguments...)> {
  using Any = modelc::primitive::Any;

 public:
  using result_type = Result;

  function() noexcept : call_(nullptr) {}
  function(nullptr_t) noexcept : function() {}
  template <typename Callable>
    requires(!is_same_v<Callable, function> && is_invocable_r_v<Result, Callable&, Arguments...>)
  function(Callable callable) : call_(Call<Callable>), closure_(modelc::primitive::Same<Any, Callable>(callable)) {
    if constexpr (is_pointer_v<Callable>) call_ = callable == nullptr ? nullptr : call_;
  }

  explicit operator bool() const noexcept { return call_ != nullptr; }
  bool operator==(nullptr_t) const noexcept { return call_ == nullptr; }
  Result operator()(Arguments... arguments) const { return call_(closure_, std::forward<Arguments>(arguments)...); }

 private:
  template <typename Callable>
  static Result Call(const Any& closure, Arguments&&... arguments) {
    return std::__invoke_r<Result>(*modelc::primitive::Same<Callable*>(&closure),
                                   std::forward<Arguments>(arguments)...);
  }

  Result (*call_)(const Any&, Arguments&&...);
  Any closure_;
};

/// The signature of a lambda. <future> uses this name.
template <typename Method>
struct __function_guide_helper;
template <typename Result, typename Closure, typename... Arguments>
struct __function_guide_helper<Result (Closure::*)(Arguments...) const> : type_identity<Result(Arguments...)> {};
template <typename Result, typename Closure, typename... Arguments>
struct __function_guide_helper<Result (Closure::*)(Arguments...)> : type_identity<Result(Arguments...)> {};

template <typename Result, typename... Arguments>
function(Result (*)(Arguments...)) -> function<Result(Arguments...)>;
template <typename Closure>
function(Closure) -> function<typename __function_guide_helper<decltype(&Closure::operator())>::type>;

}  // namespace std

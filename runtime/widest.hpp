#pragma once

// The runtime is compiled for any CPU. Its hottest loops are also compiled for the wider registers of x86-64, and
// chosen at run time.

namespace modelc::runtime {

#ifdef __x86_64__
template <typename Body>
[[gnu::target("avx512f,avx512dq,avx512vl,fma"), gnu::flatten]] void WithAvx512(const Body& body) {
  body();
}

template <typename Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void WithAvx2(const Body& body) {
  body();
}
#endif

/// Calls `body()`, compiled for the widest registers that this CPU has. Only what it inlines gains, and it must
/// inline whatever takes or gives a pack, since other code passes those in other registers. A test checks that.
template <typename Body>
void WithWidest(const Body& body) {
  // An unoptimised build inlines too little.
#if defined(__x86_64__) && defined(__OPTIMIZE__)
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return WithAvx512(body);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return WithAvx2(body);
#endif
  body();
}

}  // namespace modelc::runtime

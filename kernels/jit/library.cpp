// libmvec's functions, and the eigen back end's where libmvec has none or a less accurate one.
#include "kernels/jit/library.hpp"

#include "kernels/eigen/simd/libmvec.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::jit {
namespace {

using eigen::Lane;
using eigen::lanes;

/// A rounded quotient is at most 1 too high, and a fused multiply-add then finds the rest exactly.
template <class P>
P fmod(P a, P b) {
  const P divisor = eigen::abs(b);
  const P quotient = eigen::floor(eigen::abs(a) / divisor);
  if (eigen::madd_is_fused &&
      !eigen::any(~(quotient < eigen::integer_shift<P>() && divisor < eigen::infinity<P>))) {
    const P rest = eigen::madd(-quotient, divisor, eigen::abs(a));
    return eigen::with_sign_of(a, rest < 0 ? rest + divisor : rest);
  }
  for (int i = 0; i < lanes<Lane<P>>; ++i) a[i] = std::fmod(a[i], b[i]);
  return a;
}

template <class P>
P logit(P x) {
  return eigen::log(x / (1 - x));
}

template <class T>
Function find(std::string_view name) {
  using P = eigen::Packet<T>;
  using OfOne = P (*)(P);
  using OfTwo = P (*)(P, P);
  const auto address = [](auto function) { return Function{reinterpret_cast<void*>(function)}; };
  if (name == "digamma") return address(OfOne([](P x) { return eigen::digamma(x); }));
  if (name == "erfinv") return address(OfOne([](P x) { return eigen::erfinv(x); }));
  if (name == "fmod") return address(OfTwo(fmod<P>));
  if (name == "lgamma") return address(OfOne([](P x) { return eigen::lgamma(x); }));
  if (name == "logit") return address(OfOne(logit<P>));
  if (name == "sigmoid") return address(OfOne([](P x) { return eigen::sigmoid(x); }));
  if constexpr (eigen::is_single<P>) {
    if (name == "gelu") return address(OfOne([](P x) { return eigen::gelu(x); }));
    if (name == "erf") return address(OfOne([](P x) { return eigen::erf(x); }));
  }
  const bool of_two = name == "atan2" || name == "hypot" || name == "pow";
  void* found = eigen::find_vector_function<T>(std::string(name), of_two ? 2 : 1).address;
  if (found != nullptr) return {found, false};
  const std::string symbol = std::string(name) + (eigen::is_single<P> ? "f" : "");
  void* scalar = dlsym(RTLD_DEFAULT, symbol.c_str());
  if (scalar == nullptr) throw std::logic_error("the jit has no function named " + symbol);
  return {scalar, true};
}

}  // namespace

const int vector_bytes = eigen::packet_bytes;

Function find_function(std::string_view name, DType real) {
  return real == f64 ? find<double>(name) : find<float>(name);
}

}  // namespace opbench::jit
